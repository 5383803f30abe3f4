import asyncio
import subprocess
import sys
import textwrap
from functools import partial

import pandas as pd
import pytest

import evalsite
from benchmarks.runs.models import Run
from tests.benchmarks.running import ROUTING
from tests.docs.pages import code_blocks

pytestmark = pytest.mark.django_db(transaction=True)

CASES = [{"input": f"about {team}", "expected": team} for team in "abcabc"]


def last_letter(text):
    return text[-1], 0.9


async def always_a(text):
    return "a"


def test_a_path_a_list_and_a_frame_give_the_same_report_and_items(tmp_path):
    frame = pd.DataFrame(CASES)
    frame.to_csv(tmp_path / "cases.csv", index=False)
    for cases in (tmp_path / "cases.csv", CASES, [tuple(case.values()) for case in CASES], frame):
        report = evalsite.compare(cases, definition=ROUTING, backends=[last_letter, always_a])
        assert {name: each.correct for name, each in report.backends.items()} == {
            "last_letter": 6,
            "always_a": 2,
        }
        mistakes = report.items[report.items["outcome"] == "mistake"]
        assert (
            mistakes[["backend", "input"]].to_numpy().tolist()
            == [["always_a", "about b"], ["always_a", "about c"]] * 2
        )
    assert Run.objects.filter(state="complete").count() == 4


def test_it_works_inside_a_running_loop_and_tells_lambdas_apart():
    async def in_a_notebook():
        return evalsite.compare(
            CASES, definition=ROUTING, backends={"a": lambda _: "a", "all": lambda text: text[-1]}
        )

    assert [each.correct for each in asyncio.run(in_a_notebook()).backends.values()] == [2, 6]


def test_a_frame_with_a_gap_in_numeric_labels_and_columns_of_its_own():
    frame = pd.DataFrame({"words": ["1", "2", "1"], "truth": [1, 2, None]})
    definition = {"questions": {"n": {"type": "choice", "criteria": {"1": "one", "2": "two"}}}}
    columns = {"input": "words", "expected": "truth"}
    figures = evalsite.compare(frame, definition=definition, backends=[str], columns=columns).backends["str"]
    assert (figures.correct, figures.unlabelled) == (2, 1)


def test_a_function_is_reused_until_its_code_or_its_arguments_change():
    calls = []

    def constant(label, text):
        calls.append(text)
        return label

    compare = partial(evalsite.compare, CASES, definition=ROUTING)
    first = compare(backends={"f": partial(constant, "a")})
    compare(backends={"f": partial(constant, "a")}, reuse=first)
    assert len(calls) == 6
    assert set(compare(backends={"f": partial(constant, "b")}, reuse=first).items["answer"]) == {"b"}


def test_a_backend_that_stops_raises_so_that_no_test_passes_on_part_of_the_cases():
    with pytest.raises(evalsite.IncompleteRunError, match="ZeroDivisionError") as raised:
        evalsite.compare(CASES, definition=ROUTING, backends=[lambda _: 1 / 0])
    assert raised.value.report.status == "stopped"
    with pytest.raises(evalsite.InputError, match="treshold"):
        evalsite.compare(CASES, definition=ROUTING, backends=[last_letter], treshold=0.5)


def test_in_a_fresh_process_it_makes_its_store_and_leaves_the_process_as_it_was(tmp_path):
    script = """
        import logging, os, sys, time
        import evalsite.client
        assert "django" not in sys.modules
        before = dict(os.environ), time.tzname, sys.getswitchinterval(), logging.root.handlers[:]
        definition = {"questions": {"long": {"type": "noul", "instructions": "Long?"}}}
        cases = [("long text", True), ("no", False)]
        print(evalsite.compare(cases, definition=definition, backends=[lambda text: len(text) > 3]))
        assert before == (dict(os.environ), time.tzname, sys.getswitchinterval(), logging.root.handlers)
    """
    environment = {"EVALSITE_HOME": str(tmp_path / "store"), "TZ": "EST5"}
    done = subprocess.run(
        [sys.executable, "-c", textwrap.dedent(script)], env=environment, capture_output=True, text=True
    )
    assert done.stdout.startswith("Run 1: lambda gets 2 of 2 right"), done.stderr
    assert done.returncode == 0, done.stderr


def test_the_manual_s_example_runs():
    names = {}
    exec(code_blocks("runs.md", "python")[0], names)
    assert len(names["report"].items) == 4
