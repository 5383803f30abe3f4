"""Keeping one purpose's policy up to date."""

import asyncio
from dataclasses import replace
from time import monotonic
from typing import cast
from urllib.parse import quote

import httpx
import msgspec

from judgments.client.options import Options
from judgments.client.outbox import log
from judgments.client.policy import Policy
from judgments.client.policy_copy import PolicyCopy
from judgments.client.weights import ServedBackend
from judgments.core.backends.base import TRAINED
from judgments.core.decisions import Mode
from judgments.core.errors import InputError
from judgments.core.telemetry import ServedPolicy

FETCH_TIMEOUT_S = 2
# How often to ask while the policy is unknown, and every call takes the fallback.
URGENT_REFRESH_S = 1


class PolicyWatch:
    def __init__(self, purpose: str, configured: Policy, url: str | None) -> None:
        self.purpose, self.configured, self.current = purpose, configured, configured
        self._copy = PolicyCopy(url, purpose) if url else None
        self._served: bytes | None = None
        self._etag: str | None = None
        self._refreshed_at = monotonic()
        self._is_failing = False
        self._url = url
        self._trained: ServedBackend | None = None

    def with_weights(self, options: Options) -> Options:
        """The same options, in which "trained" has become a backend that follows this purpose's policy."""
        if not (places := [name for name in ("backend", "challenger") if options.get(name) == TRAINED]):
            return options
        self._trained = ServedBackend(self._url, lambda: [each.served_model for each in self.current.in_force])
        return cast(Options, options | dict.fromkeys(places, self._trained))

    def adopt(self, served: ServedPolicy) -> bool:
        """False if it was passed over: only a person lowers ENFORCE, or changes what it applies."""
        is_enforcing = self.current.mode == Mode.ENFORCE and not self.current.is_unknown
        if served.is_default_mode and (is_enforcing or self.configured.mode == Mode.ENFORCE):
            self.current = self.current if is_enforcing else self.configured
            return False
        self.current = self.configured.under(served)
        return True

    def start_from_disk(self, *, needs_policy: bool) -> None:
        if self._copy is None:
            return
        try:
            self.adopt(msgspec.json.decode(self._copy.read() or b"", type=ServedPolicy))
        except (msgspec.DecodeError, UnicodeError, InputError):
            if needs_policy:
                self.current = replace(self.configured, mode=Mode.ENFORCE, is_unknown=True)

    async def refresh(self, http: httpx.AsyncClient) -> None:
        try:
            async with asyncio.timeout(FETCH_TIMEOUT_S):
                await self._fetch(http)
            self._is_failing = False
        # Whatever it was, a later rollback must still be heard.
        except Exception as error:
            if not self._is_failing:
                state = "applies its fallback" if self.current.is_unknown else f"stays in {self.current.mode}"
                log.warning("Could not fetch the policy of %s, which %s: %r", self.purpose, state, error)
            self._is_failing = True
        if self._trained:
            await self._trained.follow_policy(http, may_fetch=not self._is_failing)
        self._refreshed_at = monotonic()

    async def keep_refreshing(self, http: httpx.AsyncClient, every_s: float) -> None:
        while True:
            pause_s = min(every_s, URGENT_REFRESH_S) if self.current.is_unknown else every_s
            await asyncio.sleep(self._refreshed_at + pause_s - monotonic())
            await self.refresh(http)

    async def _fetch(self, http: httpx.AsyncClient) -> None:
        headers = {"If-None-Match": self._etag} if self._etag else {}
        response = await http.get(f"purposes/{quote(self.purpose, safe='')}/policy", headers=headers)
        if _is_new_purpose(response):
            self.current = self.configured if self.current.is_unknown else self.current
            return
        if response.status_code != httpx.codes.NOT_MODIFIED:
            response.raise_for_status()
            self._take(response.content)
            self._etag = response.headers.get("ETag")
        # Also when nothing has changed: a slower process may have written an older policy meanwhile.
        if self._copy and self._served:
            self._copy.keep(self._served)

    def _take(self, served: bytes) -> None:
        before = self.configured.mode if self.current.is_unknown else self.current.mode
        is_adopted = self.adopt(msgspec.json.decode(served, type=ServedPolicy))
        self._served = served if is_adopted else None
        if not is_adopted:
            log.warning("%s is in ENFORCE without a sign-off, until a person rolls it back.", self.purpose)
        elif self.current.mode != before:
            log.warning("Evalsite moved %s from %s to %s.", self.purpose, before, self.current.mode)


def _is_new_purpose(response: httpx.Response) -> bool:
    """Evalsite knows no purpose before its first record. A proxy's own page of 404 says nothing."""
    is_a_page = response.content and "json" not in response.headers.get("Content-Type", "")
    return response.status_code == httpx.codes.NOT_FOUND and not is_a_page
