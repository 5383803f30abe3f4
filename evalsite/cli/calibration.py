import shlex
from collections.abc import Iterator
from typing import Any

import click

from evalsite.cli.options import fallback_option, json_option, question_option, scenario_option
from evalsite.cli.terminal import open_store, print_json, say
from judgments.core.figures_as_text import interval, percent
from judgments.core.thresholds import Fallback


@click.command()
@click.argument("number", metavar="RUN")
@click.option("--backend", required=True, metavar="NAME")
@click.option("--max-error", type=float, help="The highest error on enforced cases, such as 0.05.")
@click.option("--max-false-approvals", type=float, help="For a yes/no guard.")
@click.option("--max-false-blocks", type=float, help="For a yes/no guard.")
@question_option
@scenario_option
@click.option("--split", default="", help="The split to choose on.  [default: the one named calibration]")
@fallback_option
@json_option
def calibrate(
    number: str,
    backend: str,
    kind: str,
    scenario: str,
    split: str,
    fallback: Fallback | None,
    as_json: bool,
    **targets: Any,
) -> None:
    """Certify a threshold for the error you can accept. It is then confirmed on held-out cases."""
    open_store()
    from benchmarks.calibration.calibrate import calibrate
    from benchmarks.calibration.subject import Subject
    from benchmarks.results.selection import Selection
    from benchmarks.runs.models import Run
    from judgments.core.limits import Limits

    subject = Subject.of(Run.numbered(number), backend, Selection(scenario, split, kind, fallback=fallback))
    found = calibrate(subject, Limits(**targets), confirm=True)
    if as_json:
        print_json(found)
    else:
        say("\n".join(_lines(found)))


def _lines(found: dict[str, Any]) -> Iterator[str]:
    splits = found["splits"]
    yield found["finding"]
    if found["why_not"]:
        yield found["why_not"]
    if found["stand_in"]:
        yield "This is stand-in data, which proves nothing about real traffic."
    if found["certified"]:
        yield f"Setting: {shlex.join(found['report_options'])}"
        yield f"On {splits['choosing'] or 'all cases'}: {_rates(found['observed']['rates'])}"
    if found["held_out"]:
        yield f"Held out ({splits['held_out']}): {_rates(found['held_out']['rates'])}"
    if found["missing"]:
        yield found["missing"]
    if best := found["empirical"]:
        yield f"Best on these labels, with no guarantee: {best['threshold']}{_checked(best['cross_validated'])}"
    yield f"Tried on this dataset: {found['attempts']} certificates, {found['held_out_looks']} held-out looks."


def _rates(rates: dict[str, Any]) -> str:
    return ", ".join(
        f"{name.replace('_', ' ')} {percent(rate.value)} ({rate.k:,}/{rate.n:,}, {interval(rate.interval)})"
        for name, rate in rates.items()
        if rate.n and name != "accuracy"
    )


def _checked(counts: dict[str, Any] | None) -> str:
    if counts is None:
        return " (one group cannot be cross-validated)"
    if "accuracy" in counts:
        return f" ({counts['correct']:,} of {counts['labelled']:,} right in cross-validation)"
    return f" (in cross-validation: {_rates({name: counts[name] for name in ('coverage', 'enforced_error')})})"
