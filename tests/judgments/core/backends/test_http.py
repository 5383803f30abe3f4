import time
from email.utils import formatdate

import msgspec
import pytest

from judgments.core.backends.http import LARGEST_REPLY_BYTES
from judgments.core.backends.http_errors import retry_after_s
from judgments.core.errors import InputError
from tests.judgments.core.backends.asking import ask, connected, put
from tests.stand_in import Canned, StandIn

KEY = "sk-live/abc+123"
RETRY, STOP, ONE_CASE = (True, False), (False, True), (False, False)


def error(status, **fields):
    return Canned(status, {"error": fields})


def verdict(reply):
    return reply.failure.retryable, reply.failure.stops_backend


@pytest.mark.parametrize(
    ("fault", "expected"),
    [
        *[(fault, RETRY) for fault in (408, 429, 500, 503, 529, "drop", "cut")],
        *[(fault, STOP) for fault in (401, 402, 404, "unknown_model")],
        *[(fault, ONE_CASE) for fault in (400, 403, 413, 422, "garbage", "empty")],
        (Canned(403, {"detail": {"error_type": "authentication_error"}}), STOP),
        (Canned(400, {"detail": {"error_type": "max_tokens_exceeded"}}), ONE_CASE),
        (Canned(400, {"detail": {"error_type": "api_usage_error", "message": "Unknown type"}}), ONE_CASE),
        (Canned(422, {"detail": [{"msg": "Field required", "input": "unknown model arrearage"}]}), ONE_CASE),
        (Canned(500, b"", {"x-should-retry": "false"}), ONE_CASE),
        (error(400, message="The model `m` does not exist."), STOP),
        (error(400, message="This model's maximum context length is 8192 tokens."), ONE_CASE),
        (
            error(400, code=400, type="exceed_context_size_error", message="request exceeds the context"),
            ONE_CASE,
        ),
        (error(400, code="Arrearage"), STOP),
        (error(403, code="AllocationQuota.FreeTierOnly"), STOP),
        (error(403, code="DataInspectionFailed"), ONE_CASE),
        (error(429, type="insufficient_quota"), STOP),
        (error(429, code="project_spend_limit_exceeded"), STOP),
    ],
)
async def test_it_retries_passing_faults_and_stops_only_for_those_of_every_case(stand_in, fault, expected):
    stand_in.script(fault)
    reply = await ask(stand_in.spec())
    assert verdict(reply) == expected
    assert (reply.answers, stand_in.count) == ({}, 1)


@pytest.mark.parametrize(
    ("message", "expected"), [("Allocated quota exceeded.", RETRY), ("Free allocated quota exceeded.", STOP)]
)
async def test_it_tells_dashscope_s_throttle_from_a_used_up_quota(stand_in, monkeypatch, message, expected):
    monkeypatch.setenv("QWEN_ENDPOINT", f"{stand_in.url}/v1/chat/completions")
    stand_in.script(error(429, code="insufficient_quota", message=message))
    assert verdict(await ask("qwen:m")) == expected


async def test_a_refused_connection_stops_the_backend_only_before_any_reply(stand_in):
    async with connected(stand_in.spec()) as backend:
        await put(backend)
        stand_in.stop()
        # The first may still find the old connection; the second is refused.
        assert [verdict(await put(backend)) for _ in range(2)] == [RETRY, RETRY]
    assert verdict(await ask(stand_in.spec())) == STOP


async def test_a_404_after_a_good_reply_is_one_case_s_error(stand_in):
    stand_in.script(None, 404)
    async with connected(stand_in.spec()) as backend:
        await put(backend)
        assert verdict(await put(backend)) == ONE_CASE


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"retry-after": "1.5"}, 1.5),
        ({"retry-after": "9", "retry-after-ms": "250"}, 0.25),
        ({"retry-after": "Thu, 01 Jan 1970 00:00:00 GMT"}, 0),
        *[({"retry-after": text}, None) for text in ("", "soon", "-1", "nan", "inf")],
    ],
)
def test_it_reads_how_long_to_wait(headers, seconds):
    assert retry_after_s(headers) == seconds


async def test_it_passes_on_a_wait_that_is_given_as_a_date(stand_in):
    stand_in.script(Canned(429, b"", {"Retry-After": formatdate(time.time() + 60, usegmt=True)}))
    assert 50 < (await ask(stand_in.spec())).failure.retry_after_s <= 60


async def test_it_follows_no_redirect(stand_in):
    with StandIn() as elsewhere:
        stand_in.script(Canned(307, b"", {"Location": f"{elsewhere.url}/v1/systemone"}))
        reply = await ask(stand_in.spec(), key=KEY)
    assert (reply.failure.reason, elsewhere.count) == ("HTTP_307", 0)


async def test_it_sends_a_key_only_when_it_has_one(stand_in):
    await ask(stand_in.spec(), key=KEY)
    await ask(stand_in.spec())
    assert [sent.headers.get("Authorization") for sent in stand_in.requests] == [f"Bearer {KEY}", None]


@pytest.mark.parametrize("status", [200, 401])
@pytest.mark.parametrize("spelling", [KEY, r"sk-live\/abc\u002B123"])
async def test_it_scrubs_a_key_that_the_server_echoes(stand_in, status, spelling):
    stand_in.script(Canned(status, f'{{"model": "{spelling}", "error": "Bad key {spelling}"}}'.encode()))
    stored = msgspec.json.encode(await ask(stand_in.spec(), key=KEY)).decode()
    assert "Bad key [key]" in stored
    assert "sk-live" not in stored


async def test_a_placeholder_key_does_not_spoil_an_answer(stand_in):
    assert (await ask(stand_in.spec(), key="other")).answers["team"].probabilities.keys() == {
        "shipping",
        "other",
    }


async def test_it_refuses_a_reply_that_is_too_large(stand_in):
    stand_in.script(Canned(200, b" " * (LARGEST_REPLY_BYTES + 1)))
    reply = await ask(stand_in.spec())
    assert (reply.failure.detail, reply.raw) == ("The reply is larger than 4 MB.", None)


async def test_a_server_s_words_carry_no_control_characters(stand_in):
    stand_in.model = "m\0\x1b[2J"
    stand_in.script(error(500, message="a\0b\x1b"))
    assert (await ask(stand_in.spec())).failure.detail == "HTTP 500: a b "
    assert (await ask(stand_in.spec())).model == "m  [2J"


async def test_an_address_that_the_client_cannot_use_is_a_clear_error():
    with pytest.raises(InputError, match="not a valid http"):
        async with connected("chat:m@http://127.0.0.999"):
            pass


@pytest.mark.parametrize(("exempt", "through_proxy"), [("", 1), ("127.0.0.1", 0)])
async def test_it_goes_through_the_environment_s_proxy(stand_in, monkeypatch, exempt, through_proxy):
    with StandIn() as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        monkeypatch.setenv("no_proxy", exempt)
        assert (await ask(stand_in.spec())).answers
    assert (proxy.count, stand_in.count) == (through_proxy, 1 - through_proxy)
