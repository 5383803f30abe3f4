"""Large exports, as work for a worker. Arrow and pandas are imported late, so that an idle one stays small."""

from collections.abc import Iterator
from datetime import timedelta

from django.db import transaction
from django.db.models import F
from django.http import QueryDict
from django.utils import timezone

from benchmarks.errands import Claim, Facts, Interrupted
from benchmarks.exports.models import Export, ExportPart
from benchmarks.removing import hide, removals
from benchmarks.results.selection import Selection
from benchmarks.runs.models import Run
from judgments.jobs import Job, Turn, wake_workers
from judgments.long_writes import delete_in_parts

# Up to so many records take a moment, and are written within the request.
FEW_RECORDS = 20_000
KEPT_FOR = timedelta(days=1)
MOST_KEPT = 5
PART_BYTES = 2 * 1024**2
_CODEC = "zstd"


def is_large(run: Run, extension: str) -> bool:
    return extension in ("csv", "jsonl") and run.size > FEW_RECORDS


def order_export(run: Run, extension: str, selection: Selection) -> Export:
    """A second click leads to the one that is under way. A finished one may be out of date."""
    wanted = {"run": run, "extension": extension, "query": selection.as_query()}
    if export := Export.objects.filter(
        state__in=[Export.State.WAITING, Export.State.WORKING], **wanted
    ).first():
        return export
    export = Export.objects.create(state=Export.State.WAITING, remove_after=timezone.now() + KEPT_FOR, **wanted)
    wake_workers()
    return export


def contents(export: Export) -> Iterator[bytes]:
    import pyarrow as pa

    for pk in export.parts.order_by("pk").values_list("pk", flat=True):
        part = ExportPart.objects.get(pk=pk)
        yield pa.decompress(part.content, part.size, _CODEC, asbytes=True)


def work_on(pk: int, turn: Turn | None = None) -> None:
    if (claim := Claim.take(Export, pk, turn)) and claim.carry_out(_write):
        over = Export.objects.filter(state__in=[Export.State.DONE, Export.State.REFUSED])
        hide(Export.objects.filter(pk__in=list(over.values_list("pk", flat=True)[MOST_KEPT:])))


def _write(claim: Claim[Export]) -> Facts:
    from benchmarks.exports.formats import FORMATS

    export, waiting = claim.errand, bytearray()
    # What an earlier worker left.
    delete_in_parts(export.parts.all())
    claim.row.update(size=0)
    _, write = FORMATS[export.extension]
    for count, batch in enumerate(write(export.run, Selection.from_query(QueryDict(export.query))), start=1):
        waiting += batch
        while len(waiting) >= PART_BYTES:
            _store(claim, waiting[:PART_BYTES])
            del waiting[:PART_BYTES]
        claim.go_on(batches_written=count)
    _store(claim, waiting)
    return {"remove_after": timezone.now() + KEPT_FOR}


def _store(claim: Claim[Export], content: bytearray) -> None:
    import pyarrow as pa

    packed = pa.compress(content, _CODEC, asbytes=True)
    with transaction.atomic():
        if not claim.row.update(size=F("size") + len(content)):
            raise Interrupted
        ExportPart.objects.create(of=claim.errand, content=packed, size=len(content))


EXPORTS = Job("export", lambda: Export.wanting_a_worker().values_list("pk", flat=True), work_on, slots=1)
EXPORT_DELETIONS = removals(Export)
