import csv

import pytest

from judgments.core.areas.custom import Custom
from judgments.core.backends.connect import check_can_answer, connect
from judgments.core.backends.specs import parse_spec
from judgments.core.decisions import Request
from judgments.core.definitions import Definition
from judgments.core.errors import InputError
from judgments.core.questions import Choice, YesNo, fault_in_answers
from tests.install import need
from tests.judgments.core.backends.asking import QUESTIONS, ask, put
from tests.reference_data import reference


async def test_offline_answers_are_valid_repeatable_and_named_synthetic():
    first, again, other = [await ask("offline", Request(state, QUESTIONS)) for state in "aab"]
    assert fault_in_answers(QUESTIONS, first.answers) is None
    assert first.answers == again.answers != other.answers
    assert (first.model, first.usage) == ("synthetic-not-a-model", None)


def test_local_refuses_a_yes_no_question_without_both_criteria_before_launch():
    area = Custom(Definition("d", {"late": YesNo("Late?", {"true": "overdue"})}))
    check_can_answer(parse_spec("offline"), area)
    with pytest.raises(InputError, match="“late” does not describe both"):
        check_can_answer(parse_spec("local"), area)


@pytest.fixture
async def local():
    backend = connect(parse_spec("local"))
    try:
        await backend.prepare(print)
    except InputError as error:
        need(False, f"the local model: {error}")
    return backend


async def test_local_answers_every_type_of_question_by_meaning(local):
    reply = await put(local, Request("I am furious: my parcel is long overdue.", QUESTIONS))
    assert fault_in_answers(QUESTIONS, reply.answers) is None
    late, team, mood = reply.answers.values()
    assert (late.probability > 0.5, team.pick, mood.pick) == (True, "shipping", "2")


async def test_local_is_mostly_right_on_banking77_and_more_so_when_sure(local):
    with reference("public/banking77/test.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    questions = {"intent": Choice(criteria=dict.fromkeys(row["category"] for row in rows))}
    scored = []
    for row in rows[::8]:
        answer = (await put(local, Request(row["text"], questions))).answers["intent"]
        scored.append((answer.probability_of_pick, answer.pick == row["category"]))
    right = [is_right for _, is_right in sorted(scored, reverse=True)]
    assert sum(right) / len(right) == pytest.approx(0.62, abs=0.05)
    assert sum(right[:96]) / 96 > 0.92


async def test_local_says_what_to_do_when_its_model_cannot_be_downloaded(monkeypatch, tmp_path):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(InputError, match=r"could not be downloaded.*set HF_HOME"):
        await ask("local")
