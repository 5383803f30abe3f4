"""Lets the lists of datasets and of runs show the imports that are not in them yet."""

from datetime import timedelta

from django import template
from django.db.models import Q
from django.db.models.functions import Now

from benchmarks.imports.models import Import

register = template.Library()

_REFUSALS_SHOWN_FOR = timedelta(hours=1)


@register.inclusion_tag("imports/recent.html")
def recent_imports(*, of_cases: bool = False) -> dict[str, list[Import]]:
    under_way = Q(state__in=[Import.State.WAITING, Import.State.WORKING])
    refused = Q(state=Import.State.REFUSED, heartbeat_at__gt=Now() - _REFUSALS_SHOWN_FOR)
    imports = Import.objects.filter(under_way | refused, is_of_cases=of_cases)
    return {"imports": list(imports.order_by("-pk")[:10])}
