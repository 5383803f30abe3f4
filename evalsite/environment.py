"""Reading the environment variables that configure an install. A mistyped one stops start-up."""

import difflib
import os
import re
from typing import Any
from urllib.parse import SplitResult, parse_qsl, urlencode, urlsplit

import environ

from judgments.core.errors import InputError

PREFIX = "EVALSITE_"
NAMES = (
    "CELERY_BROKER_URL",
    "DATABASE_URL",
    "EVALSITE_ALERT_URLS",
    "EVALSITE_ALLOWED_HOSTS",
    "EVALSITE_DEBUG",
    "EVALSITE_HOME",
    "EVALSITE_SECRET_KEY",
    "EVALSITE_URL",
    "EVALSITE_WEB_THREADS",
)
MIN_SECRET_KEY_LENGTH = 50
# For each request of a person that runs, this many may run, wait or be downloaded.
WAITING_PER_THREAD = 5
MAKE_SECRET_KEY = "openssl rand -hex 32"

_PLAIN_PATH = re.compile(r"(/\w[\w.~-]*)*", re.ASCII)
_FLAGS = {"1": True, "true": True, "yes": True, "0": False, "false": False, "no": False, "": False}


def refuse_mistyped_names() -> None:
    """Only near misses, since applications and platforms set variables with this prefix too."""
    known = {name.removeprefix(PREFIX): name for name in NAMES}
    for name in os.environ:
        if name.startswith(PREFIX) and name not in NAMES:
            for near in difflib.get_close_matches(name.removeprefix(PREFIX), known, n=1, cutoff=0.65):
                raise InputError(f"{name} is not a setting. Did you mean {known[near]}?")


def text(name: str) -> str:
    return os.environ.get(name, "").strip()


def flag(name: str) -> bool:
    try:
        return _FLAGS[text(name).lower()]
    except KeyError:
        raise InputError(f"{name} is “{text(name)}”. Set it to true or false.") from None


def web_threads() -> int:
    threads = text("EVALSITE_WEB_THREADS") or "8"
    if not re.fullmatch("[1-9][0-9]?", threads):
        raise InputError(f"EVALSITE_WEB_THREADS is “{threads}”. Set it to a number from 1 to 99.")
    return int(threads)


def secret_key() -> str:
    key = text("EVALSITE_SECRET_KEY")
    if 0 < len(key) < MIN_SECRET_KEY_LENGTH:
        raise InputError(
            f"EVALSITE_SECRET_KEY needs at least {MIN_SECRET_KEY_LENGTH} characters. "
            f"Make one with `{MAKE_SECRET_KEY}`."
        )
    return key


def site_url() -> str:
    """The address that people type, as a browser spells it and with no last slash; empty if there is none."""
    example = "https://evalsite.example.com"
    url = _url("EVALSITE_URL", ("http", "https"), example)
    if url is None:
        return ""
    path = url.path.rstrip("/")
    if not url.hostname or url.query or url.fragment or url.username or not _PLAIN_PATH.fullmatch(path):
        raise InputError(f"EVALSITE_URL takes a scheme, a host and maybe a plain path: {example}/tools.")
    default_port = ":443" if url.scheme == "https" else ":80"
    return f"{url.scheme}://{url.netloc.lower().removesuffix(default_port)}{path}"


def allowed_hosts() -> list[str]:
    hosts = text("EVALSITE_ALLOWED_HOSTS").replace(",", " ").split()
    if any("/" in host or ":" in host.rpartition("]")[2] for host in hosts):
        raise InputError("EVALSITE_ALLOWED_HOSTS takes host names with no scheme or port, between commas.")
    return hosts


def alert_urls() -> list[str]:
    """An address may hold commas of its own, as between the recipients of an e-mail."""
    scheme = r"[a-zA-Z][a-zA-Z0-9]*://"
    urls = re.split(rf"[\s,]+(?={scheme})", text("EVALSITE_ALERT_URLS").strip(", "))
    if urls[0] and not re.match(scheme, urls[0]):
        raise InputError("EVALSITE_ALERT_URLS takes addresses such as slack://TOKEN/CHANNEL, between commas.")
    return list(dict.fromkeys(filter(None, urls)))


def database() -> dict[str, Any] | None:
    example = "postgres://USER:PASSWORD@HOST:5432/NAME"
    if not _url("DATABASE_URL", ("postgres", "postgresql", "sqlite"), example):
        return None
    config: dict[str, Any] = environ.Env.db_url_config(text("DATABASE_URL"))
    if config.get("NAME") in (None, "", ":memory:"):
        raise InputError(f"DATABASE_URL names no database. Write it as {example}.")
    return config


def broker_url() -> str:
    """With TLS, in the one spelling under which Celery and the rate limiter both verify the certificate."""
    url = _url("CELERY_BROKER_URL", ("redis", "rediss"), "redis://HOST:6379/0")
    if url is None or url.scheme == "redis":
        return text("CELERY_BROKER_URL")
    options = dict(parse_qsl(url.query))
    wanted = options["ssl_cert_reqs"] = options.get("ssl_cert_reqs", "required").lower().removeprefix("cert_")
    if wanted not in ("required", "none"):
        raise InputError("In CELERY_BROKER_URL, ssl_cert_reqs is “required” or “none”.")
    options.setdefault("ssl_check_hostname", "false" if wanted == "none" else "true")
    return url._replace(query=urlencode(options)).geturl()


def _url(name: str, schemes: tuple[str, ...], example: str) -> SplitResult | None:
    if not text(name):
        return None
    # The value is not repeated, because it may hold a password.
    refusal = InputError(f"{name} is not an address like {example}.")
    try:
        url = urlsplit(text(name))
        _ = url.port
    except ValueError:
        raise refusal from None
    if url.scheme not in schemes:
        raise refusal
    return url
