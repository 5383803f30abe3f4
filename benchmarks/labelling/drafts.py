"""Opening a draft, and recording labels in it."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from benchmarks.datasets.models import DatasetVersion
from benchmarks.labelling.asking import PLAIN, Asker, asker_for
from benchmarks.labelling.models import Change, Draft
from benchmarks.labelling.provenance import Origin
from benchmarks.proposals.labels import check_labels
from benchmarks.runs.models import Run
from judgments.core.areas import BUILT_IN
from judgments.core.errors import InputError, Problem, require
from judgments.core.typed_text import checked_text
from judgments.definitions.models import DefinitionVersion

MAX_LABELS_AT_ONCE = 1_000
_MAX_LABEL = 20_000

# A case's position and a question.
Place = tuple[int, str]


class Given(NamedTuple):
    position: int
    # None says that nobody can tell, and takes away a label that is there.
    label: str | None
    # It may be left out where a case has only one.
    question: str = PLAIN
    note: str = ""


def draft_of(dataset: DatasetVersion, person: str) -> Draft:
    """The version's open draft. A new one asks what was last asked about this dataset, if that fits."""
    if draft := Draft.objects.filter(base=dataset).first():
        return draft
    if not dataset.has_inputs:
        raise InputError(f"{dataset} holds no inputs, so there is nothing to read and label.")
    defaults = {"started_by": person, "definition": _last_definition(dataset)}
    return Draft.objects.get_or_create(base=dataset, defaults=defaults)[0]


def continued(draft: Draft, person: str) -> Draft:
    """Whoever is still labelling when a draft is published goes on in a draft of the new version."""
    while draft.published:
        later = Draft.objects.filter(made_from=draft.published).order_by("pk").last()
        draft = later or draft_of(draft.published, person)
    return draft


def asker_of(draft: Draft) -> Asker:
    return asker_for(draft.dataset, draft.definition)


def use_definition(draft: Draft, definition: DefinitionVersion) -> None:
    """Ask its questions from now on. It must fit every label so far."""
    if draft.definition == definition:
        return
    _check_fit(draft.dataset, definition)
    asker = asker_for(draft.dataset, definition)
    with draft.locked():
        examples = {(question, label): position for (position, question), label in labels_in(draft).items()}
        for (question, label), position in examples.items():
            case = draft.dataset.case_at(position)
            if question not in asker.labels(case) or (label and asker.checked(case, question, label) != label):
                cause = f"{definition} does not fit the labels that this draft holds."
                raise InputError(Problem(cause, "Publish or discard the draft first.", field="definition"))
        draft.definition, draft.reach = definition, 0
        draft.save(update_fields=["definition", "reach"])


def record(
    draft: Draft, person: str, labels: Sequence[Given], origin: Origin, prompted_by: Collection[str] = ()
) -> list[Change]:
    """All of them or none. The same label from the same person again adds nothing.

    `prompted_by` names the backends whose dispute or score chose the cases.
    """
    require(len(labels) <= MAX_LABELS_AT_ONCE, "labels", f"Send at most {MAX_LABELS_AT_ONCE:,} labels at once.")
    asker, positions = asker_of(draft), {given.position for given in labels}
    cases, changes = draft.dataset.cases_at(positions), []
    backends = sorted({checked_text(name, "backend", limit=200) for name in prompted_by})
    with draft.locked():
        earlier = draft.changes.filter(position__in=positions).order_by("pk")
        latest = {(change.position, change.question): change for change in earlier}
        for given in labels:
            case = cases[given.position]
            in_base = asker.labels(case)
            question = _question_among(in_base, given)
            change = Change(draft=draft, position=given.position, question=question, person=person)
            change.origin, change.prompted_by = origin, backends
            change.note = checked_text(given.note, "note")
            if given.label is not None:
                label = checked_text(given.label, "label", is_required=True, limit=_MAX_LABEL)
                change.label = asker.checked(case, question, label)
            last = latest.get((given.position, question))
            if last is None or _said(last) != _said(change):
                change.before = last.label if last else in_base[question]
                latest[given.position, question] = change
                changes.append(change)
        return Change.objects.bulk_create(changes)


def labels_in(draft: Draft, positions: Iterable[int] | None = None) -> dict[Place, str | None]:
    """The latest label at each place that the draft has touched."""
    changes = draft.changes.all() if positions is None else draft.changes.filter(position__in=positions)
    rows = changes.order_by("pk").values_list("position", "question", "label")
    return {(position, question): label for position, question, label in rows}


def _said(change: Change) -> tuple[object, ...]:
    return change.person, change.label, change.note, change.origin


def _question_among(questions: Collection[str], given: Given) -> str:
    if given.question in questions:
        return given.question
    if given.question == PLAIN and len(questions) == 1:
        return next(iter(questions))
    cause = f"The case at position {given.position} has no question “{given.question[:80]}”."
    remedy = f"It has {', '.join(questions)}." if any(questions) else "Leave the question out."
    raise InputError(Problem(cause, remedy, field="question"))


def _check_fit(dataset: DatasetVersion, definition: DefinitionVersion) -> None:
    area = definition.definition.area
    if area != dataset.area and (area in BUILT_IN or dataset.area in BUILT_IN):
        cause = f"{definition} is for the area “{area}”, and these cases are for “{dataset.area}”."
        raise InputError(Problem(cause, "Choose another definition.", field="definition"))
    check_labels(dataset, definition.definition)


def _last_definition(dataset: DatasetVersion) -> DefinitionVersion | None:
    run = Run.objects.filter(dataset__name=dataset.name).order_by("pk").last()
    draft = Draft.objects.filter(published=dataset).first()
    for definition in (draft and draft.definition, run and run.definition):
        if definition:
            try:
                _check_fit(dataset, definition)
            except InputError:
                continue
            return definition
    return None
