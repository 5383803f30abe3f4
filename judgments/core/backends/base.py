"""The one interface behind which every backend stands."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar

import msgspec

from judgments.core.decisions import Reply, Request

BASELINE = "baseline"
# A panel or a cascade, made from the stored answers of other backends.
DERIVED = "derived"
# A classifier that a run fits to its dataset's labels.
TRAINED = "trained"
# Imported answers, with nothing behind them to ask.
RECORDED = "recorded"

# Rough figures that err on the dear side.
BYTES_PER_TOKEN, PROMPT_TOKENS, TOKENS_PER_OPTION = 3, 200, 10


class BackendSpec(msgspec.Struct, frozen=True, omit_defaults=True):
    """All that a run records about a backend. It never holds a key."""

    name: str
    # baseline, offline, local, trained, systemone, chat, decisions, workflow, python, recorded or derived.
    protocol: str
    model: str | None = None
    url: str | None = None
    # The environment variable that gave the address, where one did.
    url_variable: str | None = None
    # The environment variable that holds the key, or the saved backend that does.
    key_variable: str | None = None
    saved_id: int | None = None
    region: str | None = None
    usd_per_million_input: float | None = None
    usd_per_million_output: float | None = None
    requests_per_minute: int | None = None
    # Extra fields for the body of each request; null removes one.
    options: dict[str, Any] = {}
    # Without it, cached input costs as much as any other.
    usd_per_million_cached_input: float | None = None
    # Those of the `options` that a command laid over a saved backend's own.
    command_options: dict[str, Any] = {}
    # Of a Python function's source, which can change under the same name.
    code_sha256: str | None = None

    @property
    def is_baseline(self) -> bool:
        return self.protocol == BASELINE

    @property
    def is_synthetic(self) -> bool:
        return self.protocol == "offline" or (self.is_derived and self.options["synthetic"])

    @property
    def is_free(self) -> bool:
        """Whether Evalsite works its answers out itself. A Python function may well call a paid service."""
        return self.protocol in ("offline", "local", TRAINED)

    @property
    def is_derived(self) -> bool:
        return self.protocol == DERIVED

    @property
    def is_recorded(self) -> bool:
        return self.protocol == RECORDED

    @property
    def can_be_asked(self) -> bool:
        return self.protocol not in (BASELINE, DERIVED, RECORDED)

    @property
    def answers_anywhere(self) -> bool:
        """False for one that needs a run or a policy behind it."""
        return self.can_be_asked and self.protocol != TRAINED

    def is_same_model(self, other: "BackendSpec") -> bool:
        """Whether the answers of both may count as one backend's. A key, a price or a rate limit may differ."""
        parts = ["protocol", "model", "url", "options", "code_sha256", *(["name"] if self.is_recorded else [])]
        # Each run fits its own trained model.
        return self.protocol != TRAINED and all(getattr(self, part) == getattr(other, part) for part in parts)

    def cost_usd(self, input_tokens: float, output_tokens: float, cached_tokens: float = 0) -> float | None:
        """`cached_tokens` are a part of `input_tokens`."""
        if self.usd_per_million_input is None or self.usd_per_million_output is None:
            return None
        cost = input_tokens * self.usd_per_million_input + output_tokens * self.usd_per_million_output
        if self.usd_per_million_cached_input is not None:
            cost -= cached_tokens * (self.usd_per_million_input - self.usd_per_million_cached_input)
        return cost / 1e6

    def rough_cost_usd(self, requests: float, request_bytes: float, options: float) -> float | None:
        """Before any call is made. `options` counts the possible answers to all the requests' questions."""
        tokens_in = request_bytes / BYTES_PER_TOKEN + requests * PROMPT_TOKENS
        return self.cost_usd(tokens_in, options * TOKENS_PER_OPTION) if self.url else 0.0


class Backend(ABC):
    # How many requests it can work on at once without their queueing; None for no limit of its own.
    max_concurrency: ClassVar[int | None] = None
    # Further attempts after a passing failure, unless the caller says otherwise.
    default_retries: ClassVar[int] = 2

    async def prepare(self, progress: Callable[[str], None]) -> None:  # noqa: B027
        """Get ready, before any clock starts. Raises `InputError` if that cannot be done."""

    def encode(self, request: Request) -> bytes:
        """Exactly what will be sent."""
        return msgspec.json.encode(request)

    @abstractmethod
    async def ask(self, request: Request, body: bytes) -> Reply:
        """One attempt. Whatever goes wrong comes back as `Reply.failure`; only cancellation is raised."""

    async def close(self) -> None:  # noqa: B027
        """Let go of connections."""
