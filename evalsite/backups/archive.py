"""The file: a zip with a manifest and, for each table, one JSON array a row."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any, Literal

import msgspec
from django.db import connection, models
from django.db.migrations.loader import MigrationLoader

from judgments.core.errors import InputError

MANIFEST = "manifest.json"
# Who is signed in, or is about to be, does not carry over. Nor does a file that waits to be downloaded.
PASSING_MODELS = {
    *["sessions.Session", "accounts.SignInAttempt", "accounts.SignInLink", "accounts.SentForm"],
    *["exports.Export", "exports.ExportPart"],
}

Migration = tuple[str, str]
Model = type[models.Model]


class Table(msgspec.Struct):
    columns: list[str]
    rows: int
    # The highest id ever given out, which a deleted row may have had.
    last_id: int | None


class Manifest(msgspec.Struct):
    format: Literal[1]
    release: str
    made_at: datetime
    # A later release builds this schema, loads the rows, and migrates on from there.
    migrations: list[Migration]
    tables: dict[str, Table]

    @property
    def rows(self) -> int:
        return sum(table.rows for table in self.tables.values())


def rows_path(table: str) -> str:
    return f"tables/{table}.jsonl"


def models_after(migrations: Iterable[Migration]) -> dict[str, Model]:
    """The models as they were once those migrations had run, by table."""
    loader, nodes = MigrationLoader(None), list(migrations)
    for app, name in nodes:
        if (app, name) not in loader.graph.nodes:
            raise InputError(f"The data comes from a newer Evalsite ({app}.{name}). Upgrade this one first.")
    found = loader.project_state(nodes).apps.get_models(include_auto_created=True)
    return {model._meta.db_table: model for model in found if model._meta.managed and not model._meta.proxy}


def last_id(model: Model) -> int | None:
    if not isinstance(model._meta.pk, models.AutoField):
        return None
    if connection.vendor == "sqlite":
        return _one_value("SELECT seq FROM sqlite_sequence WHERE name = %s", model._meta.db_table)
    return _one_value("SELECT pg_sequence_last_value(pg_get_serial_sequence(%s, %s))", *_id_column(model))


def continue_ids_after(model: Model, last: int) -> None:
    """So that an id which a policy's evidence or a bookmark names never comes to mean another thing."""
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("DELETE FROM sqlite_sequence WHERE name = %s", [model._meta.db_table])
            cursor.execute("INSERT INTO sqlite_sequence VALUES (%s, %s)", [model._meta.db_table, last])
        else:
            cursor.execute("SELECT setval(pg_get_serial_sequence(%s, %s), %s)", [*_id_column(model), last])


def _id_column(model: Model) -> tuple[str, Any]:
    return connection.ops.quote_name(model._meta.db_table), model._meta.pk.column


def _one_value(query: str, *parameters: str) -> int | None:
    with connection.cursor() as cursor:
        cursor.execute(query, parameters)
        row = cursor.fetchone()
    return row[0] if row else None
