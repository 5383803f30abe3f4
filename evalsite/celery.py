"""The Celery app. A message only wakes a worker: the database says what there is to do."""

from celery import Celery
from django.conf import settings

app = Celery("evalsite", set_as_current=True, fixups=[])
app.set_default()
app.conf.update(
    # Not `broker_url`, which the variable of the same name would override as it was typed.
    broker_read_url=settings.CELERY_BROKER_URL,
    broker_write_url=settings.CELERY_BROKER_URL,
    broker_connection_max_retries=None,
    broker_connection_retry_on_startup=True,
    task_default_queue=settings.BROKER_NAMESPACE,
    task_ignore_result=True,
    # It concerns only tasks that are acknowledged late, as none is; unset, Celery warns at every outage.
    worker_cancel_long_running_tasks_on_connection_loss=True,
    worker_enable_remote_control=False,
    worker_hijack_root_logger=False,
    worker_prefetch_multiplier=1,
)
