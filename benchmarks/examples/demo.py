"""What `serve --demo` loads: something real to look at on every page, all of it marked as an example.

Its run is carried out like any other. The local model's vectors come with it, so nothing is downloaded.
"""

from collections.abc import Iterator

from benchmarks.datasets.models import DatasetVersion
from benchmarks.examples import sets, shadow, verdict
from benchmarks.runs.launch import launch
from benchmarks.runs.models import Run, State
from benchmarks.runs.options import RunOptions
from benchmarks.runs.planning import plan, side_by_side
from benchmarks.runs.training.models import Embeddings
from benchmarks.runs.work import work_to_the_end
from judgments.core.areas.custom import REQUEST
from judgments.core.backends.base import BASELINE, TRAINED
from judgments.core.backends.specs import BUILT_IN
from judgments.core.decisions import Mode, Status
from judgments.core.telemetry import Record
from judgments.definitions.models import DefinitionVersion

ROUTING = "support-routing"
VECTORS = sets.DATA / f"{ROUTING}.vectors"


def load_demo() -> None:
    sets.load("refund-guard")
    dataset = sets.load(ROUTING)
    if not Run.objects.filter(dataset=dataset, state=State.COMPLETE).exists():
        shadow.load(_routing_traffic(_routing_run(dataset)))
    verdict.load()


def _routing_run(dataset: DatasetVersion) -> Run:
    definition = DefinitionVersion.store(sets.definition_of(ROUTING), is_example=True)
    specs = [BUILT_IN[name] for name in (BASELINE, "local", TRAINED)]
    Run.objects.filter(dataset=dataset, created_by=shadow.ACTOR).delete()
    planned = plan(dataset, side_by_side(specs, [definition]), RunOptions())
    run = launch(planned, created_by=shadow.ACTOR, in_process=True)
    Embeddings.objects.create(run=run, rows=VECTORS.read_bytes())
    work_to_the_end(run)
    return run


def _routing_traffic(run: Run) -> Iterator[Record]:
    """What `trained` answered on the test split, as an application in SHADOW would have sent it."""
    cases = run.dataset.cases_between(0, run.dataset.case_count, "test")
    for record in run.backends.get(name=TRAINED).runrecord_set.filter(position__in=cases).order_by("position"):
        case, reply = cases[record.position], record.decision.replies[REQUEST]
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
            baseline=case.baseline,
        )
