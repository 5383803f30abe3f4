"""What `serve --demo` loads: something real to look at on every page, all of it marked as an example."""

from collections.abc import Iterator

import msgspec

from benchmarks.datasets.models import DatasetVersion
from benchmarks.examples import sets, shadow, verdict
from benchmarks.runs.models import Run
from benchmarks.runs.options import RunOptions
from benchmarks.runs.recorded import store_recorded_run
from judgments.core.areas.custom import REQUEST
from judgments.core.backends.specs import BUILT_IN
from judgments.core.decisions import Decision, Mode, Reply, Status
from judgments.core.telemetry import Record
from judgments.definitions.models import DefinitionVersion

ROUTING = "support-routing"


class RecordedReply(msgspec.Struct):
    id: str
    reply: Reply


def load_demo() -> None:
    sets.load("refund-guard")
    dataset = sets.load(ROUTING)
    if not Run.objects.filter(dataset=dataset).exists():
        _store_routing_run(dataset)
    shadow.load(_routing_traffic(dataset))
    verdict.load()


def recorded_replies() -> dict[str, Reply]:
    """By case id."""
    lines = (sets.DATA / f"{ROUTING}.local.jsonl").read_bytes()
    return {each.id: each.reply for each in msgspec.json.Decoder(RecordedReply).decode_lines(lines)}


def _store_routing_run(dataset: DatasetVersion) -> None:
    definition = DefinitionVersion.store(sets.definition_of(ROUTING), is_example=True)
    replies, decisions = recorded_replies(), {}
    for position, case in dataset.cases_between(0, dataset.case_count).items():
        reply = replies[case.id]
        reply.sent = msgspec.json.encode(definition.area.next_requests(case.input, {})[REQUEST]).decode()
        decisions[position, 0] = Decision({REQUEST: reply}, reply.elapsed_ms)
    store_recorded_run(
        dataset, definition, [(BUILT_IN["baseline"], {}), (BUILT_IN["local"], decisions)], RunOptions()
    )


def _routing_traffic(dataset: DatasetVersion) -> Iterator[Record]:
    """The test split's recorded answers, as an application in SHADOW would have sent them."""
    replies = recorded_replies()
    for case in dataset.cases_between(0, dataset.case_count, "test").values():
        reply = replies[case.id]
        (answer,) = reply.answers.values()
        yield Record(
            purpose=f"example-{ROUTING}",
            version="v1",
            mode=Mode.SHADOW,
            status=Status.DECIDED,
            reason="ROUTED",
            elapsed_ms=reply.elapsed_ms or 0,
            model=reply.model,
            recommendation=answer.pick,
            probability=answer.probability_of_pick,
            input=case.input,
            scenario=case.scenario,
        )
