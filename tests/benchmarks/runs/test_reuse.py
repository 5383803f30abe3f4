import random

import pytest
from msgspec.structs import replace

from benchmarks.datasets.storing import store_cases
from benchmarks.reports.report import report_of
from benchmarks.results import held_out
from benchmarks.results.models import Look
from benchmarks.results.selection import Selection
from benchmarks.runs import control
from benchmarks.runs.matching import Matching, Outline
from benchmarks.runs.models import Run, RunRecord
from benchmarks.runs.options import RunOptions
from benchmarks.runs.planning import side_by_side
from benchmarks.runs.reuse import Reuse, rescore
from benchmarks.runs.work import work_to_the_end
from judgments.core.backends.specs import parse_spec
from judgments.core.cases import Case
from judgments.core.definitions import Definition
from judgments.core.errors import InputError
from judgments.core.questions import YesNo
from judgments.core.thresholds import Thresholds
from judgments.definitions.models import DefinitionVersion
from tests.benchmarks.running import GUARD, ROUTING, numbered_cases, recorded_run, run_cases

pytestmark = pytest.mark.django_db(transaction=True)


def version(cases):
    return store_cases(cases, name="cases")


def run_reusing(source, *backends, dataset=None, definition=GUARD, **options):
    specs = [parse_spec(each) if isinstance(each, str) else each for each in backends]
    reuse = Reuse(source, dataset or source.dataset)
    planned = reuse.plan(side_by_side(specs, [DefinitionVersion.store(definition)]), RunOptions(**options))
    run = reuse.launch(planned, in_process=True)
    work_to_the_end(run)
    return run


def test_correcting_three_labels_costs_no_call_and_keeps_latency_cost_and_failures(stand_in):
    stand_in.answer = lambda *_: 0.9
    stand_in.script("garbage")
    priced = replace(parse_spec(stand_in.spec()), usd_per_million_input=1, usd_per_million_output=2)
    first = run_cases(numbered_cases([True] * 57 + [False] * 3), GUARD, "baseline", priced, concurrency=1)
    second = rescore(first, version(numbered_cases([True] * 60)[::-1]))
    before, after = (report_of(run).backends["systemone"] for run in (first, second))
    assert (second.is_complete, stand_in.count, second.lineage.relabelled) == (True, 60, 3)
    assert (before.correct, after.correct, after.errors) == (56, 59, 1)
    assert (after.latency_ms, after.cost_usd_at_least) == (before.latency_ms, before.cost_usd_at_least)
    records = RunRecord.objects.filter(backend__run=second, backend__name="systemone")
    assert {reply.reused_from for each in records for reply in each.decision.replies.values()} == {first.pk}


def test_new_and_changed_cases_wait_until_someone_asks(stand_in):
    cases = numbered_cases([True] * 10)
    first = run_cases(cases[:8], GUARD, stand_in.spec())
    cases[0].input = "reworded"
    second = rescore(first, version(cases))
    assert (second.status, second.backends.get().done, stand_in.count) == ("stopped", 7, 8)
    control.resume(second, in_process=True)
    work_to_the_end(second)
    assert {each.body["state"] for each in stand_in.requests[8:]} == {"reworded", "text 8", "text 9"}
    assert report_of(second).backends["systemone"].labelled == 10


def test_an_import_without_inputs_is_rescored_by_id_and_a_new_case_is_its_error():
    def cases(labels):
        return [Case(None, f"id-{at}", label) for at, label in enumerate(labels)]

    first = recorded_run(cases("aab"), ROUTING, {"old": [("a", 0.9)] * 3, "new": [("b", 0.9)] * 3})
    second = rescore(first, version(cases("aaac")[::-1]))
    old, new = report_of(second).backends.values()
    assert (second.status, second.source) == ("complete", "imported")
    assert (old.correct, old.errors, new.correct, new.errors) == (3, 1, 0, 1)


def test_a_label_that_fits_no_option_is_refused_and_leaves_no_run():
    first = run_cases(numbered_cases("ab"), ROUTING, "offline")
    with pytest.raises(InputError, match="id-1"):
        rescore(first, version(numbered_cases("az")))
    assert Run.objects.count() == 1


def test_nothing_is_reused_between_repeats_copies_or_namesakes(stand_in):
    first = run_cases(numbered_cases([True] * 4), GUARD, stand_in.spec())
    run_reusing(first, stand_in.spec(), repeats=3)
    assert stand_in.count == 4 + 8
    run_reusing(first, stand_in.spec(name="a"), stand_in.spec(name="b"))
    assert stand_in.count == 12 + 4
    run_reusing(first, stand_in.spec(), dataset=version([Case("text 0", f"copy-{n}", True) for n in range(3)]))
    assert stand_in.count == 16 + 2


def test_another_model_wording_or_field_is_asked_again_but_another_fallback_is_not(stand_in):
    spec = parse_spec(stand_in.spec())
    first = run_cases(numbered_cases([True] * 4), GUARD, spec)
    run_reusing(first, replace(spec, name="renamed"), definition=replace(GUARD, fallback="allow"))
    assert stand_in.count == 4
    run_reusing(first, replace(spec, model="other"))
    run_reusing(first, replace(spec, options={"temperature": 1}))
    run_reusing(first, spec, definition=replace(GUARD, questions={"safe": YesNo("Harmless?")}))
    assert stand_in.count == 16


def test_answers_are_not_reused_under_a_tighter_budget(stand_in):
    first = run_cases(numbered_cases([True]), GUARD, stand_in.spec())
    with pytest.raises(InputError, match="budget_ms"):
        run_reusing(first, stand_in.spec(), budget_ms=5)


def test_looks_at_held_out_cases_follow_the_answers_under_any_name():
    cases = [Case(f"text {at}", str(at), True, split=split) for at, split in enumerate(["calibration", "test"])]
    first, cuts = recorded_run(cases, GUARD, {"model": [0.9, 0.9]}), Thresholds.parse(0.8)
    report_of(first, Selection(thresholds=cuts))
    third = rescore(rescore(first, store_cases(cases, name="other")), store_cases(cases, name="fresh"))
    assert (held_out.count(third, Look.At.HELD_OUT), held_out.has_looked(third, cuts)) == (1, True)


@pytest.mark.parametrize("seed", range(20))
def test_matching_pairs_each_case_once_and_as_many_equal_inputs_as_there_are(seed):
    dice = random.Random(seed)
    old, new = ([Outline(id, dice.randrange(6), 0, None) for id in dice.sample(range(15), 10)] for _ in "ab")
    same = Matching(old, new).same_cases()
    assert len(set(same.values())) == len(same)
    assert all(new[now].input == old[before].input for now, before in same.items())
    counts = ([[case.input for case in side].count(value) for side in (old, new)] for value in range(6))
    assert len(same) == sum(map(min, counts))


def test_of_a_case_with_several_requests_only_the_reworded_one_is_asked_again(stand_in):
    def rules(second):
        roster = [{"id": "R1", "text": "Be kind."}, {"id": "R2", "text": second}]
        return Definition("rules", area="requirements", settings={"roster": roster, "mode": "structured"})

    cases = numbered_cases([{"R1": "PASS", "R2": "PASS"}] * 3)
    first = run_cases(cases, rules("Be brief."), stand_in.spec())
    assert stand_in.count == 6
    figures = report_of(run_reusing(first, stand_in.spec(), definition=rules("Be short."))).backends[
        "systemone"
    ]
    assert (stand_in.count, figures.reused, figures.usage.requests, figures.errors) == (9, 3, 6, 0)
