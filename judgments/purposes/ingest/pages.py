from typing import IO, Any, cast

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from judgments.accounts.access import actor, requires
from judgments.accounts.models import Role
from judgments.accounts.sent_forms import shown_once
from judgments.core.errors import Problem
from judgments.core.files.options import ENCODINGS
from judgments.core.files.rows import File
from judgments.core.files.text import WRONG_ENCODING
from judgments.purposes.ingest.batches import CasesNotRecordsError, ingest_file

REJECTIONS_SHOWN = 50
PURPOSES_SHOWN = 20


@requires(Role.EDITOR)
def upload(request: HttpRequest) -> HttpResponse:
    context: dict[str, Any] = {"encodings": ENCODINGS}
    if upload := request.FILES.get("file"):
        given = {name: value for name in ("encoding", "sheet", "rows") if (value := request.POST.get(name))}
        file = File(upload.name or "", cast(IO[bytes], upload)).read_with(**given)
        try:
            answer = ingest_file(file, actor(request), "replayed" if request.POST.get("replayed") else None)
        except CasesNotRecordsError:
            context["holds_cases"] = True
        else:
            context |= {
                "answer": answer,
                "problems": _with_encoding_once(answer.rejected)[:REJECTIONS_SHOWN],
                "purposes": answer.upload and answer.upload.purposes.order_by("name")[:PURPOSES_SHOWN],
            }
            if answer.upload:
                return shown_once(render(request, "purposes/upload.html", context), afterwards=request.path)
    elif request.method == "POST":
        context["problems"] = [Problem("Choose a file.")]
    return render(request, "purposes/upload.html", context)


def _with_encoding_once(problems: list[Problem]) -> list[Problem]:
    of_encoding = [problem for problem in problems if problem.cause == WRONG_ENCODING.cause]
    return of_encoding[:1] + [problem for problem in problems if problem.cause != WRONG_ENCODING.cause]
