"""What calls will cost, before any is made."""

from judgments.core.backends.base import BackendSpec

# Rough figures that err on the dear side.
BYTES_PER_TOKEN, PROMPT_TOKENS, TOKENS_PER_OPTION = 3, 200, 10


def rough_cost_usd(spec: BackendSpec, requests: float, request_bytes: float, options: float) -> float | None:
    """`options` counts the possible answers to all the requests' questions. None without prices."""
    tokens_in = request_bytes / BYTES_PER_TOKEN + requests * PROMPT_TOKENS
    return spec.cost_usd(tokens_in, options * TOKENS_PER_OPTION) if spec.url else 0.0
