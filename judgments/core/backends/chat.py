"""Chat Completions: a text model, under the user's own prompt or the built-in one."""

import re
from collections.abc import Set
from typing import Annotated, Any

import msgspec

from judgments.core.backends import built_in_prompt, own_prompt
from judgments.core.backends.base import BackendSpec
from judgments.core.backends.http import HttpBackend, InvalidReplyError, accepted
from judgments.core.backends.vendors import OLLAMA, refused_by_model
from judgments.core.backends.written import unwrapped
from judgments.core.cases import as_text
from judgments.core.decisions import Failure, Reply, Request
from judgments.core.prompts import Message

# Room for a model whose thinking cannot be switched off. Only the tokens that it uses are paid for.
LEAST_TOKENS, MOST_TOKENS = 4_096, 16_384
# The most that DashScope allows.
TOP_LOGPROBS = 5

_LIMITS = ("max_tokens", "max_completion_tokens")
_SCHEMA_WANTED = {"type": "json_schema"}
_REFUSALS = ("HTTP_400", "HTTP_403", "HTTP_422")
# The fields that a request can do without, and the words by which a server's refusal names each.
_DISPENSABLE = {
    "logprobs": r"log.?prob",
    "temperature": r"temperature",
    "max_tokens": r"max_tokens",
    "max_completion_tokens": r"max_completion_tokens",
    "response_format": r"response.format|json.(object|mode)",
    "enable_thinking": r"enable_thinking",
    "reasoning_effort": r"reasoning|thinking",
}
# Ollama's context is a power of two unless someone has set another.
_FULL_CONTEXTS = {2**power - spare for power in range(11, 19) for spare in (0, 1)}


class _Part(msgspec.Struct):
    type: str = "text"
    text: str = ""
    refusal: str | None = None


class _Message(msgspec.Struct):
    content: str | list[_Part] | None = None
    refusal: str | None = None

    @property
    def parts(self) -> list[_Part]:
        parts = self.content if isinstance(self.content, list) else [_Part(text=self.content or "")]
        return [*parts, _Part(refusal=self.refusal)]


class _Completion(msgspec.Struct):
    message: _Message
    finish_reason: str | None = None
    logprobs: Any = None


class _Document(msgspec.Struct):
    choices: Annotated[list[_Completion], msgspec.Meta(min_length=1)]


class ChatBackend(HttpBackend):
    usage_fields = ("prompt_tokens", "completion_tokens")

    def __init__(self, spec: BackendSpec, key: str | None, concurrency: int) -> None:
        super().__init__(spec, key, concurrency)
        self._refused = self.vendor.refuses | refused_by_model(spec.model or "")

    def encode(self, request: Request) -> bytes:
        return self._body(request, self._refused)

    async def ask(self, request: Request, body: bytes) -> Reply:
        """A field of our own choosing that the server refuses is left out, and the request is sent again."""
        reply, refused = await super().ask(request, body), self._refused
        while field := self._field_refused(reply, body):
            refused |= {field}
            body = self._body(request, refused)
            reply = await super().ask(request, body)
            reply.sent = body.decode()
        # Kept only if it helped: a server that quotes a case in its error must not change later requests.
        if not _is_refusal(reply):
            self._refused |= refused
        return reply

    def error_within(self, document: dict[str, Any]) -> Any:
        match document:
            case {"choices": [{"error": error}, *_]} if error:
                return error
            case {"choices": [{"finish_reason": "error"}, *_]}:
                return document.get("error") or "The provider failed while the model was writing."
        return document.get("error")

    def read(self, request: Request, document: dict[str, Any]) -> Reply:
        completion = msgspec.convert(document, _Document).choices[0]
        parts = completion.message.parts
        refusal = next((part.refusal for part in parts if part.refusal), None)
        if refusal or completion.finish_reason == "content_filter":
            return Reply(failure=Failure("REFUSED", refusal or "A content filter stepped in."))
        if self._has_cut_the_input(request, document):
            detail = "Ollama cut the input to fit its context. Start it with a larger OLLAMA_CONTEXT_LENGTH."
            return Reply(failure=Failure("INPUT_CUT", detail))
        if completion.finish_reason == "length":
            raise InvalidReplyError(
                "The model ran out of tokens. Switch its thinking off, or raise max_tokens."
            )
        if completion.finish_reason not in ("stop", None):
            raise InvalidReplyError(f"The model stopped early, with “{completion.finish_reason}”.")
        if not (text := "".join(part.text for part in parts if part.type in ("text", "output_text"))):
            raise InvalidReplyError("The model wrote nothing.")
        if request.prose is not None:
            return Reply(text=text)
        if request.prompt:
            answers = own_prompt.read_answers(
                request.questions, request.prompt, unwrapped(text), completion.logprobs
            )
        else:
            answers = built_in_prompt.read_answers(request.questions, unwrapped(text))
        return accepted(request, answers)

    def _body(self, request: Request, refused: Set[str]) -> bytes:
        fields: dict[str, Any] = {"temperature": 0, **self.vendor.thinking_off}
        is_built_in = request.prose is None and request.prompt is None
        messages, room = _messages(request), LEAST_TOKENS
        if is_built_in:
            fields["response_format"] = {"type": "json_object"}
            # The instructions hold the form of the reply, so this leaves room to fill it in.
            room = min(MOST_TOKENS, max(room, 2 * len(messages[0].content)))
        if request.prompt and "logprobs" not in refused and self.spec.options.get("logprobs", True):
            fields |= {"logprobs": True, "top_logprobs": 1 if request.prompt.answer_fields else TOP_LOGPROBS}
        if not any(map(self.spec.options.get, _LIMITS)):
            fields["max_completion_tokens" if "max_tokens" in refused else "max_tokens"] = room
        ours = {name: value for name, value in fields.items() if name not in refused}
        fields = self.with_options({"model": self.spec.model} | ours)
        if is_built_in and fields.get("response_format") == _SCHEMA_WANTED:
            fields["response_format"] = built_in_prompt.schema_format(request.questions)
        elif request.prose is not None or fields.get("response_format") == _SCHEMA_WANTED:
            fields.pop("response_format", None)
        return msgspec.json.encode(fields | {"messages": messages})

    def _field_refused(self, reply: Reply, body: bytes) -> str | None:
        """Never one that the user set: without it, the run would measure something else than was asked."""
        if not (reply.failure and _is_refusal(reply)):
            return None
        ours = msgspec.json.decode(body).keys() - self.spec.options.keys()
        for field, words in _DISPENSABLE.items():
            if field in ours and re.search(words, reply.failure.server_message, re.IGNORECASE):
                return field
        return None

    def _has_cut_the_input(self, request: Request, document: dict[str, Any]) -> bool:
        """Ollama does so without a word. It has if it read a full context, or fewer tokens than words."""
        is_ollama = self.vendor is OLLAMA or document.get("system_fingerprint") == "fp_ollama"
        if not is_ollama or (usage := self.usage_in(document)) is None:
            return False
        words = sum(len(re.findall(r"[^\W_]+", message.content)) for message in _messages(request))
        return usage.input_tokens in _FULL_CONTEXTS or min(_FULL_CONTEXTS) / 2 <= usage.input_tokens < words


def _messages(request: Request) -> list[Message]:
    if request.prompt:
        return request.prompt.messages
    if request.prose is not None:
        return [Message("system", request.prose), Message("user", as_text(request.state))]
    case = as_text({"state": request.state, "questions": request.questions})
    return [Message("system", built_in_prompt.instructions(request.questions)), Message("user", case)]


def _is_refusal(reply: Reply) -> bool:
    return reply.failure is not None and reply.failure.reason in _REFUSALS
