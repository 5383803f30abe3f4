"""All that the HTTP protocols share. A protocol adds `encode` and `read`."""

import asyncio
import re
from abc import abstractmethod
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache
from typing import Any, ClassVar

import aiohttp
import httpx
import msgspec
import yarl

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
# Many servers close an idle connection after this long, and a call that met the closing would fail.
KEEP_ALIVE_S = 5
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
            url = httpx.URL(full_address(spec.protocol, spec.url or ""))
            self.vendor = vendor_of(spec, url.host, url.port, url.path)
            # Marked as encoded, so that the path goes out exactly as it was given.
            self.url = yarl.URL(str(url), encoded=True)
        except (httpx.InvalidURL, ValueError):
            raise InputError(MALFORMED) from None
        self._proxy = proxy_for(url)
        # Replies are asked for uncompressed, so that the cap on their size is a cap on memory.
        self.headers = {
            "User-Agent": "evalsite",
            "Content-Type": "application/json",
            "Accept": "application/json",
            "Accept-Encoding": "identity",
            **(self.vendor.key_header(key) if key else {}),
            # A tunnel must not carry the proxy's password on to the server.
            **(self._proxy.headers if url.scheme == "http" else {}),
        }
        self._key, self._key_pattern = key or "", _spellings_in_json(key) if key else None
        self._has_replied = self._has_succeeded = False
        self._concurrency, self._tls = concurrency, _tls_context()
        self._session: aiohttp.ClientSession | None = None

    @abstractmethod
    def read(self, request: Request, document: dict[str, Any]) -> Reply:
        """The answers in a successful reply. Raises `InvalidReplyError` or `msgspec.ValidationError`."""

    def headers_for(self, body: bytes) -> dict[str, str]:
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
        except (aiohttp.ClientError, OSError, UnicodeError) as error:
            reply = Reply(failure=failure_of_connection(error, has_replied=self._has_replied))
        if failure := reply.failure:
            failure.detail = _one_line(self._without_key(failure.detail), LONGEST_DETAIL)
            failure.server_message = _one_line(self._without_key(failure.server_message), LONGEST_DETAIL)
            reply.raw = reply.raw and self._without_key(reply.raw)[:LONGEST_FAILED_RAW]
        return reply

    async def close(self) -> None:
        if self._session:
            await self._session.close()

    async def _exchange(self, request: Request, body: bytes) -> Reply:
        self._session = self._session or self._new_session()
        async with self._session.post(
            self.url,
            data=body,
            headers=self.headers_for(body),
            allow_redirects=False,
            ssl=self._tls,
            proxy=self._proxy.url,
            proxy_headers=self._proxy.headers,
        ) as response:
            self._has_replied = True
            content = bytearray()
            while chunk := await response.content.readany():
                content += chunk
                if len(content) > LARGEST_REPLY_BYTES:
                    detail = f"The reply is larger than {LARGEST_REPLY_BYTES // 2**20} MB."
                    return Reply(failure=Failure("INVALID_REPLY", detail))
        return self.reply_of(request, response.status, response.headers, content.decode(errors="replace"))

    def _new_session(self) -> aiohttp.ClientSession:
        """It belongs to the running loop. It has no timeout, since `decide` holds each call to its budget."""
        return aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=self._concurrency, keepalive_timeout=KEEP_ALIVE_S),
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(),
            auto_decompress=False,
        )

    def reply_of(self, request: Request, status: int, headers: Mapping[str, str], raw: str) -> Reply:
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

    def _failure(self, status: int, headers: Mapping[str, str], said: ServerError) -> Failure:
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
