"""A purpose's evidence as one HTML file, which needs nothing else to be read."""

from pathlib import Path

from django.contrib.staticfiles import finders
from django.http import HttpResponse
from django.template.loader import render_to_string
from django.utils import timezone
from django.utils.http import content_disposition_header
from django.utils.text import slugify

from judgments.purposes.gate.documents import gate_document
from judgments.purposes.models import Draw, Purpose
from judgments.purposes.overview import overview_of
from judgments.purposes.reviews.queue import open_draws


def evidence_file(purpose: Purpose) -> HttpResponse:
    overview = overview_of(purpose)
    attempts = [purpose.attempt_id, purpose.enforcement.attempt_id if purpose.enforcement else None]
    draws = Draw.objects.filter(attempt__in=[attempt for attempt in attempts if attempt])
    draws = draws.exclude(state=Draw.State.SET_ASIDE)
    context = {
        "overview": overview,
        "purpose": purpose,
        "evidence": gate_document(overview.gate),
        "draws": draws.select_related("record", "attempt")
        .defer("record__input")
        .prefetch_related("reviews")
        .order_by("attempt", "number", "pk"),
        "withheld": set(open_draws(purpose).values_list("record", flat=True)),
        "events": purpose.audit_log.order_by("pk"),
        "stylesheet": Path(str(finders.find("evalsite.css"))).read_text(encoding="utf-8"),
        "now": timezone.now(),
    }
    name = f"{slugify(purpose.name) or 'purpose'}-evidence.html"
    headers = {"Content-Disposition": content_disposition_header(True, name)}
    return HttpResponse(render_to_string("purposes/evidence.html", context), headers=headers)
