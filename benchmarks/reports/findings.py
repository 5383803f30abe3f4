"""What a report comes to, in plain sentences: for the page, the exported file and the terminal."""

from collections import Counter
from collections.abc import Iterator

from benchmarks.labelling.provenance import Unsampled
from benchmarks.reports.documents import (
    BackendFigures,
    Derivation,
    Pair,
    Report,
    RunComparison,
    ScenarioFigures,
)
from benchmarks.runs.models import Lineage
from judgments.core.backends.base import BASELINE
from judgments.core.figures_as_text import counted, dollars, duration, percent, points
from judgments.core.statistics.comparison import MIN_DIFFERING_GROUPS

NOTICEABLE_ERRORS = 0.1
SMALLEST_DOLLARS = 0.0001


def headline(report: Report, kind: str = "") -> str:
    """`kind` names the items that are counted, where the run scores others too."""
    return f"{kind}: {_best_of(report)}" if kind else _best_of(report)


def _best_of(report: Report) -> str:
    scored = {name: each for name, each in report.backends.items() if each.labelled}
    if not scored:
        if any(each.unlabelled for each in report.backends.values()):
            return "No case has a label, so only latency and usage are measured."
        return "No results yet."
    best = max(scored, key=lambda name: scored[name].accuracy or 0)
    figures = scored[best]
    if not figures.correct:
        if wrong := sum(each.mistakes for each in scored.values()):
            return f"No backend gets a labelled case right: {counted(wrong, 'answer')} given, all wrong."
        if any(each.abstained for each in scored.values()):
            return "No backend was sure enough to decide a labelled case."
        return "No backend has answered a labelled case."
    result = f"{figures.correct:,} of {figures.labelled:,} right ({percent(figures.accuracy)})"
    if not (pairs := [pair for pair in report.pairs if best in (pair.a, pair.b)]):
        return f"{best} gets {result}."
    if level := [_other(pair, best) for pair in pairs if pair.winner != best]:
        return f"{best} gets {result}, but no difference from {' or '.join(level)} is shown on these cases."
    closest = min(pairs, key=lambda pair: abs(pair.difference or 0))
    lead = points(abs(closest.difference or 0)).lstrip("+")
    return (
        f"{best} is the most accurate, with {result}. Its lead of {lead} over {_other(closest, best)} is real."
    )


def finding_on(pair: Pair) -> str:
    if pair.winner:
        return f"{pair.winner} is better"
    if pair.reason == "no_data":
        return "No shared cases"
    if pair.reason == "too_few_differing_groups":
        cases = "cases" if pair.groups == pair.n else "sets of related answers"
        return f"No difference shown: fewer than {MIN_DIFFERING_GROUPS} {cases} favour one side"
    return "No difference shown"


def cost_in_words(figures: ScenarioFigures) -> str:
    known = figures.cost_usd_at_least
    if not figures.usage.requests:
        return "no calls"
    if figures.cost_usd is not None:
        return dollars(known) if known else "free"
    # A lower bound that is too small to print says nothing.
    return f"at least {dollars(known)}" if known and known >= SMALLEST_DOLLARS else "unknown"


def silent_baseline(report: Report) -> str:
    """Its name, if the dataset gave it nothing to answer with."""
    silent = (
        name
        for name, each in report.backends.items()
        if each.protocol == BASELINE and each.labelled and each.accuracy is None
    )
    return next(silent, "")


def left_out_of(compared: RunComparison) -> list[str]:
    notes = [f"{title} answered nothing, so it is in no pair." for title in compared.without_answers]
    if count := compared.other_label:
        notes.append(
            f"Shared items whose label differs between the runs are left out: {count:,}. "
            "To include them, score the earlier run against the newer dataset version."
        )
    return notes


def cautions(report: Report) -> list[str]:
    """Whatever a reader must know before trusting the figures."""
    found = []
    if not report.complete:
        done, total = report.decisions.done, report.decisions.total
        found.append(
            f"This run is incomplete: its figures cover the {done:,} of {total:,} decisions that finished."
        )
    if report.reuse and (changes := _changes_since(report.reuse)):
        found.append(changes)
    if reasons := _why_no_sample(report.unsampled):
        found.append(f"These figures may not hold for all cases: {'; '.join(reasons)}.")
    for name, figures in report.backends.items():
        found += _cautions_about(name, figures)
    return found


def _why_no_sample(cases: Unsampled) -> list[str]:
    reasons = {
        "the file labels only {}, which may be no random sample": cases.chosen_elsewhere,
        "they include {} that did not come up for labelling at random": cases.picked,
        "they leave out {} whose label nobody could tell": cases.passed_over,
    }
    return [reason.format(counted(count, "case")) for reason, count in reasons.items() if count]


def _cautions_about(name: str, figures: BackendFigures) -> Iterator[str]:
    if reason := figures.stopped_because:
        yield f"{name} stopped, and {figures.pending:,} cases wait for a resume. {reason}"
    if figures.pauses:
        yield _how_paused(name, figures)
    if figures.synthetic:
        yield f"{name} gives synthetic answers, which only check the wiring."
    if count := figures.beyond_thresholds:
        yield f"Answers of {name} without a score, which no threshold holds back: {count:,}."
    if count := figures.held_back_without_score:
        yield f"Answers of {name} without a score, which the threshold holds back as a client does: {count:,}."
    if figures.derived:
        yield _how_derived(name, figures.derived)
    failure = figures.commonest_failure
    if failure and figures.errors >= NOTICEABLE_ERRORS * figures.labelled:
        count = sum(figures.failures.values())
        yield f"{name} failed on {count:,} of its decisions, most often with {failure}"
    if figures.model_changed:
        models = [f"{model} ({count:,})" for model, count in figures.served_models.items()]
        yield f"The model behind {name} changed during the run: {', '.join(models[:5])}."
    if figures.worker_was_bottleneck:
        lag = duration(figures.worker_lag_ms)
        yield (
            f"The worker was the bottleneck: it ran up to {lag} late, which {name}'s latency includes. "
            "To measure it, send fewer cases at once or use a quieter machine."
        )


def reuse_note(report: Report) -> str:
    counts = [f"{each.reused:,} of {name}" for name, each in report.backends.items() if each.reused]
    if not report.reuse or not counts:
        return ""
    return f"Replies reused from run {report.reuse.run}, with failures, latency and cost: {', '.join(counts)}."


def _changes_since(lineage: Lineage) -> str:
    changes = {
        "got another label": lineage.relabelled,
        "had the input changed or left the dataset": lineage.removed,
        "moved to another split": lineage.moved,
    }
    if not (made := [f"{counted(count, 'case')} {what}" for what, count in changes.items() if count]):
        return ""
    return (
        f"After the reused answers were known, {' and '.join(made)}. "
        "Changes that were made only where a backend was wrong flatter it."
    )


def _how_paused(name: str, figures: BackendFigures) -> str:
    reasons = Counter(pause.reason for pause in figures.pauses)
    causes = ", ".join(reason for reason, _ in reasons.most_common(5))
    times = "once" if len(figures.pauses) == 1 else f"{len(figures.pauses):,} times"
    paused = f"{name} was paused {times} ({causes})."
    if not figures.made_again:
        return f"{paused} No failed call was set aside."
    return (
        f"{paused} Failed calls that were set aside to be made again, and are not in its figures: "
        f"{figures.made_again:,}. In production they would have failed."
    )


def _how_derived(name: str, derived: Derivation) -> str:
    sent_on = ""
    if derived.escalated is not None:
        sent_on = f", which escalates {derived.escalated:,} of {derived.decisions:,} decisions"
    return (
        f"“{name}” is {derived.description}{sent_on}. It is derived from stored answers and its cuts are "
        "fixed; cuts that were chosen by looking at these same cases flatter it."
    )


def _other(pair: Pair, name: str) -> str:
    return pair.b if pair.a == name else pair.a
