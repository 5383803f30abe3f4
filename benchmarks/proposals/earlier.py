"""What was asked about a dataset before, so that a new version of it keeps the user's wording."""

from msgspec.structs import replace

from benchmarks.datasets.models import DatasetVersion
from benchmarks.proposals.labels import labels_by_question
from judgments.core.cases import folded
from judgments.core.definitions import CUSTOM, Definition
from judgments.core.questions import Choice
from judgments.definitions.models import DefinitionVersion


def earlier_definition(dataset: DatasetVersion) -> DefinitionVersion | None:
    """The newest version of the one that last ran on a version of this dataset, or else of its namesake."""
    # An import's definition was worded by nobody.
    asked = DefinitionVersion.objects.filter(run__dataset__name=dataset.name, run__source="live")
    name = asked.order_by("-run__pk").values_list("name", flat=True).first() or dataset.name
    newest = DefinitionVersion.objects.filter(name=name).order_by("-number").first()
    return newest if newest and newest.definition.area == dataset.area else None


def with_new_labels(definition: Definition, dataset: DatasetVersion) -> tuple[Definition, list[str]]:
    """Each choice gains an option for every label that it lacks. Also returns those labels."""
    questions = dict(definition.questions)
    added: list[str] = []
    labels = labels_by_question(dataset) if definition.area == CUSTOM else {}
    if len(labels) == len(questions) == 1:
        labels = dict(zip(questions, labels.values(), strict=True))
    for name, counts in labels.items():
        if isinstance(question := questions.get(name), Choice):
            known = set(map(folded, question.options))
            new = {folded(label): label.strip() for label in counts if folded(label) not in known}
            questions[name] = replace(question, criteria=question.criteria | dict.fromkeys(new.values()))
            added += new.values()
    return replace(definition, questions=questions), added
