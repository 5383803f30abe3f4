"""The folder that holds the embedded database, the broker and the secret key."""

import os
import secrets
from pathlib import Path

from filelock import FileLock
from platformdirs import user_data_path


def data_folder() -> Path:
    folder = Path(os.environ.get("EVALSITE_HOME") or user_data_path("evalsite")).expanduser().resolve()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def first_use_lock() -> FileLock:
    """Keeps two commands that start together from both setting the folder up."""
    return FileLock(data_folder() / "setup.lock")


def stored_secret_key() -> str:
    path = data_folder() / "secret-key"
    if not path.exists() or not path.stat().st_size:
        with first_use_lock():
            path.touch(mode=0o600)
            if not path.stat().st_size:
                path.write_text(secrets.token_urlsafe(50))
    return path.read_text().strip()
