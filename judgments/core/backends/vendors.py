"""How vendors differ, as far as an address tells. The chat backend learns the rest from their refusals."""

import re
from dataclasses import dataclass, field
from typing import Any

from judgments.core.backends.base import BackendSpec

OLLAMA_PORT = 11434


@dataclass(frozen=True)
class Vendor:
    # Thinking costs time and tokens, and most models give no log-probabilities while they think.
    thinking_off: dict[str, Any] = field(default_factory=dict)
    # The request fields that it is known to refuse.
    refuses: frozenset[str] = frozenset()
    wants_api_key_header: bool = False

    def key_header(self, key: str) -> dict[str, str]:
        # Azure takes an Entra ID token, which is a JWT, in the usual header.
        if self.wants_api_key_header and not key.startswith("eyJ"):
            return {"api-key": key}
        return {"Authorization": f"Bearer {key}"}


_NO_EFFORT = {"reasoning_effort": "none"}

OPENAI = Vendor(_NO_EFFORT, frozenset(["max_tokens"]))
AZURE = Vendor(_NO_EFFORT, frozenset(["max_tokens"]), wants_api_key_header=True)
ANTHROPIC = Vendor(refuses=frozenset(["response_format"]))
GEMINI = Vendor(_NO_EFFORT, frozenset(["logprobs"]))
DASHSCOPE = Vendor({"enable_thinking": False})
OLLAMA = Vendor(_NO_EFFORT)
OTHER = Vendor()

_BY_DOMAIN = {
    "api.openai.com": OPENAI,
    "openai.azure.com": AZURE,
    "openai.azure.us": AZURE,
    "services.ai.azure.com": AZURE,
    "cognitiveservices.azure.com": AZURE,
    "api.anthropic.com": ANTHROPIC,
    "generativelanguage.googleapis.com": GEMINI,
    "aliyuncs.com": DASHSCOPE,
}


def vendor_of(spec: BackendSpec, host: str, port: int | None, path: str) -> Vendor:
    if spec.key_variable == "DASHSCOPE_API_KEY":
        return DASHSCOPE
    if "/openai/deployments/" in path:
        return AZURE
    known = (vendor for domain, vendor in _BY_DOMAIN.items() if f".{host}".endswith(f".{domain}"))
    return next(known, OLLAMA if port == OLLAMA_PORT else OTHER)


def refused_by_model(model: str) -> frozenset[str]:
    """A head start for OpenAI's models, which saves the first calls a refusal."""
    if re.match(r"gpt-[34]", model):
        return frozenset(["reasoning_effort"])
    always_reasons = re.match(r"o\d|gpt-5(-|$)|gpt-6-astra", model)
    return frozenset(["reasoning_effort", "temperature", "logprobs"] if always_reasons else [])
