import json
from contextlib import suppress
from functools import partial
from pathlib import Path

import click

from evalsite.client import Client, Guard, Mode
from examples.refund_assistant.assistant import Till, finish_turn
from examples.refund_assistant.endpoint import Endpoint
from examples.refund_assistant.stand_in import StandIn
from judgments.core.errors import InputError

CASES = Path(__file__).with_name("cases.jsonl")


@click.command()
@click.option("--backend", help="Any SPEC, such as jev. Without one, a stand-in of two fixed rules answers.")
@click.option("--mode", type=click.Choice(Mode), help="Holds until a person sets one in Evalsite.")
@click.option("--evalsite", "url", help="The address of an Evalsite to send the records to.")
@click.option("--token", envvar="EVALSITE_TOKEN", help="An ingest token; or set EVALSITE_TOKEN.")
@click.option("--serve", "port", type=int, help="Serve as a workflow endpoint on this port of 127.0.0.1.")
def main(backend: str | None, mode: Mode | None, url: str | None, token: str | None, port: int | None) -> None:
    """Answer the example conversations, with the refund tool behind a guard."""
    if port is not None and url:
        raise click.UsageError("A benchmark names its own mode and is no traffic: leave out --evalsite.")
    if backend is None:
        click.echo("The guard is a stand-in of two fixed rules, not a model.", err=True)
    try:
        with Client(url, token) as evalsite:
            if port is None:
                answer_all(evalsite, refund_guard(evalsite, backend, mode))
            else:
                serve(port, {each: refund_guard(evalsite, backend, each) for each in Mode})
    except (InputError, OSError) as error:
        raise click.UsageError(str(error)) from None


def refund_guard(evalsite: Client, backend: str | None, mode: Mode | None) -> Guard:
    # Example traffic is marked, so that it never counts towards a gate.
    guard = partial(evalsite.guard, "refund-assistant", backend=backend or StandIn(), stand_in="example")
    # With no mode stated, a guard that cannot learn its policy denies.
    return guard(mode=mode) if mode else guard()


def answer_all(evalsite: Client, guard: Guard) -> None:
    for case in map(json.loads, CASES.read_text(encoding="utf-8").splitlines()):
        with evalsite.task(scenario=case["scenario"]):
            turn = finish_turn(guard, Till(), **case["input"])
        judgment = turn.check.judgment
        click.echo(f"{case['scenario']:<22} {judgment.mode:<8} {judgment.reason:<9} {turn.answer}")


def serve(port: int, guards: dict[Mode, Guard]) -> None:
    with Endpoint(port, guards) as endpoint, suppress(KeyboardInterrupt):
        click.echo(f"http://127.0.0.1:{endpoint.server_port}")
        endpoint.serve_forever()


if __name__ == "__main__":
    main()
