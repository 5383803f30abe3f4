"""What an HTTP error means: try again, give up on this case, or stop the backend."""

import math
import re
import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime
from typing import Any

import msgspec

from judgments.core.decisions import Failure

_NO_CREDIT = re.compile(
    r"billing_error|credit_balance_exhausted|(usage|spend)_limit_exceeded|arrearage|freetieronly", re.IGNORECASE
)
_NO_ACCESS = re.compile(r"authenticat|unauthori[sz]ed|permission|access.?denied|api.?key", re.IGNORECASE)
_UNKNOWN_MODEL = re.compile(
    r"model_not_found|(unknown|invalid|unsupported|no such) model\b"
    r"|\bmodel:? (\S+ )?(is |was |does )?(not (found|exist|a valid)|unknown)",
    re.IGNORECASE,
)


def failure_of_status(
    status: int, headers: Mapping[str, str], body: str, *, has_succeeded: bool, is_dashscope: bool
) -> Failure:
    codes, message = _read_error(body)
    said = f"{codes} {message}"
    if status == 401 or (status == 403 and _NO_ACCESS.search(said)):
        stop = "The server refused the key."
    elif status == 402 or _NO_CREDIT.search(codes) or _is_quota_used_up(codes, message, is_dashscope):
        stop = "The account has no credit left."
    elif status in (400, 403, 404, 422) and _UNKNOWN_MODEL.search(said):
        stop = "The server does not know the model."
    elif status == 404 and not has_succeeded:
        stop = "The server knows no such address or model."
    else:
        stop = ""
    is_passing = status in (408, 429) or status >= 500
    explanation = "Redirects are not followed; give the final address." if 300 <= status < 400 else stop
    detail = f"HTTP {status}: {message or codes}" if message or codes else f"HTTP {status}."
    return Failure(
        reason=f"HTTP_{status}",
        detail=f"{explanation} {detail}".strip(),
        retryable=is_passing and not stop and headers.get("x-should-retry") != "false",
        retry_after_s=retry_after_s(headers),
        stops_backend=bool(stop),
    )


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


def _is_quota_used_up(codes: str, message: str, is_dashscope: bool) -> bool:
    # DashScope gives the same code to its tokens-per-minute throttle, which clears by itself.
    return "insufficient_quota" in codes and (not is_dashscope or "free" in message.lower())


def _read_error(body: str) -> tuple[str, str]:
    """The error's codes and its message. Nothing else is read, because a server may echo the input."""
    try:
        error: Any = msgspec.json.decode(body)
    except (msgspec.DecodeError, RecursionError):
        return "", ""
    if isinstance(error, dict):
        error = error.get("error") or error.get("detail") or error
    if isinstance(error, list) and error:
        error = error[0]
    if not isinstance(error, dict):
        return "", error if isinstance(error, str) else ""
    codes = [code for field in ("error_type", "type", "code") if isinstance(code := error.get(field), str)]
    message = error.get("message") or error.get("msg")
    return " ".join(codes), message if isinstance(message, str) else ""
