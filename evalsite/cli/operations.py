"""Looking after an install: backups, and checking its set-up."""

from pathlib import Path

import click

from evalsite.cli.terminal import open_store, printable, say, store_as_it_is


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
