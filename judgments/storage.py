"""What the apps' tables share: a stored decision's fields, numbering versions, and many rows at once."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from typing import Any, TypeVar

from django.db import IntegrityError, OperationalError, connection, models, transaction

Version = TypeVar("Version", bound=models.Model)
Row = TypeVar("Row")

ROWS_A_STATEMENT = 50
ROWS_WORTH_ANALYSING = 50_000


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


def save_as_next_version(
    version: Version,
    siblings: models.QuerySet[Version],
    *,
    unless: models.Q | None = None,
    update_fields: Sequence[str] | None = None,
    after: int = 0,
) -> Version:
    """Number it after its siblings and save it. A sibling that matches `unless` is returned in its place.

    `after` is the highest number that a deleted sibling had.
    """
    while True:
        number = max(after, siblings.aggregate(last=models.Max("number", default=0))["last"]) + 1
        # Looked for after the number is read, so that a twin saved meanwhile is either seen or collided with.
        if unless and (twin := siblings.filter(unless).first()):
            return twin
        version.number = number  # type: ignore[attr-defined]
        try:
            with transaction.atomic():
                version.save(update_fields=update_fields)
        except IntegrityError:
            # Try again only if someone else took the number first.
            if not siblings.filter(number=number).exists():
                raise
        else:
            return version


def in_pages(rows: "models.QuerySet[Any, Row]", size: int = 2000, by: str = "pk") -> Iterator[Row]:
    """In the order of a unique, indexed column. `iterator` would keep a cursor open, which a pooler loses."""
    rows = rest = rows.order_by(by)
    while last := list(rest.values_list(by, flat=True)[size - 1 : size]):
        yield from rest.filter(**{f"{by}__lte": last[0]})
        rest = rows.filter(**{f"{by}__gt": last[0]})
    yield from rest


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
            # FAIL spares SQLite a copy of each page for undoing one statement. The transaction undoes them all.
            return _insert_in_groups(cursor, f"INSERT OR FAIL INTO {table} ({names})", on_conflict, iter(rows))
        if skip_known:
            # COPY cannot skip a row, so the rows pass through a table of their own.
            cursor.execute(f"CREATE TEMP TABLE incoming AS SELECT {names} FROM {table} WITH NO DATA")
            _copy(cursor, "incoming", names, rows)
            cursor.execute(f"INSERT INTO {table} ({names}) SELECT {names} FROM incoming {on_conflict}")
            stored = int(cursor.rowcount)
            cursor.execute("DROP TABLE incoming")
            return stored
        _copy(cursor, table, names, rows)
        return max(int(cursor.rowcount), 0)


def analyse(*tables: type[models.Model]) -> None:
    """Tell PostgreSQL of many new rows. It would take them for a few, and read them all for each lookup."""
    if connection.vendor == "postgresql":
        transaction.on_commit(lambda: _analyse(", ".join(map(_with_its_keys, tables))))


def _analyse(tables: str) -> None:
    with suppress(OperationalError), transaction.atomic(), connection.cursor() as cursor:
        # A sender may be waiting, or a lease running out. Autovacuum makes up for it later.
        cursor.execute("SET LOCAL statement_timeout = '700ms'")
        cursor.execute(f"ANALYZE (SKIP_LOCKED) {tables}")


def _with_its_keys(model: type[models.Model]) -> str:
    """Rows are looked up by these columns, and the others are slow to analyse."""
    quote, meta = connection.ops.quote_name, model._meta
    keys = {name for unique in meta.total_unique_constraints for name in unique.fields}
    columns = [quote(field.get_attname()) for field in meta.concrete_fields if field.name in keys]
    return f"{quote(meta.db_table)} ({', '.join(columns)})"


def _insert_in_groups(cursor: Any, insert: str, on_conflict: str, rows: Iterator[Sequence[Any]]) -> int:
    """SQLite's driver gives the interpreter up at each statement, and busy threads are slow to return it."""
    stored = 0
    while part := list(islice(rows, 20 * ROWS_A_STATEMENT)):
        places = f"({', '.join('?' * len(part[0]))})"
        # Few sizes of statement, so that each is compiled only once.
        for size in (ROWS_A_STATEMENT, 8, 1):
            if whole := len(part) - len(part) % size:
                groups = [[*chain.from_iterable(part[start : start + size])] for start in range(0, whole, size)]
                cursor.executemany(f"{insert} VALUES {', '.join([places] * size)} {on_conflict}", groups)
                stored, part = stored + cursor.rowcount, part[whole:]
    return stored


def _copy(cursor: Any, table: str, names: str, rows: Iterable[Sequence[Any]]) -> None:
    with connection.wrap_database_errors, cursor.copy(f"COPY {table} ({names}) FROM STDIN") as copy:
        for row in rows:
            copy.write_row(row)
