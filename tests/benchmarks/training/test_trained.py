import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import msgspec
import numpy as np
import pytest
from asgiref.sync import async_to_sync
from msgspec.structs import replace

from benchmarks.calibration.certifying import certify
from benchmarks.calibration.saving import save_policy
from benchmarks.calibration.subject import Subject
from benchmarks.datasets.storing import store_cases
from benchmarks.reports.report import report_of
from benchmarks.results.selection import Selection
from benchmarks.runs import control
from benchmarks.runs.forms import LaunchForm
from benchmarks.runs.models import Run, RunRecord
from benchmarks.runs.reuse import rescore
from benchmarks.runs.training import lessons
from benchmarks.runs.training.fitting import FOLDS, UNSEEN, deal_folds
from benchmarks.runs.training.models import Fold
from benchmarks.runs.work import work_on, work_to_the_end
from judgments.core.areas.custom import REQUEST
from judgments.core.backends.weights import Weights
from judgments.core.cases import Case
from judgments.core.decide import decide
from judgments.core.errors import InputError
from judgments.core.limits import Limits
from judgments.core.thresholds import Thresholds
from judgments.policies.weights import trained_backend
from tests.benchmarks.running import GUARD, ROUTING, launch_cases, run_cases

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.usefixtures("embedder")]

TOPICS = {"a": "parcel", "b": "invoice", "c": "password"}


def messages(**counts):
    """So many for each split."""
    splits = [split for split, count in counts.items() for _ in range(count)]
    labels = ["abc"[number % 3] for number in range(len(splits))]
    return [
        Case(f"my {TOPICS[label]} number {number}", str(number), label, split=split)
        for number, (label, split) in enumerate(zip(labels, splits, strict=True))
    ]


def replies(run):
    records = RunRecord.objects.filter(backend__run=run, backend__name="trained").order_by("position")
    return [record.decision.replies[REQUEST] for record in records]


def model_of(cases, **options):
    [model] = {reply.model for reply in replies(run_cases(cases, ROUTING, "trained", **options))}
    return model


def relabelled(cases, split):
    return [replace(case, expected="a") if case.split == split and int(case.id) % 2 else case for case in cases]


def policy_of(run):
    subject = Subject.of(run, "trained", Selection())
    return save_policy(subject, Limits(max_error=0.2), Thresholds(minimum=0.5), name="routing", created_by="")


def test_it_learns_a_choice_and_a_yes_no_question():
    cases = messages(calibration=30, test=15)
    assert report_of(run_cases(cases, ROUTING, "trained")).backends["trained"].correct == 45
    guarded = [replace(case, expected=case.expected == "a") for case in cases]
    run = run_cases(guarded, GUARD, "trained")
    assert report_of(run).backends["trained"].correct == 45
    assert all(0 < reply.answers["safe"].probability < 1 for reply in replies(run))


def test_nothing_is_learnt_from_held_out_cases():
    cases = messages(calibration=30, test=15)
    model = model_of(cases)
    assert model_of(relabelled(cases, "test")) == model_of(cases, split="test") == model_of(cases[:30]) == model
    assert model_of(relabelled(cases, "calibration")) != model


def test_beside_a_training_split_nothing_is_learnt_from_calibration_cases():
    cases = messages(train=30, calibration=15, test=15)
    assert model_of(relabelled(cases, "calibration")) == model_of(cases) != model_of(relabelled(cases, "train"))


@pytest.mark.parametrize(("link", "is_remembered"), [("group", False), ("copy", False), ("nothing", True)])
def test_no_case_is_scored_by_a_model_that_saw_it_or_its_group(link, is_remembered):
    """Labels are drawn at random, so only a model that has seen a case's twin can know its label."""
    dice, cases = random.Random(1), []
    for pair in range(60):
        word, label = "".join(dice.choices("klmnopqrst", k=12)), dice.choice("abc")
        texts = (word, word.upper()) if link == "copy" else (f"{word} one", f"{word} two")
        group = str(pair) if link == "group" else None
        cases += [Case(text, f"{pair} {text}", label, group=group) for text in texts]
    correct = report_of(run_cases(cases, ROUTING, "trained")).backends["trained"].correct
    assert correct > 90 if is_remembered else correct < 60


def test_cases_that_are_linked_in_any_way_share_a_fold():
    dice = np.random.default_rng(0)
    groups, inputs, is_learnt = dice.integers(0, 400, 300), dice.integers(0, 400, 300), dice.random(300) < 0.6
    folds = deal_folds(groups, inputs, is_learnt)
    is_linked = (groups[:, None] == groups) | (inputs[:, None] == inputs)
    assert (folds[:, None] == folds)[is_linked].all()
    assert set(folds[is_learnt]) == set(range(FOLDS))
    assert UNSEEN in folds


def test_an_input_is_embedded_once_for_two_backends_two_workers_and_a_corrected_file(embedder):
    cases = messages(calibration=150, test=90)
    run = launch_cases(cases, ROUTING, "local", "trained")
    with ThreadPoolExecutor() as workers:
        list(workers.map(work_on, [Run.objects.get(), Run.objects.get()]))
    work_to_the_end(run)
    again = run_cases(relabelled(cases, "calibration"), ROUTING, "trained")
    assert (run.is_complete, again.is_complete) == (True, True)
    assert {Counter(embedder.texts)[case.input] for case in cases} == {1}


def test_only_inputs_that_were_embedded_one_by_one_count_as_timed():
    run_cases(messages(calibration=150, test=90), ROUTING, "trained")
    timed = RunRecord.objects.exclude(elapsed_ms=None)
    assert len(timed) == 100
    assert all(record.elapsed_ms > record.decision.replies[REQUEST].ahead_ms > 0 for record in timed)


def test_training_goes_on_where_it_stopped(monkeypatch, embedder):
    cases, fits, fit = messages(calibration=30, test=15), [], lessons.fit

    def fail_at_the_third(*arguments):
        fits.append(arguments)
        if len(fits) == 3:
            raise MemoryError
        return fit(*arguments)

    monkeypatch.setattr(lessons, "fit", fail_at_the_third)
    run = run_cases(cases, ROUTING, "trained")
    assert (run.state, Fold.objects.count()) == ("stopped", 2)
    embedder.texts.clear()
    control.resume(run, in_process=True)
    work_to_the_end(run)
    assert (run.state, len(fits), embedder.texts) == ("complete", FOLDS + 1, [])
    assert replies(run)[0].model == model_of(cases)


def test_corrected_labels_give_a_new_model_and_not_the_old_one_s_answers():
    cases = messages(calibration=30, test=15)
    first = run_cases(cases, ROUTING, "trained")
    second = rescore(first, store_cases(relabelled(cases, "calibration"), name="cases"))
    work_to_the_end(second)
    assert second.is_complete
    assert policy_of(second).served_model != policy_of(first).served_model


def test_a_policy_carries_the_very_model_that_answered_and_outlives_its_run(api):
    cases = messages(calibration=30, test=15)
    run = run_cases(cases, ROUTING, "trained")
    policy, reported = policy_of(run), replies(run)[30:]
    run.delete()

    async def answers(backend):
        await backend.prepare(print)
        area = policy.definition.area
        return [
            (await decide(area, backend, case.input, budget_ms=9000)).replies[REQUEST] for case in cases[30:]
        ]

    served = async_to_sync(answers)(trained_backend(policy))
    assert [(each.model, each.answers) for each in served] == [(each.model, each.answers) for each in reported]
    application = api("ingest")
    content = application.get(f"/api/v1/weights/{policy.served_model}").content
    assert Weights.decode(content).name == policy.served_model
    assert msgspec.json.decode(content)["questions"]["team"]["options"] == ["a", "b", "c"]
    assert application.get("/api/v1/weights/trained-0123456789abcdef").status_code == 404


@pytest.mark.parametrize(
    ("cases", "fault"),
    [
        (messages(calibration=19, test=50), "needs 20 labelled cases, and the split “calibration” has 19"),
        (messages(test=50), "never learns from held-out cases"),
        ([replace(case, expected=None) for case in messages(calibration=50)], "has 0"),
    ],
)
def test_without_labels_enough_it_is_neither_offered_nor_launched(cases, fault):
    assert "trained" not in dict(LaunchForm(store_cases(cases, name="cases")).fields["backends"].choices)
    with pytest.raises(InputError, match=fault):
        launch_cases(cases, ROUTING, "trained")


def test_with_labels_enough_it_is_offered():
    form = LaunchForm(store_cases(messages(calibration=20, test=5), name="cases"))
    assert "trained" in dict(form.fields["backends"].choices)
    assert "trained" in form.initial["backends"]


def test_one_label_alone_stops_it_and_leaves_local_going():
    cases = [replace(case, expected="a") for case in messages(calibration=30)]
    trained, local = run_cases(cases, ROUTING, "trained", "local").backends.all()
    assert "fewer than two different labels for the question “team”" in trained.stopped_because
    assert local.done == 30


@pytest.mark.parametrize(("train", "is_certified"), [(0, False), (30, True)])
def test_scores_from_the_folds_must_pass_a_stricter_test(train, is_certified):
    """With no mistake, 10% takes 29 cases at the usual delta, and 42 at a quarter of it."""
    run = run_cases(messages(train=train, calibration=36, test=6), ROUTING, "trained")
    found = certify(Subject.of(run, "trained", Selection()), Limits(max_error=0.1))
    assert (found.thresholds is not None, found.floor) == (is_certified, 29 if train else 42)
