"""Rosters and scripted judges for the tests of verdicts."""

import asyncio

from judgments.core.backends.base import Backend, BackendSpec
from judgments.core.decisions import Reply, Usage
from judgments.core.questions import Answer
from judgments.core.requirements.document import definition_from_markdown
from judgments.core.requirements.hearing import Hearing
from judgments.core.requirements.verdict import Jury


def rules(count, conditional=()):
    return "\n".join(
        f"### RULE-{number}\n**MUST** do thing {number}.\n**Reason:** it matters.\n"
        + ("Applies when: it rains\n" if number in conditional else "")
        for number in range(1, count + 1)
    )


class Scripted(Backend):
    """Answers with a text, or by requirement with a probability, a Reply or an exception."""

    default_retries = 0

    def __init__(self, script, delay=0):
        self.script, self.delay, self.requests = script, delay, []

    async def ask(self, request, body):
        self.requests.append(request)
        await asyncio.sleep(self.delay)
        if isinstance(self.script, str):
            return Reply(text=self.script, raw=self.script, usage=Usage(100, 0))
        values = {id: self.script[int(id.removeprefix("RULE-")) - 1] for id in request.questions}
        for value in values.values():
            if isinstance(value, BaseException):
                raise value
            if isinstance(value, Reply):
                return value
        return Reply({id: Answer(probability=value) for id, value in values.items()}, usage=Usage(10, 1))


def judge(document, *backends, evidence="the work", rule=None, weights=(), budget_ms=None, **settings):
    specs = [BackendSpec(name, "systemone") for name, _ in zip("abc", backends, strict=False)]
    definition = definition_from_markdown(document, "rules", **settings)
    return asyncio.run(Hearing(definition, evidence, Jury.of(specs, rule, weights), budget_ms).hold(backends))
