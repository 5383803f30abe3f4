import shlex
from collections.abc import Iterator, Mapping

import click
import msgspec

from benchmarks.calibration.documents import Calibration, Costs, CrossValidated, Diagnosis, Savings
from evalsite.cli.options import fallback_option, json_option, question_option, scenario_option
from evalsite.cli.terminal import open_store, print_json, say
from judgments.core.figures import Rate
from judgments.core.figures_as_text import dollars, interval, percent
from judgments.core.limits import Limits
from judgments.core.thresholds import Fallback

CLASSES_SHOWN = 5


@click.command()
@click.argument("number", metavar="RUN")
@click.option("--backend", required=True, metavar="NAME")
@click.option("--max-error", type=float, help="The highest error on enforced cases, such as 0.05.")
@click.option("--max-false-approvals", type=float, help="For a yes/no guard.")
@click.option("--max-false-blocks", type=float, help="For a yes/no guard.")
@click.option("--never-automate", multiple=True, metavar="CLASS", help="A class that always goes to a person.")
@click.option(
    "--max-class-error", multiple=True, metavar="CLASS=X", help="The highest error when it is picked."
)
@click.option(
    "--max-class-missed", multiple=True, metavar="CLASS=X", help="The most of it automated as another."
)
@click.option("--suspects", type=click.IntRange(min=0), default=0, help="List this many suspect labels.")
@click.option("--volume", type=float, help="For savings: the cases in a month, or in any other period.")
@click.option("--person-cost", type=float, help="Of a person's handling of one case, in dollars.")
@click.option("--mistake-cost", type=float, help="Of one mistake.")
@click.option("--false-approval-cost", type=float, help="For a yes/no guard.")
@click.option("--false-block-cost", type=float, help="For a yes/no guard.")
@click.option("--call-cost", type=float, help="Of one answer.  [default: what the run paid]")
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
    max_error: float | None,
    max_false_approvals: float | None,
    max_false_blocks: float | None,
    never_automate: tuple[str, ...],
    max_class_error: tuple[str, ...],
    max_class_missed: tuple[str, ...],
    suspects: int,
    **amounts: float | None,
) -> None:
    """Certify a threshold for the error you can accept. It is then confirmed on held-out cases."""
    open_store()
    from benchmarks.calibration.calibrate import calibrate
    from benchmarks.calibration.certifying import starting_point
    from benchmarks.calibration.classes import class_figures
    from benchmarks.calibration.savings import savings_of
    from benchmarks.calibration.subject import Subject
    from benchmarks.calibration.suspects import suspect_labels
    from benchmarks.calibration.ways import ways_forward
    from benchmarks.results.selection import Selection
    from benchmarks.runs.models import Run

    subject = Subject.of(Run.numbered(number), backend, Selection(scenario, split, kind, fallback=fallback))
    overall, costs = Limits(max_error, max_false_approvals, max_false_blocks), Costs(**amounts)
    limits = overall.with_classes(never_automate, max_class_error, max_class_missed)
    calibration = calibrate(subject, limits, confirm=True)
    found = Diagnosis(
        **msgspec.structs.asdict(calibration),
        classes=class_figures(subject, starting_point(subject, limits)),
        ways_forward=[] if calibration.withdrawn else ways_forward(subject, limits),
        suspect_labels=suspect_labels(subject.frames, subject.kind.name, 0, suspects) if suspects else None,
        savings=None if costs == Costs() else savings_of(subject, calibration, costs),
    )
    if as_json:
        print_json(found)
    else:
        say("\n".join([*_lines(found), *_what_to_fix(found)]))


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


def _what_to_fix(found: Diagnosis) -> Iterator[str]:
    if worst := [each for each in found.classes if each.error_when_picked.k][:CLASSES_SHOWN]:
        yield f"\nThe worst classes{'' if found.observed else ', at the setting in force'}:"
        for each in worst:
            rates = {"wrong_when_picked": each.error_when_picked, "missed": each.missed}
            yield f"  {each.name}: {_rates(rates)}"
    if found.ways_forward:
        yield "\nWays forward:"
    for place, way in enumerate(found.ways_forward, 1):
        estimate = "" if way.share is None else f", to certify about {percent(way.share, 0)}"
        yield f"  {place}. {way.title}{estimate}. {way.text}"
    if suspects := found.suspect_labels:
        yield f"\nSuspect labels, of {suspects.count:,} that are disputed:"
        for suspect in suspects.items:
            picks = ", ".join(f"{each.backend} picks {each.pick}" for each in suspect.opinions)
            yield f"  {suspect.id}: labelled {suspect.label}; {picks}"
    if found.savings:
        yield from _savings(found.savings)


def _savings(savings: Savings) -> Iterator[str]:
    yield "\nNet savings, against people handling every case:"
    if savings.certified:
        worst = dollars(savings.net_at_the_limits)
        yield f"  {dollars(savings.certified.net)} at the certified setting; {worst} if it errs at the limit."
    yield f"  {dollars(savings.best.net)} at {savings.best.threshold:g}, the best in hindsight."
    if savings.call_cost is None:
        yield "  The backend's price is unknown and left out. Give it with --call-cost."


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
