"""Addresses for use outside a page: in a terminal, an invitation or an application's settings."""

from django.conf import settings
from django.http import HttpRequest
from django.urls import get_script_prefix


def within_site(path: str) -> str:
    """A path from `reverse` without the one that the site lives under, so that it can follow `SITE_URL`."""
    return "/" + path.removeprefix(get_script_prefix())


def site_address() -> str:
    """For a worker, which has no request to tell it."""
    return str(settings.SITE_URL or settings.SERVED_AT)


def full_address(path: str, request: HttpRequest) -> str:
    return settings.SITE_URL + within_site(path) if settings.SITE_URL else request.build_absolute_uri(path)
