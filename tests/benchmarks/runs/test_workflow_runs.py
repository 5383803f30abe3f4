import pytest

from judgments.core.errors import InputError
from tests.benchmarks.running import GUARD, numbered_cases, run_cases
from tests.stand_in import Canned

pytestmark = pytest.mark.django_db(transaction=True)


def test_it_gives_every_case_repeat_and_run_a_key_of_its_own(stand_in):
    stand_in.fault = lambda body: Canned(200, {"answer": "Done"})
    cases = numbered_cases(["yes", "no"])
    cases[1].input = cases[0].input
    for _ in range(2):
        run_cases(cases, GUARD, f"workflow:OFF@{stand_in.url}", repeats=2)
    assert len({request.headers["Idempotency-Key"] for request in stand_in.requests}) == stand_in.count == 8


def test_it_refuses_misspelt_task_gold_before_the_agent_runs(stand_in):
    with pytest.raises(InputError, match="anwser"):
        run_cases(numbered_cases(["yes"], task={"anwser": "Done"}), GUARD, f"workflow:OFF@{stand_in.url}")
    assert stand_in.count == 0
