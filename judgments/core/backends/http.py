"""All that the HTTP protocols share. A protocol adds `encode` and `read`."""

import asyncio
import re
from abc import abstractmethod
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any, ClassVar

import aiohttp
import httpx
import msgspec
from httpx_aiohttp import AiohttpTransport

from judgments.core.backends.addresses import LINK_LOCAL, MALFORMED, full_address, is_link_local
from judgments.core.backends.base import Backend, BackendSpec
from judgments.core.backends.http_errors import ServerError, failure_of_connection, failure_of_status
from judgments.core.backends.proxies import proxy_for
from judgments.core.backends.vendors import DASHSCOPE, vendor_of
from judgments.core.decisions import Failure, Reply, Request, Usage
from judgments.core.errors import InputError
from judgments.core.questions import Answer, fault_in_answers

LARGEST_REPLY_BYTES = 4 * 1024 * 1024
LONGEST_FAILED_RAW = 20_000
LONGEST_DETAIL = 500
BAD_GATEWAY = 502
# A shorter key is a placeholder such as "none", which a good answer may well hold as a word.
SHORTEST_REAL_KEY = 8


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
        self.vendor = vendor_of(spec, host, self.url.port, self.url.path)
        # Replies are asked for uncompressed, so that the cap on their size is a cap on memory.
        self.headers = httpx.Headers(
            {
                "Host": self.url.netloc.decode(),
                "User-Agent": "evalsite",
                "Content-Type": "application/json",
                "Accept": "application/json",
                "Accept-Encoding": "identity",
                **(self.vendor.key_header(key) if key else {}),
            }
        )
        self._key, self._key_pattern = key or "", _spellings_in_json(key) if key else None
        self._has_replied = self._has_succeeded = False
        # A bare transport: a client's cookies, redirects and timeouts are unwanted, and slow every call.
        limits = httpx.Limits(max_connections=concurrency, max_keepalive_connections=concurrency)
        self._transport = AiohttpTransport(verify=_tls_context(), limits=limits, proxy=proxy_for(self.url))

    @abstractmethod
    def read(self, request: Request, document: dict[str, Any]) -> Reply:
        """The answers in a successful reply. Raises `InvalidReplyError` or `msgspec.ValidationError`."""

    def headers_for(self, body: bytes) -> httpx.Headers:
        return self.headers

    def error_within(self, document: dict[str, Any]) -> Any:
        """The error that a reply holds although its status is 200, as a gateway's may."""
        return document.get("error")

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
            reply = Reply(failure=failure_of_connection(error, has_replied=self._has_replied))
        if failure := reply.failure:
            failure.detail = _one_line(self._without_key(failure.detail), LONGEST_DETAIL)
            failure.server_message = _one_line(self._without_key(failure.server_message), LONGEST_DETAIL)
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
            return Reply(failure=self._failure(status, headers, ServerError.in_body(raw)), raw=raw)
        if len(self._key) >= SHORTEST_REAL_KEY:
            raw = self._without_key(raw)
        document: dict[str, Any] = {}
        try:
            document = _decode_object(raw)
            if within := self.error_within(document):
                said = ServerError.of(within)
                reply = Reply(failure=self._failure(said.status or BAD_GATEWAY, headers, said))
            else:
                self._has_succeeded = True
                reply = self.read(request, document)
        except (msgspec.DecodeError, ValueError, RecursionError) as error:
            reply = Reply(failure=Failure("INVALID_REPLY", str(error)))
        reply.raw = raw
        reply.usage = reply.usage or self.usage_in(document)
        if reply.model is None and isinstance(model := document.get("model"), str):
            reply.model = _one_line(model, 200) or None
        return reply

    def _failure(self, status: int, headers: httpx.Headers, said: ServerError) -> Failure:
        return failure_of_status(
            status, headers, said, has_succeeded=self._has_succeeded, is_dashscope=self.vendor is DASHSCOPE
        )

    def usage_in(self, document: dict[str, Any]) -> Usage | None:
        usage: Any = document.get("usage")
        input_field, output_field = self.usage_fields
        read, written = _count(usage, input_field), _count(usage, output_field)
        if read is None or written is None:
            return None
        # Some servers count thinking in the total alone, and bill it as output.
        written = max(written, (_count(usage, "total_tokens") or 0) - read)
        cached = _count(usage.get(f"{input_field}_details"), "cached_tokens") or 0
        return Usage(read, written, min(cached, read))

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


def _count(usage: Any, field: str) -> int | None:
    count = usage.get(field) if isinstance(usage, dict) else None
    return count if type(count) is int and 0 <= count < 2**31 else None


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
