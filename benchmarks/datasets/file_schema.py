"""The form fields with which the API is told how to read a file, for cases and for results."""

from typing import IO, cast

from ninja import Field, Schema, UploadedFile

from judgments.core.files.options import UTF_8, FileOptions
from judgments.core.files.rows import File


class FileFields(Schema):
    map: list[str] = Field([], description="FIELD=COLUMN, once for each column or path that is not recognised.")
    encoding: str = UTF_8
    sheet: str = Field("", description="Of a workbook with several.")
    rows: str = Field("", description="The path of the list of rows inside a JSON or YAML document.")
    no_header: bool = Field(False, description="The columns are then called 1, 2 and so on.")
    unlabelled: list[str] = Field([], description="Values that mean “no label”.")
    keep_label: list[str] = Field([], description="Values that were asked about and are labels of their own.")
    relabel: list[str] = Field([], description="OLD=NEW, for a right label that is spelt another way.")

    def file(self, upload: UploadedFile) -> File:
        return File(upload.name or "", cast(IO[bytes], upload), FileOptions.taken_from(self.model_dump()))
