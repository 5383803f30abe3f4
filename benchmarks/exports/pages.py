from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render

from benchmarks.exports.downloads import as_attachment, download
from benchmarks.exports.models import Export
from benchmarks.exports.tasks import contents, is_large, order_export
from benchmarks.results.selection import Selection
from benchmarks.runs.models import Run
from judgments.accounts.access import requires
from judgments.accounts.models import Role


@requires(Role.VIEWER)
def export_run(request: HttpRequest, run_id: int, extension: str) -> HttpResponseBase:
    from benchmarks.results.reading import check_selection

    run, selection = get_object_or_404(Run, pk=run_id), Selection.from_query(request.GET)
    if not is_large(run, extension):
        return download(run, extension, selection)
    check_selection(run, selection)
    return redirect(order_export(run, extension, selection))


@requires(Role.VIEWER)
def follow_export(request: HttpRequest, pk: int) -> HttpResponse:
    export = get_object_or_404(Export, pk=pk)
    template = "exports/progress.html" if "HX-Request" in request.headers else "exports/export.html"
    return render(request, template, {"export": export})


@requires(Role.VIEWER)
def download_export(request: HttpRequest, pk: int) -> HttpResponseBase:
    export = get_object_or_404(Export, pk=pk, state=Export.State.DONE)
    response = as_attachment(export.run, export.extension, contents(export))
    # It also tells the browser if the file is removed half-way.
    response["Content-Length"] = export.size
    return response
