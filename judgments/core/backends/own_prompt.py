"""The answers in a reply to the user's own prompt, scored by the probabilities of the tokens written."""

import json
import math
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import msgspec

from judgments.core.backends.http import InvalidReplyError
from judgments.core.backends.written import written_object
from judgments.core.cases import folded
from judgments.core.prompts import Prompt
from judgments.core.questions import Answer, Question, YesNo, from_pick
from judgments.core.spellings import option_named, options_by_spelling

JUST_OVER_EVEN = 0.501

# Quotes, emphasis and a full stop around a bare label.
_TRIMMINGS = " \t\r\n\"'`*.。“”"
# Some servers list the token that ended the reply, such as <|im_end|> or </s>.
_END_TOKEN = re.compile(r"<[|｜/].*>|<(eos|end_of_turn)>")
_AFTER_KEY = re.compile(r"\s*:\s*")
_read_value_at = json.JSONDecoder().raw_decode


class _Rival(msgspec.Struct):
    token: str
    logprob: float | None = None

    @property
    def probability(self) -> float:
        return 0.0 if self.logprob is None else math.exp(min(self.logprob, 0))


class _Token(_Rival):
    # A token may hold only part of a character, which `token` cannot show.
    utf8: list[int] | None = msgspec.field(default=None, name="bytes")
    top_logprobs: list[_Rival] | None = None

    @property
    def written(self) -> bytes:
        if _END_TOKEN.fullmatch(self.token):
            return b""
        return bytes(self.utf8) if self.utf8 else self.token.encode()


class _Span(NamedTuple):
    """Where a label stands in the reply, in characters."""

    start: int
    stop: int


def read_answers(
    questions: Mapping[str, Question], prompt: Prompt, text: str, logprobs: Any
) -> dict[str, Answer]:
    """`text` is the reply without its wrappers."""
    document = written_object(text) if prompt.answer_fields else None
    answers = {}
    for name, question in questions.items():
        if document is None:
            label, span = _bare_label(question, text)
        else:
            label, span = _label_in_field(document, text, prompt.answer_fields[name])
        if (pick := option_named(question, label)) is None:
            raise InvalidReplyError(f"The reply “{text[slice(*span)][:80]}” names no option of “{name}”.")
        score = _score(question, pick, text, span, logprobs)
        if score is not None and isinstance(question, YesNo):
            # What the model gave to other words is not a vote for the opposite answer.
            score = max(score, JUST_OVER_EVEN)
        answers[name] = from_pick(question, pick, score)
    return answers


def _bare_label(question: Question, text: str) -> tuple[str, _Span]:
    label = text if option_named(question, text) else text.strip(_TRIMMINGS) or text
    start = text.index(label)
    return label, _Span(start, start + len(label))


def _label_in_field(document: dict[str, Any], text: str, field: str) -> tuple[Any, _Span]:
    value: Any = document
    start = 0
    for key in [field] if field in document else field.split("."):
        if not isinstance(value, dict) or key not in value:
            raise InvalidReplyError(f"The reply has no field “{field}”.")
        value, start = value[key], _start_of_value(text, start, key)
    stop, quote = _read_value_at(text, start)[1], isinstance(value, str)
    return value, _Span(start + quote, stop - quote)


def _start_of_value(text: str, position: int, key: str) -> int:
    """Within the valid JSON object that starts at the position and has the key."""
    while True:
        name, position = _read_value_at(text, text.index('"', position))
        colon = _AFTER_KEY.match(text, position)
        assert colon is not None
        if name == key:
            return colon.end()
        position = _read_value_at(text, colon.end())[1]


def _score(question: Question, pick: str, text: str, span: _Span, logprobs: Any) -> float | None:
    """The probability that the model writes this label at this place, or else a lower bound of it.

    It is never scaled up to the options that `top_logprobs` shows: that list is cut short, and a token
    in it may begin several labels.
    """
    tokens, following = _tokens_of(text, span, logprobs)
    if not tokens:
        return None
    score = math.prod(token.probability for token in tokens)
    spellings = options_by_spelling(question)

    def others_that_begin(start: str) -> int:
        return len({option for spelling, option in spellings.items() if spelling.startswith(start)} - {pick})

    if longer := others_that_begin(folded(text[slice(*span)])):
        # "card" may have been the start of "card_arrival", so the label's end counts too. Where the server
        # does not list the end, it was at least as likely as each way to go on.
        return score * (following.probability if following else 1 / (1 + longer))
    # "Yes" and " yes" are one answer.
    first = tokens[0]
    for rival in first.top_logprobs or []:
        spelling = folded(rival.token)
        is_same = rival.token != first.token and spellings.get(spelling) == pick
        if is_same and not others_that_begin(spelling):
            score += rival.probability
    return min(score, 1.0)


def _tokens_of(text: str, span: _Span, logprobs: Any) -> tuple[list[_Token], _Token | None]:
    """The tokens that write the span, and the next one. Nothing if they do not spell the text."""
    try:
        tokens = msgspec.convert(logprobs["content"], list[_Token])
        pieces = [token.written for token in tokens]
    except (TypeError, KeyError, ValueError, msgspec.ValidationError):
        return [], None
    # The last occurrence, because the thinking before the answer may name it too.
    before, found, after = b"".join(pieces).rpartition(text.encode())
    if not found or after.strip(b"` \t\r\n"):
        return [], None
    start, stop = (len(before) + len(text[:position].encode()) for position in span)
    within: list[_Token] = []
    position = 0
    for token, piece in zip(tokens, pieces, strict=True):
        if position >= stop:
            return within, token
        position += len(piece)
        if position > start:
            within.append(token)
    return within, None
