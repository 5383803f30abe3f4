"""Nothing here opens a connection."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from judgments.core.backends.addresses import full_address, is_link_local
from judgments.core.backends.keys import key_in_environment
from judgments.core.backends.specs import parse_spec
from judgments.core.errors import InputError


@pytest.fixture(autouse=True)
def _clean_environment(monkeypatch):
    for variable in ("TYPESAFE_BASE_URL", "TYPESAFE_API_KEY", "QWEN_ENDPOINT", "DASHSCOPE_API_KEY"):
        monkeypatch.delenv(variable, raising=False)


@pytest.mark.parametrize(
    ("text", "name", "model", "url"),
    [
        ("baseline", "baseline", None, None),
        ("wiring=offline", "wiring", "synthetic-not-a-model", None),
        ("jev", "jev", "jev-latest", "https://api.typesafe.ai/v1/systemone"),
        ("old=jev:jev-1.13.0", "old", "jev-1.13.0", "https://api.typesafe.ai/v1/systemone"),
        ("systemone:m@http://h.test/typesafe/", "systemone", "m", "http://h.test/typesafe/v1/systemone"),
        ("systemone:m@http://h.test/api/v1", "systemone", "m", "http://h.test/api/v1/systemone"),
        ("systemone:m@http://h.test/v1/decisions", "systemone", "m", "http://h.test/v1/decisions"),
        ("chat:qwen3:8b@http://h.test:11434", "chat", "qwen3:8b", "http://h.test:11434/v1/chat/completions"),
        ("chat:@cf/m@https://h.test/ai?v=1", "chat", "@cf/m", "https://h.test/ai/chat/completions?v=1"),
        ("decisions:m@http://[::1]:81/v1", "decisions", "m", "http://[::1]:81/v1/decisions"),
        ("workflow:shadow@http://h.test/agent/", "workflow", "SHADOW", "http://h.test/agent/"),
    ],
)
def test_it_reads_each_form_of_spec(text, name, model, url):
    spec = parse_spec(text)
    assert (spec.name, spec.model, spec.url) == (name, model, url)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("gpt", "not a backend"),
        ("=offline", "name of a backend"),
        ("qwen", "needs a model"),
        ("qwen:qwen-plus", "QWEN_ENDPOINT is not set"),
        ("chat:m", "needs an address"),
        ("chat:@http://h.test", "model's name"),
        ("chat:m@ftp://h.test", "not a valid http"),
        ("chat:m@http://h.test:port", "not a valid http"),
        ("workflow:maybe@http://h.test", "OFF, SHADOW or ENFORCE"),
        ("chat:m@http://h.test#DATABASE_URL", "ends in _API_KEY"),
        ("chat:m@http://h.test#hunter2", "not the key"),
        ("chat:m@https://me:hunter2@h.test", "user name or password"),
        ("chat:m@https://h.test/v1?api_key=hunter2", "hold a key"),
        ("https://me:hunter2@h.test", "not a backend"),
    ],
)
def test_it_refuses_a_bad_spec_without_repeating_a_secret(text, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        parse_spec(text)
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize(
    "host",
    ["169.254.7.7", "169.254.7.7.", "2851997447", "0xa9fe0707", "0251.0376.7.7", "fe80::1", "::ffff:a9fe:707"],
)
def test_it_knows_a_link_local_address_in_any_spelling(host):
    assert is_link_local(host)
    with pytest.raises(InputError, match="link-local"):
        full_address("chat", f"http://[{host}]" if ":" in host else f"http://{host}")


@pytest.mark.parametrize("host", ["127.0.0.1", "10.0.0.8", "::1", "localhost", "169.254.example.com"])
def test_it_allows_local_and_private_servers(host):
    assert not is_link_local(host)


def test_it_knows_the_price_of_jev_only_at_its_own_address(monkeypatch):
    assert parse_spec("jev").cost_usd(1e6, 1e6) == 0.042
    monkeypatch.setenv("TYPESAFE_BASE_URL", "http://h.test")
    assert parse_spec("jev").cost_usd(1e6, 1e6) is None


def test_it_reads_a_key_only_where_one_is_named(monkeypatch):
    monkeypatch.setenv("TYPESAFE_API_KEY", "for-typesafe")
    monkeypatch.setenv("MY_API_KEY", " mine\n")
    assert key_in_environment(parse_spec("systemone:m@http://h.test")) is None
    assert key_in_environment(parse_spec("systemone:m@http://h.test#MY_API_KEY")) == "mine"
    assert key_in_environment(parse_spec("jev")) == "for-typesafe"


def test_it_names_the_variable_of_a_missing_key():
    with pytest.raises(InputError, match="Set the environment variable TYPESAFE_API_KEY"):
        key_in_environment(parse_spec("jev"))


def test_it_keeps_a_new_address_s_key_from_the_address_of_an_earlier_run(monkeypatch):
    monkeypatch.setenv("QWEN_ENDPOINT", "http://first.test/v1/chat/completions")
    earlier = parse_spec("qwen:m")
    monkeypatch.setenv("QWEN_ENDPOINT", "http://second.test/v1/chat/completions")
    monkeypatch.setenv("DASHSCOPE_API_KEY", "for-second")
    with pytest.raises(InputError, match="another address"):
        key_in_environment(earlier)


PIECES = st.sampled_from(
    ["http://", "h.test", "[", "]", "::1", *":@#?=/%.", "1", "xn--", "é", "\0", "\ud800", " "]
)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.sampled_from(["", "jev:", "chat:m@", "systemone:m@http://"]), st.lists(PIECES, max_size=6))
def test_any_text_gives_a_settled_address_or_a_clear_error(start, pieces):
    try:
        spec = parse_spec(start + "".join(pieces))
    except InputError:
        return
    assert full_address(spec.protocol, spec.url) == spec.url
