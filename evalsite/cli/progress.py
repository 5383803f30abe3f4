"""A run's progress on standard error: bars in a terminal, a line now and then in a log."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import click
from django.db import DatabaseError, connection

from benchmarks.runs.models import Run, RunBackend
from evalsite.cli.terminal import printable, say

BAR_EVERY_S, LINE_EVERY_S = 0.5, 5


@contextmanager
def showing_progress(run: Run) -> Iterator[None]:
    finished = threading.Event()

    def readings(every_s: float) -> Iterator[list[RunBackend]]:
        while not finished.wait(every_s):
            with suppress(DatabaseError):
                yield list(run.backends.all())
        connection.close()

    show, every_s = (_draw_bars, BAR_EVERY_S) if sys.stderr.isatty() else (_print_lines, LINE_EVERY_S)
    click.echo(f"{run}: {run.case_count:,} cases", err=True)
    watcher = threading.Thread(target=show, args=[readings(every_s)])
    watcher.start()
    try:
        yield
    finally:
        finished.set()
        watcher.join()


def _print_lines(readings: Iterator[list[RunBackend]]) -> None:
    for backends in readings:
        parts = (f"{each.name} {each.done:,}/{each.total:,} {each.activity}".strip() for each in backends)
        say(", ".join(parts), err=True)


def _draw_bars(readings: Iterator[list[RunBackend]]) -> None:
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

    columns = [
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(),
    ]
    with Progress(*columns, console=Console(stderr=True), auto_refresh=False, transient=True) as bars:
        for backends in readings:
            tasks = bars.task_ids or [bars.add_task("", total=each.total) for each in backends]
            for task, each in zip(tasks, backends, strict=True):
                bars.update(task, completed=each.done, description=printable(f"{each.name} {each.activity}"))
            bars.refresh()
