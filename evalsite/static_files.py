"""Scripts and styles, served straight from the packages so that there is no collectstatic step."""

from pathlib import Path
from typing import Any

from django.conf import settings
from django.contrib.staticfiles import finders
from django.contrib.staticfiles.storage import StaticFilesStorage
from django.http import HttpRequest
from django.views.decorators.gzip import gzip_page
from whitenoise.middleware import WhiteNoiseMiddleware

A_YEAR = 365 * 24 * 60 * 60


class VersionedStorage(StaticFilesStorage):
    """A file's address changes whenever the file does, so a browser may keep it for good."""

    def url(self, name: str | None) -> str:
        path = finders.find(name) if name else None
        version = f"?v={Path(path).stat().st_mtime_ns:x}" if path else ""
        return super().url(name) + version


class StaticFilesMiddleware(WhiteNoiseMiddleware):  # type: ignore[misc]
    @staticmethod
    def serve(static_file: Any, request: HttpRequest) -> Any:
        response = WhiteNoiseMiddleware.serve(static_file, request)
        if "v" in request.GET:
            response["Cache-Control"] = f"max-age={A_YEAR}, public, immutable"
        # Within one machine, compressing Plotly takes longer than sending it.
        if settings.SITE_URL and response.status_code == 200:
            return gzip_page(lambda request: response)(request)
        return response
