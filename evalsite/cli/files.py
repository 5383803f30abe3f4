"""The files that commands read and write."""

import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

import click

from judgments.core.errors import InputError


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
