from typing import Any, cast

from django import forms

from benchmarks.datasets.models import DatasetVersion
from benchmarks.runs.models import Run
from benchmarks.runs.options import DEFAULT_CONCURRENCY, MAX_CONCURRENCY, MAX_PASSES, RunOptions
from benchmarks.training.eligibility import can_learn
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

    MAIN_FIELDS = ("definition", "backends", "split")

    def __init__(self, dataset: DatasetVersion, data: Any = None, definition: str = "") -> None:
        super().__init__(data, label_suffix="")
        self.dataset = dataset
        is_learnable = can_learn(dataset)
        specs = [spec for spec in offered_specs() if is_learnable or spec.protocol != TRAINED]
        choices = {
            "definition": _definition_choices(dataset),
            "backends": [(spec.name, _described(spec, dataset)) for spec in specs],
            "split": [("", f"All {dataset.case_count:,} cases")]
            + [(name, f"{name} ({count:,})") for name, count in dataset.splits.items()],
        }
        for name, offered in choices.items():
            cast(forms.ChoiceField, self.fields[name]).choices = offered
        ticked = {"baseline": dataset.has_baseline, "local": dataset.area == CUSTOM}
        self.initial = {
            "definition": definition or _last_definition(dataset) or dataset.area,
            "backends": [name for name, is_ticked in ticked.items() if is_ticked],
        }

    def chosen(self) -> tuple[DatasetVersion, DefinitionVersion, list[BackendSpec], RunOptions]:
        given = dict(self.cleaned_data)
        definition = chosen_definition(given.pop("definition"))
        specs = [offered_spec(name) for name in given.pop("backends")]
        return self.dataset, definition, specs, RunOptions.checked(**given)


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
    if last_run := Run.objects.filter(dataset__name=dataset.name).first():
        return str(last_run.definition_id)
    namesake = DefinitionVersion.objects.filter(name=dataset.name).order_by("-pk").first()
    return str(namesake.pk) if namesake else ""


def _described(spec: BackendSpec, dataset: DatasetVersion) -> str:
    if spec.is_baseline and not dataset.has_baseline:
        return f"{spec.name}: {NO_BASELINE}"
    return f"{spec.name}: {BUILT_IN_BACKENDS.get(spec.protocol) or spec.model}"
