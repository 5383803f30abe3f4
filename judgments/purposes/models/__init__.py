from judgments.purposes.models.audit import AuditEvent
from judgments.purposes.models.purposes import Cohort, Purpose, Tally
from judgments.purposes.models.records import (
    DerivedRecord,
    DroppedCount,
    EarlyInput,
    Outcome,
    Receipt,
    ReceiptFinding,
    Record,
    Upload,
)
from judgments.purposes.models.reviews import CANNOT_TELL, Attempt, Draw, Review

__all__ = [
    "CANNOT_TELL",
    "Attempt",
    "AuditEvent",
    "Cohort",
    "DerivedRecord",
    "Draw",
    "DroppedCount",
    "EarlyInput",
    "Outcome",
    "Purpose",
    "Receipt",
    "ReceiptFinding",
    "Record",
    "Review",
    "Tally",
    "Upload",
]
