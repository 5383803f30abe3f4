"""The example sets that come with Evalsite. All are model-labelled."""

from dataclasses import dataclass
from importlib import resources

from benchmarks.datasets.models import DatasetVersion
from benchmarks.datasets.storing import store_file
from judgments.core.areas import BUILT_IN
from judgments.core.definition_files import parse_definition
from judgments.core.definitions import Definition
from judgments.core.errors import InputError, Problem
from judgments.definitions.models import DefinitionVersion

DATA = resources.files(__package__) / "data"


@dataclass(frozen=True)
class Example:
    # Also the name of its file.
    name: str
    title: str
    about: str


EXAMPLES = {
    example.name: example
    for example in [
        Example("support-routing", "Support routing", "Which of seven teams should answer a shop's customer?"),
        Example("refund-guard", "Refund guard", "May this refund run without a person checking it?"),
        Example("trace", "Agent traces", "Did a library assistant use its tools well and stick to the facts?"),
        Example("context", "Context compaction", "Which old tool results can a conversation do without?"),
        Example("supervision", "Task supervision", "Is a coding agent finished, stuck or off track?"),
        Example("review", "Code review", "What is risky in this change, and where?"),
        Example("evidence", "Retrieved evidence", "Which passages answer a ferry passenger's question?"),
        Example("phase-routing", "Stage routing", "Does this request need the strong model or the fast one?"),
        Example("browser", "Browser actions", "What is the next step on this page of a museum's site?"),
    ]
}


def load(name: str) -> DatasetVersion:
    """Store an example set, with its definition if it has its own. Loading it again changes nothing."""
    if name not in EXAMPLES:
        cause = f"There is no example set called “{name}”."
        raise InputError(Problem(cause, f"Choose one of {', '.join(EXAMPLES)}."))
    with (DATA / f"{name}.jsonl").open("rb") as file:
        # Named apart, so that a user's own `trace.jsonl` does not become its next version.
        dataset = store_file(file, f"{name}.jsonl", name=f"example-{name}", is_example=True)
    if dataset.area not in BUILT_IN:
        DefinitionVersion.store(definition_of(name), is_example=True)
    return dataset


def definition_of(name: str) -> Definition:
    """Of an example set that belongs to no built-in area."""
    return parse_definition((DATA / f"{name}.yaml").read_text(encoding="utf-8"), f"{name}.yaml")
