from pydantic import BaseModel, Field, field_validator

# The titles of what can be shown, by the names in `counted_items`.
VIEWS = {
    "labelled": "Labelled",
    "correct": "Correct",
    "mistakes": "Mistakes",
    "abstained": "Abstained",
    "skipped": "Skipped",
    "errors": "Errors",
    "unlabelled": "Unlabelled",
    "enforced": "Enforced",
    "enforced_correct": "Enforced and correct",
    "enforced_mistakes": "Enforced mistakes",
    "handed_off": "Handed to a person",
    "not_automated": "Not enforced",
    "undecided": "No answer",
    "false_approvals": "False approvals",
    "false_blocks": "False blocks",
}
# The parts that only a link sets; the page has no control for them.
LINKED = ("gold", "answer", "failure", "measure", "rest", "flipped", "versus", "versus_run", "gap")


class CaseFilter(BaseModel, frozen=True):
    """Which of the selected items to list. An empty part lets everything through."""

    backend: str = Field("", description="By default, the first that is not the baseline.")
    show: str = Field("", description="correct, mistakes, abstained, skipped, errors, false_approvals…")
    gold: str = ""
    answer: str = ""
    failure: str = Field("", description="One row for each decision that failed with this code.")
    measure: str = Field("", description="One row for each decision that adds to it; `counted` says how much.")
    rest: str = Field("", description="With `measure`, any value: the rest of the rate's total.")
    flipped: str = Field("", description="One row for each item that flipped with: repeat, order or names.")
    versus: str = Field("", description="Only what this backend, here or in `versus_run`, decided differently.")
    versus_run: str = ""
    gap: str = Field("", description="With `versus`: won or lost, for what just one of the two got right.")
    search: str = ""

    @field_validator("*")
    @classmethod
    def _without_nul(cls, text: str) -> str:
        return text.replace("\0", "")
