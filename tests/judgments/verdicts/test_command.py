import json
from subprocess import PIPE

import pytest
from click.testing import CliRunner

from evalsite.cli import main
from tests.judgments.core.requirements.juries import rules
from tests.stand_in import Canned


@pytest.fixture
def judge(db, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("evalsite.cli.verdicts.open_store", lambda: None)
    (tmp_path / "RULES.md").write_text(rules(2))
    (tmp_path / "change.diff").write_text("+ the work")

    def run(*arguments, status, evidence=("--evidence", "change.diff")):
        result = CliRunner().invoke(main, ["judge", "RULES.md", *evidence, *arguments], catch_exceptions=False)
        assert result.exit_code == status, result.output
        return json.loads(result.stdout) if "--json" in arguments else result.output

    return run


@pytest.mark.parametrize(
    ("probability", "status", "conclusion", "reliance"),
    [(0.9, 0, "PASS", "RELY"), (0.1, 1, "FAIL", "RELY"), (0.5, 1, "INCONCLUSIVE", "ESCALATE")],
)
def test_it_exits_0_only_on_approval(judge, stand_in, probability, status, conclusion, reliance):
    stand_in.answer = lambda state, name, question: probability if name == "RULE-2" else 1
    found = judge("--backend", stand_in.spec(), "--json", status=status)
    assert (found["conclusion"], found["reliance"], found["members"]["RULE-1"]) == (
        conclusion,
        reliance,
        "PASS",
    )


def test_synthetic_answers_are_never_approved(judge):
    found = judge("--backend", "offline", "--fail-at", "0", "--pass-at", "0.00001", "--json", status=1)
    assert (found["conclusion"], found["stand_in"], found["reliance"]) == ("PASS", "synthetic", "ESCALATE")


def test_a_text_model_gives_reasons_that_can_be_replayed(judge, stand_in):
    stand_in.prose = lambda body: "RULE-1: PASS - line 1\x1b[2J\nRULE-2: PASS - line 2"
    printed = judge("--backend", stand_in.spec("chat"), "--whole-roster", "--output", "kept.json", status=0)
    assert "RULE-1: PASS - line 1\\x1b[2J" in printed
    found = judge("--replay", "kept.json", "--whole-roster", "--json", status=1)
    assert (found["conclusion"], found["stand_in"], stand_in.count) == ("PASS", "replayed", 1)
    assert "new file" in judge("--backend", "offline", "--output", "kept.json", status=2)


def test_a_real_process_reads_evidence_from_standard_input_and_a_file(install, stand_in):
    stand_in.answer = lambda state, name, question: 0.9
    (install.folder / "RULES.md").write_text(rules(1))
    (install.folder / "tests.log").write_text("3 passed")
    arguments = ["--evidence", "-", "--evidence", "tests.log", "--backend", stand_in.spec()]
    process = install.start("judge", "RULES.md", *arguments, stdin=PIPE, stdout=PIPE)
    assert ("Approved: yes" in process.communicate("+ the work")[0], process.returncode) == (True, 0)
    assert stand_in.requests[0].body["state"] == {"<stdin>": "+ the work", "tests.log": "3 passed"}


def test_a_wrong_key_is_inconclusive_after_one_call(judge, stand_in):
    stand_in.key = "another"
    found = judge("--backend", stand_in.spec(), "--json", status=1)
    assert (set(found["members"].values()), stand_in.count) == ({"ERROR"}, 1)


def test_only_an_investigating_workflow_needs_no_evidence(judge, stand_in):
    stand_in.script(Canned(200, {"text": "RULE-1: PASS - a.py:1\nRULE-2: PASS - a.py:2"}))
    assert "no evidence" in judge("--backend", stand_in.spec(), status=2, evidence=())
    judge("--backend", f"workflow:SHADOW@{stand_in.url}", "--whole-roster", status=0, evidence=())
    assert "Requirement RULE-2" in stand_in.requests[0].body["instructions"]


def test_a_malformed_document_is_refused_before_any_call(judge, stand_in, tmp_path):
    (tmp_path / "RULES.md").write_text(rules(1) + "### Rule 2\n")
    assert "line 4" in judge("--backend", stand_in.spec(), status=2)
    assert stand_in.count == 0


def test_a_bullet_that_the_work_breaks_fails_it(judge, stand_in, tmp_path):
    (tmp_path / "RULES.md").write_text("Background.\n" + rules(1) + "- never log the card\n")
    stand_in.answer = lambda state, name, question: 0.1 if "never log" in str(question) else 0.9
    printed = judge("--backend", stand_in.spec(), status=1)
    assert ("RULE-1: FAIL" in printed, "Not judged, line 1: Background." in printed) == (True, True)
