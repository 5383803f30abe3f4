import pytest

from benchmarks.reports.report import report_of
from judgments.core.requirements.document import definition_from_markdown
from tests.benchmarks.running import numbered_cases, run_cases
from tests.judgments.core.requirements.juries import rules


@pytest.mark.django_db(transaction=True)
def test_waving_a_violation_through_as_not_applicable_is_a_false_approval(stand_in):
    stand_in.prose = lambda body: "RULE-1: NOT_APPLICABLE - it is dry\nRULE-2: PASS - fine"
    labels = [
        {"RULE-1": label, "RULE-2": "PASS"} for label in ["FAIL", "NOT_APPLICABLE", "NOT_APPLICABLE", "PASS"]
    ]
    definition = definition_from_markdown(rules(2, conditional=[1]), "rules", mode="whole-roster")
    figures = report_of(run_cases(numbered_cases(labels), definition, stand_in.spec("chat"))).backends["chat"]
    approvals, blocks = figures.rates["false_approvals"], figures.rates["false_blocks"]
    assert (approvals.k, approvals.n, blocks.k, blocks.n, figures.mistakes) == (1, 1, 0, 3, 2)
    assert figures.kinds["conclusion"].false_approvals == 1
