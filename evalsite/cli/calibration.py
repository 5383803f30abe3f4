import shlex
from collections.abc import Iterator, Mapping
from typing import Any

import click

from benchmarks.calibration.documents import Calibration, CrossValidated
from evalsite.cli.options import fallback_option, json_option, question_option, scenario_option
from evalsite.cli.terminal import open_store, print_json, say
from judgments.core.figures import Rate
from judgments.core.figures_as_text import interval, percent
from judgments.core.limits import Limits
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
    **limits: Any,
) -> None:
    """Certify a threshold for the error you can accept. It is then confirmed on held-out cases."""
    open_store()
    from benchmarks.calibration.calibrate import calibrate
    from benchmarks.calibration.subject import Subject
    from benchmarks.results.selection import Selection
    from benchmarks.runs.models import Run

    subject = Subject.of(Run.numbered(number), backend, Selection(scenario, split, kind, fallback=fallback))
    found = calibrate(subject, Limits(**limits), confirm=True)
    if as_json:
        print_json(found)
    else:
        say("\n".join(_lines(found)))


def _lines(found: Calibration) -> Iterator[str]:
    assert found.splits is not None
    yield from filter(None, [found.finding, found.why_not])
    if found.stand_in:
        yield "This is stand-in data, which proves nothing about real traffic."
    if found.report_options:
        yield f"Setting: {shlex.join(found.report_options)}"
    if found.observed:
        yield f"On {found.splits.choosing or 'all cases'}: {_rates(found.observed.rates)}"
    for noun, worst in [("class", found.worst_class), ("scenario", found.worst_scenario)]:
        if worst:
            yield f"Worst {noun}: {worst.name}, {_rates({'wrong': worst.error})}"
    if found.held_out:
        yield f"Held out ({found.splits.held_out}): {_rates(found.held_out.rates)}"
    if found.missing:
        yield found.missing
    if best := found.empirical:
        yield f"Best on these labels, with no guarantee: {best.threshold}{_checked(best.cross_validated)}"
    yield f"Tried on this dataset: {found.attempts} certificates, {found.held_out_looks} held-out looks."


def _rates(rates: Mapping[str, Rate | None]) -> str:
    return ", ".join(
        f"{name.replace('_', ' ')} {percent(rate.value)} ({rate.k:,}/{rate.n:,}, {interval(rate.interval)})"
        for name, rate in rates.items()
        if rate and rate.n and name != "accuracy"
    )


def _checked(counts: CrossValidated | None) -> str:
    if counts is None:
        return " (one group cannot be cross-validated)"
    if counts.accuracy:
        return f" ({counts.correct:,} of {counts.labelled:,} right in cross-validation)"
    rates = {"coverage": counts.coverage, "enforced_error": counts.enforced_error}
    return f" (in cross-validation: {_rates(rates)})"
