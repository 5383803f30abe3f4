"""Arguments: cases, backend address, cases in flight, question, file for the report."""

import asyncio
import json
import sys
from dataclasses import dataclass
from pathlib import Path

import httpx2
from pydantic_evals import Case, Dataset
from pydantic_evals.evaluators import Evaluator
from pydantic_evals.reporting import EvaluationReportAdapter
from typesafe_sdk import AsyncTypeSafeClient, Noul


@dataclass
class IsRight(Evaluator):
    def evaluate(self, ctx):
        return (ctx.output >= 0.5) == (ctx.expected_output == "yes")


async def main(lines, url, concurrency, question, output):
    rows = map(json.loads, lines)
    cases = [Case(name=row["id"], inputs=row["input"], expected_output=row["expected"]) for row in rows]
    # The default pool of 100 connections would hold it back.
    pool = httpx2.AsyncClient(limits=httpx2.Limits(max_connections=None, max_keepalive_connections=None))
    pool.timeout, questions = 60, {"allow": Noul(instructions=question)}
    async with AsyncTypeSafeClient(api_key="none", base_url=url, http_client=pool, compression=False) as client:

        async def decide(state):
            return (await client.system_one(state, questions)).nouls["allow"].noul

        dataset = Dataset(name="refund", cases=cases, evaluators=[IsRight()])
        report = await dataset.evaluate(decide, max_concurrency=int(concurrency), progress=False)
    await asyncio.to_thread(Path(output).write_bytes, EvaluationReportAdapter.dump_json(report))
    milliseconds = sorted(case.task_duration * 1000 for case in report.cases)
    latency = {f"p{level}": milliseconds[len(milliseconds) * level // 100] for level in (50, 95)}
    correct = sum(case.assertions["IsRight"].value for case in report.cases)
    print(json.dumps({"labelled": len(report.cases), "correct": correct, "latency_ms": latency}))


asyncio.run(main(Path(sys.argv[1]).read_text().splitlines(), *sys.argv[2:]))
