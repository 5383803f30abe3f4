from pydantic import BaseModel, Field, field_validator

# The parts that only a link sets; the page has no control for them.
LINKED = ("gold", "answer", "failure", "measure", "flipped", "versus", "versus_run", "gap")


class CaseFilter(BaseModel, frozen=True):
    """Which of the selected items to list. An empty part lets everything through."""

    backend: str = Field("", description="By default, the first that is not the baseline.")
    show: str = Field("", description="correct, mistakes, abstained, skipped, errors, false_approvals…")
    gold: str = ""
    answer: str = ""
    failure: str = ""
    measure: str = ""
    flipped: str = Field("", description="Only answers that flipped with: repeat, order or names.")
    versus: str = Field("", description="Only what this backend, here or in `versus_run`, decided differently.")
    versus_run: str = ""
    gap: str = Field("", description="With `versus`: won or lost, for what just one of the two got right.")
    search: str = ""

    @field_validator("*")
    @classmethod
    def _without_nul(cls, text: str) -> str:
        return text.replace("\0", "")
