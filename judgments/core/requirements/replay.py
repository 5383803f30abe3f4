"""Archived replies in place of a backend. Asking, reading and concluding still run; nothing is called."""

from collections.abc import Iterable

from judgments.core.backends.base import Backend
from judgments.core.decisions import Failure, Reply, Request
from judgments.core.errors import InputError
from judgments.core.requirements.verdict import Invocation, Jury, Verdict


class Replay(Backend):
    """Keyed by the request's hash, so that a reply never answers other evidence or other wording."""

    default_retries = 0

    def __init__(self, invocations: Iterable[Invocation]) -> None:
        self.recordings = {invocation.request_sha256: invocation for invocation in invocations}

    async def ask(self, request: Request, body: bytes) -> Reply:
        if not (found := self.recordings.get(request.sha256)):
            detail = "No reply was recorded for this evidence and this wording of the requirement."
            return Reply(failure=Failure("NO_RECORDING", detail))
        return Reply(
            found.answers, found.text, found.failure, found.model, raw=found.raw, workflow=found.workflow
        )


def replay_of(verdict: Verdict) -> tuple[Jury, list[Backend]]:
    """The verdict's jury, each backend of it giving the replies that it gave then."""
    if verdict.jury is None:
        raise InputError("An imported verdict cannot be replayed: its requests were not made here.")
    return verdict.jury, [
        Replay(call for call in verdict.invocations if call.backend == spec.name)
        for spec in verdict.jury.backends
    ]
