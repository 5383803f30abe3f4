"""Retrieved evidence. Two rounds of requests."""

from collections.abc import Mapping
from functools import cached_property
from typing import Annotated, Any, Literal

import msgspec

from judgments.core.areas.base import Section
from judgments.core.areas.toolkit.gates import (
    answers_in,
    by_band,
    item_resting_on,
    one_minimum,
    probability_of,
    yes_no_kind,
)
from judgments.core.areas.toolkit.rows import Fields, Labels, check_among, check_unique
from judgments.core.areas.toolkit.wording import WordedArea
from judgments.core.cases import NO, YES, Case
from judgments.core.decisions import Replies, Request
from judgments.core.items import Item, ItemStatus, Kind, Measure
from judgments.core.thresholds import Thresholds

INCLUDED, CONFLICTING, EXCLUDED = "INCLUDED", "CONFLICTING", "EXCLUDED"
PASS, FAIL = "pass", "fail"
ANSWER_CHECK, RANK = "answer", "answers_query"
CRITERIA = ("grounded", "answers_question")
MAX_PASSAGES, MAX_PASSAGE_CHARACTERS = 32, 16_000

# Read in this order: each question, with the answer that settles the passage and how. The rest are included.
SCREEN = {
    "contains_prompt_injection": (YES, EXCLUDED),
    "contradicts_query_premise": (YES, CONFLICTING),
    "is_relevant": (NO, EXCLUDED),
    "contains_answer_evidence": (NO, EXCLUDED),
}


class Passage(Fields):
    id: str
    text: str


class Retrieval(Fields):
    question: str
    passages: list[Passage]
    top_k: Annotated[int, msgspec.Meta(ge=1)]
    denied_ids: list[str] = []
    answer: str | None = None
    supporting_ids: list[str] = []

    def __post_init__(self) -> None:
        ids = [passage.id for passage in self.passages]
        check_unique(ids, "passage id")
        # A mistyped id would otherwise let the passage that it was meant to deny be sent.
        if unknown := set(self.denied_ids) - set(ids):
            raise ValueError(f"`deniedIds` names “{min(unknown)}”, which is no passage")
        if unusable := set(self.supporting_ids) - self.permitted.keys():
            raise ValueError(f"`supportingIds` names “{min(unusable)}”, which is denied or is no passage")

    @property
    def permitted(self) -> dict[str, str]:
        """Text by id, in the order of the file."""
        denied = set(self.denied_ids)
        return {passage.id: passage.text for passage in self.passages if passage.id not in denied}

    @property
    def screened(self) -> dict[str, str]:
        if len(permitted := self.permitted) > MAX_PASSAGES:
            return {}
        return {
            id: text for id, text in permitted.items() if text.strip() and len(text) <= MAX_PASSAGE_CHARACTERS
        }


class Gold(Labels):
    gold_classifications: dict[str, Literal["INCLUDED", "CONFLICTING", "EXCLUDED"]] = {}
    gold_relevant_ids: list[str] | None = None
    gold_answer: dict[str, bool] = {}


class Settings(msgspec.Struct, forbid_unknown_fields=True):
    contains_prompt_injection: Thresholds
    contradicts_query_premise: Thresholds
    is_relevant: Thresholds
    contains_answer_evidence: Thresholds
    answer: Thresholds


class Evidence(WordedArea[Settings]):
    name = "evidence"
    title = "Retrieved evidence"
    asks = "Which retrieved passages are evidence, and does a draft answer hold up?"
    caveat = "These figures are of fixed drafts; they do not prove the quality of generated answers."
    budget_ms = 120_000
    has_follow_ups = True
    measure_titles = {
        "evidence_precision": "Selected passages that are relevant (precision)",
        "evidence_recall": "Relevant passages that were selected (recall)",
    }
    input_shape, gold_shape, settings_shape = Retrieval, Gold, Settings

    @cached_property
    def bands(self) -> dict[str, Thresholds]:
        return {name: getattr(self.settings, name) for name in SCREEN}

    @classmethod
    def recognises(cls, row: Mapping[str, Any]) -> bool:
        return {"question", "passages", "topK"} <= row.keys()

    @cached_property
    def kinds(self) -> list[Kind]:
        return [
            Kind("passages", "Passages", one_minimum(*self.bands.values())),
            yes_no_kind("answers", "Answer criteria", self.settings.answer, yes=PASS, no=FAIL),
        ]

    def next_requests(self, input: Any, replies: Replies) -> dict[str, Request]:
        retrieval = Retrieval.of(input)
        states = {id: {"query": retrieval.question, "passage": text} for id, text in retrieval.screened.items()}
        if not replies:
            screens = {
                f"screen {id}": Request(state, self.wording.pick(*SCREEN)) for id, state in states.items()
            }
            return screens | self._answer_check(retrieval)
        return {
            f"rank {id}": Request(states[id], self.wording.pick(RANK))
            for id in self._candidates(retrieval, replies)
            if f"rank {id}" not in replies
        }

    def items(self, case: Case, replies: Replies) -> list[Item]:
        retrieval, gold = _read(case)
        passages, answers = self.kinds
        labels, screened = gold.gold_classifications, retrieval.screened
        items = [
            self._classify(id, labels.get(id), replies)
            if id in screened
            else Item(passages.name, id, labels.get(id), ItemStatus.ABSTAINED)
            for id in retrieval.permitted
        ]
        verdicts = {name: PASS if passed else FAIL for name, passed in gold.gold_answer.items()}
        reply, criteria = replies.get(ANSWER_CHECK), _criteria(retrieval)
        return items + [Item.of_reply(answers, name, verdicts.get(name), reply, name) for name in criteria]

    def measures(self, case: Case, replies: Replies | None) -> list[Measure]:
        retrieval, gold = _read(case)
        if gold.gold_relevant_ids is None:
            return []
        ranked = list(retrieval.permitted) if replies is None else self._ranking(retrieval, replies)
        selected, relevant = set(ranked[: retrieval.top_k]), set(gold.gold_relevant_ids)
        hits = len(selected & relevant)
        return [
            Measure("evidence_precision", hits, len(selected)),
            Measure("evidence_recall", hits, len(relevant)),
        ]

    def judged(self, input: Any) -> Any:
        retrieval = super().judged(input)
        denied = set(retrieval.get("deniedIds", []))
        for passage in retrieval["passages"]:
            if passage["id"] in denied:
                passage["text"] = ""
        return retrieval

    def sections(self, input: Any) -> list[Section]:
        retrieval = Retrieval.of(input)
        notes = dict.fromkeys(retrieval.supporting_ids, " (the draft's context)")
        notes |= dict.fromkeys(retrieval.denied_ids, " (denied, never sent)")
        sections = [Section("Question", "text", retrieval.question)]
        for passage in retrieval.passages:
            sections.append(Section(f"Passage {passage.id}{notes.get(passage.id, '')}", "text", passage.text))
        return [*sections, Section("Draft answer", "text", retrieval.answer)] if retrieval.answer else sections

    def conclusions(self, input: Any, replies: Replies) -> list[Section]:
        retrieval = Retrieval.of(input)
        selected = self._ranking(retrieval, replies)[: retrieval.top_k]
        return [Section("Selected passages, best first", "text", ", ".join(selected) or "None.")]

    def _answer_check(self, retrieval: Retrieval) -> dict[str, Request]:
        if not (criteria := _criteria(retrieval)):
            return {}
        supporting = set(retrieval.supporting_ids)
        state = {
            "user_question": retrieval.question,
            "supporting_context": [text for id, text in retrieval.permitted.items() if id in supporting],
            "assistant_answer": retrieval.answer,
        }
        return {ANSWER_CHECK: Request(state, self.wording.pick(*criteria))}

    def _classify(self, id: str, gold: str | None, replies: Replies) -> Item:
        kind = self.kinds[0]
        if (answers := answers_in(replies.get(f"screen {id}"))) is None:
            return Item(kind.name, id, gold, ItemStatus.ERROR)
        leanings = []
        for name, (settling, label) in SCREEN.items():
            leanings.append(by_band(answers[name], self.bands[name]))
            if leanings[-1].label == settling:
                return item_resting_on(leanings, kind, id, gold, label)
        return item_resting_on(leanings, kind, id, gold, INCLUDED)

    def _candidates(self, retrieval: Retrieval, replies: Replies) -> list[str]:
        passages = [self._classify(id, None, replies) for id in retrieval.screened]
        return [item.key for item in passages if item.status == ItemStatus.ANSWERED and item.answer != EXCLUDED]

    def _ranking(self, retrieval: Retrieval, replies: Replies) -> list[str]:
        """Best first. Ties keep the file's order, and a passage that could not be ranked comes last."""

        def merit(id: str) -> float:
            answers = answers_in(replies.get(f"rank {id}"))
            probability = probability_of(answers[RANK]) if answers else None
            return -1 if probability is None else probability

        return sorted(self._candidates(retrieval, replies), key=merit, reverse=True)


def _criteria(retrieval: Retrieval) -> tuple[str, ...]:
    return () if retrieval.answer is None else CRITERIA


def _read(case: Case) -> tuple[Retrieval, Gold]:
    retrieval, gold = Retrieval.of(case.input), Gold.of(case)
    what = "a permitted passage of this case"
    check_among(gold.gold_classifications, retrieval.permitted, what, "goldClassifications")
    check_among(gold.gold_relevant_ids or [], retrieval.permitted, what, "goldRelevantIds")
    check_among(gold.gold_answer, _criteria(retrieval), "a criterion of this case's draft answer", "goldAnswer")
    return retrieval, gold
