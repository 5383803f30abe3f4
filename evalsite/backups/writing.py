"""Making a backup: every table as of one moment, while others go on writing."""

import io
import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZipFile

import msgspec
from django.db import connection, models
from django.db.migrations.recorder import MigrationRecorder
from django.db.models.functions import Cast
from django.utils import timezone

from evalsite.backups import archive
from evalsite.backups.archive import Manifest, Model, Table
from evalsite.database import require_store
from judgments.core.errors import InputError

# Few, because one row may hold megabytes.
ROWS_IN_MEMORY = 100


def back_up(path: Path) -> Manifest:
    require_store()
    with _new_file(path) as file, ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as zip_file, _snapshot():
        migrations = sorted(MigrationRecorder(connection).applied_migrations())
        tables = {
            name: _write_table(zip_file, model)
            for name, model in archive.models_after(migrations).items()
            if model._meta.label not in archive.PASSING_MODELS
        }
        manifest = Manifest(1, version("evalsite"), timezone.now(), migrations, tables)
        zip_file.writestr(archive.MANIFEST, msgspec.json.format(msgspec.json.encode(manifest)))
    return manifest


@contextmanager
def _new_file(path: Path) -> Iterator[IO[bytes]]:
    """Readable by its owner alone, and gone again unless it was finished."""
    try:
        file = open(path, "xb", opener=partial(os.open, mode=0o600))  # noqa: SIM115
        try:
            with file:
                yield file
                file.flush()
                os.fsync(file.fileno())
        except BaseException:
            path.unlink()
            raise
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Choose another name or place.") from None


@contextmanager
def _snapshot() -> Iterator[None]:
    """Not `atomic`, which on SQLite would take the write lock."""
    begin = "BEGIN DEFERRED" if connection.vendor == "sqlite" else "BEGIN ISOLATION LEVEL REPEATABLE READ"
    with connection.cursor() as cursor:
        cursor.execute(begin)
        # Within one transaction even a pooler keeps a cursor, so no table needs to fit into memory.
        connection.settings_dict["DISABLE_SERVER_SIDE_CURSORS"] = False
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


def _write_table(zip_file: ZipFile, model: Model) -> Table:
    fields = model._meta.local_concrete_fields
    floats = [place for place, field in enumerate(fields) if isinstance(field, models.FloatField)]
    rows = model._base_manager.order_by().values_list(*map(_selected, fields))
    count = 0
    entry = zip_file.open(archive.rows_path(model._meta.db_table), "w", force_zip64=True)
    with io.BufferedWriter(entry, 1024**2) as output:
        for row in rows.iterator(ROWS_IN_MEMORY):
            output.write(msgspec.json.encode(_spell_out_infinities(row, floats)) + b"\n")
            count += 1
    return Table([str(field.column) for field in fields], count, archive.last_id(model))


def _selected(field: "models.Field[Any, Any]") -> Any:
    """JSON travels as its text, which tells JSON's null from SQL's."""
    return Cast(field.attname, models.TextField()) if isinstance(field, models.JSONField) else field.attname


def _spell_out_infinities(row: tuple[Any, ...], floats: list[int]) -> list[Any]:
    """JSON would turn them into null."""
    values = list(row)
    for place in floats:
        if values[place] is not None and not math.isfinite(values[place]):
            values[place] = str(values[place])
    return values
