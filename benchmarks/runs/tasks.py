"""Runs, as work for a worker."""

from benchmarks.runs.free_work import runs_wanting_a_worker
from benchmarks.runs.models import Run, State
from judgments.jobs import Job, Turn


def _work_on_run(run_id: int, turn: Turn) -> None:
    # Imported here, so that an idle worker stays small.
    from benchmarks.runs.work import work_on

    if run := Run.objects.filter(pk=run_id, state=State.RUNNING, in_process=False).first():
        work_on(run, should_yield=turn.should_yield, should_stop=turn.should_stop)


RUNS = Job("run", runs_wanting_a_worker, _work_on_run)
