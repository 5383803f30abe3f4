"""The proxy that HTTP_PROXY, HTTPS_PROXY, ALL_PROXY and NO_PROXY choose for an address."""

from contextlib import suppress
from ipaddress import ip_address, ip_network
from typing import NamedTuple
from urllib.request import getproxies, proxy_bypass

import aiohttp
import httpx

from judgments.core.errors import InputError, Problem


class Proxy(NamedTuple):
    # Without its password, which a message about a failed call might show. None for a direct connection.
    url: str | None
    headers: dict[str, str]


def proxy_for(url: httpx.URL) -> Proxy:
    proxies = getproxies()
    source = url.scheme if proxies.get(url.scheme) else "all"
    address = proxies.get(source)
    if not address or proxy_bypass(url.netloc.decode()) or _is_in_a_range(url.host, proxies.get("no", "")):
        return Proxy(None, {})
    with suppress(ValueError, httpx.InvalidURL):
        proxy = httpx.Proxy(address if "://" in address else f"http://{address}")
        if proxy.url.scheme in ("http", "https"):
            headers = {"Proxy-Authorization": aiohttp.encode_basic_auth(*proxy.auth)} if proxy.auth else {}
            return Proxy(str(proxy.url), headers)
    # The address is not repeated: it may hold a password.
    cause = f"{source.upper()}_PROXY names no HTTP proxy, and a SOCKS proxy cannot be used."
    remedy = f"Set {url.scheme.upper()}_PROXY to an http:// address, or add {url.host} to NO_PROXY."
    raise InputError(Problem(cause, remedy))


def _is_in_a_range(host: str, exempt: str) -> bool:
    """The standard library matches names, and passes over ranges such as 10.0.0.0/8."""
    for entry in exempt.split(","):
        with suppress(ValueError):
            if ip_address(host) in ip_network(entry.strip(), strict=False):
                return True
    return False
