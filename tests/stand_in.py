"""A loopback server that speaks System One, Chat Completions and Decisions with synthetic answers.

Tests get it from the `stand_in` fixture. For benchmarks and drills: `python -m tests.stand_in --help`.
"""

import argparse
import asyncio
import math
import random
import socket
import threading
import zlib
from collections import deque
from contextlib import suppress
from typing import Any, NamedTuple

import msgspec
from aiohttp import web

MODEL = "stand-in-synthetic"
REFUSE = object()


class Received(NamedTuple):
    path: str
    headers: Any
    raw: bytes

    @property
    def body(self):
        return msgspec.json.decode(self.raw)


class Canned(NamedTuple):
    """A reply that is sent as it stands. The body is bytes or any JSON."""

    status: int
    body: Any = b""
    headers: dict | None = None


def _error(status, kind, message, headers=None):
    return Canned(status, {"error": {"type": kind, "message": message}}, headers)


FAULTS = {
    401: _error(401, "authentication_error", "The key is wrong."),
    402: _error(402, "billing_error", "No credit is left."),
    403: Canned(403, b"<html>Blocked</html>"),
    429: _error(429, "rate_limit_exceeded", "Slow down.", {"Retry-After": "0.01"}),
    "unknown_model": _error(400, "api_usage_error", "Unknown model."),
    "garbage": Canned(200, b"<html>not json \xff"),
    "empty": Canned(200, {}),
}
# Those that hit one case and not the whole backend.
PASSING_FAULTS = (429, 500, 503, "garbage", "empty", "drop")


class StandIn:
    """Set its attributes at any time.

    `answer(state, name, question)` may return P(yes), an option or level, a map of probabilities, `REFUSE`
    (Decisions only), or None for the default: a repeatable hash of the request. `question` is in System
    One's format. `fault(body)` may return a fault for that request. A fault is a status, a key of `FAULTS`,
    "hang", "drop", "cut" or a `Canned` reply.
    """

    def __init__(
        self, port=0, *, delay_ms=0, fault_rate=0, faults=PASSING_FAULTS, key=None, seed=0, record=True
    ):
        self.delay_ms, self.fault_rate, self.faults, self.key = delay_ms, fault_rate, faults, key
        self.model = MODEL
        self.answer = lambda state, name, question: None
        self.fault = lambda body: None
        # What a text model writes when it is asked for prose.
        self.prose = lambda body: "Synthetic prose."
        # Its reply to a prompt of the user's own, as (token, probability) pairs. None leaves it to `prose`.
        self.tokens = lambda body: None
        self.requests: list[Received] = []
        self.count = self.in_flight = self.most_in_flight = 0
        self._record, self._script, self._dice = record, deque(), random.Random(seed)
        self._socket = socket.create_server(("127.0.0.1", port), backlog=4096)
        self.url = f"http://127.0.0.1:{self._socket.getsockname()[1]}"

    def spec(self, protocol="systemone", name=None):
        """What to pass to `--backend` or `parse_spec`."""
        return f"{name or protocol}={protocol}:{MODEL}@{self.url}"

    def script(self, *faults):
        """The next requests meet these faults in turn; None lets one through."""
        self._script.extend(faults)

    def __enter__(self):
        self._loop, self._stopping = asyncio.new_event_loop(), asyncio.Event()
        self._thread = threading.Thread(target=self._serve_in_thread, daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *_):
        if self._thread.is_alive():
            self._loop.call_soon_threadsafe(self._stopping.set)
            self._thread.join()

    stop = __exit__

    def _serve_in_thread(self):
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self.serve(self._stopping))

    async def serve(self, stopping):
        server = web.Server(self._handle, access_log=None, handler_cancellation=True)
        runner = web.ServerRunner(server, shutdown_timeout=0.01)
        await runner.setup()
        await web.SockSite(runner, self._socket, backlog=4096).start()
        await stopping.wait()
        await runner.cleanup()

    async def _handle(self, request):
        raw = await request.content.read()
        self.count += 1
        if self._record:
            self.requests.append(Received(request.path, request.headers, raw))
        self.in_flight += 1
        self.most_in_flight = max(self.most_in_flight, self.in_flight)
        try:
            body = msgspec.json.decode(raw)
            fault = self._next_fault(request, body)
            if self.delay_ms:
                await asyncio.sleep(self.delay_ms / 1000)
            return await _misbehave(request, fault) if fault else _send(self.reply(request.path, body))
        finally:
            self.in_flight -= 1

    def _next_fault(self, request, body):
        if self.key and request.headers.get("Authorization") != f"Bearer {self.key}":
            return 401
        if self._script:
            return self._script.popleft()
        if self.fault_rate and self._dice.random() < self.fault_rate:
            return self._dice.choice(self.faults)
        return self.fault(body)

    def reply(self, path, body):
        protocols = {"systemone": self._system_one, "completions": self._chat, "decisions": self._decisions}
        if protocol := protocols.get(path.rpartition("/")[2]):
            return Canned(200, {"model": self.model, **protocol(body)})
        return _error(404, "not_found", "No such path.")

    def _system_one(self, body):
        answers = {}
        for name, question in body["questions"].items():
            value = self._value(body["state"], name, question)
            kind = question["type"]
            answers[name] = {"type": kind, **({"noul": value} if kind == "noul" else _summary(kind, value))}
            if kind == "score":
                answers[name]["legend"] = dict(zip(_options(question), question["criteria"], strict=True))
        return {"answers": answers, "usage": {"input_tokens": 100, "output_tokens": 10}}

    def _chat(self, body):
        if tokens := self.tokens(body):
            return completion_of_tokens(tokens, with_logprobs=body.get("logprobs"))
        if body["messages"][0]["content"].startswith("You judge a case."):
            case = msgspec.json.decode(body["messages"][-1]["content"])
            values = {
                name: self._value(case["state"], name, asked) for name, asked in case["questions"].items()
            }
            for name, value in values.items():
                if f'{msgspec.json.encode(name).decode()}: {{"pick": KEY' in body["messages"][0]["content"]:
                    pick = max(value, key=value.get)
                    values[name] = {"pick": pick, "probability": value[pick]}
            text = msgspec.json.encode(values).decode()
        else:
            text = self.prose(body)
        return {"id": "chat-1", "object": "chat.completion", "created": 0, **completion(text)}

    def _decisions(self, body):
        usage = {
            "input_tokens": 100,
            "output_tokens": 10,
            "total_tokens": 110,
            "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
            "output_tokens_details": {"reasoning_tokens": 0},
        }
        answers = [
            {"name": asked["name"], **self._decision(body["input"], asked)} for asked in body["questions"]
        ]
        return {"answers": answers, "usage": usage}

    def _decision(self, state, asked):
        kind = asked["type"]
        question = {"type": "noul" if kind == "predicate" else kind, "instructions": asked["instructions"]}
        if kind == "choice":
            question["criteria"] = {choice["value"]: choice.get("description") for choice in asked["choices"]}
        if kind == "score":
            question["criteria"] = [level.get("description") for level in asked["levels"]]
        value = self._value(state, asked["name"], question)
        if value is REFUSE:
            return {"type": "refusal"}
        if kind == "predicate":
            return {"type": kind, "probability": value}
        shares = [
            {"probability": share, **({"value": int(key), "label": key} if kind == "score" else {"value": key})}
            for key, share in value.items()
        ]
        return {"type": kind, **_summary(kind, value), "probabilities": shares}

    def _value(self, state, name, question):
        """P(yes), or a probability for each option."""
        value = self.answer(state, name, question)
        if value is REFUSE or isinstance(value, dict):
            return value
        hashed = zlib.crc32(msgspec.json.encode([state, name]))
        if question["type"] == "noul":
            return hashed % 101 / 100 if value is None else float(value)
        options = _options(question)
        pick = options[hashed % len(options)] if value is None else str(value)
        top = 0.55 + (hashed >> 8) % 45 / 100 if value is None else 0.9
        rest = round((1 - top) / (len(options) - 1), 4)
        return dict.fromkeys(options, rest) | {pick: round(top, 2)}


def completion(text, finish_reason="stop"):
    """The body of a Chat Completions reply."""
    message = {"role": "assistant", "content": text}
    return {
        "choices": [{"index": 0, "finish_reason": finish_reason, "message": message}],
        "usage": {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110},
    }


def completion_of_tokens(tokens, with_logprobs=True):
    """Each token is its text or bytes, its probability, and optionally its rivals' probabilities by text."""

    def entry(token, probability):
        written = token if isinstance(token, bytes) else token.encode()
        return {
            "token": written.decode(errors="replace"),
            "bytes": [*written],
            "logprob": math.log(probability),
        }

    content = [
        entry(token, share)
        | {"top_logprobs": [entry(*top) for top in ({token: share} | dict(*rivals)).items()]}
        for token, share, *rivals in tokens
    ]
    body = completion(b"".join(bytes(each["bytes"]) for each in content).decode())
    body["choices"][0]["logprobs"] = {"content": content} if with_logprobs else None
    return body


def _options(question):
    criteria = question["criteria"]
    return list(criteria) if question["type"] == "choice" else [str(level) for level in range(len(criteria))]


def _summary(kind, probabilities):
    pick, chance = max(probabilities, key=probabilities.get), 1 / len(probabilities)
    confidence = max(0, round((probabilities[pick] - chance) / (1 - chance), 2))
    summary = {"confidence": confidence, "probabilities": probabilities}
    if kind == "choice":
        return {"choice": pick, **summary}
    return {"score": round(sum(int(level) * share for level, share in probabilities.items()), 2), **summary}


async def _misbehave(request, fault):
    if fault == "hang":
        await asyncio.Event().wait()
    if fault in ("drop", "cut"):
        if fault == "cut":
            request.transport.write(b'HTTP/1.1 200 OK\r\nContent-Length: 100\r\n\r\n{"answers"')
        request.transport.close()
        return web.Response()
    if isinstance(fault, Canned):
        return _send(fault)
    return _send(FAULTS.get(fault) or _error(fault, "error", "A scripted fault.", {"Retry-After": "0.01"}))


def _send(canned):
    body = canned.body if isinstance(canned.body, bytes) else msgspec.json.encode(canned.body)
    return web.Response(
        status=canned.status, body=body, headers=canned.headers, content_type="application/json"
    )


def _faults(text):
    return [int(fault) if fault.isdigit() else fault for fault in text.split(",")]


def main():
    parser = argparse.ArgumentParser(
        description="Serve synthetic answers; the first line printed is the address."
    )
    parser.add_argument("--port", type=int, default=0)
    parser.add_argument("--delay-ms", type=float, default=0)
    parser.add_argument("--fault-rate", type=float, default=0, help="the share of requests that meet a fault")
    parser.add_argument("--faults", type=_faults, default=PASSING_FAULTS, help="for example 429,500,hang,drop")
    parser.add_argument("--key", help="answer 401 to any other key")
    parser.add_argument("--seed", type=int, default=0)
    stand_in = StandIn(**vars(parser.parse_args()), record=False)
    print(stand_in.url, flush=True)
    with suppress(KeyboardInterrupt):
        asyncio.run(stand_in.serve(asyncio.Event()))


if __name__ == "__main__":
    main()
