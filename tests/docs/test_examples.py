"""The manual's sample files and commands, run in this process."""

import json
import re
import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner

from benchmarks.datasets.mapping import candidates
from benchmarks.datasets.models import DatasetVersion
from evalsite.cli import main
from judgments.core.definition_files import parse_definition
from tests.docs.pages import code_blocks, text_of

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch, stand_in):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("evalsite.database.migrate", lambda: None)
    monkeypatch.setenv("TYPESAFE_BASE_URL", stand_in.url)
    monkeypatch.setenv("TYPESAFE_API_KEY", "for-the-stand-in")


def run(line, status=0, piped=None):
    """What the line's `evalsite` command prints as JSON."""
    arguments = shlex.split(line.partition("evalsite ")[2], comments=True)
    result = CliRunner().invoke(main, [*arguments, "--json"], input=piped, catch_exceptions=False)
    assert result.exit_code == status, result.stderr
    return json.loads(result.stdout)


def test_the_sample_case_is_stored_with_its_label_and_split():
    Path("cases.jsonl").write_text(code_blocks("files.md", "json")[0])
    run("evalsite upload cases.jsonl")
    dataset = DatasetVersion.objects.get()
    assert (dataset.labels, dataset.splits) == ({"shipping": 1}, {"test": 1})


def test_each_other_name_of_a_field_is_recognised():
    rows = re.findall(r"^\| `(\w+)` \|.*\| (`.*`) \|$", text_of("files.md"), re.MULTILINE)
    pairs = [(field, name) for field, names in rows for name in re.findall(r"`(\w+)`", names)]
    assert len(pairs) > 20
    assert [name for field, name in pairs if candidates(field, [name]) != [name]] == []


def test_the_sample_definition_answers_a_table_of_cases(stand_in):
    stand_in.answer = lambda state, name, _: {"team": "shipping", "fraud": 0.1, "mood": 1}[name]
    Path("support.yaml").write_text(code_blocks("definitions.md", "yaml")[0])
    Path("cases.csv").write_text("subject,body,team,fraud,mood\nLamp,It never came.,shipping,no,annoyed\n")
    columns = (
        "--map input=subject --map input=body --map expected=team --map expected=fraud --map expected=mood"
    )
    report = run(f"evalsite compare cases.csv --definition support.yaml --backend jev {columns}")
    assert (report["backends"]["jev"]["correct"], report["backends"]["jev"]["labelled"]) == (3, 3)
    assert stand_in.requests[0].body["state"] == {"subject": "Lamp", "body": "It never came."}


def test_the_sample_settings_change_a_built_in_area():
    definition = parse_definition(code_blocks("definitions.md", "yaml")[1], "guard")
    assert (definition.area, definition.settings["threshold"]) == ("tool-guard", 0.6)


def test_the_sample_results_are_imported():
    Path("results.csv").write_text(code_blocks("importing.md", "csv")[0])
    backends = run(code_blocks("importing.md", "sh")[0].splitlines()[0])["backends"]
    found = {name: (each["correct"], each["latency_ms"]["p50"]) for name, each in backends.items()}
    assert found == {"small": (1, 412), "large": (0, 980)}


def test_the_sample_cascade_escalates_what_lies_in_its_band(api):
    rows = "id,backend,expected,probability\na,jev,yes,0.2\na,qwen,yes,0.9\nb,jev,no,0\nb,qwen,no,0.9\n"
    number = run("evalsite import-results -", piped=rows)["run"]
    request, body = code_blocks("panels.md", "http")[0].splitlines()
    address = request.removeprefix("POST ").replace("/7/", f"/{number}/")
    assert api("editor").post(address, body, content_type="application/json").status_code == 201
    assert [each["correct"] for each in run(f"evalsite report {number}")["backends"].values()] == [1, 1, 2]


@pytest.fixture
def _rules():
    Path("RULES.md").write_text(code_blocks("requirements.md", "markdown")[0])
    Path("change.diff").write_text("+ the work")


@pytest.mark.usefixtures("_rules")
def test_the_sample_requirements_are_judged_and_their_judge_is_measured(stand_in):
    stand_in.answer = lambda state, name, _: 0.1 if name == "RULE-1" else 0.9
    judge, compare = code_blocks("requirements.md", "sh")
    with Path("change.diff").open("rb") as diff:
        assert run(judge, status=1, piped=diff)["members"] == {"RULE-1": "FAIL", "UC1-AC1": "PASS"}
    Path("cases.jsonl").write_text(code_blocks("requirements.md", "json")[0])
    assert {name: each["correct"] for name, each in run(compare)["backends"].items()} == {
        "baseline": 1,
        "jev": 2,
    }


@pytest.mark.usefixtures("_rules")
def test_the_sample_reply_of_a_text_model_is_read(stand_in):
    stand_in.prose = lambda body: code_blocks("requirements.md", "text")[0]
    line = f"evalsite judge RULES.md --evidence change.diff --whole-roster --backend {stand_in.spec('chat')}"
    assert run(line, status=1)["members"] == {"RULE-1": "FAIL", "UC1-AC1": "ABSTAIN"}


@pytest.mark.usefixtures("_rules")
@pytest.mark.parametrize("test", ["test_cards_stay_secret", "test_it_may_be_merged"])
def test_the_sample_tests_pass_on_good_work_only(stand_in, test):
    names = {}
    exec(code_blocks("requirements.md", "python")[0].replace('@pytest.fixture(scope="module")', ""), names)
    stand_in.answer = lambda *_: 0.9
    names[test](names["review"]())
    stand_in.answer = lambda *_: 0.1
    with pytest.raises(AssertionError, match="FAIL"):
        names[test](names["review"]())
