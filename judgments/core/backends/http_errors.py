"""What a failed call means: try again, give up on this case, or stop the backend."""

import math
import re
import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime
from typing import Any, NamedTuple, Self

import aiohttp
import msgspec

from judgments.core.decisions import Failure, Trouble

_NO_CREDIT_CODE = re.compile(
    r"billing_error|credit_balance_exhausted|(usage|spend)_limit_exceeded|budget_exceeded|arrearage|freetieronly",
    re.IGNORECASE,
)
_NO_CREDIT = re.compile(
    r"(budget|key) limit exceeded|budget has been exceeded|credit balance is too low", re.IGNORECASE
)
_NO_ACCESS = re.compile(r"authenticat|unauthori[sz]ed|permission|access.?denied|api.?key", re.IGNORECASE)
_WRONG_KEY = re.compile(
    r"(invalid|incorrect|a valid).(api|auth).?key|api.?key.(is )?(invalid|not valid|expired)"
    r"|authentication_error",
    re.IGNORECASE,
)
_UNKNOWN_MODEL = re.compile(
    r"model_not_found|(unknown|invalid|unsupported|no such) model\b"
    r"|\bmodel:? (\S+ )?(is |was |does )?(not (found|exist|a valid)|unknown)",
    re.IGNORECASE,
)
_REFUSED_PARAMETER = re.compile(
    r"(unsupported|unknown).(parameter|value|name|field)|unrecognized request argument|extra inputs are not"
    r"|does not support parameters|is deprecated for this model",
    re.IGNORECASE,
)
_PROXY_REFUSED = "The proxy wants a user name and password. Put them into HTTPS_PROXY or HTTP_PROXY."


class ServerError(NamedTuple):
    """What a server says went wrong. Nothing else of its reply is read, because it may echo the input."""

    codes: str = ""
    message: str = ""
    # Where the error names an HTTP status of its own.
    status: int | None = None

    @classmethod
    def in_body(cls, body: str) -> Self:
        try:
            return cls.of(msgspec.json.decode(body))
        except (msgspec.DecodeError, RecursionError):
            return cls()

    @classmethod
    def of(cls, error: Any) -> Self:
        if isinstance(error, list) and error:
            return cls.of(error[0])
        if not isinstance(error, dict):
            return cls(message=error if isinstance(error, str) else "")
        if inner := error.get("error") or error.get("detail"):
            return cls.of(inner)
        codes = [code for field in ("error_type", "type", "code") if isinstance(code := error.get(field), str)]
        message = error.get("message") or error.get("msg")
        status = re.fullmatch(r"[45]\d\d", str(error.get("code")))
        return cls(" ".join(codes), message if isinstance(message, str) else "", status and int(status[0]))


def failure_of_status(
    status: int, headers: Mapping[str, str], said: ServerError, *, has_succeeded: bool, is_dashscope: bool
) -> Failure:
    words, wait_s = said.message or said.codes, retry_after_s(headers)
    detail = f"HTTP {status}: {words}" if words else f"HTTP {status}."
    failure = Failure(f"HTTP_{status}", detail, retry_after_s=wait_s, server_message=words)
    # OpenRouter answers 402 with a wait while the calls in flight would use up the balance.
    if status == 402 and wait_s is not None:
        failure.trouble = Trouble.THROTTLE
    elif fault := _fault_of_set_up(status, said, has_succeeded, is_dashscope):
        failure.detail, failure.trouble, failure.stops_backend = f"{fault} {detail}", Trouble.SET_UP, True
    elif status == 429:
        failure.trouble = Trouble.THROTTLE
    elif status == 408 or status >= 500:
        failure.trouble = Trouble.OUTAGE
    is_passing = failure.trouble in (Trouble.THROTTLE, Trouble.OUTAGE)
    failure.retryable = is_passing and headers.get("x-should-retry") != "false"
    return failure


def failure_of_connection(error: Exception, *, has_replied: bool) -> Failure:
    match error:
        case aiohttp.ClientConnectorCertificateError():
            why = getattr(error.certificate_error, "verify_message", error.certificate_error)
            remedy = "If your company signed it, set SSL_CERT_FILE to the file of its authority."
            detail = f"The server's certificate is not trusted: {str(why).rstrip('.')}. {remedy}"
            is_set_up = True
        case aiohttp.ClientHttpProxyError():
            explanation = _PROXY_REFUSED if error.status == 407 else "The proxy made no connection."
            detail, is_set_up = f"{explanation} HTTP {error.status}: {error.message}", error.status < 500
        case aiohttp.ClientConnectorError():
            peer = "proxy" if isinstance(error, aiohttp.ClientProxyConnectionError) else "server"
            why = error.os_error.strerror or error.os_error
            detail = f"The {peer} cannot be reached; check its address and that it is running. {why}"
            is_set_up = not has_replied
        case _:
            detail, is_set_up = f"The connection broke before the whole reply came. {error}", False
    trouble = Trouble.SET_UP if is_set_up else Trouble.OUTAGE
    return Failure("CONNECTION", detail, retryable=not is_set_up, stops_backend=is_set_up, trouble=trouble)


def retry_after_s(headers: Mapping[str, str]) -> float | None:
    """The wait that the server asks for: in milliseconds, in seconds or as a date."""
    for name, per_second in (("retry-after-ms", 1000), ("retry-after", 1)):
        try:
            seconds = float(headers.get(name, "")) / per_second
        except ValueError:
            continue
        if 0 <= seconds < math.inf:
            return seconds
    try:
        return max(0.0, parsedate_to_datetime(headers.get("retry-after", "")).timestamp() - time.time())
    except (ValueError, OverflowError):
        return None


def _fault_of_set_up(status: int, said: ServerError, has_succeeded: bool, is_dashscope: bool) -> str | None:
    """What every case would meet, in our own words."""
    words, is_refusal = f"{said.codes} {said.message}", status in (400, 403, 404, 422)
    if status < 400:
        return "Redirects are not followed; give the final address."
    if status == 407:
        return _PROXY_REFUSED
    if status == 402 or _is_out_of_credit(said, is_dashscope):
        return "The account has no credit or budget left."
    if is_refusal and _UNKNOWN_MODEL.search(words):
        return "The server does not know the model."
    if status == 401 or (is_refusal and (_NO_ACCESS if status == 403 else _WRONG_KEY).search(words)):
        return "The server refused the key."
    if is_refusal and _REFUSED_PARAMETER.search(words):
        return "The server refused a field of the request. Change the backend's extra request fields."
    if status in (404, 405) and not has_succeeded:
        return "The server knows no such address or model."
    return None


def _is_out_of_credit(said: ServerError, is_dashscope: bool) -> bool:
    if "insufficient_quota" in said.codes:
        # DashScope gives the same code to its tokens-per-minute throttle, which clears by itself.
        return not is_dashscope or "free" in said.message.lower()
    return bool(_NO_CREDIT_CODE.search(said.codes) or _NO_CREDIT.search(said.message))
