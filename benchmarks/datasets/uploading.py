"""From a dropped file, through a preview of how it is read, to what is stored: for cases and for results."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import IO, cast

from django.http import HttpRequest, HttpResponse, HttpResponseRedirect, QueryDict
from django.shortcuts import redirect, render
from django.urls import URLPattern, path, reverse
from django.views.decorators.http import require_http_methods
from django_htmx.http import HttpResponseClientRedirect

from benchmarks.datasets import pending_files, preview_forms
from benchmarks.datasets.columns import ColumnMapping, Doubt
from benchmarks.datasets.pending_files import PendingFile
from benchmarks.datasets.preview_forms import Described
from benchmarks.datasets.samples import Sample
from benchmarks.datasets.storing import name_from
from judgments.accounts.access import requires
from judgments.accounts.models import Role
from judgments.core import sizes
from judgments.core.errors import InputError, Problem
from judgments.core.files.options import ENCODINGS
from judgments.core.files.rows import File

# A corrected file is often the same text in another encoding.
_NOT_FOR_ANOTHER_FILE = ("csrfmiddlewaretoken", "encoding", "file")


class HandedOver(HttpResponseRedirect):
    """Leads to the progress of a worker. It may yet refuse the file, which therefore stays."""


@dataclass(frozen=True)
class UploadPages:
    # The folder of upload.html and preview.html.
    templates: str
    upload_route: str
    preview_route: str
    # The title of each field that a column can hold.
    roles: Mapping[str, str]
    # From a dataset's name to the form's fields as they were for its last version.
    earlier_form: Callable[[str], Mapping[str, Sequence[str]]]
    describe: Callable[[File, ColumnMapping, QueryDict], Described]
    store: Callable[[HttpRequest, File, ColumnMapping, QueryDict], HttpResponseRedirect]
    # From a preview's key to why a worker has refused its file, if one has.
    late_refusal: Callable[[str], Sequence[Problem]]
    # For files that come together, which need no preview.
    store_several: Callable[[HttpRequest, list[File]], HttpResponseRedirect] | None = None

    def urls(self, address: str) -> list[URLPattern]:
        for_editors, methods = requires(Role.EDITOR), require_http_methods(["GET", "POST"])
        return [
            path(address, for_editors(methods(self._upload)), name=self.upload_route),
            path(f"{address}<slug:key>/", for_editors(methods(self._preview)), name=self.preview_route),
        ]

    def _upload(self, request: HttpRequest) -> HttpResponse:
        if request.method == "GET":
            return self._upload_page(request)
        if (file := request.FILES.get("file")) is None:
            return self._upload_page(request, [Problem("No file arrived.", "Choose one.")])
        if self.store_several and len(uploads := request.FILES.getlist("file")) > 1:
            try:
                return self.store_several(
                    request, [File(each.name or "", cast(IO[bytes], each)) for each in uploads]
                )
            except InputError as error:
                return self._upload_page(request, error.problems)
        form = request.POST.copy()
        if "map" not in form:
            for name, values in self.earlier_form(form.get("name") or name_from(file.name or "")).items():
                form.setlist(name, list(values))
                form["from_earlier_version"] = "on"
        for name in _NOT_FOR_ANOTHER_FILE:
            form.pop(name, None)
        address = reverse(self.preview_route, args=[pending_files.keep(request, file, form.urlencode()).key])
        return HttpResponseClientRedirect(address) if request.headers.get("HX-Request") else redirect(address)

    def _upload_page(self, request: HttpRequest, problems: Sequence[Problem] = (), **more: str) -> HttpResponse:
        context = {"problems": problems, "max_bytes": sizes.MAX_FILE_BYTES, **more}
        return render(request, f"{self.templates}/upload.html", context)

    def _preview(self, request: HttpRequest, key: str) -> HttpResponse:
        pending = pending_files.find(request, key)
        refusal = self.late_refusal(key) if pending and pending.stored_at else ()
        if pending and pending.stored_at and not refusal:
            return self._upload_page(request, stored_at=pending.stored_at)
        if not pending or not pending.path.is_file():
            return self._upload_page(request, [Problem("This upload has expired.", "Upload it again.")])
        form = (request.POST or request.GET or QueryDict(pending.form)).copy()
        form.pop("csrfmiddlewaretoken", None)
        if form.urlencode() != pending.form:
            pending, refusal = pending._replace(form=form.urlencode(), stored_at=""), ()
            pending.save(request)
        with pending.path.open("rb") as stream:
            if request.method == "GET":
                return self._preview_page(request, pending, stream, form, refusal)
            try:
                file = File(pending.filename, stream, preview_forms.file_options(form))
                response = self.store(request, file, preview_forms.mapping_in(form, self.roles), form)
            except InputError as error:
                return self._preview_page(request, pending, stream, form, error.problems)
        if isinstance(response, HandedOver):
            pending._replace(stored_at=response.url).save(request)
        else:
            pending.mark_stored(request, response.url)
        return response

    def _preview_page(
        self,
        request: HttpRequest,
        pending: PendingFile,
        stream: IO[bytes],
        form: QueryDict,
        refusal: Sequence[Problem] = (),
    ) -> HttpResponse:
        file = File(pending.filename, stream, preview_forms.file_options(form))
        context: dict[str, object] = {}
        try:
            context |= {"sheets": file.sheets, "lists": file.inner_lists, "format": file.format.name}
            sample = Sample(file, takes_proposed_rows="rows" not in form)
            mapping, lost = preview_forms.usable_mapping(form, self.roles, sample)
            file = sample.file
            described = self.describe(file, mapping, form)
            problems = described.problems
            context |= {
                **described.context,
                **preview_forms.column_rows(sample, described.mapping),
                "preset": sample.preset,
                "lost": lost,
                "fields": list(mapping | described.mapping),
            }
        except InputError as error:
            problems = error.problems
            context["unread_mapping"] = form.getlist("map")
        context |= {
            "filename": file.name,
            "name": form.get("name") or name_from(file.name),
            "given": form,
            "options": file.options,
            "encodings": ENCODINGS,
            "roles": self.roles,
            "upload_route": self.upload_route,
            "max_bytes": sizes.MAX_FILE_BYTES,
            "questions": [each for each in refusal or problems if isinstance(each, Doubt)],
            "problems": [each for each in refusal or problems if not isinstance(each, Doubt)],
            "has_read_all": bool(refusal),
        }
        return render(request, f"{self.templates}/preview.html", context)
