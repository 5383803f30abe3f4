"""`backend="trained"` in an application. A policy only names its weights, which are fetched once and kept."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

import httpx

from judgments.client.outbox import log
from judgments.client.policy_copy import PolicyCopy
from judgments.core.backends.local import check_installed
from judgments.core.backends.trained import TrainedBackend, is_trained_model
from judgments.core.decisions import Reply, Request
from judgments.core.errors import InputError, Problem

if TYPE_CHECKING:
    from judgments.core.backends.weights import Weights

FETCH_TIMEOUT_S = 30


class ServedBackend(TrainedBackend):
    """It answers with the weights of the first model in force that it holds, and never with any others."""

    def __init__(self, url: str | None, models_in_force: Callable[[], list[str | None]]) -> None:
        super().__init__()
        check_installed()
        if url is None:
            cause = "The trained backend gets its weights from Evalsite."
            raise InputError(Problem(cause, "Give the client its address."))
        self._url, self._models_in_force = url, models_in_force
        self._held: dict[str, Weights] = {}
        self._warned_of: set[str] = set()

    def answer(self, request: Request) -> Reply:
        return self._answer_with(next(filter(None, map(self._held.get, self._wanted())), None), request)

    async def follow_policy(self, http: httpx.AsyncClient, *, may_fetch: bool) -> None:
        wanted = self._wanted()
        self._held = {model: weights for model, weights in self._held.items() if model in wanted}
        for model in wanted:
            copy = PolicyCopy(self._url, f"weights/{model}")
            if model not in self._held:
                with suppress(InputError):
                    self._take(model, copy.read() or b"")
            if model not in self._held and may_fetch:
                await self._fetch(model, http, copy)

    def _wanted(self) -> list[str]:
        return [model for model in self._models_in_force() if model and is_trained_model(model)]

    async def _fetch(self, model: str, http: httpx.AsyncClient, copy: PolicyCopy) -> None:
        try:
            async with asyncio.timeout(FETCH_TIMEOUT_S):
                response = await http.get(f"weights/{model}")
            self._take(model, response.raise_for_status().content)
            copy.keep(response.content)
        # Whatever it was, the next refresh tries again.
        except Exception as error:
            if model not in self._warned_of:
                log.warning("Could not fetch the weights of %s, which decides nothing: %r", model, error)
            self._warned_of.add(model)

    def _take(self, model: str, content: bytes) -> None:
        from judgments.core.backends.weights import Weights

        if (weights := Weights.decode(content)).name != model:
            raise InputError("The weights are not the ones that the policy names.")
        self._held[model] = weights
