"""Every name here is for the rest of the project to import."""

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
