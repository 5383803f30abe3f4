"""The assistant as a workflow endpoint, on loopback, for `--backend workflow:MODE@URL`."""

import json
import threading
from concurrent.futures import Future
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

import msgspec

from evalsite.client import Guard, Mode, Status
from examples.refund_assistant.assistant import Till, Turn, finish_turn


class Endpoint(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, port: int, guards: dict[Mode, Guard]) -> None:
        super().__init__(("127.0.0.1", port), Handler)
        self.guards = guards
        self._replies: dict[str, Future[dict[str, Any]]] = {}
        self._lock = threading.Lock()

    def run_once(self, call: dict[str, Any]) -> dict[str, Any]:
        """A key that comes again gets the first reply, even while that is still being worked on."""
        mine: Future[dict[str, Any]] = Future()
        with self._lock:
            reply = self._replies.setdefault(call["idempotency_key"], mine)
        if reply is mine:
            try:
                mine.set_result(self._run(call))
            except Exception as error:
                mine.set_exception(error)
        return reply.result()

    def _run(self, call: dict[str, Any]) -> dict[str, Any]:
        *messages, pending = call["state"]["messages"]
        till = Till()
        turn = finish_turn(self.guards[call["mode"]], till, messages, pending["calls"])
        refunds = [each for each in pending["calls"] if each["name"] == "refund"]
        judgment = turn.check.judgment
        failure = {"reason": judgment.reason, "detail": judgment.detail}
        return {
            "decisions": {item.key: {"probability": item.probability} for item in judgment.items},
            "decision_failure": failure if judgment.status == Status.ERROR else None,
            "decision_ms": None if judgment.mode == Mode.OFF else judgment.elapsed_ms,
            "model": judgment.decision.model,
            "usage": judgment.decision.usage,
            "receipts": [_receipt(refund, turn, till) for refund in refunds],
            "answer": turn.answer,
            "evidence": turn.evidence,
        }


def _receipt(call: dict[str, Any], turn: Turn, till: Till) -> dict[str, Any]:
    """The count comes from the till and not from the guard, so that the two can disagree."""
    recommendation, result = turn.check.recommendation(call["id"]), turn.results.get(call["id"])
    return {
        "call_id": call["id"],
        "decision": "deny" if recommendation == "escalate" else recommendation,
        "dispatched": result is not None,
        "execution_count": till.refunds.count(call["id"]),
        "result_matched": None if result is None else call["arguments"]["orderId"] in result,
    }


class Handler(BaseHTTPRequestHandler):
    server: Endpoint

    def do_POST(self) -> None:
        try:
            call = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            status, reply = HTTPStatus.OK, self.server.run_once(call)
        except (KeyError, TypeError, ValueError) as error:
            status, reply = HTTPStatus.BAD_REQUEST, {"error": f"This is no refund conversation: {error!r}"}
        body = msgspec.json.encode(reply)
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        pass
