"""Starting points for the form that saves a backend."""

from typing import Any, NamedTuple

from judgments.backends.models import Protocol
from judgments.core.backends.specs import JEV_USD_PER_MILLION_INPUT, TYPESAFE_URL

OPENAI_URL = "https://api.openai.com/v1"
_SCHEMA = '"response_format": {"type": "json_schema"}'
_SCHEMA_AND_NO_THINKING = f'{{{_SCHEMA},\n "chat_template_kwargs": {{"enable_thinking": false}}}}'


class Preset(NamedTuple):
    title: str
    summary: str
    fields: dict[str, Any]


def _chat(title: str, summary: str, url: str, **fields: str) -> Preset:
    return Preset(title, summary, {"name": title, "protocol": Protocol.CHAT, "url": url, **fields})


PRESETS = {
    "jev": Preset(
        "JEV",
        "TypeSafe's decision model, or another System One server.",
        {
            "name": "JEV",
            "protocol": Protocol.SYSTEM_ONE,
            "url": TYPESAFE_URL.removesuffix("/systemone"),
            "model": "jev-latest",
            "usd_per_million_input": JEV_USD_PER_MILLION_INPUT,
            "usd_per_million_output": 0,
        },
    ),
    "qwen": _chat(
        "Qwen",
        "Alibaba's text models on DashScope, with thinking switched off.",
        "https://dashscope-intl.aliyuncs.com/compatible-mode/v1",
        model="qwen-plus",
        region="Singapore",
    ),
    "openai": _chat("OpenAI", "A text model through Chat Completions.", OPENAI_URL),
    "azure": _chat(
        "Azure OpenAI",
        "Give your resource's address, and the deployment's name as the model.",
        "https://YOUR-RESOURCE.openai.azure.com/openai/v1",
    ),
    "anthropic": _chat(
        "Anthropic",
        "Claude. Under a prompt of your own, its answers have no score.",
        "https://api.anthropic.com/v1",
    ),
    "gemini": _chat(
        "Gemini",
        "Google's models. Under a prompt of your own, their answers have no score.",
        "https://generativelanguage.googleapis.com/v1beta/openai",
    ),
    "openrouter": _chat("OpenRouter", "Many vendors' models with one key.", "https://openrouter.ai/api/v1"),
    "openai-decisions": Preset(
        "OpenAI Decisions",
        "OpenAI's decision model, which may refuse single questions.",
        {"name": "OpenAI-Decisions", "protocol": Protocol.DECISIONS, "url": OPENAI_URL, "model": "gpt-6-luna"},
    ),
    "vllm": _chat(
        "vLLM",
        "A text model that you serve, with thinking switched off.",
        "http://127.0.0.1:8000/v1",
        options=_SCHEMA_AND_NO_THINKING,
    ),
    "ollama": _chat(
        "Ollama",
        "It cuts a long input without a word, so give it a large enough OLLAMA_CONTEXT_LENGTH.",
        "http://127.0.0.1:11434/v1",
        options=f"{{{_SCHEMA}}}",
    ),
    "server": _chat(
        "Your own server",
        "llama.cpp, or any other Chat Completions server. Usually needs no key.",
        "http://127.0.0.1:8080/v1",
        options=_SCHEMA_AND_NO_THINKING,
    ),
    "workflow": Preset(
        "Your workflow",
        "Your whole agent over HTTP, to measure execution and the task as well.",
        {"protocol": Protocol.WORKFLOW, "model": "SHADOW"},
    ),
}
