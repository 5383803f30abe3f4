import pytest

from judgments.core.errors import InputError
from judgments.evaluation import Evaluation, evaluate
from tests.judgments.core.requirements.juries import rules


@pytest.fixture
def document(tmp_path):
    (tmp_path / "RULES.md").write_text(rules(2))
    return tmp_path / "RULES.md"


def test_it_evaluates_once_however_often_it_is_asserted_on(document, stand_in):
    stand_in.answer = lambda state, name, question: 0.9 if name == "RULE-1" else 0.1
    policy_calls = []
    result = evaluate(
        document, "work", backend=stand_in.spec(), policy=lambda v: policy_calls.append(v) or ("RELY", "Fine.")
    )
    result.assert_conclusion("FAIL")
    result.assert_status("RULE-1")
    with pytest.raises(AssertionError, match="RULE-2: FAIL"):
        result.assert_approved()
    with pytest.raises(AssertionError, match="Expected RULE-9"):
        result.assert_status("RULE-9")
    assert (stand_in.count, len(policy_calls)) == (2, 1)


def test_a_saved_result_can_be_loaded_and_replayed(document, stand_in, tmp_path):
    stand_in.answer = lambda state, name, question: 0.9
    result = evaluate(document, "work", backend=stand_in.spec())
    result.save(tmp_path / "kept.json")
    assert Evaluation.load(tmp_path / "kept.json").verdict == result.verdict
    replayed = evaluate(document, "work", replay=tmp_path / "kept.json")
    replayed.assert_conclusion("PASS")
    assert (replayed.reliance.action, stand_in.count) == ("ESCALATE", 2)


def test_a_failure_is_kept_and_fails_every_assertion(document):
    result = evaluate(document, "work", backend="offline", only=["RULE-9"])
    assert isinstance(result.result, InputError)
    for assertion in (result.assert_approved, lambda: result.assert_conclusion("INCONCLUSIVE")):
        with pytest.raises(AssertionError, match="no RULE-9"):
            assertion()
