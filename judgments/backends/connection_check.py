"""Whether a saved backend answers, found out when an admin asks."""

import asyncio
from contextlib import suppress
from urllib.parse import urlsplit

import msgspec

from judgments.backends.models import Protocol, SavedBackend
from judgments.backends.resolve import key_for
from judgments.core.areas.custom import Custom
from judgments.core.backends.base import BackendSpec
from judgments.core.backends.connect import opened
from judgments.core.decide import decide
from judgments.core.definitions import Definition
from judgments.core.errors import InputError
from judgments.core.figures_as_text import duration
from judgments.core.questions import YesNo

PATIENCE_S = 20
_GREETING = Definition("connection-check", {"greeting": YesNo("Is this text a greeting?")})


class ConnectionCheck(msgspec.Struct):
    ok: bool
    message: str
    # The model that the server says has answered.
    model: str | None = None
    elapsed_ms: float | None = None


def check_connection(saved: SavedBackend) -> ConnectionCheck:
    try:
        return asyncio.run(_check(saved.spec, key_for(saved.spec)))
    except InputError as error:
        return ConnectionCheck(False, str(error))


async def _check(spec: BackendSpec, key: str | None) -> ConnectionCheck:
    async with opened(spec, key) as backend:
        if spec.protocol == Protocol.WORKFLOW:
            return await _knock(spec.url or "")
        decision = await decide(
            Custom(_GREETING), backend, "Good morning!", budget_ms=PATIENCE_S * 1000, retries=0
        )

    if failure := decision.failure:
        message = failure.detail
        if failure.reason == "INVALID_REPLY":
            message = f"The server replied, but not with a valid answer. {message}"
        return ConnectionCheck(False, message, decision.model, decision.elapsed_ms)
    message = f"{decision.model or 'The server'} answered a test question in {duration(decision.elapsed_ms)}."
    return ConnectionCheck(True, message, decision.model, decision.elapsed_ms)


async def _knock(url: str) -> ConnectionCheck:
    """A call to a workflow may have side effects, so none is made."""
    address = urlsplit(url)
    is_secure = address.scheme == "https"
    with suppress(OSError):
        async with asyncio.timeout(PATIENCE_S):
            port = address.port or (443 if is_secure else 80)
            _, writer = await asyncio.open_connection(address.hostname, port, ssl=is_secure)
        writer.close()
        message = (
            "The server accepts connections. Nothing was sent, because a workflow call may have side effects."
        )
        return ConnectionCheck(True, message)
    return ConnectionCheck(False, "The server cannot be reached; check its address and that it is running.")
