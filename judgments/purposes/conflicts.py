from dataclasses import dataclass

from judgments.core.errors import InputError


@dataclass(frozen=True)
class Blocker:
    code: str
    text: str
    next_step: str
    # True if the evidence speaks against enforcing; false if there is only too little of it.
    is_failure: bool = False


class ConflictError(InputError):
    """The request is well formed, but the purpose is in no state for it: HTTP 409."""

    def __init__(self, *reasons: Blocker | str) -> None:
        self.blockers = [reason for reason in reasons if isinstance(reason, Blocker)]
        super().__init__(
            *(each if isinstance(each, str) else f"{each.text} {each.next_step}" for each in reasons)
        )
