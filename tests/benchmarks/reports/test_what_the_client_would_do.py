"""No figure, list or curve counts as automated or as safe what an application would treat otherwise."""

import pytest
from msgspec.structs import replace

from benchmarks.exports.formats import as_csv, as_html
from benchmarks.reports.case_filter import CaseFilter
from benchmarks.reports.case_lists import matching
from benchmarks.reports.charts import chart
from benchmarks.reports.report import report_of
from benchmarks.results import held_out
from benchmarks.results.models import DerivedBackend, Look
from benchmarks.results.reading import read
from benchmarks.results.recipe import Recipe, Seat
from benchmarks.results.selection import Selection
from benchmarks.runs.planning import Part
from benchmarks.runs.reuse import Reuse, parts_of
from judgments.core.areas import area_of
from judgments.core.areas.custom import REQUEST
from judgments.core.backends.specs import parse_spec
from judgments.core.cases import Case
from judgments.core.decisions import Decision, Reply
from judgments.core.definitions import Definition
from judgments.core.items import Item
from judgments.core.questions import Answer, Choice, YesNo
from judgments.core.thresholds import Thresholds
from tests.benchmarks.running import GUARD, numbered_cases, recorded_run

pytestmark = pytest.mark.django_db

ROUTER = Definition("router", {"team": Choice(instructions="Who?", criteria=dict.fromkeys(["a", "b", "none"]))})
TWO_QUESTIONS = Definition("guard", {"safe": YesNo("Safe?"), "polite": YesNo("Polite?")})


def listed(run, show, selection=None):
    return len(matching(read(run, selection), CaseFilter(show=show))[1])


def router_run(definition=ROUTER):
    answers = [("none", 0.99)] * 7 + [("a", 0.9), ("b", 0.8), ("a", 0.7)]
    labels = ["none"] * 6 + ["a", "a", "a", "a"]
    return recorded_run(numbered_cases(labels), definition, {"m": answers, "twin": answers})


def test_a_hand_off_can_be_right_but_is_never_coverage():
    run = router_run()
    DerivedBackend.add(run, Recipe("majority", [Seat("m"), Seat("twin")]))
    for figures in report_of(run).backends.values():
        assert (figures.accuracy, figures.mistakes, figures.handed_off) == (0.8, 2, 7)
        assert (figures.coverage, figures.enforced_error) == (0.3, 1 / 3)
    assert [listed(run, show) for show in ("enforced", "enforced_mistakes", "handed_off")] == [3, 1, 7]


def test_no_curve_counts_a_hand_off():
    readout = read(router_run())
    curve, in_force, *_ = chart(readout, "coverage")["data"]
    assert (max(curve["x"]), in_force["x"], in_force["y"]) == (0.3, [0.3], [2 / 3])
    error, coverage, *_ = chart(readout, "threshold")["data"]
    assert (coverage["y"][0], error["y"][0], coverage["y"][95]) == (0.3, 1 / 3, 0)


def test_a_definition_may_route_to_none():
    assert report_of(router_run(replace(ROUTER, hand_off=[]))).backends["m"].coverage == 1


def test_a_guard_is_judged_by_its_action_over_all_questions():
    def answered(safe, polite):
        return Decision({REQUEST: Reply({"safe": Answer(safe), "polite": Answer(polite)})})

    good, unsafe = {"safe": True, "polite": True}, {"safe": False}
    answers = [answered(0.9, 0.4), answered(0.1, 0.1), answered(0.9, 0.9), answered(0.9, 0.4)]
    run = recorded_run(numbered_cases([good, good, unsafe, unsafe]), TWO_QUESTIONS, {"m": answers})
    on_safe = Selection(kind="safe", thresholds=Thresholds.parse(0.05))
    for selection in (Selection(), on_safe, Selection(kind="polite")):
        rates = report_of(run, selection).backends["m"].rates
        assert [(rates[name].k, rates[name].n) for name in ("false_blocks", "false_approvals")] == [
            (2, 2),
            (1, 2),
        ]
        assert (listed(run, "false_blocks", selection), listed(run, "false_approvals", selection)) == (2, 1)
    _, blocks = chart(read(run, Selection(kind="safe")), "threshold")["data"]
    assert set(blocks["y"]) == {1}


def split_run():
    """Always right on the calibration split, and always wrong on the held-out one."""
    cases = [Case(n, str(n), True, split="calibration" if n < 5 else "test") for n in range(10)]
    return recorded_run(cases, GUARD, {"m": [0.9] * 5 + [0.1] * 5})


def looks(run):
    return held_out.count(run, Look.At.HELD_OUT)


def test_curves_open_on_the_calibration_split_and_another_is_a_look():
    run = split_run()
    assert chart(read(run), "coverage")["data"][0]["y"] == [1]
    assert chart(read(run), "threshold")["data"][1]["y"][50] == 0
    assert b"calibration\xe2\x80\x9d split" in next(as_html(run, Selection()))
    assert looks(run) == 0
    for name in ("threshold", "coverage"):
        figure = chart(read(run, Selection(split="test")), name)
    assert (figure["data"][0]["y"], looks(run)) == ([0], 1)


def test_every_way_of_reading_held_out_cases_at_a_threshold_is_one_look():
    run = split_run()
    ways = [report_of, lambda run, selection: listed(run, "", selection), lambda *given: list(as_csv(*given))]
    for count, way in enumerate(ways, 1):
        thresholds = Thresholds.parse(count / 10)
        way(run, Selection())
        way(run, Selection(split="calibration", thresholds=thresholds))
        assert looks(run) == count - 1
        way(run, Selection(thresholds=thresholds))
        way(run, Selection(split="test", thresholds=thresholds))
        assert looks(run) == count


def test_cuts_that_are_tried_in_a_cascade_are_looks_too():
    cases = [Case(n, str(n), True, split=split) for n, split in enumerate(["calibration", "test"])]
    run = recorded_run(cases, GUARD, {"a": [0.9, 0.6], "b": [0.9, 0.9]})
    DerivedBackend.add(run, Recipe("majority", [Seat("a"), Seat("b")]))
    DerivedBackend.add(run, Recipe("cascade", [Seat.of("a", 0.3, 0.7), Seat("b")]))
    report_of(run, Selection(split="calibration"))
    assert looks(run) == 0
    report_of(run)
    assert looks(run) == 1


def test_a_threshold_holds_back_an_answer_without_a_score_but_not_the_baseline():
    bare = Decision({REQUEST: Reply({"safe": Answer(pick="yes")})})
    run = recorded_run(numbered_cases([False, True]), GUARD, {"model": [bare, 0.9]})
    reuse = Reuse(run, run.dataset)
    run = reuse.launch(reuse.plan([*parts_of(run), Part(parse_spec("baseline"), run.definition)]))
    assert report_of(run).backends["model"].false_approvals == 1
    model, baseline = report_of(run, Selection(thresholds=Thresholds.parse(0.8))).backends.values()
    assert (model.false_approvals, model.abstained, model.held_back_without_score) == (0, 1, 1)
    assert (baseline.false_approvals, baseline.abstained) == (1, 0)


@pytest.mark.parametrize("kind", [None, "requirement", "conclusion"])
def test_a_looser_band_lets_more_through_in_the_requirements_area(kind):
    area = area_of(
        Definition("r", area="requirements", settings={"roster": [{"id": "R1", "text": "Be kind."}]})
    )
    items = [Item.of_probability(each, "R1", None, 0.6) for each in area.kinds]
    assert [area.rule(cuts, kind).ruling(items) for cuts in (None, Thresholds(0.2, 0.55))] == [None, "allow"]
