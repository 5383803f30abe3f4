"""Opening the database and bringing it up to date, one process at a time."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from evalsite.data_folder import first_use_lock
from judgments.core.errors import InputError

# Any number will do, as long as every process uses the same.
SCHEMA_LOCK = 0x6576616C


def migrate() -> None:
    with schema_lock():
        executor = MigrationExecutor(connection)
        loader = executor.loader
        for app, name in loader.applied_migrations:
            if app in loader.migrated_apps and (app, name) not in loader.disk_migrations:
                raise InputError(f"A newer Evalsite has used this database ({app}.{name}). Upgrade this one.")
        if executor.migration_plan(loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0)


@contextmanager
def schema_lock() -> Iterator[None]:
    """Processes that share a PostgreSQL may share no disk, so there the lock is the database's."""
    if connection.vendor == "sqlite":
        with first_use_lock():
            yield
        return
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", [SCHEMA_LOCK])
        try:
            yield
        finally:
            cursor.execute("SELECT pg_advisory_unlock(%s)", [SCHEMA_LOCK])


def describe_fault(error: Exception) -> str:
    cause = str(error).strip().partition("\n")[0].rstrip(".")
    name = connection.settings_dict["NAME"]
    if connection.vendor == "sqlite":
        return f"Cannot use the database {name}: {cause}. Check the file and the free space on its disk."
    return f"Cannot use the database “{name}”: {cause}. Check DATABASE_URL, and that PostgreSQL is running."
