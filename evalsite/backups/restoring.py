"""Restoring a backup into an empty store, in one transaction: all of it or nothing."""

import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast
from zipfile import BadZipFile, ZipFile

import msgspec
from django.apps import apps
from django.core.exceptions import ValidationError
from django.core.management.color import no_style
from django.db import DataError, IntegrityError, connection, models, transaction
from django.db.migrations.executor import MigrationExecutor

from evalsite.backups import archive
from evalsite.backups.archive import Manifest, Migration, Model, Table
from evalsite.database import schema_lock
from judgments.accounts.models import User
from judgments.core.errors import InputError
from judgments.storage import insert_rows

BYTES_IN_MEMORY = 4 * 1024**2
# Django fills these by itself when it migrates.
BOOKKEEPING_MODELS = {"auth.Permission", "contenttypes.ContentType"}

_read_row = msgspec.json.Decoder(list[Any]).decode


def restore(path: Path) -> Manifest:
    with _explaining_faults(path), ZipFile(path) as zip_file:
        manifest = msgspec.json.decode(zip_file.read(archive.MANIFEST), type=Manifest)
        old_models = archive.models_after(manifest.migrations)
        # SQLite changes its schema inside a transaction only if these checks were switched off before.
        with schema_lock(), connection.constraint_checks_disabled(), transaction.atomic():
            _drop_empty_store()
            _migrate(manifest.migrations)
            _load_tables(zip_file, manifest, old_models)
            _migrate()
    return manifest


@contextmanager
def _explaining_faults(path: Path) -> Iterator[None]:
    try:
        yield
    except (BadZipFile, zlib.error, EOFError, KeyError, ValueError, ValidationError):
        raise InputError(f"{path} is not a whole Evalsite backup. Nothing was restored.") from None
    except (DataError, IntegrityError) as error:
        raise InputError(f"This database refuses a row of {path}, so nothing was restored: {error}") from None


def _drop_empty_store() -> None:
    names = [*connection.introspection.django_table_names(only_existing=True), "django_migrations"]
    tables = [connection.ops.quote_name(name) for name in names]
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            # Or a row that arrives after the check would be dropped with its table.
            cursor.execute(f"LOCK TABLE {', '.join(tables)}")
        if used := [str(model._meta.verbose_name_plural) for model in apps.get_models() if _is_used(model)]:
            raise InputError(
                f"This store already holds {', '.join(used)}, and a restore never overwrites. "
                "Point EVALSITE_HOME at a new folder, or DATABASE_URL at an empty database."
            )
        for table in tables:
            cursor.execute(connection.SchemaEditorClass.sql_delete_table % {"table": table})


def _is_used(model: Model) -> bool:
    if model is User:
        # A server that was only started has made an admin whom nobody has claimed.
        return any(user.last_login or user.has_usable_password() for user in User.objects.all())
    return model._meta.label not in BOOKKEEPING_MODELS | archive.PASSING_MODELS and model._base_manager.exists()


def _migrate(applied: list[Migration] | None = None) -> None:
    """From an empty database up to those migrations, or else on to the latest."""
    executor = MigrationExecutor(connection)
    graph = executor.loader.graph
    if applied is None:
        executor.migrate(graph.leaf_nodes())
    else:
        whole_plan = executor.migration_plan(graph.leaf_nodes(), clean_start=True)
        plan = [step for step in whole_plan if (step[0].app_label, step[0].name) in applied]
        executor.migrate(applied, plan)


def _load_tables(zip_file: ZipFile, manifest: Manifest, old_models: dict[str, Model]) -> None:
    # Any rows that the migrations have made are in the backup too.
    connection.ops.execute_sql_flush(connection.ops.sql_flush(no_style(), list(old_models)))
    _set_constraints("DEFERRED")
    for name, table in manifest.tables.items():
        _load_table(zip_file, old_models[name], table)
    connection.check_constraints()
    _set_constraints("IMMEDIATE")


def _set_constraints(when: str) -> None:
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(f"SET CONSTRAINTS ALL {when}")


def _load_table(zip_file: ZipFile, model: Model, table: Table) -> None:
    by_column = {field.column: field for field in model._meta.local_concrete_fields}
    # Dates, bytes, UUIDs and the like were written as text.
    spelled_out = [
        (place, by_column[column])
        for place, column in enumerate(table.columns)
        if not isinstance(by_column[column], models.CharField | models.TextField | models.JSONField)
    ]
    count = 0
    entry = cast(io.RawIOBase, zip_file.open(archive.rows_path(model._meta.db_table)))
    with io.BufferedReader(entry) as lines:
        while rows := [_read_row(line) for line in lines.readlines(BYTES_IN_MEMORY)]:
            for place, field in spelled_out:
                _parse_column(rows, place, field)
            count += insert_rows(model, table.columns, rows)
    if count != table.rows:
        raise BadZipFile
    if table.last_id:
        archive.continue_ids_after(model, table.last_id)


def _parse_column(rows: list[list[Any]], place: int, field: "models.Field[Any, Any]") -> None:
    for row in rows:
        if isinstance(row[place], str):
            row[place] = field.get_db_prep_save(field.to_python(row[place]), connection)
