"""The `evalsite` command. Each command imports what it needs when it runs, so that starting stays quick."""

import os
from typing import Any

import click

from evalsite.cli import calibration, drill, operations, reports, runs, serve, storing, verdicts
from evalsite.cli.terminal import collect_less_often, print_json, printable, say
from judgments.core.errors import InputError

BAD_INPUT = 2

COMMANDS = [
    calibration.calibrate,
    drill.drill,
    operations.backup,
    operations.check,
    operations.prune,
    operations.restore,
    operations.sign_in_link,
    operations.token,
    reports.report,
    runs.compare,
    runs.resume,
    runs.runs,
    serve.before_serving,
    serve.demo,
    serve.serve,
    serve.worker,
    storing.import_results,
    storing.upload,
    verdicts.judge,
]


class Commands(click.Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        # Bytes that are not text can name a file, but cannot be stored or looked up.
        texts = [each if os.path.lexists(each) else click.format_filename(each) for each in args]
        return super().parse_args(ctx, texts)

    def invoke(self, ctx: click.Context) -> Any:
        wants_json = "--json" in ctx.args
        try:
            return super().invoke(ctx)
        except click.ClickException as error:
            if wants_json:
                print_json({"error": printable(error.format_message()), "problems": []})
            raise
        except InputError as error:
            if wants_json:
                print_json({"error": printable(str(error)), "problems": error.problems})
            say(f"Error: {error}", err=True)
            ctx.exit(BAD_INPUT)


@click.group(cls=Commands, commands=COMMANDS, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="evalsite")
def main() -> None:
    """Find out whether a model's decisions may be enforced, and at what threshold."""
    collect_less_often()
