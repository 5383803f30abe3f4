"""How a run is carried out. A resumed run keeps these."""

from typing import Annotated, Any, Literal, Self

import msgspec

from judgments.core.errors import InputError, Problem
from judgments.core.thresholds import Thresholds

DEFAULT_CONCURRENCY = 16
MAX_CONCURRENCY = 1024
MAX_PASSES = 100

Variation = Literal["repeat", "order", "names"]
Passes = Annotated[int, msgspec.Meta(ge=0, le=MAX_PASSES)]


class RunOptions(msgspec.Struct, frozen=True, kw_only=True):
    # Empty for every split.
    split: str = ""
    thresholds: Thresholds = Thresholds()
    repeats: Annotated[int, msgspec.Meta(ge=1)] = 1
    # Further passes with a choice's options shuffled, or given neutral names. They only measure stability.
    option_orders: Passes = 0
    option_names: Passes = 0
    # Cases in flight for each backend, on each worker.
    concurrency: Annotated[int, msgspec.Meta(ge=1, le=MAX_CONCURRENCY)] = DEFAULT_CONCURRENCY
    # None takes the area's budget, and the backend's retries.
    budget_ms: Annotated[int, msgspec.Meta(ge=1, le=3_600_000)] | None = None
    retries: Annotated[int, msgspec.Meta(ge=0, le=20)] | None = None
    seed: int = 0
    # A benchmark applies nothing; an imported run keeps the mode that it was recorded in.
    mode: str = "SHADOW"

    @classmethod
    def checked(cls, **given: Any) -> Self:
        """From what a user gave; None stands for the default."""
        chosen = {name: value for name, value in given.items() if value is not None}
        try:
            options = msgspec.convert(msgspec.to_builtins(chosen), cls)
        except msgspec.ValidationError as error:
            fault, _, option = str(error).replace("`", "").partition(" - at $.")
            raise InputError(Problem(f"This run option is out of range: {fault}.", field=option)) from None
        if options.repeats > MAX_PASSES:
            raise InputError(f"A run can repeat its cases at most {MAX_PASSES} times.")
        return options

    def variation_of(self, repeat: int) -> tuple[Variation, int | None] | None:
        """What a pass varies, with the seed if that matters. None if there is no such pass."""
        if repeat >= len(passes := self.passes):
            return None
        return passes[repeat], None if passes[repeat] == "repeat" else self.seed

    @property
    def passes(self) -> list[Variation]:
        """What each pass over the cases varies. A decision's `repeat` is its place in this list."""
        counts: dict[Variation, int] = {
            "repeat": self.repeats,
            "order": self.option_orders,
            "names": self.option_names,
        }
        return [variation for variation, count in counts.items() for _ in range(count)]
