"""The folder that holds the embedded database, the broker and the secret key."""

import os
import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock
from platformdirs import user_data_path

from judgments.core.errors import InputError


def data_folder() -> Path:
    folder = Path(os.environ.get("EVALSITE_HOME") or user_data_path("evalsite")).expanduser().resolve()
    with _explaining_faults(folder):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    return folder


def first_use_lock() -> FileLock:
    """Keeps two commands that start together from both setting the folder up."""
    return FileLock(data_folder() / "setup.lock")


def stored_secret_key() -> str:
    path = data_folder() / "secret-key"
    with _explaining_faults(path.parent):
        if not path.exists() or not path.stat().st_size:
            with first_use_lock():
                path.touch(mode=0o600)
                if not path.stat().st_size:
                    path.write_text(secrets.token_urlsafe(50))
        return path.read_text().strip()


@contextmanager
def _explaining_faults(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Cannot use the data folder {folder}: {error.strerror}. "
            "Point EVALSITE_HOME at a folder that you can read and write."
        ) from None
