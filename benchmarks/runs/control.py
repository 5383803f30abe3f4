"""Following a run, and moving it from state to state."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta

from django.db import transaction
from django.db.models import F
from django.db.models.functions import Now
from django.utils import timezone

from benchmarks.runs.corrections import correct
from benchmarks.runs.models import Run, RunBackend, Source, State
from judgments.core.errors import InputError, Problem
from judgments.jobs import wake_workers
from judgments.notifications.telling import tell


@dataclass(frozen=True)
class Progress:
    backends: list[RunBackend]
    done: int
    total: int
    ms_left: float | None


def progress(run: Run) -> Progress:
    backends = list(run.backends.all())
    done, total = sum(each.done for each in backends), sum(each.total for each in backends)
    return Progress(backends, done, total, _ms_left(run, backends))


def cancel(run: Run) -> None:
    """Workers notice within a moment, drop the calls in flight and keep what is finished."""
    Run.objects.filter(pk=run.pk, state=State.RUNNING).update(state=State.CANCELLED, finished_at=Now())
    run.refresh_from_db()


@transaction.atomic
def resume(run: Run, *, in_process: bool = False) -> None:
    """Backends go on as they are now. One that cannot stays stopped; if none can, this raises `InputError`."""
    is_going_well = run.is_active and not run.backends.exclude(stopped_because="").exists()
    if run.is_complete or (is_going_well and not in_process):
        return
    if not Run.objects.select_for_update().filter(pk=run.pk):
        raise InputError(f"{run} is deleted.")
    if run.source != Source.LIVE:
        raise InputError(f"{run} is an import that did not finish. Delete it and import the file again.")
    unfinished = run.backends.filter(done__lt=F("total"))
    waiting = unfinished.exclude(stopped_because="") if run.is_active and not in_process else unfinished
    refusals = {backend.pk: _refusal(backend) for backend in waiting}
    if refusals and all(refusals.values()):
        raise InputError(*(problem for problems in refusals.values() for problem in problems))
    run.backends.update(stopped_because="", activity="", done_at_start=F("done"))
    for backend_id, problems in refusals.items():
        run.backends.filter(pk=backend_id).update(stopped_because=" ".join(map(str, problems)))
    run.state, run.in_process = State.RUNNING, in_process
    run.started_at, run.heartbeat_at, run.finished_at = timezone.now(), None, None
    run.save()
    if not in_process:
        wake_workers()


def settle(run: Run) -> None:
    """End the run if nothing is left that could be worked on."""
    unfinished = run.backends.filter(done__lt=F("total"))
    if not unfinished.exists():
        Run.objects.filter(pk=run.pk).exclude(state=State.COMPLETE).update(
            state=State.COMPLETE, finished_at=Now()
        )
    elif not unfinished.filter(stopped_because="").exists():
        running = Run.objects.filter(pk=run.pk, state=State.RUNNING)
        if running.update(state=State.STOPPED, finished_at=Now()):
            # The reason may quote a backend's reply, so it stays on the page.
            text = "Its page says why. It keeps its answers, and can be resumed."
            tell(f"run:{run.pk}:{timezone.now()}", f"run {run.pk} has stopped", text, run.get_absolute_url())
    with suppress(Run.DoesNotExist):
        run.refresh_from_db()


def _refusal(backend: RunBackend) -> list[Problem]:
    try:
        correct(backend)
    except InputError as error:
        return error.problems
    return []


def _ms_left(run: Run, backends: list[RunBackend]) -> float | None:
    """Backends work side by side, so the slowest sets the time."""
    working = [each for each in backends if each.done < each.total and not each.stopped_because]
    if not run.is_active or not working or any(each.done == each.done_at_start for each in working):
        return None
    ms_so_far = (timezone.now() - run.started_at) / timedelta(milliseconds=1)
    return max(ms_so_far * (each.total - each.done) / (each.done - each.done_at_start) for each in working)
