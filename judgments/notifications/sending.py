"""A worker's part: sending each message to each address until it has arrived there."""

from concurrent.futures import ThreadPoolExecutor, as_completed
from datetime import timedelta

from django.conf import settings
from django.utils import timezone

from judgments.jobs import Job, Turn
from judgments.links import site_address
from judgments.notifications.addresses import Address, addresses
from judgments.notifications.models import Message

# After this long, the worker that took a message is taken to have died.
LEASE = timedelta(minutes=2)
FIRST_WAIT_S, LONGEST_WAIT_S = 5, 600
GIVE_UP_AFTER = timedelta(days=1)
# Chat services read <...> as a link or a mention, and the name of a model comes from outside.
WITHOUT_MARKUP = str.maketrans("<>", "‹›")


def waiting() -> list[int]:
    if not settings.ALERT_URLS:
        return []
    due = Message.objects.filter(due_at__lte=timezone.now()).order_by("rounds", "pk")
    return list(due.values_list("pk", flat=True)[:100])


def send(id: int, turn: Turn | None = None) -> None:
    now, row = timezone.now(), Message.objects.filter(pk=id)
    if not row.filter(due_at__lte=now).update(due_at=now + LEASE):
        return
    message = row.get()
    if now - message.raised_at > GIVE_UP_AFTER or _send_round(message):
        row.update(due_at=None)
    else:
        wait = timedelta(seconds=min(FIRST_WAIT_S * 2**message.rounds, LONGEST_WAIT_S))
        row.update(due_at=timezone.now() + wait, rounds=message.rounds + 1)


def _send_round(message: Message) -> bool:
    """Whether it has now arrived everywhere. Side by side, so that a slow address holds up no other."""
    arrived = set(message.deliveries.filter(failure="").values_list("address_digest", flat=True))
    with ThreadPoolExecutor() as threads:
        left = [address for address in addresses() if address.digest not in arrived]
        tries = {threads.submit(_failure_to_send, message, address): address for address in left}
        for done in as_completed(tries):
            facts = {"address_name": tries[done].name, "tried_at": timezone.now(), "failure": done.result()}
            message.deliveries.update_or_create(address_digest=tries[done].digest, defaults=facts)
    return not any(done.result() for done in tries)


def _failure_to_send(message: Message, address: Address) -> str:
    from apprise import Apprise, NotifyFormat, NotifyType

    sender = Apprise()
    if not sender.add(address.url):
        return "Apprise does not understand this address."
    has_arrived = sender.notify(
        title=f"Evalsite: {message.title}".translate(WITHOUT_MARKUP),
        body=f"{message.text.translate(WITHOUT_MARKUP)}\n{site_address()}{message.path}",
        notify_type=NotifyType.WARNING,
        body_format=NotifyFormat.TEXT,
    )
    return "" if has_arrived else "It could not be reached, or it refused the message."


MESSAGES = Job("message", waiting, send, slots=8)
