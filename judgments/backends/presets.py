"""Starting points for the form that saves a backend."""

from typing import Any, NamedTuple

from judgments.backends.models import Protocol
from judgments.core.backends.specs import JEV_USD_PER_MILLION_INPUT, TYPESAFE_URL

OPENAI_URL = "https://api.openai.com/v1"


class Preset(NamedTuple):
    title: str
    summary: str
    fields: dict[str, Any]


PRESETS = {
    "jev": Preset(
        "JEV",
        "TypeSafe's decision model, or another System One server.",
        {
            "name": "JEV",
            "protocol": Protocol.SYSTEM_ONE,
            "url": TYPESAFE_URL,
            "model": "jev-latest",
            "usd_per_million_input": JEV_USD_PER_MILLION_INPUT,
            "usd_per_million_output": 0,
        },
    ),
    "qwen": Preset(
        "Qwen",
        "Alibaba's text models on DashScope, with thinking switched off.",
        {
            "name": "Qwen",
            "protocol": Protocol.CHAT,
            "url": "https://dashscope-intl.aliyuncs.com/compatible-mode/v1",
            "model": "qwen-plus",
            "region": "Singapore",
        },
    ),
    "openai": Preset(
        "OpenAI",
        "A text model through Chat Completions.",
        {"name": "OpenAI", "protocol": Protocol.CHAT, "url": OPENAI_URL},
    ),
    "openai-decisions": Preset(
        "OpenAI Decisions",
        "OpenAI's decision model, which may refuse single questions.",
        {"name": "OpenAI-Decisions", "protocol": Protocol.DECISIONS, "url": OPENAI_URL, "model": "gpt-6-luna"},
    ),
    "server": Preset(
        "Your own server",
        "A text model on llama.cpp, vLLM or Ollama. Usually needs no key.",
        {
            "protocol": Protocol.CHAT,
            "url": "http://127.0.0.1:8080/v1",
            "options": '{"response_format": {"type": "json_schema"},\n'
            ' "chat_template_kwargs": {"enable_thinking": false}}',
        },
    ),
    "workflow": Preset(
        "Your workflow",
        "Your whole agent over HTTP, to measure execution and the task as well.",
        {"protocol": Protocol.WORKFLOW, "model": "SHADOW"},
    ),
}
