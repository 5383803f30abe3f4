"""The worker process: Celery, with a sweeper beside it."""

import logging
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from celery.exceptions import SecurityWarning
from celery.signals import worker_shutting_down
from django.conf import settings
from django.db import close_old_connections

from benchmarks.runs import tasks
from evalsite.celery import app
from judgments.verdicts.tasks import judging_threads, resend_waiting_verdicts

logger = logging.getLogger(__name__)

SWEEP_EVERY_S = 1


def work_until_shutdown() -> None:
    if settings.CELERY_BROKER_URL.startswith("sqla"):
        from kombu.transport.sqlalchemy import Transport

        # This transport refuses the interval as an option, and its default of a second feels slow.
        Transport.polling_interval = 0.1
    # Celery warns root to use an option that this command lacks. Messages are JSON and carry only ids.
    warnings.filterwarnings("ignore", category=SecurityWarning)
    app.autodiscover_tasks(settings.INSTALLED_APPS, force=True)
    # Threads to spare, so that a short task never waits behind runs.
    pool = ["--pool=threads", f"--concurrency={tasks.SLOTS * 2}"]
    alone = ["--without-mingle", "--without-gossip", "--without-heartbeat"]
    sweeper = threading.Thread(target=_sweep_until_shutdown)
    sweeper.start()
    try:
        app.worker_main(["--quiet", "worker", *pool, *alone])
    finally:
        tasks.shutting_down.set()
        sweeper.join()
        # A verdict that was not started still waits in the database, for the next worker.
        judging_threads.shutdown(cancel_futures=True)


def _sweep_until_shutdown() -> None:
    """Take up whatever has free work: after a crash, a lost message, or to join other workers.

    It does not go through the broker, which may be away, or hand the message to a worker that is full.
    """
    with ThreadPoolExecutor(tasks.SLOTS, "run") as threads:
        while not tasks.shutting_down.is_set():
            try:
                close_old_connections()
                for run_id in tasks.runs_to_take_up():
                    threads.submit(tasks.work_on_run.apply, [run_id])
                resend_waiting_verdicts()
            except Exception as error:
                logger.warning("Could not look for waiting runs: %s", error)
            tasks.shutting_down.wait(SWEEP_EVERY_S)


@worker_shutting_down.connect  # type: ignore[untyped-decorator]
def _put_runs_down(**_: Any) -> None:
    tasks.shutting_down.set()
