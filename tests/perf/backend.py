"""The stand-in in a process of its own, noting when requests arrive."""

import asyncio
import subprocess
import sys
import time
from contextlib import contextmanager
from typing import NamedTuple

import httpx
from aiohttp import web

from tests.stand_in import MODEL, StandIn


class Backend(NamedTuple):
    url: str

    def as_saved(self, name):
        return {"name": name, "protocol": "systemone", "model": MODEL, "url": self.url}

    def arrivals(self):
        """Their `count`, and the wall-clock times of the `first` and the `last`."""
        return httpx.get(self.url).json()


@contextmanager
def serving(delay_ms=0):
    command = [sys.executable, "-m", __name__, str(delay_ms)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield Backend(process.stdout.readline().strip())
        finally:
            process.terminate()


class _TimedStandIn(StandIn):
    first = last = None

    async def _handle(self, request):
        if request.method == "GET":
            return web.json_response({"count": self.count, "first": self.first, "last": self.last})
        self.last = time.time()
        self.first = self.first or self.last
        return await super()._handle(request)


if __name__ == "__main__":
    stand_in = _TimedStandIn(delay_ms=float(sys.argv[1]), record=False)
    print(stand_in.url, flush=True)
    asyncio.run(stand_in.serve(asyncio.Event()))
