"""What is asked of a backend, what comes back, and the decision that they add up to."""

import hashlib
from collections.abc import Mapping
from enum import StrEnum
from typing import Any

import msgspec

from judgments.core.prompts import Prompt
from judgments.core.questions import Answer, Question


class Mode(StrEnum):
    OFF = "OFF"
    SHADOW = "SHADOW"
    ENFORCE = "ENFORCE"


class Status(StrEnum):
    DECIDED = "DECIDED"
    INCONCLUSIVE = "INCONCLUSIVE"
    SKIPPED = "SKIPPED"
    ERROR = "ERROR"
    CANCELLED = "CANCELLED"


class Request(msgspec.Struct, omit_defaults=True):
    state: Any
    questions: dict[str, Question]
    # If set, a text model follows these instructions and fills `Reply.text` in place of typed answers.
    # A decision model ignores them.
    prose: str | None = None
    # If set, a text model is sent these messages in place of the built-in prompt.
    prompt: Prompt | None = None

    @property
    def sha256(self) -> str:
        return hashlib.sha256(msgspec.json.encode(self)).hexdigest()


class Trouble(StrEnum):
    """Why a call failed, where neither the case nor the model is at fault."""

    # Too many calls just now. It passes sooner with fewer.
    THROTTLE = "throttle"
    # The server is down or overloaded, or the connection broke.
    OUTAGE = "outage"
    # It lasts until someone corrects a key, an address, a parameter or a budget.
    SET_UP = "set_up"


class Failure(msgspec.Struct, omit_defaults=True):
    # A short code to count by: TIMEOUT, CONNECTION, INVALID_REPLY, HTTP_429...
    reason: str
    detail: str = ""
    retryable: bool = False
    retry_after_s: float | None = None
    # True if every case would meet it: a wrong key, no credit, an unknown model.
    stops_backend: bool = False
    # None where the failure may be this case's own: a timeout, an invalid reply, an input that was refused.
    trouble: Trouble | None = None
    # The server's own words, without the key. `detail` holds them too, after our explanation.
    server_message: str = ""


class Usage(msgspec.Struct, omit_defaults=True):
    input_tokens: int
    # Thinking included.
    output_tokens: int
    # Those of the input tokens that the server read from its cache.
    cached_tokens: int = 0


class Reply(msgspec.Struct, omit_defaults=True):
    """The outcome of one request. A failed one has no answers, but keeps its raw text, model and usage."""

    answers: dict[str, Answer] = {}
    text: str | None = None
    failure: Failure | None = None
    model: str | None = None
    usage: Usage | None = None
    raw: str | None = None
    # What a whole workflow reports beside its decisions: receipts, final answer, evidence, timings.
    workflow: dict[str, Any] | None = None
    # Work that was done before the request, and counts towards its latency. None if it could not be timed.
    ahead_ms: float | None = 0
    # The rest is filled in by `decide`, and `sent` by a backend that had to change the body.
    # The hash is of the request before any backend's wording is added.
    sent: str | None = None
    request_sha256: str | None = None
    attempts: int = 1
    elapsed_ms: float | None = None
    # The number of the run that paid for it, where another run took it over.
    reused_from: int | None = None


# By the name that the area gave the request. A request that was never made is absent.
Replies = Mapping[str, Reply]


class Decision(msgspec.Struct, omit_defaults=True):
    """One case as one backend answered it. It holds facts only: thresholds are applied when reading."""

    replies: dict[str, Reply] = {}
    # None where nothing was timed: the baseline, a replay, a record without latency.
    elapsed_ms: float | None = None

    @property
    def failure(self) -> Failure | None:
        # Plain loops here and below: an import reads these a million times, and they take half as long.
        for reply in reversed(self.replies.values()):
            if reply.failure:
                return reply.failure
        return None

    @property
    def status(self) -> Status:
        if not self.replies:
            return Status.SKIPPED
        return Status.ERROR if self.failure else Status.DECIDED

    @property
    def model(self) -> str | None:
        for reply in self.replies.values():
            if reply.model:
                return reply.model
        return None

    @property
    def requests(self) -> int:
        requests = 0
        for reply in self.replies.values():
            requests += reply.attempts
        return requests

    @property
    def usages(self) -> list[Usage]:
        return [reply.usage for reply in self.replies.values() if reply.usage]

    @property
    def usage(self) -> Usage | None:
        if not (usages := self.usages):
            return None
        if len(usages) == 1:
            return usages[0]
        return Usage(*map(sum, zip(*map(msgspec.structs.astuple, usages), strict=True)))
