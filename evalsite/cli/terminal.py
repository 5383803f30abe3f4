"""What the commands share: setting the process up, opening the store, and printing."""

import gc
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click
import msgspec

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def collect_less_often() -> None:
    """Work goes in batches of many thousands of short-lived objects.

    At the usual 700, the collector looks through each batch again and again: a fifth of an import's time.
    """
    gc.set_threshold(50_000)


def open_store() -> None:
    """Set Django up for the rest of the command, and create or migrate the database if it needs that."""
    click.get_current_context().with_resource(store_as_it_is())
    from evalsite.database import migrate

    migrate()


@contextmanager
def store_as_it_is() -> Iterator[None]:
    """Set Django up, and turn a fault of the database into a message."""
    import django
    from django.db import DatabaseError

    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "evalsite.settings")
    django.setup()
    from evalsite.database import describe_fault

    try:
        yield
    except DatabaseError as error:
        raise click.ClickException(describe_fault(error)) from None


def printable(text: str) -> str:
    """Users' text must not steer the terminal."""
    return _CONTROL_CHARACTERS.sub(lambda match: repr(match[0])[1:-1], text)


def say(text: str, *, err: bool = False) -> None:
    click.echo(printable(text), err=err)


def print_json(document: Any) -> None:
    click.echo(msgspec.json.format(msgspec.json.encode(document), indent=2))
