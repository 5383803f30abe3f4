"""Uploaded files that wait, in the data folder, for their owner to confirm the preview."""

import secrets
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from django.conf import settings
from django.core.files.storage import FileSystemStorage
from django.core.files.uploadedfile import UploadedFile
from django.http import HttpRequest

_KEPT_SECONDS = 24 * 3600


class PendingFile(NamedTuple):
    """Kept in the session, so that no other session finds it."""

    key: str
    filename: str
    # The preview's form as it was last seen, as a query string.
    form: str
    # The address of what it was stored as.
    stored_at: str = ""

    @property
    def path(self) -> Path:
        return _folder() / self.key

    def save(self, request: HttpRequest) -> None:
        request.session[f"pending:{self.key}"] = list(self)

    def mark_stored(self, request: HttpRequest, address: str) -> None:
        self._replace(form="", stored_at=address).save(request)
        self.path.unlink(missing_ok=True)


def keep(request: HttpRequest, upload: "UploadedFile[bytes]", form: str) -> PendingFile:
    _remove_forgotten()
    key = FileSystemStorage(_folder(), file_permissions_mode=0o600).save(secrets.token_hex(16), upload)
    pending = PendingFile(key, upload.name or "", form)
    pending.save(request)
    return pending


def find(request: HttpRequest, key: str) -> PendingFile | None:
    fields = request.session.get(f"pending:{key}")
    return PendingFile(*fields) if fields else None


def _folder() -> Path:
    return Path(settings.DATA_FOLDER) / "uploads"


def _remove_forgotten() -> None:
    for path in _folder().glob("*"):
        with suppress(FileNotFoundError):
            if path.stat().st_mtime < time.time() - _KEPT_SECONDS:
                path.unlink()
