import os
from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIEnvironment

from django.conf import settings
from django.core.wsgi import get_wsgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "evalsite.settings")
_site = get_wsgi_application()


def application(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
    """Answers with or without the path that the site lives under, since some proxies take it off."""
    if f"{environ['PATH_INFO']}/".startswith(f"{settings.SITE_PATH}/"):
        environ["PATH_INFO"] = environ["PATH_INFO"].removeprefix(settings.SITE_PATH)
    return _site(environ, start_response)
