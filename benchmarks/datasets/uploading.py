"""From a dropped file, through a preview of how it is read, to what is stored: for cases and for results."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.urls import reverse
from django_htmx.http import HttpResponseClientRedirect

from benchmarks.datasets import pending_files
from benchmarks.datasets.columns import File
from benchmarks.datasets.storing import name_from
from judgments.core import sizes
from judgments.core.errors import InputError, Problem


@dataclass(frozen=True)
class UploadPages:
    # The folder of upload.html and preview.html.
    templates: str
    preview_route: str
    # The title of each field that a column can hold.
    roles: Mapping[str, str]
    # Both are given the file and the preview's form.
    describe: Callable[[File, QueryDict], Mapping[str, object]]
    store: Callable[[HttpRequest, File, QueryDict], HttpResponse]

    def upload(self, request: HttpRequest) -> HttpResponse:
        if request.method == "GET":
            return self.upload_page(request)
        if (file := request.FILES.get("file")) is None:
            return self.upload_page(request, [Problem("No file arrived.", "Choose one.")])
        query = {"name": name} if (name := request.POST.get("name")) else None
        address = reverse(self.preview_route, args=[pending_files.keep(request, file)], query=query)
        return HttpResponseClientRedirect(address) if request.headers.get("HX-Request") else redirect(address)

    def upload_page(self, request: HttpRequest, problems: Sequence[Problem] = ()) -> HttpResponse:
        context = {"problems": problems, "max_bytes": sizes.MAX_FILE_BYTES}
        return render(request, f"{self.templates}/upload.html", context)

    def preview(self, request: HttpRequest, key: str) -> HttpResponse:
        try:
            path, filename = pending_files.find(request, key)
            with path.open("rb") as stream:
                file = File(filename, stream)
                if request.method == "GET":
                    return self._preview_page(request, file, request.GET)
                try:
                    response = self.store(request, file, request.POST)
                except InputError as error:
                    return self._preview_page(request, file, request.POST, error.problems)
        except InputError as error:
            response = self.upload_page(request, error.problems)
        pending_files.forget(request, key)
        return response

    def _preview_page(
        self, request: HttpRequest, file: File, form: QueryDict, refusal: Sequence[Problem] = ()
    ) -> HttpResponse:
        context = {
            "filename": file.name,
            "name": form.get("name") or name_from(file.name),
            "roles": self.roles,
            "refusal": refusal,
            "max_bytes": sizes.MAX_FILE_BYTES,
            **self.describe(file, form),
        }
        return render(request, f"{self.templates}/preview.html", context)
