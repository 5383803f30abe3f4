"""The demo's verdict. Its reply was written for the demo; it is read and concluded like any other."""

from importlib import resources

from asgiref.sync import async_to_sync
from django.db import transaction
from msgspec.structs import replace

from judgments.core.backends.base import Backend, BackendSpec
from judgments.core.decisions import Reply, Request
from judgments.core.requirements.document import definition_from_markdown
from judgments.core.requirements.hearing import Hearing
from judgments.core.requirements.reliance import apply_policy
from judgments.core.requirements.verdict import Jury
from judgments.definitions.models import DefinitionVersion
from judgments.verdicts.models import StoredVerdict
from judgments.verdicts.work import finish, open_verdict

JURY = Jury([BackendSpec("example-judge", "recorded")])
REPLY = """\
RULE-1: PASS - refunds.py:2 refuses any order with a shipping date before money moves.
RULE-2: FAIL - refunds.py:4 compares with order.paid and ignores order.refunded: 60 twice on 100 goes through.
RULE-3: PASS - refunds.py:9 logs the order, the amount and user.name.
RULE-4: NOT_APPLICABLE - the diff touches no model and no migration.
UC1-AC1: PASS - both refusals, at refunds.py:3 and refunds.py:5, carry a reason.
UC1-AC2: CANNOT_DETERMINE - request_id goes to payments.send, whose handling of repeats is not in the diff.
OBSERVATION RULE-3: if order.save() raises, the payout has been sent and is never logged."""


class _WrittenReply(Backend):
    async def ask(self, request: Request, body: bytes) -> Reply:
        return Reply(text=REPLY)


@transaction.atomic
def load() -> StoredVerdict:
    if stored := StoredVerdict.objects.filter(is_example=True).first():
        return stored
    definition = definition_from_markdown(_text("refund-rules.md"), "refund-rules", mode="whole-roster")
    evidence = _text("refund-change.diff")
    verdict = async_to_sync(Hearing(definition, evidence, JURY).hold)([_WrittenReply()])
    untimed = [replace(invocation, elapsed_ms=None) for invocation in verdict.invocations]
    verdict = replace(verdict, stand_in="example", invocations=untimed, elapsed_ms=None)
    version = DefinitionVersion.store(definition, is_example=True)
    stored = open_verdict(version, evidence, JURY, "demo", in_process=True)
    stored.is_example = True
    stored.save()
    finish(stored, verdict, apply_policy(verdict))
    return stored


def _text(name: str) -> str:
    return resources.files(__package__).joinpath("data", name).read_text(encoding="utf-8")
