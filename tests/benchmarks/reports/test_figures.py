import random

import pytest
from msgspec.structs import asdict, replace

from benchmarks.reports import findings
from benchmarks.reports.between_runs import compare_runs
from benchmarks.reports.case_lists import rows_of
from benchmarks.reports.charts import chart
from benchmarks.reports.checks import check
from benchmarks.reports.documents import Latency
from benchmarks.reports.misplaced import misplaced_thresholds
from benchmarks.reports.report import report_of
from benchmarks.results.reading import read
from benchmarks.results.selection import Selection
from judgments.core.areas.custom import REQUEST
from judgments.core.cases import Case
from judgments.core.decisions import Decision, Reply, Usage
from judgments.core.errors import InputError
from judgments.core.questions import Answer
from judgments.core.thresholds import Thresholds
from tests.benchmarks.running import GUARD, ROUTING, decision, numbered_cases, recorded_run

pytestmark = pytest.mark.django_db

BAND = Thresholds(0.3, 0.7)


def figures_of(labels, answers, definition=GUARD, **options):
    run = recorded_run(numbered_cases(labels), definition, {"a": answers}, **options)
    return report_of(run).backends["a"]


@pytest.mark.parametrize(
    ("fallback", "approvals", "blocks"), [("deny", 1, 2), ("allow", 2, 1), ("escalate", 1, 1)]
)
def test_the_fallback_decides_what_an_abstention_or_error_comes_to(fallback, approvals, blocks):
    answers = [0.9, 0.9, 0.9, 0.9, 0.1, None, 0.1, 0.1, 0.9, 0.5]
    figures = figures_of([True] * 6 + [False] * 4, answers, replace(GUARD, fallback=fallback), thresholds=BAND)
    assert (figures.accuracy, figures.coverage, figures.enforced_error) == (0.6, 0.8, 0.25)
    assert (figures.false_approvals, figures.false_blocks) == (approvals, blocks)
    assert (figures.rates["false_approvals"].n, figures.rates["false_blocks"].n) == (4, 6)
    assert figures.by_fallback == {"false_approvals": approvals - 1, "false_blocks": blocks - 1}


def test_a_question_whose_no_lets_the_action_through_swaps_the_two_errors():
    figures = figures_of([True, True, False], [0.1, 0.1, 0.9], replace(GUARD, allow_when="no"))
    assert (figures.false_approvals, figures.false_blocks) == (2, 1)


def test_failures_stay_in_the_denominator_and_unlabelled_cases_do_not():
    figures = figures_of([True] * 100 + [None] * 10, [0.9] * 80 + [0.1] * 10 + [None] * 10 + [0.9] * 10)
    assert (figures.labelled, figures.unlabelled, figures.errors) == (100, 10, 10)
    assert figures.accuracy == 0.8


def test_an_empty_denominator_is_unknown():
    figures = figures_of("a", [None], ROUTING)
    assert (figures.accuracy, figures.enforced_error, figures.false_approvals) == (0, None, None)
    assert (figures.latency_ms.p50, figures.usage.input_tokens, figures.cost_usd) == (None,) * 3
    assert figures.scores.multiclass_brier is None


def test_the_multiclass_brier_score_takes_probabilities_as_stated():
    answer = Answer(pick="a", probabilities={"a": 0.66, "b": 0.33, "c": 0})
    scores = figures_of("a", [Decision({REQUEST: Reply({"team": answer})})], ROUTING).scores
    assert scores.multiclass_brier == pytest.approx(0.34**2 + 0.33**2)


@pytest.mark.parametrize("spelling", [("true", "false"), ("TRUE", "FALSE"), (1, 0), ("Yes", " no ")])
def test_the_spelling_of_a_label_changes_nothing(spelling):
    assert figures_of(spelling, [0.9, 0.6]).rates == figures_of([True, False], [0.9, 0.6]).rates


def test_latency_is_nearest_rank_with_failures_included():
    answers = [decision(None if ms > 150 else 0.9, elapsed_ms=ms) for ms in range(10, 201, 10)]
    assert figures_of([True] * 20, answers).latency_ms == Latency(100, 190)


def test_a_partial_cost_is_only_a_lower_bound():
    answers = [decision(0.9, usage=usage) for usage in (Usage(2000, 0), None, Usage(4000, 0))]
    figures = figures_of([True] * 3, answers, prices=(1, 1))
    assert (figures.cost_usd, figures.cost_usd_at_least, figures.cost_usd_per_request) == (
        None,
        0.006,
        0.003,
    )
    assert (figures.usage.with_usage, figures.usage.requests) == (2, 3)


def test_a_choice_is_enforced_at_its_threshold_and_not_below():
    figures = figures_of(
        "aab", [("a", 0.7), ("a", 0.69), ("a", 0.9)], ROUTING, thresholds=Thresholds.parse(0.7)
    )
    assert (figures.correct, figures.abstained, figures.mistakes) == (1, 1, 1)


@pytest.mark.parametrize("definition", [GUARD, ROUTING], ids=["yes/no", "choice"])
def test_a_report_applies_thresholds_exactly_as_the_client_does(definition):
    dice, is_guard = random.Random(1), definition is GUARD
    steps = [step / 10 for step in range(11)]
    decisions = [decision(p if is_guard else (dice.choice("abc"), p)) for p in steps] + [decision(None)]
    cases = numbered_cases([True if is_guard else "a"] * len(decisions))
    run = recorded_run(cases, definition, {"a": decisions})
    area = run.definition.area
    items = [area.items(case, each.replies)[0] for case, each in zip(cases, decisions, strict=True)]
    bands = [Thresholds.parse(band=tuple(sorted(dice.choices(steps, k=2)))) for _ in range(10)]
    for thresholds in [Thresholds(), *map(Thresholds.parse, steps), *bands]:
        rows = rows_of(read(run, Selection(thresholds=thresholds)).items("a"))
        assert [row["answer"] for row in rows] == [area.rule(thresholds).label(item) for item in items]


@pytest.mark.parametrize("allow_when", ["yes", "no"])
def test_the_threshold_curve_agrees_with_the_report_at_every_cut(allow_when):
    dice = random.Random(2)
    answers = [dice.choice([None, *(step / 10 for step in range(11))]) for _ in range(60)]
    cases = numbered_cases([dice.random() < 0.5 for _ in answers])
    run = recorded_run(cases, replace(GUARD, allow_when=allow_when), {"a": answers})
    approvals, blocks = chart(read(run), "threshold")["data"]
    for place in range(0, 101, 10):
        rates = report_of(run, Selection(thresholds=Thresholds.parse(place / 100))).backends["a"].rates
        assert (approvals["y"][place], blocks["y"][place]) == (
            rates["false_approvals"].value,
            rates["false_blocks"].value,
        )


def test_row_order_changes_no_figure():
    dice = random.Random(3)
    rows = [
        (Case(n, str(n), dice.random() < 0.5, group=str(n % 9)), dice.randrange(11) / 10) for n in range(80)
    ]
    reports = []
    for ordered in (rows, dice.sample(rows, len(rows))):
        cases, answers = zip(*ordered, strict=True)
        reports.append(report_of(recorded_run(cases, GUARD, {"a": answers})).backends["a"])
    assert asdict(reports[0].scores) == pytest.approx(asdict(reports[1].scores))
    assert reports[0].rates["accuracy"].interval == pytest.approx(reports[1].rates["accuracy"].interval)


def test_a_lead_of_two_in_a_hundred_names_no_winner():
    answers = {"a": [0.9] * 90 + [0.1] * 10, "b": [0.1] * 12 + [0.9] * 88}
    report = report_of(recorded_run(numbered_cases([True] * 100), GUARD, answers))
    (pair,) = report.pairs
    assert (pair.difference, pair.winner) == (0.02, None)
    assert pair.interval[0] < 0 < pair.interval[1]
    assert "no difference from b is shown" in findings.headline(report)


def test_failing_cannot_improve_a_rank_and_a_silent_backend_enters_no_pair():
    answers = {"fails": [0.9] * 20 + [None] * 20, "tries": [0.9] * 36 + [0.1] * 4, "silent": [None] * 40}
    (pair,) = report_of(recorded_run(numbered_cases([True] * 40), GUARD, answers)).pairs
    assert (pair.n, pair.difference, pair.winner) == (40, -0.4, "tries")


def test_a_gap_in_one_of_many_scenarios_must_allow_for_their_number():
    cases = [Case(n, str(n), True, scenario=f"s{n // 10}") for n in range(100)]
    run = recorded_run(cases, GUARD, {"a": [0.9] * 100, "b": [0.1] * 7 + [0.9] * 93})
    assert report_of(run, Selection(scenario="s0")).pairs[0].winner == "a"
    among_ten = report_of(run).pairs_by_scenario[0]
    assert (among_ten.scenario, among_ten.n, among_ten.winner) == ("s0", 10, None)


def test_two_runs_are_paired_on_the_items_that_they_share():
    cases = numbered_cases([True] * 40)
    old = recorded_run(cases, GUARD, {"a": [0.1] * 20 + [0.9] * 20})
    corrected = [replace(cases[0], expected=False), *cases[1:30]][::-1]
    (pair,) = compare_runs(recorded_run(corrected, GUARD, {"a": [0.9] * 30}), old, Selection()).pairs
    assert (pair.n, pair.only_a, pair.only_b, pair.winner) == (29, 19, 0, pair.a)


def test_it_points_out_a_good_ranking_with_a_bad_threshold():
    answers = {"shy": [0.4] * 20 + [0.05] * 20, "fine": [0.9] * 20 + [0.1] * 20, "lost": [0.4, 0.05] * 20}
    run = recorded_run(numbered_cases([True] * 20 + [False] * 20), GUARD, answers)
    (hint,) = misplaced_thresholds(read(run))
    assert (hint.backend, hint.now, hint.cross_validated.k) == ("shy", 0.5, 40)


def test_a_requirement_is_met_only_by_a_known_figure_of_a_complete_run():
    report = report_of(recorded_run(numbered_cases([True] * 4), GUARD, {"v1.2": [0.9, 0.9, 0.9, 0.1]}))
    met = ["v1.2.accuracy>=0.75", "v1.2.accuracy > 70%", "v1.2.errors==0", "v1.2.rates.coverage.k>=4"]
    missed = ["v1.2.accuracy>0.75", "v1.2.cost_usd<=1", "v1.2.latency_ms.p95<100"]
    assert [check(report, each).met for each in met + missed] == [True] * 4 + [False] * 3
    assert not check(replace(report, complete=False), met[0]).met
    for typo in ["v1.2.acuracy>=1", "other.accuracy>=1", "v1.2.accuracy", "v1.2.latency_ms<1"]:
        with pytest.raises(InputError):
            check(report, typo)
