"""The files that commands read and write."""

import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

import click

from judgments.core.errors import InputError

_FILE_OPTIONS = [
    click.option(
        "--map", "pairs", multiple=True, metavar="FIELD=COLUMN", help="Read a field from this column or path."
    ),
    click.option("--rows", default="", metavar="PATH", help="The list of rows inside a JSON or YAML document."),
    click.option("--sheet", default="", metavar="NAME", help="The sheet of a workbook."),
    click.option("--no-header", is_flag=True, help="The first row is data. The columns are 1, 2 and so on."),
    click.option("--encoding", default="utf-8", metavar="NAME", help="Such as cp1252, if it is not UTF-8."),
    click.option("--unlabelled", multiple=True, metavar="VALUE", help="A value that means “no label”."),
    click.option("--keep-label", multiple=True, metavar="VALUE", help="A doubted value that is a real label."),
    click.option("--relabel", multiple=True, metavar="OLD=NEW", help="Spell a right label another way."),
]


def file_options(command: Callable[..., None]) -> Callable[..., None]:
    """`pairs`, and the fields of `FileOptions`."""
    for option in reversed(_FILE_OPTIONS):
        command = option(command)
    return command


def name_of(file: IO[bytes]) -> str:
    name = getattr(file, "name", "<stdin>")
    return "stdin" if name == "<stdin>" else click.format_filename(name)


@contextmanager
def seekable(stream: IO[bytes]) -> Iterator[IO[bytes]]:
    """A file is read more than once, which a pipe cannot be."""
    if stream.seekable():
        yield stream
        return
    with TemporaryFile() as copy:
        shutil.copyfileobj(stream, copy)
        yield copy


def write_new(path: Path, parts: Iterable[bytes], *, copy_of: object) -> None:
    """Never overwrites. `copy_of` is the stored run or verdict that the file holds."""
    try:
        with path.open("xb") as file:
            file.writelines(parts)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. {copy_of} is stored all the same.") from None
