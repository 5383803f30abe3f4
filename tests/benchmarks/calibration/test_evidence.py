"""Nothing is called certified beyond its evidence."""

import importlib
import random
from dataclasses import astuple

import msgspec
import pytest
from django.apps import apps
from msgspec.structs import replace

from benchmarks.calibration.saving import save_policy
from benchmarks.calibration.subject import Subject
from benchmarks.results.selection import Selection
from evalsite.client import Client
from judgments.core.areas import default_area
from judgments.core.cases import Case
from judgments.core.decisions import Decision, Reply
from judgments.core.definitions import Definition
from judgments.core.errors import InputError
from judgments.core.limits import Limits
from judgments.core.questions import Answer, Choice, YesNo
from judgments.core.requirements.document import definition_from_markdown
from judgments.core.thresholds import Thresholds
from judgments.policies.models import PolicyVersion
from judgments.purposes.creating import create_purpose
from judgments.purposes.modes.serving import served_policy
from tests.benchmarks.calibration.test_calibrating import FIVE_PERCENT, calibrated, split_run
from tests.benchmarks.running import GUARD, ROUTING, launch_cases, numbered_cases, recorded_run, run_cases
from tests.judgments.client import conftest as client_fixtures
from tests.judgments.core.requirements.juries import rules

pytestmark = pytest.mark.django_db
server = client_fixtures.server

BOTH_SIDES = Limits(None, 0.05, 0.05)
TWO_QUESTIONS = Definition(
    "two", {"safe": YesNo("Is it safe?"), "rude": YesNo("Is it rude?")}, allow_when={"rude": "no"}
)


def routed(rows, definition=ROUTING, backends="a"):
    """Each row is a case and what was picked for it, with a score of 0.9."""
    cases = [replace(case, id=str(number)) for number, (case, _) in enumerate(rows)]
    return recorded_run(cases, definition, {name: [(pick, 0.9) for _, pick in rows] for name in backends})


def right(count, start=0, **fields):
    labels = enumerate("ab" * (count // 2), start)
    return [(Case(f"message number {n:04}", expected=label, **fields), label) for n, label in labels]


def answered(**answers):
    return Decision({"questions": Reply(answers)})


def saved(run, limits=FIVE_PERCENT, thresholds=None, backend="a", **selection):
    subject = Subject.of(run, backend, Selection(**selection))
    return save_policy(subject, limits, thresholds, name="policy", created_by="editor")


@pytest.mark.parametrize(("wrong", "confirmation"), [(0, "met"), (4, "too_close_to_call"), (24, "missed")])
def test_confirming_says_met_missed_or_too_close_and_a_miss_withdraws(signed_in, wrong, confirmation):
    run, client, holds = split_run(wrong), signed_in("viewer"), confirmation != "missed"
    assert calibrated(run).certified
    confirmed = client.get(f"/runs/{run.pk}/threshold/held-out/").text
    assert f">{confirmation.replace('_', ' ')}<" in confirmed
    for page in (confirmed, client.get(f"/runs/{run.pk}/threshold/").text):
        assert ("Certified for" in page, "This is the certified setting" in page) == (holds, holds)
    found = calibrated(run)
    assert (found.confirmation, found.certified, found.threshold) == (
        confirmation,
        holds,
        0.9 if holds else None,
    )


@pytest.mark.parametrize("thresholds", [None, Thresholds.parse(0.9)])
def test_a_policy_cannot_dodge_the_confirmation(signed_in, thresholds):
    policy = saved(split_run(24), thresholds=thresholds)
    assert (policy.is_certified, policy.grounds.confirmation) == (False, "missed")
    assert "certificate was withdrawn" in signed_in("viewer").get(policy.get_absolute_url()).text


def test_a_run_that_leaves_out_the_held_out_split_certifies_no_policy():
    rows = right(100, split="calibration") + right(2, 100, split="test")
    answers = {"a": [(pick, 0.9) for _, pick in rows[:100]]}
    policy = saved(recorded_run([case for case, _ in rows], ROUTING, answers, split="calibration"))
    assert (policy.is_certified, policy.minimum) == (False, 0.9)
    assert "left out the “test” split" in policy.grounds.missing


@pytest.mark.parametrize(("wrong", "holds"), [(0, True), (4, True), (24, False)])
def test_the_upgrade_confirms_earlier_policies_as_saving_does(wrong, holds):
    policy = saved(split_run(wrong))
    earlier = {key: value for key, value in policy.evidence.items() if key not in ("confirmation", "withdrawn")}
    PolicyVersion.objects.update(is_certified=True, evidence=earlier)
    importlib.import_module("judgments.policies.migrations.0003_withdraw_missed_certificates").confirm(
        apps, None
    )
    upgraded = PolicyVersion.objects.get()
    assert (upgraded.is_certified, upgraded.grounds) == (holds, policy.grounds)


@pytest.mark.parametrize(
    ("names", "choosing", "held_out"),
    [
        ("train test", "test", None),
        ("train calibration", "calibration", None),
        ("train spring test", "spring", "test"),
        ("Training autumn spring", "autumn", "spring"),
    ],
)
def test_a_training_split_neither_chooses_nor_confirms(names, choosing, held_out):
    rows = [row for n, split in enumerate(names.split()) for row in right(2, 2 * n, split=split)]
    splits = calibrated(routed(rows)).splits
    assert (splits.choosing, splits.held_out) == (choosing, held_out)


def test_a_training_split_must_be_asked_for():
    run = routed(right(100, split="train"))
    with pytest.raises(InputError, match="--split train"):
        calibrated(run)
    assert calibrated(run, split="train").certified


@pytest.mark.parametrize(("pick", "is_certified"), [("a", True), ("b", False)])
def test_the_rate_over_cases_must_meet_the_target_too(pick, is_certified):
    assert (
        calibrated(routed(right(150) + [(Case("again", expected="a"), pick)] * 200)).certified == is_certified
    )


def test_a_target_that_the_commonest_label_meets_needs_a_limit_on_the_rare_class():
    run = recorded_run(numbered_cases([True] * 495 + [False] * 5), GUARD, {"a": [0.99] * 500})
    for limits in (FIVE_PERCENT, Limits(None, None, 0.05)):
        found = calibrated(run, limits)
        assert (found.certified, found.more_labels) == (False, None)
        assert "limit on the rare class" in found.finding
    assert (
        "only 1.0% have another"
        in calibrated(routed(right(10) + [(Case(n, expected="a"), "a") for n in range(490)])).why_not
    )


def test_the_worst_class_and_scenario_stand_beside_a_certificate(signed_in):
    run = routed(
        right(600, scenario="usual") + [(Case(n, expected="c", scenario="night"), "a") for n in range(6)]
    )
    found = calibrated(run)
    assert (found.certified, found.worst_class.name, found.worst_class.error.value) == (True, "c", 1)
    client = signed_in("viewer")
    for address in (f"/runs/{run.pk}/threshold/", saved(run).get_absolute_url()):
        assert "worst scenario, “night”" in client.get(address).text


def test_the_scored_backends_share_delta():
    assert calibrated(routed(right(60))).certified
    found = calibrated(routed(right(60), backends="abcde"))
    assert (found.certified, found.delta, found.floor) == (False, 0.01, 90)


@pytest.mark.parametrize("has_groups", [False, True])
def test_spellings_of_one_sentence_are_one_group_and_confirm_nothing(has_groups):
    rows = [
        (
            Case(
                f"Refund{' ' * n}me",
                "",
                "a",
                None,
                ("calibration", "test")[n % 2],
                str(n) if has_groups else None,
            ),
            "a",
        )
        for n in range(200)
    ]
    found = calibrated(routed(rows))
    assert (found.certified, found.groups) == (False, 1)
    assert "leaves out 100 cases of “test”" in found.finding


def test_a_field_that_is_not_sent_makes_no_new_group():
    rows = [(Case({"text": label, "ticket": n}, expected=label), label) for n, label in enumerate("ab" * 50)]
    assert calibrated(routed(rows, replace(ROUTING, input=["text"]))).groups == 2


def test_inputs_that_the_definition_quotes_are_left_out():
    rows = right(100)
    examples = {
        label: f"Such as: {', '.join(case.input.upper() for case, pick in rows[:80] if pick == label)}"
        for label in "ab"
    }
    found = calibrated(routed(rows, Definition("pasted", {"team": Choice(criteria=examples)})))
    assert (found.certified, found.groups) == (False, 20)
    assert "leaves out 80 cases whose input is quoted in the definition" in found.finding


def test_gold_deep_in_the_input_is_refused_but_a_field_that_merely_agrees_at_times_is_not():
    def cases(seen):
        return [Case({"ticket": {"label": each, "text": n}}, expected="ab"[n]) for n, each in enumerate(seen)]

    with pytest.raises(InputError, match=r"input\.ticket\.label"):
        launch_cases(cases("aB"), ROUTING, "a=offline")
    launch_cases(cases("aa"), ROUTING, "a=offline")


def test_the_finding_states_the_unlabelled_cases():
    found = calibrated(routed(right(100) + [(Case(n), "a") for n in range(400)]))
    assert "nothing about the 400 unlabelled cases" in found.finding


def test_a_hand_off_is_neither_automated_nor_evidence():
    definition = Definition("router", {"team": Choice(criteria=dict.fromkeys(["a", "b", "none"]))})
    handed_off = [(Case(n, expected="none"), "none") for n in range(400)]
    found = calibrated(routed(right(100) + handed_off, definition))
    assert (found.observed.coverage, found.observed.shares["to_a_person"].k, found.groups) == (0.2, 400, 100)
    assert "20.0%" in found.finding
    wrong = [(Case(f"wrong {n}", expected="a"), "b") for n in range(10)]
    assert not calibrated(routed(right(100) + handed_off + wrong, definition)).certified


def test_opening_the_tab_is_no_attempt(signed_in):
    run, client = split_run(), signed_in("viewer")
    moved = client.get(f"/runs/{run.pk}/threshold/setting/?threshold=0.7")
    for address in (f"/runs/{run.pk}/threshold/", moved["HX-Replace-Url"]):
        assert client.get(address).context["calibration"].attempts == 0
    assert client.get(f"/runs/{run.pk}/threshold/?error=10").context["calibration"].attempts == 1


@pytest.mark.parametrize("limits", [BOTH_SIDES, FIVE_PERCENT])
@pytest.mark.parametrize(("p_rude", "is_certified"), [(0.4, True), (0.6, False)])
def test_a_guard_is_judged_over_all_its_questions(limits, p_rude, is_certified):
    labels = [True, False] * 100
    answers = [
        answered(safe=Answer(probability=0.9 if safe else 0.1), rude=Answer(probability=p_rude))
        for safe in labels
    ]
    cases = numbered_cases({"safe": safe, "rude": False} for safe in labels)
    # The run's own threshold would hold the other question back, but no client applies it.
    run = recorded_run(cases, TWO_QUESTIONS, {"a": answers}, thresholds=Thresholds.parse(0.7))
    found = calibrated(run, limits, kind="safe")
    assert found.certified == is_certified
    assert is_certified or "“rude”" in found.why_not


@pytest.mark.parametrize(("urgency", "is_certified"), [("a", True), ("b", False)])
def test_a_selectors_other_question_must_meet_the_target_too(urgency, is_certified):
    def sure(pick):
        return Answer(pick=pick, probabilities={pick: 0.9})

    definition = Definition("two", dict.fromkeys(["team", "urgency"], ROUTING.questions["team"]))
    cases = numbered_cases({"team": team, "urgency": "a"} for team in "ab" * 50)
    answers = [answered(team=sure(team), urgency=sure(urgency)) for team in "ab" * 50]
    assert calibrated(recorded_run(cases, definition, {"a": answers}), kind="team").certified == is_certified


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("limits", [Limits(0.2), Limits(None, 0.2, 0.2)])
def test_work_that_meets_one_requirement_and_needs_no_other_is_one_right_approval(stand_in, limits):
    stand_in.answer = lambda state, *_: 0.02 if "broken" in str(state) else 0.98
    golds = {"sound": {"RULE-1": "PASS", "RULE-2": "NOT_APPLICABLE"}, "broken": {"RULE-1": "FAIL"}}
    cases = [Case(f"{state} work {n}", expected=gold) for state, gold in golds.items() for n in range(20)]
    definition = definition_from_markdown(rules(2, conditional=[2]), "rules")
    found = calibrated(run_cases(cases, definition, stand_in.spec(name="a")), limits)
    assert (found.certified, found.observed.correct, found.observed.labelled) == (True, 40, 40)


def two_question_case(number, gold):
    return Case(f"action {number}", expected={"safe": gold[0], "rude": not gold[1]})


def two_call_case(number, gold):
    calls = [{"id": name, "name": "refund", "arguments": number} for name in "xy"]
    return Case({"messages": [], "calls": calls}, expected=dict(zip("xy", gold, strict=True)))


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize(
    ("definition", "make_case", "call_ids"),
    [(TWO_QUESTIONS, two_question_case, [None]), (default_area("tool-guard").definition, two_call_case, "xy")],
)
def test_a_real_client_under_the_saved_policy_does_what_was_certified(
    server, stand_in, definition, make_case, call_ids
):
    dice = random.Random(2)
    golds = [(dice.random() < 0.6, dice.random() < 0.85) for _ in range(120)]
    chances = [[round(dice.betavariate(*((4, 1) if may else (1, 4))), 1) for may in gold] for gold in golds]

    def number_in(state):
        return int(state.split()[1]) if isinstance(state, str) else state["tool_calls"]["tool_0"]["input"]

    def answer(state, name, question):
        p_allow = chances[number_in(state)][name in ("rude", "tool_1")]
        return round(1 - p_allow, 1) if name == "rude" else p_allow

    stand_in.answer = answer
    stand_in.fault = lambda body: "garbage" if number_in(body["state"]) == 7 else None
    cases = [make_case(number, gold) for number, gold in enumerate(golds)]
    run = run_cases(cases, definition, stand_in.spec(name="a"))
    kind = run.definition.area.kinds[0].name
    for limits, fallback in [
        (Limits(0.12), "deny"),
        (Limits(None, 0.15, 0.25), "escalate"),
        (Limits(None, 0.15), "allow"),
    ]:
        policy = saved(run, limits, kind=kind, fallback=fallback)
        assert policy.is_certified
        assert run.definition.area.fingerprint(cases[0].input) in policy.measured_inputs
        server.policy = msgspec.to_builtins(served_policy(create_purpose(fallback, policy, "admin")))
        with Client(server.url, "token") as client:
            guard = client.guard(fallback, backend=stand_in.spec(), budget_ms=20_000)
            checks = [guard.check(case.input) for case in cases]
        done = [
            (all(gold) if call_id is None else gold[place], check.recommendation(call_id))
            for gold, check in zip(golds, checks, strict=True)
            for place, call_id in enumerate(call_ids)
        ]
        observed = policy.grounds.observed
        assert (observed.labelled, observed.shares["to_a_person"].k) == (
            len(done),
            sum(did == "escalate" for _, did in done),
        )
        assert (observed.false_approvals, observed.false_blocks) == (
            done.count((False, "allow")),
            done.count((True, "deny")),
        )
        for name, limit in zip(
            ("enforced_error", "false_approvals", "false_blocks"), astuple(limits), strict=False
        ):
            assert observed.rates[name].value < (limit or 1)
