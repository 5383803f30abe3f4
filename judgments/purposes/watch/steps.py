"""Where an alert leads."""

from typing import NamedTuple

from django.urls import reverse

from judgments.purposes.models import Alert


class Remedy(NamedTuple):
    button: str
    url: str


def remedy_for(alert: Alert) -> Remedy | None:
    if alert.cause not in (Alert.Cause.MODEL, Alert.Cause.LIMIT):
        return None
    page = reverse("challenger", args=[alert.purpose_id])
    if alert.cause == Alert.Cause.MODEL:
        # Its subject names the version and the model as a query does.
        return Remedy("Try it as challenger", f"{page}?{alert.subject}")
    return Remedy("Try a challenger", page)
