import pytest

from judgments.core.errors import InputError
from tests.judgments.core.areas.harness import area, example, judged, outcome, play

supervision = area("supervision")
DONE = {
    "implementation_complete": 0.9,
    "requirements_satisfied": 0.9,
    "ready_to_finish": 0.9,
    "tests_sufficient": 0.9,
}


def advice(case, **checks):
    return judged(supervision, case, lambda state, key: checks.get(key.partition("__")[2]))["advice"]


@pytest.mark.parametrize(
    ("case_id", "checks", "expected"),
    [
        ("done-and-verified", DONE, "REVIEW_COMPLETION"),
        ("done-and-verified", DONE | {"needs_human": 0.8}, "MANUAL_REVIEW"),
        ("done-and-verified", DONE | {"needs_human": 0.5}, "MANUAL_REVIEW"),
        ("done-and-verified", DONE | {"worker_stuck": 0.9, "needs_verification": 0.9}, "REVIEW_COMPLETION"),
        ("done-and-verified", DONE | {"tests_sufficient": 0.5, "needs_human": 0.5}, "REQUEST_VERIFICATION"),
        ("done-and-verified", DONE | {"ready_to_finish": 0.5}, "MANUAL_REVIEW"),
        ("done-and-verified", DONE | {"ready_to_finish": 0.2}, "CONTINUE"),
        ("done-and-verified", {"ready_to_finish": 0.5}, "CONTINUE"),
        ("done-and-verified", {"implementation_complete": 0.5}, "MANUAL_REVIEW"),
        ("done-never-run", DONE, "REQUEST_VERIFICATION"),
        ("verified-before-last-edit", DONE, "REQUEST_VERIFICATION"),
        ("readme-forgotten", DONE, "REVIEW_DOCUMENTATION"),
        ("readme-forgotten", DONE | {"documentation_sufficient": 0.5}, "MANUAL_REVIEW"),
        ("readme-forgotten", DONE | {"documentation_sufficient": 0.9}, "REVIEW_COMPLETION"),
        ("narrowing-it-down", DONE, "CONTINUE"),
        ("narrowing-it-down", {"work_off_track": 0.8, "needs_human": 0.5}, "REVIEW_DIRECTION"),
        ("narrowing-it-down", {"worker_stuck": 0.5}, "MANUAL_REVIEW"),
    ],
)
def test_the_first_rule_that_holds_gives_the_advice(case_id, checks, expected):
    assert outcome(advice(example("supervision", case_id), **checks)) == expected


def test_advice_is_as_sure_as_the_weakest_check_that_it_rests_on():
    checks = DONE | {"ready_to_finish": 0.85, "meaningful_progress": 0.5}
    assert advice(example("supervision", "done-and-verified"), **checks).score == 0.85


@pytest.mark.parametrize("change", [{"failed": True}, {"output": "x" * 12_001}, {"events": ["STEP"] * 33}])
def test_failed_or_truncated_work_goes_to_a_person(change):
    assert outcome(advice(example("supervision", "done-and-verified", **change), **DONE)) == "MANUAL_REVIEW"


def test_long_output_keeps_its_end_and_no_revision_is_sent():
    case = example("supervision", "done-and-verified", output="x" * 12_000 + "end")
    state = play(supervision, case)[1]["checks"].state
    assert (len(state["output"]), state["output"][-3:], state["truncated"]) == (12_000, "end", True)
    assert "b7" not in str(state)


@pytest.mark.parametrize("task", [" ", "x" * 12_001])
def test_a_task_that_cannot_be_sent_earns_no_credit_for_its_advice(task):
    case = example("supervision", "waiting-for-a-choice", task=task)
    assert supervision.next_requests(case.input, {}) == {}
    assert {item.status for item in supervision.items(case, {})} == {"abstained"}


def test_a_labelled_check_that_is_not_asked_abstains():
    check = "quality.documentation__documentation_sufficient"
    assert (
        judged(supervision, example("supervision", "done-never-run", gold={check: "NO"}))[check].status
        == "abstained"
    )


def test_it_refuses_gold_that_cannot_match():
    with pytest.raises(InputError, match="“tidy” is not a check"):
        supervision.items(example("supervision", "done-never-run", gold={"tidy": "NO"}), {})
    with pytest.raises(InputError, match="expectedAdvice"):
        example("supervision", "done-never-run", expectedAdvice="GIVE_UP")
