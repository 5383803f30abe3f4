"""`evalsite.compare`: the command's job, from a notebook or a test."""

import gc
import os
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from django.apps import apps
from django.conf import ENVIRONMENT_VARIABLE, settings
from django.db import connections

from judgments.core.definitions import Definition
from judgments.core.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from evalsite.in_python.running import ReportWithItems

SETTINGS = "evalsite.settings"

GivenDefinition = str | os.PathLike[str] | Mapping[str, Any] | Definition
GivenBackend = str | Callable[[Any], Any]


class IncompleteRunError(RuntimeError):
    """A backend stopped, so the figures cover only some of the cases."""

    def __init__(self, message: str, report: "ReportWithItems") -> None:
        super().__init__(message)
        self.report = report


def compare(
    cases: "str | os.PathLike[str] | Iterable[Any] | pd.DataFrame",
    *,
    definition: GivenDefinition | Sequence[GivenDefinition] = (),
    backends: Sequence[GivenBackend] | Mapping[str, GivenBackend] = (),
    name: str | None = None,
    columns: Mapping[str, str | Sequence[str]] | None = None,
    reuse: "int | str | ReportWithItems | None" = None,
    **options: Any,
) -> "ReportWithItems":
    """Run the backends on the cases, store the run, and return its report, whose `items` is a DataFrame.

    `name` is the dataset's, and `columns` says which column holds which field. `options` are the command's:
    split, threshold, band, repeats, option_orders, option_names, concurrency, budget_ms, retries and seed.
    Raises `InputError` before any call is made, or `IncompleteRunError` if a backend stops.
    """
    _load_apps()
    from evalsite.database import migrate
    from evalsite.in_python.running import comparison_of, run_to_the_end

    is_interrupted = threading.Event()

    def work() -> "ReportWithItems":
        try:
            migrate()
            comparison = comparison_of(definition, backends, reuse, options)
            return run_to_the_end(comparison, cases, name, columns or {}, is_interrupted)
        finally:
            connections.close_all()

    # Neither Django nor a run's own event loop can work on a thread where the caller's loop is running.
    with _interpreter_restored(), ThreadPoolExecutor(1, "evalsite") as thread:
        outcome = thread.submit(work)
        try:
            wait([outcome])
        finally:
            is_interrupted.set()
    report = outcome.result()
    if not report.complete:
        stops = [f"{name}: {each.stopped_because}" for name, each in report.backends.items() if each.pending]
        way_on = f"Call again with reuse={report.run} to keep the answers so far."
        raise IncompleteRunError(f"Run {report.run} did not finish. {' '.join(stops)} {way_on}", report)
    return report


def _load_apps() -> None:
    """Unlike `django.setup`, this leaves the caller's logging, time zone and environment alone."""
    if apps.ready and apps.is_installed("benchmarks.runs"):
        return
    if settings.configured:
        raise InputError("This process runs another Django project. Use the `evalsite compare` command.")
    before = {name: os.environ.get(name) for name in (ENVIRONMENT_VARIABLE, "TZ")}
    os.environ[ENVIRONMENT_VARIABLE] = SETTINGS
    try:
        apps.populate(settings.INSTALLED_APPS)
    finally:
        for name, value in before.items():
            os.environ.pop(name, None)
            if value is not None:
                os.environ[name] = value
        if hasattr(time, "tzset"):
            time.tzset()


@contextmanager
def _interpreter_restored() -> Iterator[None]:
    """A run tunes it for steady timing."""
    interval, was_frozen = sys.getswitchinterval(), gc.get_freeze_count()
    try:
        yield
    finally:
        sys.setswitchinterval(interval)
        if not was_frozen:
            gc.unfreeze()
