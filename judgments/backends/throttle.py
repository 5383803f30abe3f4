"""A backend's rate limit. With Redis it holds across all workers; otherwise across one process's runs."""

import asyncio
import logging
import math
import time
from functools import cache

from django.conf import settings
from limits import RateLimitItemPerSecond
from limits.errors import StorageError
from limits.storage import storage_from_string
from limits.strategies import MovingWindowRateLimiter

from judgments.core.backends.base import BackendSpec
from judgments.core.decide import Throttle

logger = logging.getLogger(__name__)


def throttle_for(spec: BackendSpec) -> Throttle | None:
    if not spec.requests_per_minute:
        return None
    # The shortest window that holds a whole number of requests, so that a minute's worth is no single burst.
    windows = math.gcd(spec.requests_per_minute, 60)
    limit = RateLimitItemPerSecond(spec.requests_per_minute // windows, 60 // windows)
    limiter, key, turn = _limiter(), f"{settings.BROKER_NAMESPACE}/{spec.saved_id or spec.url}", asyncio.Lock()

    def seconds_to_wait() -> float:
        try:
            if limiter.hit(limit, key):
                return 0
            return max(limiter.get_window_stats(limit, key).reset_time - time.time(), 0.005)
        except StorageError:
            logger.warning("Calls to %s wait for Redis, which keeps its rate limit.", spec.name)
            return 1

    async def wait_for_turn() -> None:
        async with turn:
            while seconds := await asyncio.to_thread(seconds_to_wait):  # noqa: ASYNC110
                await asyncio.sleep(seconds)

    return wait_for_turn


def can_keep_limits() -> bool:
    return _limiter().storage.check()


@cache
def _limiter() -> MovingWindowRateLimiter:
    broker = settings.CELERY_BROKER_URL
    address = broker if broker.startswith(("redis://", "rediss://")) else "memory://"
    return MovingWindowRateLimiter(storage_from_string(address, wrap_exceptions=True))
