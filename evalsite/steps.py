"""The five steps from a file of cases to an enforced decision, and which of them a page belongs to."""

from dataclasses import dataclass

from django.urls import reverse


@dataclass(frozen=True)
class Section:
    """A link in the top bar."""

    title: str
    route: str
    query: str = ""

    @property
    def url(self) -> str:
        return reverse(self.route) + self.query


@dataclass(frozen=True)
class Step:
    title: str
    text: str
    sections: tuple[Section, ...]


DATASETS, DEFINITIONS = Section("Datasets", "datasets"), Section("Definitions", "definitions")
BACKENDS, RUNS = Section("Backends", "backends"), Section("Runs", "runs")
POLICIES, PURPOSES = Section("Policies", "policies"), Section("Purposes", "purposes")
SIGNING = Section("Enforcement", "purposes", "?ready=1")

STEPS = (
    Step(
        "Bring cases",
        "Upload a file of real inputs, and say what is asked of each. You can add the right answers here.",
        (DATASETS, DEFINITIONS),
    ),
    Step(
        "Compare backends",
        "A backend is whatever answers: a model, or today's workflow. A run sends the same cases to each.",
        (BACKENDS, RUNS),
    ),
    Step(
        "Choose a threshold",
        "Say how many mistakes you accept. The model then decides only when it is sure enough.",
        (POLICIES,),
    ),
    Step(
        "Watch in SHADOW",
        "Your application asks the model but acts as before, and you review a sample of the answers.",
        (PURPOSES,),
    ),
    Step(
        "Sign off",
        "Once the reviews show that your limits are met, an admin switches to ENFORCE.",
        (SIGNING,),
    ),
)

# By the first part of a page's address.
SECTIONS = {
    "datasets": DATASETS,
    "drafts": DATASETS,
    "definitions": DEFINITIONS,
    "backends": BACKENDS,
    "runs": RUNS,
    "policies": POLICIES,
    "purposes": PURPOSES,
}
# The pages of a run that lead to a threshold.
CHOOSING = {"threshold", "suspect-labels", "labelling"}


def place_of(address: str, is_signing: bool) -> tuple[Step | None, Section | None]:
    """The step and the section of a page. Home, verdicts and the team lie off the path."""
    first, *rest = address.strip("/").split("/")
    section = SECTIONS.get(first)
    if section == RUNS and CHOOSING.intersection(rest):
        return STEPS[2], None
    if section == PURPOSES and (is_signing or "enforce" in rest):
        section = SIGNING
    return next((step for step in STEPS if section in step.sections), None), section
