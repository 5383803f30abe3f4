"""The worker process: a loop that takes up jobs, and Celery to wake it."""

import threading
import warnings
from typing import Any

from celery.exceptions import SecurityWarning
from celery.signals import worker_shutting_down
from django.conf import settings

from benchmarks.datasets.deleting import DATASET_DELETIONS
from benchmarks.exports.tasks import EXPORT_DELETIONS, EXPORTS
from benchmarks.imports.tasks import IMPORTS
from benchmarks.runs.deleting import RUN_DELETIONS
from benchmarks.runs.tasks import RUNS
from evalsite.celery import app
from judgments import jobs
from judgments.notifications.sending import MESSAGES
from judgments.purposes.challenger.work import CHALLENGERS
from judgments.purposes.erasing.purposes import PURPOSE_DELETIONS
from judgments.purposes.erasing.uploads import UPLOAD_DELETIONS
from judgments.purposes.standings import CHECKS
from judgments.verdicts.tasks import VERDICTS

JOBS = [
    UPLOAD_DELETIONS,
    PURPOSE_DELETIONS,
    DATASET_DELETIONS,
    RUN_DELETIONS,
    EXPORT_DELETIONS,
    IMPORTS,
    EXPORTS,
    RUNS,
    VERDICTS,
    CHALLENGERS,
    CHECKS,
    MESSAGES,
]

_shutting_down = threading.Event()


def work_until_shutdown() -> None:
    if settings.CELERY_BROKER_URL.startswith("sqla"):
        from kombu.transport.sqlalchemy import Transport

        # This transport refuses the interval as an option, and its default of a second feels slow.
        Transport.polling_interval = 0.1
    # Celery warns root to use an option that this command lacks. Messages are JSON and carry nothing.
    warnings.filterwarnings("ignore", category=SecurityWarning)
    alone = ["--without-mingle", "--without-gossip", "--without-heartbeat"]
    loop = threading.Thread(target=jobs.work_until, args=(_shutting_down, JOBS))
    loop.start()
    try:
        app.worker_main(["--quiet", "worker", "--pool=threads", "--concurrency=2", *alone])
    finally:
        _stop_working()
        loop.join()


@worker_shutting_down.connect  # type: ignore[untyped-decorator]
def _stop_working(**_: Any) -> None:
    _shutting_down.set()
    jobs.look_for_work()
