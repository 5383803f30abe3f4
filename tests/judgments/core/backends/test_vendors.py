"""Each vendor's documented replies and refusals, on loopback."""

import ssl
import subprocess

import msgspec
import pytest
from aiohttp import web

from judgments.core.backends.specs import parse_spec
from judgments.core.decisions import Request, Trouble, Usage
from judgments.core.errors import InputError
from judgments.core.prompts import Message, Prompt
from judgments.core.questions import Choice, Score
from tests.judgments.core.backends.asking import QUESTIONS, ask, connected, put
from tests.stand_in import Canned, StandIn, completion

LATE = Request("Hello", {"late": QUESTIONS["late"]})
OWN = Request("Hello", LATE.questions, prompt=Prompt([Message("user", "Late? Hello")]))


def error(status, message, headers=None, **fields):
    return Canned(status, {"error": {"message": message, **fields}}, headers)


def in_a_choice(**fields):
    return Canned(200, {"choices": [{"message": {"content": '{"late": 1}'}, **fields}]})


@pytest.mark.parametrize(
    ("fault", "trouble", "words"),
    [
        (error(200, "Rate limited upstream", code=429), Trouble.THROTTLE, "Rate limited upstream"),
        (error(200, "Provider returned error"), Trouble.OUTAGE, "Provider returned error"),
        (error(200, "Insufficient credits", code=402), Trouble.SET_UP, "Insufficient credits"),
        (in_a_choice(error={"code": 502, "message": "Disconnected"}), Trouble.OUTAGE, "Disconnected"),
        (in_a_choice(finish_reason="error"), Trouble.OUTAGE, "provider failed"),
        (error(402, "In-flight budget", {"Retry-After": "2"}, code=402), Trouble.THROTTLE, "In-flight"),
        (error(403, "Budget limit exceeded (monthly limit).", code=403), Trouble.SET_UP, "monthly"),
        (error(403, "Your input was flagged.", code=403), None, "flagged"),
        (error(422, "Current cost: 11", type="budget_exceeded"), Trouble.SET_UP, "Current cost"),
        (error(429, "Current cost: 11", type="budget_exceeded"), Trouble.SET_UP, "Current cost"),
        (error(400, "Your credit balance is too low to access the API."), Trouble.SET_UP, "balance"),
        (Canned(400, [error(400, "Please pass a valid API key", code=400).body]), Trouble.SET_UP, "API key"),
        (Canned(429, [error(429, "You exceeded your current quota").body]), Trouble.THROTTLE, "quota"),
        (error(403, "Invalid API key"), Trouble.SET_UP, "Invalid API key"),
        (error(400, "Unknown parameter: 'top_k'."), Trouble.SET_UP, "top_k"),
        (error(400, "The maximum context length is 8192 tokens."), None, "context"),
        (Canned(407, b"<html>"), Trouble.SET_UP, ""),
        (Canned(308, b"", {"Location": "/elsewhere"}), Trouble.SET_UP, ""),
        (503, Trouble.OUTAGE, "scripted"),
        ("drop", Trouble.OUTAGE, ""),
        ("garbage", None, ""),
    ],
)
async def test_a_failure_says_whose_trouble_it_is_in_the_server_s_words(stand_in, fault, trouble, words):
    stand_in.script(fault)
    reply = await ask(stand_in.spec("chat"), LATE)
    failure = reply.failure
    assert (failure.trouble, reply.answers, stand_in.count) == (trouble, {}, 1)
    assert words in failure.server_message
    assert failure.server_message in failure.detail
    assert failure.stops_backend == (trouble == Trouble.SET_UP)
    assert failure.retryable == (trouble in (Trouble.THROTTLE, Trouble.OUTAGE))


@pytest.mark.parametrize(
    "content",
    [
        '```json\n{"late": 0.8}\n```',
        '```{"late": 0.8}```',
        '<think>\nNot {"late": 0}.\n</think>\n\n```\n{"late": 0.8}\n```\n',
        [
            {"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}]},
            {"type": "text", "text": '{"late"'},
            {"type": "text", "text": ": 0.8}"},
        ],
    ],
)
async def test_it_takes_the_wrappers_off_an_answer(stand_in, content):
    stand_in.script(Canned(200, completion(content)))
    assert (await ask(stand_in.spec("chat"), LATE)).answers["late"].probability == 0.8


async def test_thinking_that_only_the_total_counts_is_paid_for_and_cached_input_has_its_price(stand_in):
    usage = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 700}
    usage["prompt_tokens_details"] = {"cached_tokens": 80}
    stand_in.script(Canned(200, completion('{"late": 1}') | {"usage": usage}))
    assert (await ask(stand_in.spec("chat"), LATE)).usage == Usage(100, 600, 80)
    spec = msgspec.structs.replace(parse_spec("offline"), usd_per_million_input=2, usd_per_million_output=10)
    assert spec.cost_usd(100, 600, 80) == 6200e-6
    assert msgspec.structs.replace(spec, usd_per_million_cached_input=0.5).cost_usd(100, 600, 80) == 6080e-6


@pytest.mark.parametrize(
    ("spec", "fields"),
    [
        ("m@https://dashscope.aliyuncs.com/v1", "temperature enable_thinking max_tokens response_format"),
        (
            "gpt-5.2@https://eu.api.openai.com",
            "temperature reasoning_effort max_completion_tokens response_format",
        ),
        ("gpt-4o@https://x.openai.azure.com/openai/v1", "temperature max_completion_tokens response_format"),
        ("gpt-6-astra@https://api.openai.com/v1", "max_completion_tokens response_format"),
        ("claude@https://api.anthropic.com/v1", "temperature max_tokens"),
        ("m@http://localhost:11434", "temperature reasoning_effort max_tokens response_format"),
        ("m@http://notapi.openai.com.test", "temperature max_tokens response_format"),
        (
            'm@http://h.test {"max_completion_tokens": 9, "temperature": null}',
            "max_completion_tokens response_format",
        ),
    ],
)
async def test_the_first_request_suits_the_vendor(spec, fields):
    # Nothing is sent.
    async with connected(f"chat:{spec}") as backend:
        body = msgspec.json.decode(backend.encode(LATE))
    assert body.keys() - {"model", "messages"} == set(fields.split())
    assert body.get("max_tokens", 4096) >= 4096


REFUSALS = {
    "max_tokens": error(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."),
    "temperature": error(400, "`temperature` is deprecated for this model."),
    "reasoning_effort": error(400, "Unsupported value: 'reasoning_effort' does not support 'none'."),
    "response_format": error(400, "response_format.type: Input should be 'json_schema'"),
    "logprobs": error(403, "You are not allowed to request logprobs from this model"),
}


def refusing(body):
    return next((refusal for field, refusal in REFUSALS.items() if field in body), None)


@pytest.mark.parametrize("path", ["", "/openai/deployments/mine"])
@pytest.mark.parametrize("asked", [LATE, OWN])
async def test_it_learns_once_what_a_model_of_any_name_refuses(stand_in, path, asked):
    stand_in.fault, stand_in.prose = refusing, lambda body: "yes"
    async with connected(f"chat:mine@{stand_in.url}{path}") as backend:
        first, count = await put(backend, asked), stand_in.count
        second = await put(backend, asked)
    assert first.answers
    assert second.answers
    assert stand_in.count == count + 1
    assert first.sent.encode() == stand_in.requests[-1].raw
    assert stand_in.requests[-1].body.keys() == {"model", "messages", "max_completion_tokens"}


async def test_a_refused_field_that_the_user_set_stops_the_backend(stand_in):
    stand_in.script(REFUSALS["temperature"])
    reply = await ask(stand_in.spec("chat") + ' {"temperature": 0.3}', LATE)
    assert (reply.failure.trouble, stand_in.count) == (Trouble.SET_UP, 1)


async def test_an_error_that_quotes_a_case_changes_no_later_request(stand_in):
    stand_in.script(*[error(400, "Blocked: “what temperature is it?”")] * 2)
    async with connected(stand_in.spec("chat")) as backend:
        assert (await put(backend, LATE)).failure.trouble is None
        await put(backend, LATE)
    assert stand_in.requests[-1].body["temperature"] == 0


async def test_azure_gets_its_key_in_its_own_header(stand_in):
    await ask(f"chat:m@{stand_in.url}/openai/deployments/m?api-version=2024-10-21", LATE, key="secret-key")
    headers = stand_in.requests[0].headers
    assert (headers["api-key"], "Authorization" in headers) == ("secret-key", False)


@pytest.mark.parametrize(
    ("words", "read", "is_cut"), [(9000, 2050, True), (3000, 4096, True), (3000, 4500, False), (5, 300, False)]
)
async def test_an_input_that_ollama_cut_is_no_answer(stand_in, words, read, is_cut):
    usage = {"prompt_tokens": read, "completion_tokens": 5}
    stand_in.script(
        Canned(200, completion('{"late": 1}') | {"usage": usage, "system_fingerprint": "fp_ollama"})
    )
    reply = await ask(stand_in.spec("chat"), Request("word " * words, LATE.questions))
    assert (reply.failure and reply.failure.reason) == ("INPUT_CUT" if is_cut else None)


async def test_system_one_is_sent_numbers_as_text(stand_in):
    await ask(stand_in.spec(), Request(42, {"stars": Score(criteria=[1, 2.5, {"stars": 3}])}))
    sent = stand_in.requests[0].body
    assert (sent["state"], sent["questions"]["stars"]["criteria"]) == ("42", ["1", "2.5", {"stars": 3}])


async def test_a_text_model_writes_one_pick_where_there_are_many_options(stand_in):
    stand_in.answer = lambda *_: "label_7"
    many = Request("Hello", {"intent": Choice(criteria={f"label_{number}": None for number in range(77)})})
    reply = await ask(stand_in.spec("chat"), many, options={"response_format": {"type": "json_schema"}})
    sent = stand_in.requests[0].body
    assert sent["messages"][0]["content"].endswith('{"intent": {"pick": KEY, "probability": P}}')
    shape = sent["response_format"]["json_schema"]["schema"]["properties"]["intent"]
    assert shape["required"] == ["pick", "probability"]
    assert (reply.answers["intent"].pick, reply.answers["intent"].probabilities) == (
        "label_7",
        {"label_7": 0.9},
    )


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ('chat:m@http://h.test {"messages": [1]}', "under “prompt” in the definition"),
        ('chat:m@http://h.test {"api_key": "k"}', "as the key instead"),
        ("chat:m@http://h.test {seed=1}", "Write a JSON object"),
        ('local {"seed": 1}', "takes no extra"),
    ],
)
def test_extra_fields_that_would_be_lost_or_leak_are_refused(spec, cause):
    with pytest.raises(InputError, match=cause):
        parse_spec(spec)


@pytest.mark.parametrize(("exempt", "through_proxy"), [("a.test, 127.0.0.0/8", 0), ("10.0.0.0/8", 1)])
async def test_no_proxy_takes_ranges(stand_in, monkeypatch, exempt, through_proxy):
    with StandIn() as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        monkeypatch.setenv("no_proxy", exempt)
        assert (await ask(stand_in.spec())).answers
    assert (proxy.count, stand_in.count) == (through_proxy, 1 - through_proxy)


@pytest.mark.parametrize("scheme", ["socks", "socks5", "socks5h"])
async def test_a_socks_proxy_is_a_clear_error(stand_in, monkeypatch, scheme):
    monkeypatch.setenv("http_proxy", stand_in.url.replace("http://", f"{scheme}://me:hidden@"))
    monkeypatch.setenv("no_proxy", "")
    with pytest.raises(InputError, match="SOCKS proxy cannot be used") as refusal:
        await ask(stand_in.spec())
    assert "hidden" not in str(refusal.value)


async def serve(handler, tls=None):
    runner = web.ServerRunner(web.Server(handler, access_log=None))
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0, ssl_context=tls).start()
    return runner, runner.addresses[0][1]


async def wants_a_password(request):
    return web.Response(status=407)


async def test_a_proxy_that_refuses_the_tunnel_is_a_fault_of_set_up(stand_in, monkeypatch):
    runner, port = await serve(wants_a_password)
    monkeypatch.setenv("https_proxy", f"http://127.0.0.1:{port}")
    monkeypatch.setenv("no_proxy", "")
    failure = (await ask(stand_in.spec().replace("http:", "https:"))).failure
    await runner.cleanup()
    assert failure.trouble == Trouble.SET_UP
    assert "user name and password" in failure.detail


@pytest.mark.parametrize("scheme", ["http", "https"])
async def test_a_proxy_gets_its_password_and_no_message_shows_it(stand_in, monkeypatch, scheme):
    given = []

    async def refuse(request):
        given.append(request.headers.get("Proxy-Authorization"))
        return web.Response(status=407)

    runner, port = await serve(refuse)
    monkeypatch.setenv(f"{scheme}_proxy", f"http://me:hid%40den@127.0.0.1:{port}")
    monkeypatch.setenv("no_proxy", "")
    reply = await ask(stand_in.spec().replace("http:", f"{scheme}:"))
    await runner.cleanup()
    assert given == ["Basic bWU6aGlkQGRlbg=="]
    assert "hid" not in repr(reply)


@pytest.fixture
def self_signed(tmp_path):
    command = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=localhost -keyout key.pem -out cert.pem"
    subprocess.run(command.split(), cwd=tmp_path, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "cert.pem", tmp_path / "key.pem")
    return tls


async def test_an_untrusted_certificate_is_named_as_the_cause(self_signed):
    runner, port = await serve(wants_a_password, self_signed)
    failure = (await ask(f"chat:m@https://127.0.0.1:{port}")).failure
    await runner.cleanup()
    assert failure.trouble == Trouble.SET_UP
    assert "certificate is not trusted" in failure.detail
    assert "SSL_CERT_FILE" in failure.detail
