"""A broken limit sends everything to the fallback, also in a client that has never heard of that."""

import msgspec
import pytest

from evalsite.client import Client
from judgments.core.telemetry import ServedPolicy
from judgments.purposes.modes.serving import halted
from tests.install import wait_for

SAFE = {"name": "refunds", "questions": {"safe": {"type": "noul", "instructions": "Is it safe?"}}}
ROUTE = {"name": "routes", "questions": {"route": {"type": "choice", "criteria": {"a": "A", "b": "B"}}}}
# How each purpose is used, and what it does on the fallback.
USES = {
    "guard": (SAFE, lambda guard: guard.check("refund").allows(), False),
    "router": (ROUTE, lambda router: router.choose("ticket", "original"), "original"),
}


@pytest.mark.parametrize("is_understood", [True, False])
@pytest.mark.parametrize("kind", USES)
def test_it_falls_back_and_resumes(server, stand_in, kind, is_understood):
    definition, use, fallback = USES[kind]
    if kind == "guard":
        stand_in.answer = lambda *_: 0.99
    server.policy = signed = {"mode": "ENFORCE", "version": "v1", "definition": definition}
    halt = msgspec.to_builtins(halted(msgspec.convert(signed, ServedPolicy)))
    with Client(server.url, "token", refresh_s=0.02) as client:
        point = getattr(client, kind)("p", backend=stand_in.spec(), definition=definition, budget_ms=20_000)
        assert (acted := use(point)) != fallback
        server.policy = halt if is_understood else halt | {"suspended": None}
        wait_for(lambda: point.policy.version == "(fallback)")
        assert use(point) == fallback
        assert point.judge("ticket").reason == ("LIMIT_BROKEN" if is_understood else "INVALID_INPUT")
        server.policy = signed
        wait_for(lambda: point.policy.version == "v1")
        assert use(point) == acted
