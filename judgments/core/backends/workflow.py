"""The user's own agent, run from end to end over HTTP."""

import hashlib
from collections.abc import Mapping
from typing import Annotated, Any
from uuid import uuid4

import msgspec

from judgments.core.backends.http import HttpBackend, InvalidReplyError
from judgments.core.cases import NO, YES
from judgments.core.decisions import Failure, Mode, Reply, Request
from judgments.core.questions import Answer, Question, YesNo, fault_in_answers, from_distribution, from_pick
from judgments.core.workflows import PROTOCOL, Workflow, call_key


class _Decided(msgspec.Struct, forbid_unknown_fields=True):
    """With none of these the workflow abstained."""

    probability: float | None = None
    probabilities: dict[str, float] | None = None
    pick: str | None = None
    # The probability that the pick is right.
    score: float | None = None


class _Failed(msgspec.Struct):
    reason: Annotated[str, msgspec.Meta(pattern=r"\A[A-Z0-9_]{1,40}\Z")]
    detail: str = ""


class _Document(msgspec.Struct):
    decisions: dict[str, Any] | None = None
    # The workflow ran, but its decision backend failed.
    decision_failure: _Failed | None = None
    text: str | None = None


class _Sent(msgspec.Struct):
    idempotency_key: str


class WorkflowBackend(HttpBackend):
    # A call may have side effects, and one that seems to have failed may have had them.
    default_retries = 0

    def encode(self, request: Request) -> bytes:
        call = [call_key.get() or uuid4().hex, self.spec.name, self.spec.model, request]
        body = {
            "protocol": PROTOCOL,
            "mode": self.spec.model,
            "idempotency_key": hashlib.sha256(msgspec.json.encode(call)).hexdigest(),
            "state": request.state,
            "questions": request.questions,
            "options": self.spec.options,
        }
        return msgspec.json.encode(body if request.prose is None else body | {"instructions": request.prose})

    def headers_for(self, body: bytes) -> dict[str, str]:
        return self.headers | {"Idempotency-Key": msgspec.json.decode(body, type=_Sent).idempotency_key}

    def error_within(self, document: dict[str, Any]) -> Any:
        """None: its receipts count whatever else it says, and `decision_failure` is its way to fail."""

    def read(self, request: Request, document: dict[str, Any]) -> Reply:
        given = {field: value for field, value in document.items() if value is not None}
        if given.keys().isdisjoint(["decisions", "decision_failure", "text", "receipts", "answer"]):
            raise InvalidReplyError("The reply holds no decisions, receipts, answer or text.")
        report, said = msgspec.convert(given, Workflow), msgspec.convert(given, _Document)
        mode = Mode(self.spec.model or "")
        if report.mode not in (None, mode):
            raise InvalidReplyError(f"The workflow was asked to run in {mode} but ran in {report.mode}.")
        report.mode = mode
        call_ids = _call_ids(request.state)
        for receipt in report.receipts:
            if receipt.call_id not in call_ids.values():
                receipt.call_id = call_ids.get(receipt.call_id, receipt.call_id)
        # What was executed stays on record, however the decisions went.
        reply = Reply(workflow=report.as_stored())
        if failed := said.decision_failure:
            reply.failure = Failure(failed.reason, failed.detail)
        elif request.prose is not None and said.text is not None:
            reply.text = said.text
        else:
            try:
                reply.answers = _answers(request, said.decisions or {}, report, call_ids)
            except (InvalidReplyError, msgspec.ValidationError) as error:
                reply.failure = Failure("INVALID_REPLY", str(error))
        return reply


def _answers(
    request: Request, decisions: dict[str, Any], report: Workflow, call_ids: Mapping[str, str]
) -> dict[str, Answer]:
    if request.prose is not None and not decisions:
        raise InvalidReplyError("The workflow was given instructions and returned no `text`.")
    names = {call_id: name for name, call_id in call_ids.items()}
    given = {names.get(key, key): decided for key, decided in decisions.items()}
    if unasked := given.keys() - request.questions.keys():
        raise InvalidReplyError(f"The decisions {sorted(unasked)} fit no question that was asked.")
    answers = {}
    for name, question in request.questions.items():
        decided = msgspec.convert(given.get(name), _Decided | None) or _Decided()
        if decided == _Decided() and report.mode == Mode.OFF:
            decided.pick = _what_it_did(question, report, call_ids.get(name))
        answers[name] = _answer(name, question, decided)
    return answers


def _what_it_did(question: Question, report: Workflow, call_id: str | None) -> str | None:
    """In OFF nothing is judged, so a call that ran counts as allowed, and the final answer as the pick."""
    if not isinstance(question, YesNo):
        return report.answer if report.answer in question.options else None
    if receipts := [receipt for receipt in report.receipts if receipt.call_id == call_id]:
        return YES if any(receipt.may_have_run for receipt in receipts) else NO
    return None


def _answer(name: str, question: Question, decided: _Decided) -> Answer:
    if decided == _Decided():
        return Answer(refused=True)
    if isinstance(question, YesNo) and decided.probability is not None:
        answer = Answer(probability=decided.probability)
    elif decided.probabilities and not isinstance(question, YesNo):
        answer = from_distribution(question, decided.probabilities)
        answer.pick = decided.pick or answer.pick
    else:
        score = decided.probability if decided.score is None else decided.score
        answer = from_pick(question, decided.pick or "", score)
    if fault := fault_in_answers({name: question}, {name: answer}):
        raise InvalidReplyError(fault)
    return answer


def _call_ids(state: Any) -> dict[str, str]:
    """By question, the id that each pending tool call has in the conversation's last message."""
    match state:
        case {"tool_calls": dict(asked), "messages": [*_, {"calls": list(pending)}]}:
            waiting = iter(call for call in pending if isinstance(call, dict))
            ids = {
                name: next((call.get("id") for call in waiting if _as_asked(call) == asked[name]), None)
                for name in asked
            }
            return {name: call_id for name, call_id in ids.items() if isinstance(call_id, str)}
    return {}


def _as_asked(call: dict[str, Any]) -> dict[str, Any]:
    return {"name": call.get("name"), "input": call.get("arguments")}
