from typing import Any, cast

from django import forms
from django.http import QueryDict

from benchmarks.datasets.models import DatasetVersion
from benchmarks.runs.models import Run, Source
from benchmarks.runs.options import DEFAULT_CONCURRENCY, MAX_CONCURRENCY, MAX_PASSES, RunOptions
from benchmarks.runs.planning import Part, side_by_side
from benchmarks.runs.training.eligibility import can_learn
from judgments.backends.resolve import offered_spec, offered_specs
from judgments.core.areas import BUILT_IN
from judgments.core.backends.base import TRAINED, BackendSpec
from judgments.core.definitions import CUSTOM
from judgments.definitions.choosing import chosen_definition
from judgments.definitions.models import DefinitionVersion

DEFINITIONS_OFFERED = 200
BUILT_IN_BACKENDS = {
    "baseline": "today's workflow; calls nothing",
    "offline": "synthetic answers that only check the wiring",
    "local": "a small English model on this machine's CPU; needs no key; sorts by topic, but cannot reason",
    TRAINED: "learns from this dataset's labels, on this machine's CPU; needs no key",
}
NO_BASELINE = "the file holds no decisions of today's, so it lets every action through and answers no choice"


class LaunchForm(forms.Form):
    definition = forms.ChoiceField(help_text="What each backend is asked about a case.")
    other_definitions = forms.MultipleChoiceField(
        label="Other versions to set beside it",
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="Every backend is asked once by each version, and each pair has a row of its own.",
    )
    backends = forms.MultipleChoiceField(widget=forms.CheckboxSelectMultiple)
    split = forms.ChoiceField(
        required=False, help_text="Run every split to choose a threshold on one and confirm it on another."
    )
    repeats = forms.IntegerField(
        required=False, min_value=1, max_value=MAX_PASSES, initial=1, help_text="Separate calls for each case."
    )
    option_orders = forms.IntegerField(
        label="Passes with options shuffled", required=False, min_value=0, max_value=MAX_PASSES, initial=0
    )
    option_names = forms.IntegerField(
        label="Passes with options renamed", required=False, min_value=0, max_value=MAX_PASSES, initial=0
    )
    concurrency = forms.IntegerField(
        label="Cases in flight",
        required=False,
        min_value=1,
        max_value=MAX_CONCURRENCY,
        initial=DEFAULT_CONCURRENCY,
    )
    budget_ms = forms.IntegerField(
        label="Budget of a decision, in ms",
        required=False,
        min_value=1,
        help_text="Covers retries and back-off. Set it as in production.",
    )
    retries = forms.IntegerField(required=False, min_value=0, help_text="Empty: 2, or none for a workflow.")
    seed = forms.IntegerField(required=False, initial=0, help_text="Fixes how options are shuffled.")

    MAIN_FIELDS = ("definition", "other_definitions", "backends", "split")

    def __init__(self, dataset: DatasetVersion, data: Any = None, wanted: QueryDict | None = None) -> None:
        """`wanted` is the address's query, which may fill in any field."""
        super().__init__(data, label_suffix="")
        self.dataset = dataset
        definitions = _definition_choices(dataset)
        choices = {
            "definition": definitions,
            "other_definitions": [(value, title) for value, title in definitions if value],
            "backends": [(spec.name, _described(spec, dataset)) for spec in _specs_for(dataset)],
            "split": [("", f"All {dataset.case_count:,} cases")]
            + [(name, f"{name} ({count:,})") for name, count in dataset.splits.items()],
        }
        for name, offered in choices.items():
            cast(forms.ChoiceField, self.fields[name]).choices = offered
        ticked = {
            "baseline": dataset.has_baseline,
            "local": dataset.area == CUSTOM,
            TRAINED: can_learn(dataset),
        }
        self.initial = {
            "definition": _last_definition(dataset) or dataset.area,
            "backends": [name for name, is_ticked in ticked.items() if is_ticked],
        }
        for name, values in (wanted or QueryDict()).lists():
            if name in choices:
                values = [value for value in values if value in dict(choices[name])]
            if name in self.fields and values:
                self.initial[name] = values if name in ("backends", "other_definitions") else values[0]

    def chosen(self) -> tuple[DatasetVersion, list[Part], RunOptions]:
        given = dict(self.cleaned_data)
        definition = chosen_definition(given.pop("definition"))
        specs = [offered_spec(name) for name in given.pop("backends")]
        others = [each for each in map(chosen_definition, given.pop("other_definitions")) if each != definition]
        return self.dataset, side_by_side(specs, [definition, *others]), RunOptions.checked(**given)


class AddBackendsForm(forms.Form):
    backends = forms.MultipleChoiceField(widget=forms.CheckboxSelectMultiple)

    def __init__(self, run: Run, data: Any = None) -> None:
        super().__init__(data, label_suffix="")
        self.run = run
        present = [backend.spec for backend in run.backends.all()]
        self.offered = [
            spec
            for spec in _specs_for(run.dataset)
            if not any(spec == other or spec.is_same_model(other) for other in present)
        ]
        field = cast(forms.ChoiceField, self.fields["backends"])
        field.choices = [(spec.name, _described(spec, run.dataset)) for spec in self.offered]

    def specs(self) -> list[BackendSpec]:
        return [offered_spec(name) for name in self.cleaned_data["backends"]]

    def chosen(self) -> tuple[DatasetVersion, list[Part], RunOptions]:
        """Only what is added."""
        return self.run.dataset, side_by_side(self.specs(), self.run.definitions), self.run.options


def _specs_for(dataset: DatasetVersion) -> list[BackendSpec]:
    is_learnable = can_learn(dataset)
    return [spec for spec in offered_specs() if is_learnable or spec.protocol != TRAINED]


def _definition_choices(dataset: DatasetVersion) -> list[tuple[str, str]]:
    """A built-in area's file goes with that area's definitions, and any other file with the rest."""
    file_area = dataset.area if dataset.area in BUILT_IN else None
    saved = [
        (str(version.pk), str(version))
        for version in DefinitionVersion.objects.order_by("-pk")[:DEFINITIONS_OFFERED]
        if (area := version.definition.area) == file_area or (file_area is None and area not in BUILT_IN)
    ]
    first = (file_area, f"{BUILT_IN[file_area].title} (built in)") if file_area else ("", "Choose…")
    return [first, *saved]


def _last_definition(dataset: DatasetVersion) -> str:
    """The newest version of the definition that was last run on the dataset, or else of its namesake."""
    runs = Run.objects.filter(dataset__name=dataset.name)
    last_run = runs.filter(source=Source.LIVE).first() or runs.first()
    name = last_run.definition.name if last_run else dataset.name
    newest = DefinitionVersion.objects.filter(name=name).order_by("-number").first()
    return str(newest.pk) if newest else ""


def _described(spec: BackendSpec, dataset: DatasetVersion) -> str:
    if spec.is_baseline and not dataset.has_baseline:
        return f"{spec.name}: {NO_BASELINE}"
    return f"{spec.name}: {BUILT_IN_BACKENDS.get(spec.protocol) or spec.model}"
