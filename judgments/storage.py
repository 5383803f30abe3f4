"""Writing many rows fast, and the fields that every stored decision has."""

from collections.abc import Iterable, Sequence
from typing import Any

from django.db import connection, models, transaction


class DecisionRecord(models.Model):
    """One decision as it happened, in a run or in production."""

    status = models.TextField()
    reason = models.TextField()
    elapsed_ms = models.FloatField(null=True)
    # The model that served it; empty where no reply named one.
    model = models.TextField(default="")
    input_tokens = models.BigIntegerField(null=True)
    output_tokens = models.BigIntegerField(null=True)

    class Meta:
        abstract = True


def insert_rows(
    model: type[models.Model],
    columns: Sequence[str],
    rows: Iterable[Sequence[Any]],
    *,
    skip_known: bool = False,
) -> int:
    """Insert values that are ready for the database, several times faster than `bulk_create`.

    With `skip_known`, a row that repeats a unique key is left out. Returns how many were stored.
    """
    quote = connection.ops.quote_name
    table, names = quote(model._meta.db_table), ", ".join(map(quote, columns))
    on_conflict = "ON CONFLICT DO NOTHING" if skip_known else ""
    with transaction.atomic(savepoint=False), connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            places = ", ".join(["%s"] * len(columns))
            cursor.executemany(f"INSERT INTO {table} ({names}) VALUES ({places}) {on_conflict}", rows)  # type: ignore[arg-type]
        elif skip_known:
            # COPY cannot skip a row, so the rows pass through a table of their own.
            cursor.execute(f"CREATE TEMP TABLE incoming AS SELECT {names} FROM {table} WITH NO DATA")
            _copy(cursor, "incoming", names, rows)
            cursor.execute(f"INSERT INTO {table} ({names}) SELECT {names} FROM incoming {on_conflict}")
            stored = int(cursor.rowcount)
            cursor.execute("DROP TABLE incoming")
            return stored
        else:
            _copy(cursor, table, names, rows)
        return max(int(cursor.rowcount), 0)


def _copy(cursor: Any, table: str, names: str, rows: Iterable[Sequence[Any]]) -> None:
    with connection.wrap_database_errors, cursor.copy(f"COPY {table} ({names}) FROM STDIN") as copy:
        for row in rows:
            copy.write_row(row)
