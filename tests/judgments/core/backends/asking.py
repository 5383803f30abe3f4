"""One request with every type of question, and ways to put it to a backend."""

from contextlib import asynccontextmanager

from msgspec.structs import replace

from judgments.core.backends.connect import connect
from judgments.core.backends.specs import parse_spec
from judgments.core.decisions import Request
from judgments.core.questions import Choice, Score, YesNo

PROTOCOLS = ("systemone", "chat", "decisions")
QUESTIONS = {
    "late": YesNo("Is a delivery overdue?", {"true": "overdue", "false": "on time"}),
    "team": Choice(instructions="Who should reply?", criteria={"shipping": "parcels", "other": None}),
    "mood": Score(instructions="How upset is the writer?", criteria=["calm", "annoyed", "furious"]),
}
REQUEST = Request({"ticket": "My lamp never came. 灯"}, QUESTIONS)


@asynccontextmanager
async def connected(spec, key=None, **changes):
    backend = connect(replace(parse_spec(spec), **changes), key, 4)
    try:
        yield backend
    finally:
        await backend.close()


async def put(backend, request=REQUEST):
    return await backend.ask(request, backend.encode(request))


async def ask(spec, request=REQUEST, key=None, **changes):
    async with connected(spec, key, **changes) as backend:
        await backend.prepare(print)
        return await put(backend, request)
