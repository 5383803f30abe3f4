"""All that the HTTP protocols share. A protocol adds `encode` and `read`."""

import asyncio
import re
from abc import abstractmethod
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Annotated, Any, ClassVar
from urllib.request import getproxies, proxy_bypass

import aiohttp
import httpx
import msgspec
from httpx_aiohttp import AiohttpTransport

from judgments.core.backends.addresses import LINK_LOCAL, MALFORMED, full_address, is_link_local
from judgments.core.backends.base import Backend, BackendSpec
from judgments.core.backends.http_errors import failure_of_status
from judgments.core.decisions import Failure, Reply, Request, Usage
from judgments.core.errors import InputError
from judgments.core.questions import Answer, fault_in_answers

LARGEST_REPLY_BYTES = 4 * 1024 * 1024
LONGEST_FAILED_RAW = 20_000
LONGEST_DETAIL = 500
# A shorter key is a placeholder such as "none", which a good answer may well hold as a word.
SHORTEST_REAL_KEY = 8

_TokenCounts = tuple[Annotated[int, msgspec.Meta(ge=0, lt=2**31)], ...]


class InvalidReplyError(ValueError):
    """The server answered, but not as its protocol says."""


class HttpBackend(Backend):
    # The names that a reply's `usage` gives to input and output tokens.
    usage_fields: ClassVar[tuple[str, str]] = ("input_tokens", "output_tokens")

    def __init__(self, spec: BackendSpec, key: str | None, concurrency: int) -> None:
        self.spec = spec
        try:
            self.url = httpx.URL(full_address(spec.protocol, spec.url or ""))
            host = self.url.host
        except (httpx.InvalidURL, UnicodeError):
            raise InputError(MALFORMED) from None
        self.is_dashscope = host.endswith(".aliyuncs.com") or spec.key_variable == "DASHSCOPE_API_KEY"
        # Replies are asked for uncompressed, so that the cap on their size is a cap on memory.
        self.headers = httpx.Headers(
            {
                "Host": self.url.netloc.decode(),
                "User-Agent": "evalsite",
                "Content-Type": "application/json",
                "Accept": "application/json",
                "Accept-Encoding": "identity",
                **({"Authorization": f"Bearer {key}"} if key else {}),
            }
        )
        self._key, self._key_pattern = key or "", _spellings_in_json(key) if key else None
        self._has_replied = self._has_succeeded = False
        # A bare transport: a client's cookies, redirects and timeouts are unwanted, and slow every call.
        limits = httpx.Limits(max_connections=concurrency, max_keepalive_connections=concurrency)
        self._transport = AiohttpTransport(verify=_tls_context(), limits=limits, proxy=_proxy_for(self.url))

    @abstractmethod
    def read(self, request: Request, document: dict[str, Any]) -> Reply:
        """The answers in a successful reply. Raises `InvalidReplyError` or `msgspec.ValidationError`."""

    def headers_for(self, body: bytes) -> httpx.Headers:
        return self.headers

    def with_options(self, fields: dict[str, Any]) -> dict[str, Any]:
        """The protocol's own body fields under the backend's options, where null removes a field."""
        return {name: value for name, value in (fields | self.spec.options).items() if value is not None}

    async def prepare(self, progress: Callable[[str], None]) -> None:
        # A name that does not resolve is reported by the first request.
        with suppress(OSError, UnicodeError):
            found = await asyncio.get_running_loop().getaddrinfo(self.url.raw_host, None)
            if any(is_link_local(str(address[0])) for *_, address in found):
                raise InputError(LINK_LOCAL)

    async def ask(self, request: Request, body: bytes) -> Reply:
        try:
            reply = await self._exchange(request, body)
        except (httpx.HTTPError, httpx.InvalidURL, aiohttp.ClientError, OSError, UnicodeError) as error:
            reply = Reply(failure=self._connection_failure(error))
        if reply.failure:
            reply.failure.detail = _one_line(self._without_key(reply.failure.detail), LONGEST_DETAIL)
            reply.raw = reply.raw and self._without_key(reply.raw)[:LONGEST_FAILED_RAW]
        return reply

    async def close(self) -> None:
        await self._transport.aclose()

    async def _exchange(self, request: Request, body: bytes) -> Reply:
        outgoing = httpx.Request("POST", self.url, headers=self.headers_for(body), content=body)
        response = await self._transport.handle_async_request(outgoing)
        self._has_replied = True
        content = bytearray()
        try:
            async for chunk in response.aiter_raw():
                content += chunk
                if len(content) > LARGEST_REPLY_BYTES:
                    detail = f"The reply is larger than {LARGEST_REPLY_BYTES // 2**20} MB."
                    return Reply(failure=Failure("INVALID_REPLY", detail))
        finally:
            await response.aclose()
        return self.reply_of(request, response.status_code, response.headers, content.decode(errors="replace"))

    def reply_of(self, request: Request, status: int, headers: httpx.Headers, raw: str) -> Reply:
        if not 200 <= status < 300:
            failure = failure_of_status(
                status, headers, raw, has_succeeded=self._has_succeeded, is_dashscope=self.is_dashscope
            )
            return Reply(failure=failure, raw=raw)
        self._has_succeeded = True
        if len(self._key) >= SHORTEST_REAL_KEY:
            raw = self._without_key(raw)
        document: dict[str, Any] = {}
        try:
            document = _decode_object(raw)
            reply = self.read(request, document)
        except (msgspec.DecodeError, ValueError, RecursionError) as error:
            reply = Reply(failure=Failure("INVALID_REPLY", str(error)))
        reply.raw = raw
        reply.usage = reply.usage or self._usage(document.get("usage"))
        if reply.model is None and isinstance(model := document.get("model"), str):
            reply.model = _one_line(model, 200) or None
        return reply

    def _usage(self, usage: Any) -> Usage | None:
        try:
            return Usage(*msgspec.convert([usage[field] for field in self.usage_fields], _TokenCounts))
        except (TypeError, KeyError, msgspec.ValidationError):
            return None

    def _connection_failure(self, error: Exception) -> Failure:
        # httpx gives a dropped connection the same type as a refused one; only the cause tells them apart.
        if isinstance(error.__cause__, aiohttp.ClientConnectorError):
            why = error.__cause__.os_error.strerror or error.__cause__.os_error
            detail = f"The server cannot be reached; check its address and that it is running. {why}"
            return Failure(
                "CONNECTION", detail, retryable=self._has_replied, stops_backend=not self._has_replied
            )
        return Failure(
            "CONNECTION", f"The connection broke before the whole reply came. {error}", retryable=True
        )

    def _without_key(self, text: str) -> str:
        return self._key_pattern.sub("[key]", text) if self._key_pattern else text


def accepted(request: Request, answers: dict[str, Answer]) -> Reply:
    """A reply with these answers, if they are valid as they stand."""
    if fault := fault_in_answers(request.questions, answers):
        raise InvalidReplyError(fault)
    return Reply(answers=answers)


# Reading the certificates takes long enough to delay the requests of a run's other backends.
_tls_context = cache(httpx.create_ssl_context)
_decode_object = msgspec.json.Decoder(dict[str, Any]).decode


def _proxy_for(url: httpx.URL) -> httpx.Proxy | None:
    """As HTTP_PROXY, HTTPS_PROXY, ALL_PROXY and NO_PROXY say."""
    proxies = getproxies()
    if not (address := proxies.get(url.scheme) or proxies.get("all")) or proxy_bypass(url.netloc.decode()):
        return None
    return httpx.Proxy(address if "://" in address else f"http://{address}")


def _spellings_in_json(key: str) -> re.Pattern[str]:
    """Matches the key even where a server has escaped its punctuation."""
    return re.compile(
        "".join(
            sign if sign.isalnum() else rf"(?:\\*{re.escape(sign)}|\\+(?i:u{ord(sign):04x}))" for sign in key
        )
    )


def _one_line(text: str, longest: int) -> str:
    """A server's words, safe for a terminal and for a text column."""
    text = text[:longest]
    return text if text.isprintable() else "".join(sign if sign.isprintable() else " " for sign in text)
