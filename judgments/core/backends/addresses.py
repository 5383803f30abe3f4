"""Which addresses a backend may have. No message repeats one: it might hold a secret."""

import re
import socket
from ipaddress import IPv4Address, IPv6Address, ip_address
from urllib.parse import parse_qsl, urlsplit, urlunsplit

from judgments.core.errors import InputError, Problem

PATHS = {"systemone": "/systemone", "chat": "/chat/completions", "decisions": "/decisions"}
MALFORMED = Problem(
    "The address is not a valid http or https address.", "Write it like https://example.com/v1.", field="url"
)
LINK_LOCAL = Problem(
    "The address is link-local, where cloud machines keep their credentials.",
    "Give the server's ordinary address.",
    field="url",
)

_SECRET_PARAMETER = re.compile(r"key|token|secret|passw|pwd|auth|credential|sig|^code$", re.IGNORECASE)
_KEY_REMEDY = "Take it out of the address, which every run records, and give it as the backend's key."


def full_address(protocol: str, url: str) -> str:
    """Where to post, from a server's base or full address. Raises `InputError` on one that is not allowed."""
    url = url.strip()
    _check(url)
    parts = urlsplit(url)
    if protocol not in PATHS:
        return urlunsplit(parts)
    path = parts.path.rstrip("/") or "/v1"
    # Some servers take one protocol at the path of another, so any known ending counts as complete.
    if not path.endswith(tuple(PATHS.values())):
        needs_version = protocol == "systemone" and not re.search(r"/v\d+$", path)
        path += ("/v1" if needs_version else "") + PATHS[protocol]
    return urlunsplit(parts._replace(path=path))


def is_link_local(host: str) -> bool:
    """Whether the host is such an address, in any spelling. It looks nothing up and opens no connection."""
    address = _as_ip_address(host)
    return address is not None and address.is_link_local


def _as_ip_address(host: str) -> IPv4Address | IPv6Address | None:
    try:
        address = ip_address(host)
    except ValueError:
        try:
            # Resolvers also take IPv4 addresses in octal, in hexadecimal and as one number.
            return IPv4Address(socket.inet_aton(host.rstrip(".")))
        except (OSError, ValueError):
            return None
    return (address.ipv4_mapped or address) if isinstance(address, IPv6Address) else address


def _check(url: str) -> None:
    try:
        parts = urlsplit(url)
        host = (parts.hostname or "").encode("idna").decode()
        is_well_formed = parts.scheme in ("http", "https") and parts.port != 0 and not parts.fragment
    except ValueError:
        host, is_well_formed = "", False
    if not (is_well_formed and re.fullmatch(r"[\w.:%-]+", host) and url.isprintable() and " " not in url):
        raise InputError(MALFORMED)
    if "@" in parts.netloc:
        raise InputError(Problem("The address holds a user name or password.", _KEY_REMEDY, field="url"))
    if any(_SECRET_PARAMETER.search(name) for name, _ in parse_qsl(parts.query, keep_blank_values=True)):
        raise InputError(Problem("The address seems to hold a key.", _KEY_REMEDY, field="url"))
    if is_link_local(host):
        raise InputError(LINK_LOCAL)
