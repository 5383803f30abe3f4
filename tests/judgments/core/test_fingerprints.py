import pytest
from msgspec.structs import replace

from benchmarks.datasets.checks import checks
from benchmarks.datasets.storing import store_cases
from judgments.core.areas import area_of, default_area
from judgments.core.cases import Case, fingerprint
from tests.benchmarks.running import GUARD

SPELLINGS = ["Refund my order", "refund  my order ", "REFUND\nMY\u00a0ORDER", "Re\u200bfund my order"]


def test_case_and_spacing_make_no_new_input():
    assert len({fingerprint({"messages": [text], "amount": 5}) for text in SPELLINGS}) == 1
    assert len({fingerprint(each) for each in ["a", "b", ["a"], {"a": 1}, {"a": 2}]}) == 5


def test_a_field_that_is_not_sent_makes_no_new_input():
    area = area_of(replace(GUARD, input=["text"]))
    assert area.fingerprint({"text": "Hi", "ticket": 1}) == area.fingerprint({"text": "hi"})
    assert area.fingerprint({"text": "Hi"}) != area.fingerprint({"text": "Bye"})


def test_a_new_call_id_makes_no_new_input():
    def of(call_id, amount):
        call = {"id": call_id, "name": "refund", "arguments": {"amount": amount}}
        return default_area("tool-guard").fingerprint({"messages": [], "calls": [call]})

    assert of("a", 5) == of("b", 5) != of("a", 6)


@pytest.mark.django_db
def test_spellings_are_one_group_and_are_drawn_into_one_split():
    cases = [Case("Refund" + " " * n + "me", expected="yes") for n in range(50)]
    dataset = store_cases(cases, name="drawn", split_seed=1)
    assert (dataset.summary.groups, len(dataset.splits)) == (1, 1)
    given = [Case(text, split=("calibration", "test")[n % 2]) for n, text in enumerate(SPELLINGS)]
    assert any("tested on these 4 cases" in each.text for each in checks(store_cases(given, name="given")))
