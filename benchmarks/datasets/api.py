from typing import IO, Annotated, Any, cast

from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from msgspec import Struct
from ninja import Field, File, Form, Query, Router, Schema, UploadedFile
from ninja.errors import HttpError

from benchmarks.datasets.browsing import CaseFilters
from benchmarks.datasets.case_files import CaseFile
from benchmarks.datasets.deleting import delete_version
from benchmarks.datasets.describing import DatasetDocument, describe
from benchmarks.datasets.file_schema import FileFields
from benchmarks.datasets.from_reviews import dataset_from_reviews
from benchmarks.datasets.mapping import FIELDS
from benchmarks.datasets.models import DatasetVersion
from benchmarks.datasets.previews import CasesPreview, preview_of
from benchmarks.datasets.storing import store_file
from judgments.accounts.access import EDITORS
from judgments.core import sizes
from judgments.core.cases import Case
from judgments.core.errors import InputError
from judgments.core.files.columns import parse_mapping
from judgments.purposes.lookup import purpose_named

router = Router(tags=["datasets"])


class CaseFileOptions(FileFields):
    area: str | None = None


class Upload(CaseFileOptions):
    name: str | None = Field(None, description="The file's name by default.")
    split_seed: int | None = Field(None, description="Divide cases without a split into calibration and test.")


class Window(Schema):
    offset: Annotated[int, Field(ge=0, le=sizes.MAX_CASES)] = 0
    limit: Annotated[int, Field(ge=1, le=1000)] = 100


class FoundCases(Struct):
    count: int
    cases: list[Case]


@router.post("/datasets", auth=EDITORS, response={201: Any})
def upload_dataset(request: HttpRequest, file: File[UploadedFile], form: Form[Upload]) -> DatasetDocument:
    """Store a file of cases. The same cases under the same name give the version that holds them already."""
    dataset = store_file(
        cast(IO[bytes], file),
        file.name or "",
        name=form.name,
        mapping=parse_mapping(form.map, FIELDS),
        options=form.file(file).options,
        area=form.area,
        split_seed=form.split_seed,
    )
    return describe(dataset)


@router.post("/datasets/preview", auth=EDITORS)
def preview_dataset(
    request: HttpRequest, file: File[UploadedFile], form: Form[CaseFileOptions]
) -> CasesPreview:
    """How a file's first rows would be read, and what a backend would receive. Stores nothing."""
    read = CaseFile(form.file(file), parse_mapping(form.map, FIELDS), form.area)
    return preview_of(read)


@router.get("/datasets")
def list_datasets(request: HttpRequest, window: Query[Window]) -> list[DatasetDocument]:
    """Every version, the newest first."""
    versions = DatasetVersion.objects.order_by("-pk")[window.offset : window.offset + window.limit]
    return [describe(version) for version in versions]


@router.get("/datasets/{int:dataset_id}")
def get_dataset(request: HttpRequest, dataset_id: int) -> DatasetDocument:
    return describe(get_object_or_404(DatasetVersion, pk=dataset_id))


@router.get("/datasets/{int:dataset_id}/cases")
def list_dataset_cases(
    request: HttpRequest, dataset_id: int, filters: Query[CaseFilters], window: Query[Window]
) -> FoundCases:
    cases = filters.find(get_object_or_404(DatasetVersion, pk=dataset_id))
    shown = cases[window.offset : window.offset + window.limit]
    return FoundCases(cases.count(), [stored.case for stored in shown])


@router.delete("/datasets/{int:dataset_id}", auth=EDITORS, response={204: None})
def delete_dataset(request: HttpRequest, dataset_id: int) -> None:
    """Delete a version and its runs. 409 if it must be kept as evidence."""
    try:
        delete_version(get_object_or_404(DatasetVersion, pk=dataset_id))
    except InputError as error:
        raise HttpError(409, str(error)) from None


@router.post("/purposes/{name}/dataset", auth=EDITORS, response={201: Any}, tags=["purposes"])
def add_dataset_from_reviews(request: HttpRequest, name: str) -> DatasetDocument:
    """Make the reviewed records a dataset version."""
    return describe(dataset_from_reviews(purpose_named(name)))
