"""What a script may rely on. The commands run in this process, because each new one costs a second."""

import csv
import json
import random
from pathlib import Path

import pytest
from click.testing import CliRunner

from benchmarks.datasets.models import DatasetVersion
from benchmarks.runs.models import Run
from evalsite.cli import main
from judgments.definitions.models import DefinitionVersion
from tests.reference_data import reference

pytestmark = pytest.mark.django_db(transaction=True)

SAFE = {"safe": {"type": "noul", "instructions": "Is it safe?"}}
COUNTS = ["correct", "mistakes", "abstained", "errors", "false_approvals", "false_blocks"]


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("evalsite.database.migrate", lambda: None)
    monkeypatch.delenv("TYPESAFE_API_KEY", raising=False)


def evalsite(*arguments, status=0, piped=None):
    result = CliRunner().invoke(main, [*map(str, arguments), "--json"], input=piped, catch_exceptions=False)
    assert result.exit_code == status, result.stderr
    return json.loads(result.stdout)


def lines(rows):
    return "\n".join(map(json.dumps, rows))


def choice(*options):
    return {"team": {"type": "choice", "instructions": "Who?", "criteria": dict.fromkeys(options)}}


def compare(cases, questions, *options, backend="offline", status=0, **definition):
    Path("definition.json").write_text(json.dumps({"name": "mine", "questions": questions, **definition}))
    job = ["compare", "-", "--definition", "definition.json", "--backend", backend, *options]
    return evalsite(*job, status=status, piped=lines(cases))


def imported(rows, *options):
    return evalsite("import-results", "-", "--backend", "model", *options, piped=lines(rows))["run"]


def counts(figures):
    return [figures[name] for name in COUNTS]


@pytest.mark.parametrize(
    ("case", "options", "message"),
    [
        ({"expected": "z"}, [], "“z” matches no option"),
        ({}, ["--band", 0.2, 0.8], "no yes/no question is asked"),
        ({}, ["--split", "tset\udcff"], "stdin has no case in the split"),
        ({}, ["--backend", "jev"], "TYPESAFE_API_KEY"),
        ({}, ["--repeats", 0], "field “repeats”"),
        ({}, ["--repeats", "many"], "not a valid integer"),
        ({"input": {"text": "x", "expected": "a"}}, [], "repeats the case's “expected”"),
        (
            {"input": {"text": "x", "gold": "a"}, "gold": "a"},
            ["--map", "expected=gold"],
            "repeats the case's “gold”",
        ),
        ({"input": {"text": "x", "reason": "It is late."}, "reason": "It is late."}, [], "“reason”"),
    ],
)
def test_a_refusal_is_one_json_document_and_stores_and_sends_nothing(stand_in, case, options, message):
    cases = [{"input": "x", "expected": "a"} | case]
    assert message in compare(cases, choice("a", "b"), *options, backend=stand_in.spec(), status=2)["error"]
    assert not DatasetVersion.with_incomplete.exists()
    assert (DefinitionVersion.objects.count(), Run.objects.count(), stand_in.count) == (0, 0, 0)


def test_a_refusal_leaves_a_dataset_that_was_there_before():
    cases = [{"input": "x", "expected": "a"}]
    run = compare(cases, choice("a", "b"))["run"]
    compare(cases, choice("b", "c"), status=2)
    assert evalsite("report", run)["backends"]["offline"]["labelled"] == 1


def test_gold_inside_an_input_stays_behind_when_the_definition_lists_the_fields_to_send(stand_in):
    cases = [{"input": {"text": "x", "label": "a"}, "label": "a"}]
    compare(cases, choice("a", "b"), backend=stand_in.spec(), input=["text"])
    assert stand_in.requests[0].body["state"] == {"text": "x"}


def test_labels_under_a_misspelt_question_do_not_drop_out():
    cases = [{"input": "x", "expected": {"safe": True, "teem": "a"}}]
    assert "labels for “teem”" in compare(cases, SAFE | choice("a", "b"), status=2)["error"]


def test_cases_that_were_imported_as_labels_alone_are_not_sent(api):
    dataset = evalsite("import-results", reference("agentscope/refund-2s"))["dataset"]["id"]
    wanted = {"dataset": dataset, "definition": "tool-guard", "backends": ["offline"]}
    refusal = api("editor").post("/api/v1/runs", wanted, content_type="application/json")
    assert "no input to send" in refusal.json()["detail"]


@pytest.mark.parametrize(
    ("options", "label", "option"),
    [
        (["1", "2", "3"], 2.0, "2"),
        (["Yes", "No"], False, "No"),
        (["-1", "0"], -1, "-1"),
        (["退款", "a"], "退款", "退款"),
    ],
)
def test_a_label_finds_its_option_and_is_exported_as_it_is(options, label, option):
    compare([{"input": "x", "expected": label}], choice(*options), "--output", "items.csv")
    (row,) = csv.DictReader(Path("items.csv").read_text(encoding="utf-8-sig").splitlines())
    assert row["expected"] == option


def test_labels_that_only_unicode_tells_apart_are_one_and_other_near_misses_are_pointed_out():
    spellings = ["caf\u00e9", "cafe\u0301", "\uff43af\u00e9"]
    cases = [{"input": label, "expected": label, "baseline": "Caf\u00e9"} for label in spellings]
    assert (
        compare(cases, choice("caf\u00e9", "bar"), backend="baseline")["backends"]["baseline"]["correct"] == 3
    )
    rows = lines({"expected": "caf\u00e9", "answer": label} for label in [*spellings, "caf\u00e9."])
    result = CliRunner().invoke(main, ["import-results", "-"], input=rows)
    assert "3 of 4 right" in result.stdout
    assert "differ only in spelling" in result.stderr


@pytest.mark.parametrize("latency", ["1,200.5", "1.200,5", "1\N{NO-BREAK SPACE}200,5"])
def test_a_latency_may_have_its_thousands_set_apart(latency):
    run = imported([{"expected": "a", "answer": "a", "latency_ms": latency}])
    assert evalsite("report", run)["backends"]["model"]["latency_ms"]["p50"] == 1200.5


def test_a_split_is_found_as_the_file_spells_it():
    cases = [{"input": split, "expected": True, "split": split} for split in ("TEST", "Calibration")]
    assert compare(cases, SAFE, "--split", "TEST")["dataset"]["cases"] == 1
    whole = compare(cases, SAFE)["run"]
    assert evalsite("report", whole, "--split", "TEST")["backends"]["offline"]["labelled"] == 1


def test_a_band_holds_back_a_scored_yes_or_no_and_never_turns_it_round():
    given = [(True, 0.9), (True, 0.89), (False, 0.81), (False, 0.8), (False, 0.05)]
    run = imported({"expected": True, "answer": answer, "score": score} for answer, score in given)
    assert counts(evalsite("report", run, "--band", 0.2, 0.9)["backends"]["model"]) == [1, 1, 3, 0, 0, 4]
    assert evalsite("report", run, "--threshold", 0.85)["thresholds"]["minimum"] == 0.85


def test_a_threshold_that_cannot_apply_is_not_passed_over_in_silence():
    run = imported([{"expected": "a", "answer": "a"}, {"expected": "a", "answer": "b", "score": 0.5}])
    assert evalsite("report", run)["backends"]["model"]["held_back_without_score"] == 0
    assert "as a client does: 1." in CliRunner().invoke(main, ["report", run, "--threshold", "0.9"]).stdout
    assert "Give a threshold" in evalsite("report", run, "--band", 0.2, 0.8, status=2)["error"]


def test_a_percentage_without_its_sign_does_not_pass_a_gate():
    run = imported([{"expected": "a", "answer": "b"}])
    assert (
        "Write 0.05 or 5%" in evalsite("report", run, "--require", "model.enforced_error<=5", status=2)["error"]
    )
    evalsite("report", run, "--require", "model.enforced_error<=5%", status=1)


@pytest.mark.parametrize("allow_when", ["yes", "no"])
def test_the_report_applies_exactly_the_policy_that_was_certified(allow_when):
    draw = random.Random(1)
    rows = [
        {"expected": gold, "probability": round(draw.betavariate(*((5, 1) if gold else (1, 5))), 2)}
        for gold in [True, False] * 300
    ]
    run = imported([*rows, {"expected": True}], "--allow-when", allow_when)
    sides = ["--max-false-approvals", 0.02, "--max-false-blocks", 0.02, "--fallback", "escalate"]
    for targets in (["--max-error", 0.02], ["--max-false-approvals", 0.05], sides):
        found = evalsite("calibrate", run, "--backend", "model", *targets)
        report = evalsite("report", run, *found["report_options"])
        assert counts(report["backends"]["model"]) == counts(found["observed"])
        assert report["dataset"]["sha256"] == found["dataset"]["sha256"]


def test_a_certified_setting_names_its_question(stand_in):
    stand_in.answer = lambda state, name, question: (
        0.9 if name == "safe" else {"ab"[int(state) % 2]: 0.7, "ba"[int(state) % 2]: 0.3}
    )
    cases = [{"input": number, "expected": {"safe": True, "team": "ab"[number % 2]}} for number in range(60)]
    run = compare(cases, SAFE | choice("a", "b"), backend=stand_in.spec(name="model"))["run"]
    found = evalsite("calibrate", run, "--backend", "model", "--question", "team", "--max-error", 0.05)
    assert found["report_options"] == ["--threshold", "0.7", "--question", "team"]


def test_a_corrected_file_is_a_new_version_and_the_earlier_run_keeps_its_figures_and_source():
    first = compare([{"input": "x", "expected": True}], SAFE, backend="baseline")
    second = compare([{"input": "x", "expected": False}], SAFE, backend="baseline")
    assert [
        (each["dataset"]["version"], each["backends"]["baseline"]["correct"]) for each in (first, second)
    ] == [
        (1, 1),
        (2, 0),
    ]
    assert first["dataset"]["sha256"] != second["dataset"]["sha256"]
    assert evalsite("report", first["run"]) == first


def test_a_megabyte_of_text_is_sent_and_exported_whole(stand_in):
    text = "word " * 220_000
    compare([{"input": text, "expected": True}], SAFE, "--output", "items.csv", backend=stand_in.spec())
    assert stand_in.requests[0].body["state"] == text
    assert f",{text}," in Path("items.csv").read_text()


@pytest.mark.parametrize(("other", "errors"), [(0.39, 0), (0.41, 0), (0.2, 1)])
def test_rounded_probabilities_are_kept_raw_and_a_total_far_from_one_is_an_error(stand_in, other, errors):
    stand_in.answer = lambda state, name, question: {"a": 0.6, "b": other}
    cases, backend = [{"input": "x", "expected": "a"}], stand_in.spec(name="model")
    report = compare(cases, choice("a", "b"), "--output", "records.jsonl", backend=backend)
    assert report["backends"]["model"]["errors"] == errors
    assert str(other) in Path("records.jsonl").read_text()


def test_an_unknown_route_of_the_api_answers_in_json(api):
    response = api("viewer").get("/api/v1/run")
    assert (response.status_code, "openapi.json" in response.json()["detail"]) == (404, True)


def test_the_help_gives_each_command_a_whole_sentence():
    listed = CliRunner().invoke(main, ["--help"], terminal_width=78).stdout.partition("Commands:\n")[2]
    assert len(listed.splitlines()) == sum(not command.hidden for command in main.commands.values())
    assert "..." not in listed
