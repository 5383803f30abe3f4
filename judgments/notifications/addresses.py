"""The addresses in EVALSITE_ALERT_URLS. Each holds a secret, so only its place and scheme are ever shown."""

from dataclasses import dataclass, field

from django.conf import settings
from django.db.models import Max, QuerySet
from django.utils.crypto import salted_hmac

from judgments.notifications.models import Delivery


@dataclass(frozen=True)
class Address:
    url: str = field(repr=False)
    name: str
    digest: str


def addresses() -> list[Address]:
    return [
        Address(url, f"address {place} ({url.partition(':')[0]})", salted_hmac("alert", url).hexdigest())
        for place, url in enumerate(settings.ALERT_URLS, start=1)
    ]


def failing_deliveries() -> QuerySet[Delivery]:
    """The latest try at each address, where it failed."""
    tried = Delivery.objects.values("address_digest")
    if current := [address.digest for address in addresses()]:
        tried = tried.filter(address_digest__in=current)
    latest = tried.annotate(at=Max("tried_at")).values("at")
    return Delivery.objects.filter(tried_at__in=latest).exclude(failure="").select_related("message")
