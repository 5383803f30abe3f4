"""Looking after an install: access, backups, old records, and checking its set-up."""

from dataclasses import asdict
from datetime import UTC, datetime, timedelta
from pathlib import Path

import click

from evalsite.cli.options import json_option
from evalsite.cli.terminal import open_store, print_json, printable, say, store_as_it_is
from judgments.core.errors import InputError


@click.command()
@click.argument("name")
@click.option("--role", required=True, type=click.Choice(["viewer", "reviewer", "editor", "admin", "ingest"]))
def token(name: str, role: str) -> None:
    """Make an API token and print it, this once."""
    open_store()
    from judgments.accounts.models import Role, Token

    click.echo(Token.issue(name, Role(role)))


@click.command()
@click.argument("name", required=False)
@click.option("--port", default=8000, show_default=True, help="Of the server, unless EVALSITE_URL is set.")
def sign_in_link(name: str | None, port: int) -> None:
    """Print a one-time sign-in link. It is for NAME, or else for the first admin."""
    # A mistyped folder would otherwise get a new store.
    with store_as_it_is():
        from evalsite.database import require_store

        require_store()
    open_store()
    from django.conf import settings

    from judgments.accounts import people
    from judgments.accounts.welcome import welcome_path

    person = people.first_admin() if name is None else people.named(name)
    if person is None or not person.is_active:
        names = ", ".join(people.admins().values_list("username", flat=True)) or "none yet"
        raise InputError(f"Nobody on the team is named “{name}”. Admins: {names}.")
    click.echo(f"This link signs {person.username} in once, to set a new password:", err=True)
    click.echo((settings.SITE_URL or f"http://127.0.0.1:{port}") + welcome_path(person))


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
def backup(file: Path) -> None:
    """Copy everything into a new FILE. The server may keep running."""
    with store_as_it_is():
        from django.conf import settings

        from evalsite import environment
        from evalsite.backups.writing import back_up

        manifest = back_up(file)
    place = "EVALSITE_SECRET_KEY" if environment.secret_key() else settings.DATA_FOLDER / "secret-key"
    say(f"Backed up {manifest.rows:,} rows to {file}.")
    click.echo(f"Backend keys stay encrypted in it, so keep the secret key too, apart from it: {place}")


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def restore(file: Path) -> None:
    """Load a backup into an empty store. It may be on SQLite or PostgreSQL."""
    open_store()
    with store_as_it_is():
        from evalsite.backups import restoring

        manifest = restoring.restore(file)
    click.echo(f"Restored {manifest.rows:,} rows, as they were at {manifest.made_at:%Y-%m-%d %H:%M} UTC.")
    check_secret_key(must_match=False)


@click.command()
@click.option("--older-than", "days", required=True, type=click.IntRange(1, 36_500), metavar="DAYS")
@click.option("--dry-run", is_flag=True, help="Count what would go, and delete nothing.")
@json_option
def prune(days: int, dry_run: bool, as_json: bool) -> None:
    """Delete old production records.

    Their receipts and outcomes go with them.
    Totals, reviewed records and the pool of an attempt that is not yet signed off are kept.
    """
    open_store()
    from judgments.purposes import pruning

    pruned = pruning.prune(datetime.now(UTC) - timedelta(days=days), "command line", dry_run=dry_run)
    if as_json:
        print_json(asdict(pruned))
        return
    click.echo(f"{'Would delete' if dry_run else 'Deleted'} {pruned.deleted:,} records older than {days} days.")
    if pruned.kept_for_reviews:
        click.echo(f"Kept {pruned.kept_for_reviews:,} that were drawn or picked for review.")
    if pruned.kept_for_attempts:
        click.echo(f"Kept {pruned.kept_for_attempts:,} that a gate's sample is still drawing from.")


@click.command()
@click.option("--deploy", is_flag=True, help="Also check the settings that a site on a network needs.")
def check(deploy: bool) -> None:
    """Check the settings, database, secret key and broker."""
    open_store()
    from django.core.management import CommandError, call_command
    from kombu.exceptions import OperationalError

    from evalsite.celery import app
    from judgments.backends.throttle import can_keep_limits

    check_secret_key(must_match=True)
    try:
        with app.connection_for_write(connect_timeout=5) as broker:
            broker.ensure_connection(max_retries=0)
        if not can_keep_limits():
            raise click.ClickException("The rate limiter cannot use Redis. Check CELERY_BROKER_URL.")
        call_command("check", deploy=deploy, fail_level="WARNING")
    except OperationalError as error:
        raise click.ClickException(f"Cannot reach the broker: {error} Check CELERY_BROKER_URL.") from None
    except CommandError as error:
        raise click.ClickException(str(error)) from None


def check_secret_key(*, must_match: bool) -> None:
    """The server only warns, because it is where an admin mends this."""
    from evalsite.secret_key import wrong_secret_key

    if fault := wrong_secret_key():
        if must_match:
            raise click.ClickException(printable(fault))
        say(f"Warning: {fault}", err=True)
