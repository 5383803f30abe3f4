from judgments.labelling.items import CANNOT_TELL
from judgments.purposes.models.audit import AuditEvent
from judgments.purposes.models.challengers import Challenger, ChallengerCall
from judgments.purposes.models.purposes import Cohort, Purpose, Tally
from judgments.purposes.models.records import (
    SIDE_LINES,
    DerivedRecord,
    DroppedCount,
    EarlyInput,
    Outcome,
    Receipt,
    ReceiptFinding,
    Record,
    Upload,
)
from judgments.purposes.models.reviews import Attempt, Draw, Review
from judgments.purposes.models.watch import Alert, Standing, Watch

__all__ = [
    "CANNOT_TELL",
    "SIDE_LINES",
    "Alert",
    "Attempt",
    "AuditEvent",
    "Challenger",
    "ChallengerCall",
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
    "Standing",
    "Tally",
    "Upload",
    "Watch",
]
