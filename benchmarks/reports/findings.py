"""What a report comes to, in plain sentences: for the page, the exported file and the terminal."""

from dataclasses import dataclass, replace

from benchmarks.calibration.held_out import splits_of
from benchmarks.reports.frames import Frames, remembered
from benchmarks.reports.outcomes import Outcome, judged, labelled
from benchmarks.reports.pairs import Pair
from benchmarks.reports.report import Report
from benchmarks.reports.selection import Selection
from judgments.core.figures_as_text import duration, percent, points
from judgments.core.statistics.calibration import auroc
from judgments.core.statistics.comparison import MIN_DIFFERING_GROUPS
from judgments.core.statistics.empirical import best_cut
from judgments.core.statistics.rates import Rate

NOTICEABLE_ERRORS = 0.1
RANKS_WELL_AUROC = 0.8
WORTHWHILE_GAIN = 0.05
# A hint needs no more than a sample.
HINT_ITEMS = 20_000


@dataclass(frozen=True)
class MisplacedThreshold:
    backend: str
    kind: str
    auroc: float
    now: float
    better_cut: float
    cross_validated: Rate

    def __str__(self) -> str:
        checked = self.cross_validated
        return (
            f"{self.backend} ranks the cases well (AUROC {self.auroc:.2f}), but its threshold is badly placed. "
            f"A cut near {self.better_cut:g} gets {checked.k:,} of {checked.n:,} right in cross-validation, "
            f"against {percent(self.now)} now. That is no guarantee."
        )


def headline(report: Report, kind: str = "") -> str:
    """`kind` names the items that are counted, where the run scores others too."""
    return f"{kind}: {_best_of(report)}" if kind else _best_of(report)


def _best_of(report: Report) -> str:
    scored = {name: each for name, each in report["backends"].items() if each["labelled"]}
    if not scored:
        has_decisions = any(each["unlabelled"] for each in report["backends"].values())
        return (
            "No case has a label, so only latency and usage are measured."
            if has_decisions
            else "No results yet."
        )
    best = max(scored, key=lambda name: scored[name]["accuracy"])
    figures = scored[best]
    if not figures["correct"] and not figures["mistakes"]:
        return "No backend has answered a labelled case."
    result = f"{figures['correct']:,} of {figures['labelled']:,} right ({percent(figures['accuracy'])})"
    if not (pairs := [pair for pair in report["pairs"] if best in (pair["a"], pair["b"])]):
        return f"{best} gets {result}."
    if level := [_other(pair, best) for pair in pairs if pair["winner"] != best]:
        return f"{best} gets {result}, but no difference from {' or '.join(level)} is shown on these cases."
    closest = min(pairs, key=lambda pair: abs(pair["difference"]))
    lead = points(abs(closest["difference"])).lstrip("+")
    return (
        f"{best} is the most accurate, with {result}. Its lead of {lead} over {_other(closest, best)} is real."
    )


def verdict_on(pair: Pair) -> str:
    if pair["winner"]:
        return f"{pair['winner']} is better"
    if pair["reason"] == "no_data":
        return "No shared cases"
    if pair["reason"] == "too_few_differing_groups":
        return f"No difference shown: under {MIN_DIFFERING_GROUPS} groups lean either way"
    return "No difference shown"


def cautions(report: Report) -> list[str]:
    """Whatever a reader must know before trusting the figures."""
    found = []
    if not report["complete"]:
        done, total = report["decisions"]["done"], report["decisions"]["total"]
        found.append(
            f"This run is incomplete: its figures cover the {done:,} of {total:,} decisions that finished."
        )
    for name, each in report["backends"].items():
        if each["stopped_because"]:
            found.append(
                f"{name} stopped, and {each['pending']:,} cases wait for a resume. {each['stopped_because']}"
            )
        if each["synthetic"]:
            found.append(f"{name} gives synthetic answers, which only check the wiring.")
        if count := each["beyond_thresholds"]:
            found.append(f"Answers of {name} without a score, which no threshold holds back: {count:,}.")
        if each["derived"]:
            found.append(_how_derived(name, each["derived"]))
        if (failure := each["commonest_failure"]) and each["errors"] >= NOTICEABLE_ERRORS * each["labelled"]:
            count = sum(each["failures"].values())
            found.append(f"{name} failed on {count:,} of its decisions, most often with {failure}")
        if each["model_changed"]:
            models = ", ".join(
                f"{model} ({count:,})" for model, count in list(each["served_models"].items())[:5]
            )
            found.append(f"The model behind {name} changed during the run: {models}.")
        if each["worker_was_bottleneck"]:
            lag = duration(each["worker_lag_ms"])
            found.append(
                f"The worker was the bottleneck: it ran up to {lag} late, which {name}'s latency includes. "
                "To measure it, use fewer cases in flight or a quieter machine."
            )
    return found


@remembered(keep=64)
def misplaced_thresholds(frames: Frames, selection: Selection) -> list[MisplacedThreshold]:
    """Looks at the calibration split where there is one, so as not to use up the held-out data."""
    split = splits_of(frames).choosing
    found = []
    for kind in (kind for kind in selection.kinds_in(frames.run) if kind.is_yes_no):
        for name in frames.by_backend:
            items = labelled(judged(frames, name, replace(selection, split=split, kind=kind.name)))
            items = items[items["group"] % (len(items) // HINT_ITEMS + 1) == 0]
            probability, gold_yes = items["probability"].to_numpy(), (items["gold"] == kind.yes).to_numpy()
            answered = items["probability"].notna().to_numpy()
            ranking = auroc(probability[answered], gold_yes[answered]) if answered.any() else None
            if ranking is None or ranking < RANKS_WELL_AUROC:
                continue
            cut, now = best_cut(probability, gold_yes, items["group"].to_numpy()), items["outcome"]
            # Abstaining is a band's purpose, so only a cut that also saves mistakes is pointed out.
            room = 1 - now.isin([Outcome.MISTAKE, Outcome.ERROR, Outcome.SKIPPED]).mean()
            if cut and cut.cross_validated and (cut.cross_validated.value or 0) - room >= WORTHWHILE_GAIN:
                accuracy = float((now == Outcome.CORRECT).mean())
                found.append(
                    MisplacedThreshold(name, kind.name, ranking, accuracy, cut.threshold, cut.cross_validated)
                )
    return found


def _how_derived(name: str, derived: Report) -> str:
    sent_on = ""
    if derived["escalated"] is not None:
        sent_on = f", which escalates {derived['escalated']:,} of {derived['decisions']:,} decisions"
    return (
        f"“{name}” is {derived['description']}{sent_on}. It is derived from stored answers and its cuts are "
        "fixed; cuts that were chosen by looking at these same cases flatter it."
    )


def _other(pair: Pair, name: str) -> str:
    return str(pair["b"] if pair["a"] == name else pair["a"])
