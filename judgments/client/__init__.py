"""Apply a purpose's policy inside an application, and tell Evalsite what happened. It needs no Django."""

from judgments.client.choices import Recorder, Router, Selector
from judgments.client.client import Client
from judgments.client.guards import Check, Denied, Guard, Publisher
from judgments.client.judgment import Judgment
from judgments.client.tasks import Cancelled, Task
from judgments.core.decisions import Mode, Status

__all__ = [
    "Cancelled",
    "Check",
    "Client",
    "Denied",
    "Guard",
    "Judgment",
    "Mode",
    "Publisher",
    "Recorder",
    "Router",
    "Selector",
    "Status",
    "Task",
]
