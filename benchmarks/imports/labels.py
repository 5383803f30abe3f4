"""From the labels that a results table uses to the question that it answers."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any, Literal

from benchmarks.datasets.columns import listed
from benchmarks.datasets.gold import is_mark
from benchmarks.imports.choices import Choices
from benchmarks.imports.rows import Result
from judgments.core.areas.open_labels import QUESTION, OpenLabels
from judgments.core.cases import NO, YES, as_boolean, folded
from judgments.core.definitions import NONE, Definition
from judgments.core.errors import InputError, Problem
from judgments.core.files.columns import spelt_alike
from judgments.core.questions import MAX_OPTIONS, Answer, Choice, YesNo

Spans = dict[tuple[str, str], tuple[float, float]]


def same_label(one: str, other: str) -> bool:
    meaning = as_boolean(one)
    return folded(one) == folded(other) or (meaning is not None and meaning == as_boolean(other))


@dataclass
class Labels:
    """Every label of a table as it was spelt."""

    gold: set[str] = field(default_factory=set)
    answers: set[str] = field(default_factory=set)
    # The keys of distributions, in the order in which they came.
    options: dict[str, float] = field(default_factory=dict)
    has_lone_probability: bool = False
    # Whether a row lists no label or several.
    has_gold_lists: bool = False
    has_answer_lists: bool = False
    # By backend and answer: the lowest and the highest number that came with it.
    probability_spans: Spans = field(default_factory=dict)
    score_spans: Spans = field(default_factory=dict)

    def add(self, gold: str | list[str] | None, result: Result, backend: str) -> None:
        if isinstance(gold, list):
            self.gold.update(gold)
            self.has_gold_lists = True
        elif gold is not None:
            self.gold.add(gold)
        if result.outcome != "answered":
            return
        if result.several is not None:
            self.answers.update(result.several)
            self.has_answer_lists = True
            return
        if result.probabilities:
            self.options.update(result.probabilities)
        if result.answer is None:
            self.has_lone_probability = True
            return
        self.answers.add(result.answer)
        for spans, number in [(self.probability_spans, result.probability), (self.score_spans, result.score)]:
            if number is not None:
                low, high = spans.get((backend, result.answer), (number, number))
                spans[backend, result.answer] = min(low, number), max(high, number)


class Meaning:
    """How a table's labels are understood: as yes and no, or as the options of a choice."""

    def __init__(self, labels: Labels, choices: Choices) -> None:
        self._labels, self._choices = labels, choices
        self.notes: list[str] = []
        self.is_yes_no = bool(choices.yes_label) or _are_yes_no(labels)
        # From each spelling to the label that is stored.
        self.names = _yes_no_names(labels, choices.yes_label) if self.is_yes_no else _option_names(labels)
        if self.is_yes_no:
            self._check_probability_is_of_yes()
            self._check_score_is_of_answer()
        else:
            self._check_probability_of_choice()
        gold, answers = ({self.names[label] for label in side} for side in (labels.gold, labels.answers))
        if gold and answers and gold.isdisjoint(answers):
            self.notes.append("No answer is spelt like any right label. Check that both use the same names.")
        if marks := sorted(label for label in gold & answers if is_mark(label) and label != NONE):
            self.notes.append(f"{listed(marks)} counts as a label, because it is also given as an answer.")
        if alike := spelt_alike(sorted(gold | answers)):
            self.notes.append(f"The labels {listed(alike)} differ only in spelling, and count as different.")

    @property
    def yes_and_no(self) -> tuple[str, str]:
        """As the table spells them."""
        spellings = [*sorted(self._labels.gold), *sorted(self._labels.answers)]
        spelling_of = {self.names[label]: label for label in reversed(spellings)}
        return spelling_of.get(YES, self._choices.yes_label or YES), spelling_of.get(NO, NO)

    def expected(self, gold: Any) -> Any:
        return self.names.get(gold)

    def answers(self, result: Result) -> dict[str, Answer]:
        return {QUESTION: self.answer(result)}

    def definition(self, name: str) -> Definition:
        if self.is_yes_no:
            asked = f"Is the label “{self._choices.yes_label or YES}”?"
            yes, no = self.yes_and_no
            question = YesNo(asked, None if (yes, no) == (YES, NO) else {"true": yes, "false": no})
            allow_when, fallback = self._allow_when(), self._choices.fallback
            return Definition(name, {QUESTION: question}, allow_when=allow_when, fallback=fallback)
        options = dict.fromkeys(self.names.values())
        if not 2 <= len(options) <= MAX_OPTIONS:
            return Definition(name, area=OpenLabels.name)
        return Definition(name, {QUESTION: Choice(instructions="Which label fits?", criteria=options)})

    def answer(self, result: Result) -> Answer:
        if result.outcome != "answered":
            return Answer(refused=True)
        pick = None if result.answer is None else self.names[result.answer]
        if self.is_yes_no and pick in (YES, NO, None):
            if result.probability is not None:
                return Answer(probability=result.probability)
            if result.probabilities:
                named = {self.names[label]: each for label, each in result.probabilities.items()}
                if (probability := named.get(YES)) is not None and (probability >= 0.5) == (pick == YES):
                    return Answer(probability=probability)
                return Answer(pick=pick, probabilities=named)
        if result.probabilities:
            return Answer(pick=pick, probabilities=result.probabilities, confidence=result.score)
        score = result.probability if result.score is None else result.score
        return Answer(pick=pick, probabilities=None if score is None or pick is None else {pick: score})

    def _allow_when(self) -> Literal["yes", "no"]:
        given, (yes, no) = self._choices.allow_when, self.yes_and_no
        if given == YES or (given != NO and same_label(given, yes)):
            return "yes"
        if given == NO or same_label(given, no):
            return "no"
        remedy = f"Choose “{yes}” or “{no}” (--allow-when LABEL)."
        raise InputError(Problem("It is not settled which answer lets the action go ahead.", remedy))

    def _check_probability_is_of_yes(self) -> None:
        """Beside an answer, a column called probability may be that of yes or that of the answer."""
        for backend, highest_no, lowest_yes in self._gaps(self._labels.probability_spans):
            if highest_no > lowest_yes:
                cause = f"“{backend}” says no at a probability of {highest_no} and yes at {lowest_yes}."
                remedy = (
                    "If that is how sure it was of its answer, map the column to score (--map score=COLUMN). "
                    "If it is the probability of yes, leave the answers out (--map answer=)."
                )
                raise InputError(Problem(cause, remedy, field="probability"))
            if highest_no >= 0.5 or lowest_yes < 0.5:
                self.notes.append(
                    f"The answers of “{backend}” were cut between {highest_no} and {lowest_yes}. "
                    "The report cuts its probabilities at 0.5 until you set the threshold."
                )

    def _check_score_is_of_answer(self) -> None:
        for backend, highest_no, lowest_yes in self._gaps(self._labels.score_spans):
            if 0 < highest_no < min(lowest_yes, 0.5) and not self._labels.probability_spans:
                self.notes.append(
                    f"“{backend}” scores every no below 0.5. A score is read as how sure it was of its answer; "
                    "if these are probabilities of yes, map their column to probability."
                )

    def _check_probability_of_choice(self) -> None:
        """Beside an answer out of three or more, a probability can only be that answer's."""
        labels = self._labels
        is_in_doubt = labels.probability_spans and not labels.score_spans and len(set(self.names.values())) <= 2
        if labels.has_lone_probability or is_in_doubt:
            cause = f"A probability is that of yes, but the labels are {listed(sorted(labels.gold), 5)}."
            remedy = (
                "Say which of two labels it is the probability of (--yes LABEL). "
                "If it is that of the row's answer, map its column to score."
            )
            raise InputError(Problem(cause, remedy))

    def _gaps(self, spans: Spans) -> list[tuple[str, float, float]]:
        """For each backend, the highest number beside a no and the lowest beside a yes."""
        seen: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
        for (backend, answer), span in spans.items():
            seen[backend][self.names[answer]] += span
        return [(backend, max(by[NO], default=0), min(by[YES], default=1)) for backend, by in seen.items()]


def _are_yes_no(labels: Labels) -> bool:
    """0 and 1 are classes like any other once they name positions or stand beside a 2."""
    if any(as_boolean(label) is None for label in labels.gold or labels.answers):
        return False
    if any(label.isdecimal() or as_boolean(label) is None for label in labels.options):
        return False
    return not any(label.isdecimal() and as_boolean(label) is None for label in labels.answers)


def _yes_no_names(labels: Labels, yes_label: str) -> dict[str, str]:
    """An answer that is neither keeps its spelling, and is a mistake."""
    spellings = {*labels.gold, *labels.answers, *labels.options}
    if not (yes := yes_label.strip()):
        return {label: {True: YES, False: NO, None: label}[as_boolean(label)] for label in spellings}
    others = {folded(label) for label in labels.gold if not same_label(label, yes)}
    no = min(others, default=None)
    if no and not all(same_label(label, no) for label in others):
        cause = f"“{yes}” must be one of two labels, and they are {listed(sorted(labels.gold), 5)}."
        raise InputError(Problem(cause, "Correct it, or leave it out.", field="yes"))

    def name(label: str) -> str:
        if same_label(label, yes):
            return YES
        return NO if no is None or same_label(label, no) else label

    return {label: name(label) for label in spellings}


def _option_names(labels: Labels) -> dict[str, str]:
    """Spellings that differ only in case are one option, unless a distribution tells them apart."""
    names = {option: option for option in labels.options}
    loose = {folded(option): option for option in reversed(labels.options)}
    for label in [*sorted(labels.gold), *sorted(labels.answers)]:
        names.setdefault(label, loose.setdefault(folded(label), label))
    return names
