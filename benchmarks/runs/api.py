from typing import Annotated, Any

from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from msgspec.structs import asdict
from ninja import Field, Router, Schema
from pydantic import ConfigDict

from benchmarks.datasets.models import DatasetVersion
from benchmarks.runs import control, deleting
from benchmarks.runs.estimate import Estimate, estimate
from benchmarks.runs.launch import launch
from benchmarks.runs.models import Run
from benchmarks.runs.options import RunOptions
from benchmarks.runs.planning import Part, plan, side_by_side
from benchmarks.runs.reuse import Reuse, add_backends, rescore, start_over
from benchmarks.runs.summary import DecisionCount, RunSummary, listed_runs, summary_of
from judgments.accounts.access import EDITORS, actor
from judgments.backends.resolve import offered_spec
from judgments.core.errors import InputError, Problem
from judgments.core.thresholds import Thresholds
from judgments.definitions.choosing import chosen_definition

router = Router(tags=["runs"])

RUNS_LISTED = 100


class DatasetIn(Schema):
    model_config = ConfigDict(extra="forbid")

    dataset: int = Field(description="The id of a dataset version.")

    def version(self) -> DatasetVersion:
        if not (found := DatasetVersion.objects.filter(pk=self.dataset).first()):
            raise InputError(Problem(f"There is no dataset version {self.dataset}.", field="dataset"))
        return found


class RunIn(DatasetIn):
    definition: int | str = Field(description="The id of a definition version, or the name of a built-in area.")
    other_definitions: list[int] = Field([], max_length=20, description="Ids of versions to set beside it.")
    backends: list[str] = Field(description="baseline, offline, local, trained, or names of saved backends.")
    split: str | None = None
    threshold: float | None = None
    band: tuple[float, float] | None = None
    repeats: int | None = None
    option_orders: int | None = None
    option_names: int | None = None
    concurrency: int | None = None
    budget_ms: int | None = None
    retries: int | None = None
    seed: int | None = None

    def chosen(self) -> tuple[DatasetVersion, list[Part], RunOptions]:
        given = self.model_dump(include=set(RunOptions.__struct_fields__))
        options = RunOptions.checked(**given, thresholds=Thresholds.parse(self.threshold, self.band))
        specs = [offered_spec(name) for name in self.backends]
        dataset = self.version()
        definitions = [chosen_definition(str(each)) for each in (self.definition, *self.other_definitions)]
        return dataset, side_by_side(specs, definitions), options


class LaunchIn(RunIn):
    reuse: int | None = Field(None, description="A run whose answers are not paid for again.")


class BackendsIn(Schema):
    model_config = ConfigDict(extra="forbid")

    backends: list[str] = Field(min_length=1, max_length=50)


class BackendProgress(DecisionCount):
    stopped_because: str | None


class RunProgress(RunSummary):
    backends: dict[str, BackendProgress]
    ms_left: float | None


@router.get("/runs")
def list_runs(request: HttpRequest, offset: Annotated[int, Field(ge=0, le=10**9)] = 0) -> list[RunSummary]:
    """Newest first, a hundred at a time."""
    return [summary_of(run) for run in listed_runs()[offset : offset + RUNS_LISTED]]


@router.post("/runs", auth=EDITORS, response={201: Any})
def launch_run(request: HttpRequest, body: LaunchIn) -> RunProgress:
    dataset, parts, options = body.chosen()
    if body.reuse is None:
        return _with_progress(launch(plan(dataset, parts, options), created_by=actor(request)))
    reuse = Reuse(Run.numbered(str(body.reuse)), dataset)
    return _with_progress(reuse.launch(reuse.plan(parts, options), created_by=actor(request)))


@router.post("/runs/{int:run_id}/backends", auth=EDITORS, response={201: Any})
def add_backends_to_run(request: HttpRequest, run_id: int, body: BackendsIn) -> RunProgress:
    """A new run with this one's answers, in which these backends are asked too."""
    run, specs = get_object_or_404(Run, pk=run_id), [offered_spec(name) for name in body.backends]
    return _with_progress(add_backends(run, specs, created_by=actor(request)))


@router.post("/runs/{int:run_id}/rescore", auth=EDITORS, response={201: Any})
def rescore_run(request: HttpRequest, run_id: int, body: DatasetIn) -> RunProgress:
    """A new run with this one's answers and that version's labels. Only new or changed cases are asked."""
    run, dataset = get_object_or_404(Run, pk=run_id), body.version()
    return _with_progress(rescore(run, dataset, created_by=actor(request), may_call=True))


@router.post("/runs/{int:run_id}/start-over", auth=EDITORS, response={201: Any})
def start_run_over(request: HttpRequest, run_id: int) -> RunProgress:
    """A new run in which stopped backends begin again as they are now. The others' answers are reused."""
    return _with_progress(start_over(get_object_or_404(Run, pk=run_id), created_by=actor(request)))


@router.post("/runs/estimate", auth=EDITORS)
def estimate_run(request: HttpRequest, body: RunIn) -> Estimate:
    """The requests and cost of a run, without launching it."""
    return estimate(*body.chosen())


@router.get("/runs/{int:run_id}")
def get_run(request: HttpRequest, run_id: int) -> RunProgress:
    return _with_progress(get_object_or_404(Run, pk=run_id))


@router.post("/runs/{int:run_id}/cancel", auth=EDITORS)
def cancel_run(request: HttpRequest, run_id: int) -> RunProgress:
    run = get_object_or_404(Run, pk=run_id)
    control.cancel(run)
    return _with_progress(run)


@router.post("/runs/{int:run_id}/resume", auth=EDITORS)
def resume_run(request: HttpRequest, run_id: int) -> RunProgress:
    run = get_object_or_404(Run, pk=run_id)
    control.resume(run)
    return _with_progress(run)


@router.delete("/runs/{int:run_id}", auth=EDITORS, response={204: None})
def delete_run(request: HttpRequest, run_id: int) -> None:
    """Its decision records go with it. Policies keep their own copy of the evidence."""
    deleting.delete_run(get_object_or_404(Run, pk=run_id))


def _with_progress(run: Run) -> RunProgress:
    progress = control.progress(run)
    backends = {
        each.name: BackendProgress(each.done, each.total, each.stopped_because or None)
        for each in progress.backends
    }
    return RunProgress(**asdict(summary_of(run)), backends=backends, ms_left=progress.ms_left)
