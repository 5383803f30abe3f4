"""What applications are served while a broken limit sends everything to the fallback."""

from judgments.core.decisions import Mode
from judgments.core.definitions import Definition
from judgments.core.questions import Choice
from judgments.core.telemetry import HALTED_VERSION, ServedPolicy


def halted(signed: ServedPolicy) -> ServedPolicy:
    """A client that ignores `suspended` gets a question that no input can be put to, and so falls back too."""
    question = Choice(instructions="Is a limit broken?", criteria={"broken": "Yes", "holding": "No"})
    unanswerable = Definition(HALTED_VERSION, {"halted": question}, input=["(a limit is broken)"])
    fallback = signed.fallback or (signed.definition or unanswerable).fallback
    return ServedPolicy(Mode.ENFORCE, HALTED_VERSION, unanswerable, fallback=fallback, suspended=signed)
