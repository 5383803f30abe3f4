import random

import pytest

from benchmarks.reports.report import report_of
from judgments.core.cases import Case
from tests.benchmarks.running import GUARD, run_cases


@pytest.mark.django_db(transaction=True)
def test_each_answer_of_a_shuffled_file_reaches_its_own_case_of_the_runs_split(imported):
    dice = random.Random(0)
    cases = [
        Case(f"text {n}", f"id-{n}", dice.choice(["yes", "no"]), split=("test", "calibration")[n % 2])
        for n in range(2400)
    ]
    run = run_cases(cases, GUARD, "offline", split="test")
    rows = [
        {"id": case.id, "input": case.input, "expected": case.expected, "backend": name, "probability": chance}
        for case in cases[10:]
        for name, chance in [("right", float(case.expected == "yes")), ("wrong", float(case.expected == "no"))]
    ]
    dice.shuffle(rows)
    notes = imported(rows, into=run).notes
    right, wrong = (report_of(run).backends[name] for name in ("right", "wrong"))
    assert (right.correct, right.errors, wrong.mistakes, wrong.errors) == (1195, 5, 1195, 5)
    assert "count as errors: 5." in notes[-2]
    assert "left out: 1,195." in notes[-1]
