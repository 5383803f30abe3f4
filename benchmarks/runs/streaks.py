"""Telling scattered failures, which are the model's, from a streak, which may be the set-up's."""

from itertools import count, takewhile
from typing import NamedTuple

from benchmarks.runs.ledger import Job
from judgments.core.decisions import Decision, Failure

STREAK = 5


class Suspect(NamedTuple):
    job: Job
    decision: Decision
    failure: Failure
    # How many calls had started when it ended.
    ended_at: int

    @property
    def likeness(self) -> str:
        return self.failure.trouble or self.failure.reason


class Suspects:
    """Failed decisions that are not stored yet, by the order in which their calls started.

    In the order of ending, quick failures overtake slow answers and would look like a streak.
    """

    def __init__(self, slots: int) -> None:
        self.by_turn: dict[int, Suspect] = {}
        self.streak, self._slots = STREAK, slots

    def add(self, turn: int, suspect: Suspect) -> bool:
        """Says whether it completes a streak."""
        self.by_turn[turn] = suspect

        def is_alike(other: int) -> bool:
            return other in self.by_turn and self.by_turn[other].likeness == suspect.likeness

        running = 1 + sum(len(list(takewhile(is_alike, count(turn + step, step)))) for step in (-1, 1))
        # Cases that need no call, or failures of several kinds, must not hide that nothing is answered.
        return running >= self.streak or len(self.by_turn) >= self.streak + 4 * self._slots

    def cleared_by(self, answered_turn: int) -> list[Suspect]:
        """Takes out those that ended before a call that was answered began: the backend outlived them."""
        turns = [turn for turn, suspect in self.by_turn.items() if suspect.ended_at < answered_turn]
        return [self.by_turn.pop(turn) for turn in turns]

    def take_all(self) -> list[Suspect]:
        taken, self.by_turn = list(self.by_turn.values()), {}
        return taken
