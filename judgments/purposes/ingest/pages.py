from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from judgments.accounts.access import actor, requires
from judgments.accounts.models import Role
from judgments.core.errors import Problem
from judgments.purposes.ingest.batches import ingest_file
from judgments.purposes.models import Purpose

REJECTIONS_SHOWN = 50
PURPOSES_SHOWN = 20


@requires(Role.EDITOR)
def upload(request: HttpRequest) -> HttpResponse:
    context: dict[str, Any] = {}
    if file := request.FILES.get("file"):
        is_replayed = bool(request.POST.get("replayed"))
        answer = ingest_file(file, file.name or "", actor(request), "replayed" if is_replayed else None)
        context = {
            "answer": answer,
            "problems": answer.rejected[:REJECTIONS_SHOWN],
            "purposes": Purpose.objects.filter(name__in=sorted(answer.purposes)[:PURPOSES_SHOWN]),
        }
    elif request.method == "POST":
        context = {"problems": [Problem("Choose a file.")]}
    return render(request, "purposes/upload.html", context)
