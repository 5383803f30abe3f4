import asyncio

import click

from evalsite.cli.options import json_option
from evalsite.cli.terminal import open_store, print_json, printable, say
from judgments.core.errors import InputError
from judgments.core.telemetry import ServedPolicy


@click.command()
@click.argument("purpose", required=False)
@json_option
@click.pass_context
def drill(context: click.Context, purpose: str | None, as_json: bool) -> None:
    """Check offline that the client enforces as it must.

    It has to stop, run and record calls under PURPOSE's policy, or else under the built-in tool guard.
    """
    from judgments.client.drill.checks import drill as run_checks

    policy = None if purpose is None else _stored_policy(purpose)
    results = asyncio.run(run_checks(policy))
    passed = sum(result.passed for result in results)
    version = policy.version if policy else None
    if as_json:
        checks = [result._asdict() for result in results]
        print_json({"purpose": purpose, "policy": version, "passed": passed == len(results), "checks": checks})
    else:
        if purpose is not None and version is None:
            say(f"{purpose} has no policy here, so its own thresholds are not checked.")
        for result in results:
            mark = click.style("pass", fg="green") if result.passed else click.style("FAIL", fg="red")
            click.echo(f"{mark}  {result.title}\n      {printable(result.detail)}")
        under = printable(version or "the built-in tool guard")
        click.echo(
            f"\n{passed} of {len(results)} checks passed under {under}, with a stand-in for the backend."
        )
    context.exit(0 if passed == len(results) else 1)


def _stored_policy(name: str) -> ServedPolicy:
    open_store()
    from judgments.purposes.models import Purpose
    from judgments.purposes.modes.serving import served_policy

    if (purpose := Purpose.objects.filter(name=name).first()) is None:
        raise InputError(f"There is no purpose called “{name}”. Leave the name out to drill the tool guard.")
    return served_policy(purpose)
