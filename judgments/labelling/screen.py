"""The server's side of the screen.

To give it items, subclass `Source`. One view serves it: on GET a page that includes
`labelling/screen.html`, with `labelling/scripts.html` in its head, and on POST `answer(request, source)`.
"""

from abc import ABC, abstractmethod
from datetime import timedelta

import msgspec
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string

from judgments.accounts.access import actor
from judgments.core.errors import InputError
from judgments.labelling.items import Item

# The item on show and those behind it, so that nobody waits for the next.
LOADED_ITEMS = 4

# Labels count only up to the first item that has none. So an item is offered to the next person once this
# many later ones are labelled, or once any is and its holder has been silent for this long.
OVERTAKEN_BY = 20
SILENCE = timedelta(minutes=1)
# Otherwise it is kept for its holder.
HOLD = timedelta(minutes=10)


class Source(ABC):
    """Items for one person to label. An `InputError` is shown to them."""

    def __init__(self, request: HttpRequest) -> None:
        self.request = request
        self.person = actor(request)

    @abstractmethod
    def next_items(self, count: int) -> list[Item]:
        """The first that still want this person's label. Asking again gives the same ones."""

    @abstractmethod
    def label(self, item: str, label: str, note: str, *, is_change: bool) -> str:
        """Store a label, and return HTML about it, or "". A request whose answer is lost comes again.

        `is_change` is true where the person has gone back to an item that they had labelled.
        """

    @abstractmethod
    def progress(self) -> str:
        """HTML for the side of the screen."""

    def release(self) -> None:  # noqa: B027
        """The person has left, so what they hold is free for others."""


class _Answer(msgspec.Struct):
    items: list[dict[str, object]] = []
    progress: str = ""
    result: str = ""
    # Why the label was not stored, and why there are no items.
    refusal: str = ""
    problem: str = ""


def answer(request: HttpRequest, source: Source) -> HttpResponse:
    """Take a label if one is sent, and give what comes next."""
    sent, reply = request.POST, _Answer()
    if "release" in sent:
        source.release()
        return HttpResponse(status=204)
    if "item" in sent:
        try:
            label, note = sent.get("label", ""), sent.get("note", "")
            reply.result = source.label(sent["item"], label, note, is_change="is_change" in sent)
        except InputError as error:
            reply.refusal = _in_words(error)
    try:
        reply.items = [_drawn(item) for item in source.next_items(LOADED_ITEMS)]
        reply.progress = source.progress()
    except InputError as error:
        reply.problem = _in_words(error)
    return JsonResponse(msgspec.to_builtins(reply, enc_hook=str.__str__))


def _drawn(item: Item) -> dict[str, object]:
    html = render_to_string("parts/sections.html", {"sections": item.sections})
    return msgspec.structs.asdict(item) | {"sections": html}


def _in_words(error: InputError) -> str:
    return " ".join(f"{problem.cause} {problem.remedy}".strip() for problem in error.problems)
