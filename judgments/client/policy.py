"""The policy in force for one purpose: the last one that Evalsite served, over what the caller configured."""

import asyncio
from dataclasses import dataclass
from urllib.parse import quote

import httpx
import msgspec

from judgments.client.outbox import log
from judgments.core.areas import area_of
from judgments.core.areas.base import Area
from judgments.core.decisions import Mode
from judgments.core.items import Item, Kind
from judgments.core.telemetry import ServedPolicy
from judgments.core.thresholds import Fallback, Thresholds

FETCH_TIMEOUT_S = 2


@dataclass(frozen=True)
class Policy:
    """A decision reads one of these from start to end, so a refresh cannot change it halfway."""

    mode: Mode
    version: str
    area: Area
    thresholds: Thresholds
    fallback: Fallback
    # The kind of item that the thresholds apply to; None for the area's headline kinds.
    kind: str | None = None
    served_model: str | None = None

    def under(self, served: ServedPolicy) -> "Policy":
        if served.definition is None:
            # The questions are the caller's own, so only the caller can say which version they are.
            version, area, thresholds = self.version, self.area, self.thresholds
        else:
            version, area = served.version or self.version, area_of(served.definition)
            thresholds = served.thresholds or Thresholds()
        fallback = served.fallback or (served.definition or self).fallback
        return Policy(served.mode, version, area, thresholds, fallback, served.kind, served.served_model)

    def kind_of(self, item: Item) -> Kind:
        return next(kind for kind in self.area.kinds if kind.name == item.kind)

    def label(self, item: Item) -> str | None:
        return self.area.rule(self.thresholds, self.kind, self.fallback).label(item)


class PolicyWatch:
    def __init__(self, purpose: str, configured: Policy) -> None:
        self.purpose, self.configured, self.current = purpose, configured, configured
        self._etag: str | None = None
        self._is_failing = False

    def adopt(self, served: ServedPolicy) -> None:
        self.current = self.configured.under(served)

    async def refresh(self, http: httpx.AsyncClient) -> None:
        try:
            async with asyncio.timeout(FETCH_TIMEOUT_S):
                await self._fetch(http)
            self._is_failing = False
        # Whatever it was, a later rollback must still be heard.
        except Exception as error:
            if not self._is_failing:
                message = "Could not refresh the policy of %s, which stays in %s: %r"
                log.warning(message, self.purpose, self.current.mode, error)
            self._is_failing = True

    async def keep_refreshing(self, http: httpx.AsyncClient, every_s: float) -> None:
        while True:
            await asyncio.sleep(every_s)
            await self.refresh(http)

    async def _fetch(self, http: httpx.AsyncClient) -> None:
        headers = {"If-None-Match": self._etag} if self._etag else {}
        response = await http.get(f"purposes/{quote(self.purpose, safe='')}/policy", headers=headers)
        # A purpose is unknown to Evalsite until its first record arrives.
        if response.status_code not in (httpx.codes.NOT_MODIFIED, httpx.codes.NOT_FOUND):
            response.raise_for_status()
            before = self.current.mode
            self.adopt(msgspec.json.decode(response.content, type=ServedPolicy))
            if self.current.mode != before:
                log.warning("Evalsite moved %s from %s to %s.", self.purpose, before, self.current.mode)
            self._etag = response.headers.get("ETag")
