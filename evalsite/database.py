"""Opening the database and bringing it up to date, one process at a time."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from django.apps import apps
from django.core.management import call_command
from django.db import IntegrityError, connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.recorder import MigrationRecorder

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
        if not loader.applied_migrations:
            _create_tables(migrations=loader.graph.nodes)
        elif executor.migration_plan(loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0)


def _create_tables(migrations: Iterable[tuple[str, str]]) -> None:
    """A new store has nothing to carry over, and replaying every migration would take seconds."""
    recorder = MigrationRecorder(connection)
    recorder.ensure_schema()
    with connection.schema_editor() as editor:
        for model in apps.get_models():
            editor.create_model(model)
        recorder.migration_qs.bulk_create(recorder.Migration(app=app, name=name) for app, name in migrations)


def require_store() -> None:
    name = connection.settings_dict["NAME"]
    # Asking SQLite would make the file.
    is_absent = connection.vendor == "sqlite" and not Path(name).exists()
    if is_absent or not MigrationRecorder(connection).has_table():
        raise InputError(f"There is no store in {name}. Check EVALSITE_HOME and DATABASE_URL.")


@contextmanager
def schema_lock() -> Iterator[None]:
    """Processes that share a PostgreSQL may share no disk, so there the lock is the database's."""
    if connection.vendor == "sqlite":
        with first_use_lock():
            yield
        return
    # A lock of the transaction and not of the session, which a pooler would hand on with the lock still held.
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_xact_lock(%s)", [SCHEMA_LOCK])
        # A table with deferred checks pending cannot be altered by the next migration.
        cursor.execute("SET CONSTRAINTS ALL IMMEDIATE")
        yield


def describe_fault(error: Exception) -> str:
    cause = str(error).strip().partition("\n")[0].rstrip(".")
    if isinstance(error, IntegrityError):
        return f"Something that this work needs was deleted or changed meanwhile ({cause}). Try again."
    name = connection.settings_dict["NAME"]
    if connection.vendor == "sqlite":
        return f"Cannot use the database {name}: {cause}. Check the file and the free space on its disk."
    return f"Cannot use the database “{name}”: {cause}. Check DATABASE_URL, and that PostgreSQL is running."
