"""The pages on which requirements are read, selected and put to a judge."""

from typing import Any

from django import forms
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from msgspec.structs import asdict

from judgments.accounts.access import actor, posted_by, requires
from judgments.accounts.buttons import refusal_on_page
from judgments.accounts.models import Role
from judgments.backends.resolve import offered_spec, offered_specs
from judgments.core.areas.requirements import Requirements
from judgments.core.areas.requirements.roster import AREA, Settings
from judgments.core.errors import InputError, Problems
from judgments.core.requirements.document import definition_from_markdown, not_judged_in, parse_document
from judgments.core.requirements.evidence import gather, read_named
from judgments.core.requirements.panels import RULE_TITLES
from judgments.core.requirements.verdict import Jury
from judgments.definitions.models import DefinitionVersion
from judgments.verdicts.attachments import attachments_of
from judgments.verdicts.work import open_verdict

DEFAULTS = Settings([])
EXAMPLE = """\
### RULE-1
**MUST NOT** refund an order that has shipped.
**Reason:** shipped goods go through returns.

### UC1-AC1: Explain a refusal
If a refund is refused, then the assistant shall say why."""
MODES = [
    ("structured", "One call for each requirement"),
    ("whole-roster", "One call for the whole roster"),
]


class RosterForm(forms.Form):
    document = forms.CharField(
        label="Requirements in Markdown",
        required=False,
        strip=False,
        widget=forms.Textarea({"rows": 18, "placeholder": EXAMPLE, "spellcheck": "false"}),
    )
    name = forms.CharField(
        max_length=100, initial="requirements", help_text="A name in use gets a new version."
    )
    mode = forms.ChoiceField(label="Ask the judge with", choices=MODES, initial=DEFAULTS.mode)
    pass_at = forms.FloatField(label="PASS at or above", min_value=0, max_value=1, initial=DEFAULTS.pass_at)
    fail_at = forms.FloatField(label="FAIL at or below", min_value=0, max_value=1, initial=DEFAULTS.fail_at)


class JudgeForm(forms.Form):
    evidence = forms.CharField(
        required=False,
        strip=False,
        widget=forms.Textarea({"rows": 10, "placeholder": "A diff, code, a test log…", "spellcheck": "false"}),
    )
    backends = forms.MultipleChoiceField(
        label="Judge",
        widget=forms.CheckboxSelectMultiple,
        error_messages={"required": "Tick the backend that should judge."},
    )
    rule = forms.ChoiceField(
        label="With several judges",
        choices=[("", "Choose how they are joined"), *RULE_TITLES.items()],
        required=False,
    )
    first = forms.ChoiceField(label="A cascade starts with", required=False)

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        choices = [
            (spec.name, f"{spec.name} (synthetic answers)" if spec.is_synthetic else spec.name)
            for spec in offered_specs()
            if spec.answers_anywhere
        ]
        self.fields["backends"].choices = choices  # type: ignore[attr-defined]
        self.fields["first"].choices = [("", "The first one ticked"), *choices]  # type: ignore[attr-defined]

    def clean(self) -> None:
        ticked, first = self.cleaned_data.get("backends", []), self.cleaned_data.get("first")
        if len(ticked) > 1 and not self.cleaned_data.get("rule"):
            self.add_error("rule", f"You ticked {len(ticked)} judges. Choose how they are joined.")
        if ticked and first and first not in ticked:
            self.add_error("first", f"{first} is not ticked as a judge.")

    def jury(self) -> Jury:
        names = sorted(self.cleaned_data["backends"], key=lambda name: name != self.cleaned_data["first"])
        return Jury.of([offered_spec(name) for name in names], self.cleaned_data["rule"] or None)


def newest_rosters() -> list[DefinitionVersion]:
    versions = DefinitionVersion.objects.filter(content__contains=f'"area":"{AREA}"').order_by("name", "number")
    return list({version.name: version for version in versions.defer("content")}.values())


def settings_of(version: DefinitionVersion) -> Settings:
    if not isinstance(version.area, Requirements):
        raise Http404("This definition holds no requirements.")
    return version.area.settings


@requires(Role.EDITOR)
def new_roster(request: HttpRequest, pk: int | None = None) -> HttpResponse:
    """The first post shows what was read; the second saves the ticked requirements."""
    if request.method != "POST":
        return render(request, "verdicts/new_roster.html", _starting_from(pk))
    data = request.POST.copy()
    form = RosterForm(data)
    context: dict[str, Any] = {"form": form}
    with refusal_on_page(context):
        if upload := request.FILES.get("file"):
            data["document"] = read_named(upload, upload.name or "The file")
        context["parsed"] = parsed = parse_document(data.get("document", ""))
        # Ticks hold only for the requirements that were on the page; any other is new, and starts ticked.
        shown, ticked = set(data.getlist("shown")), set(data.getlist("only"))
        ids = [requirement.id for requirement in parsed.requirements]
        context["ticked"] = only = [id for id in ids if id in ticked or id not in shown]
        if "save" in data and shown == set(ids) and form.is_valid():
            settings = dict(form.cleaned_data)
            definition = definition_from_markdown(settings.pop("document"), only=only, **settings)
            return redirect("roster", DefinitionVersion.store(definition).pk)
    return render(request, "verdicts/new_roster.html", context)


def _starting_from(pk: int | None) -> dict[str, Any]:
    if pk is None:
        return {"form": RosterForm()}
    version = get_object_or_404(DefinitionVersion, pk=pk)
    settings = settings_of(version)
    context: dict[str, Any] = {
        "form": RosterForm(initial=asdict(settings) | {"name": version.name}),
        "ticked": [requirement.id for requirement in settings.roster],
    }
    with refusal_on_page(context):
        context["parsed"] = settings.document and parse_document(settings.document)
    return context


@requires(Role.VIEWER)
def roster(request: HttpRequest, pk: int) -> HttpResponse:
    return roster_page(request, get_object_or_404(DefinitionVersion, pk=pk), JudgeForm())


@posted_by(Role.EDITOR)
def judge(request: HttpRequest, pk: int) -> HttpResponse:
    version, form = get_object_or_404(DefinitionVersion, pk=pk), JudgeForm(request.POST)
    attachments = attachments_of(request, problems := Problems())
    if form.is_valid() and not problems.found:
        try:
            files = [(each.name, each.text or "") for each in attachments]
            evidence = gather(files, form.cleaned_data["evidence"])
            return redirect(open_verdict(version, evidence, form.jury(), actor(request)))
        except InputError as error:
            problems.found += error.problems
    return roster_page(request, version, form, problems=problems.found, attachments=attachments)


def roster_page(request: HttpRequest, version: DefinitionVersion, form: JudgeForm, **more: Any) -> HttpResponse:
    context = {"version": version, "settings": settings_of(version), "form": form, **more}
    with refusal_on_page(context):
        context["not_judged"] = not_judged_in(context["settings"])
    return render(request, "verdicts/roster.html", context)
