"""Uploaded files that wait, in the data folder, for their owner to confirm the preview."""

import secrets
import time
from contextlib import suppress
from pathlib import Path

from django.conf import settings
from django.core.files.storage import FileSystemStorage
from django.core.files.uploadedfile import UploadedFile
from django.http import HttpRequest

from judgments.core.errors import InputError, Problem

_KEPT_SECONDS = 24 * 3600


def keep(request: HttpRequest, upload: "UploadedFile[bytes]") -> str:
    """Returns the key under which this session, and no other, finds it again."""
    _remove_forgotten()
    key = FileSystemStorage(_folder(), file_permissions_mode=0o600).save(secrets.token_hex(16), upload)
    request.session[f"upload:{key}"] = upload.name
    return key


def find(request: HttpRequest, key: str) -> tuple[Path, str]:
    """Where it is, and the name that it came with."""
    filename = request.session.get(f"upload:{key}")
    if filename is None or not (path := _folder() / key).is_file():
        raise InputError(Problem("This upload has been stored already, or has expired.", "Upload it again."))
    return path, filename


def forget(request: HttpRequest, key: str) -> None:
    if request.session.pop(f"upload:{key}", None):
        (_folder() / key).unlink(missing_ok=True)


def _folder() -> Path:
    return Path(settings.DATA_FOLDER) / "uploads"


def _remove_forgotten() -> None:
    for path in _folder().glob("*"):
        with suppress(FileNotFoundError):
            if path.stat().st_mtime < time.time() - _KEPT_SECONDS:
                path.unlink()
