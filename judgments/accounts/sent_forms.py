"""Doing it twice does it once: a form that is sent again, by a double click or a reload, changes nothing.

Django masks its CSRF token anew for each page that it draws, so equal fields mean the very same form.
A form counts as done once its response names a place to go on to. A refused one may be sent again.
"""

import time
from datetime import timedelta
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.utils.deprecation import MiddlewareMixin
from django_htmx.http import HttpResponseClientRedirect

from judgments.accounts.models import SentForm

MEMORY = timedelta(days=1)
PATIENCE_S = 60


def shown_once(page: HttpResponse, afterwards: str) -> HttpResponse:
    """For a result that is shown without a redirect, such as a new secret. A reload leads to `afterwards`."""
    page["Location"] = afterwards
    return page


class OnceMiddleware(MiddlewareMixin):
    def process_view(self, request: HttpRequest, *view: Any) -> HttpResponse | None:
        is_form = request.method == "POST" and request.user.is_authenticated
        if not is_form or "csrfmiddlewaretoken" not in request.POST:
            return None
        digest, deadline = _digest(request), time.monotonic() + PATIENCE_S
        while time.monotonic() < deadline:
            sent, is_first = SentForm.objects.get_or_create(digest=digest)
            if is_first:
                request.META["evalsite.sent_form"] = sent
                return None
            if sent.led_to:
                messages.info(request, "That form was sent twice, and was carried out only the first time.")
                is_background = "HX-Request" in request.headers
                return (HttpResponseClientRedirect if is_background else HttpResponseRedirect)(sent.led_to)
            time.sleep(0.1)
        problem = "This form was sent before, and is still being worked on. It is not done twice."
        return render(request, "400.html", {"problems": [problem]}, status=409)

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        if sent := request.META.get("evalsite.sent_form"):
            refreshed = request.headers.get("HX-Current-URL") if "HX-Refresh" in response else None
            if led_to := response.get("Location") or response.get("HX-Redirect") or refreshed:
                SentForm.objects.filter(pk=sent.pk).update(led_to=led_to)
            else:
                sent.delete()
            SentForm.objects.filter(at__lt=timezone.now() - MEMORY).delete()
        return response


def _digest(request: HttpRequest) -> str:
    """Keyed, because a form may hold a password."""
    files = [(file.name, file.size) for _, sent in request.FILES.lists() for file in sent]
    form = (request.user.pk, request.get_full_path(), list(request.POST.lists()), files)
    return salted_hmac("sent form", repr(form), algorithm="sha256").hexdigest()
