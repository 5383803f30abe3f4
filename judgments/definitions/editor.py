"""The page on which a definition is written, in a form or as text."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render

from judgments.accounts.access import requires
from judgments.accounts.buttons import refusal_on_page
from judgments.accounts.models import Role
from judgments.core.definition_files import as_yaml, parse_definition
from judgments.core.definitions import Definition
from judgments.core.errors import InputError, Problem
from judgments.definitions import forms
from judgments.definitions.models import DefinitionVersion

EXAMPLE = """\
name: routing
questions:
  team:
    type: choice
    instructions: Who should reply?
    criteria:
      shipping: Late or lost parcels
      billing: Charges and invoices
"""


@dataclass
class Editor:
    title: str
    lead: str
    # What the fields start from; None leaves them empty.
    start: Definition | None = None
    default_name: str = ""
    button: str = "Save"
    # Raises `InputError` to keep a definition from being saved.
    check: Callable[[Definition], None] | None = None
    next_page: Callable[[DefinitionVersion], str] = DefinitionVersion.get_absolute_url

    def respond(self, request: HttpRequest) -> HttpResponse:
        is_text = "text" in request.POST if request.POST else request.GET.get("as") == "text"
        if "switch" in request.POST and forms.is_blank(request.POST):
            return self._page(request, QueryDict(), is_text=not is_text)
        return self._page(request, request.POST, is_text=is_text)

    def _page(self, request: HttpRequest, sent: QueryDict, *, is_text: bool) -> HttpResponse:
        has_form = self.start is None or forms.fits_the_form(self.start)
        is_text = is_text or not has_form
        context: dict[str, Any] = {"editor": self, "has_form": has_form, "is_text": is_text}
        with refusal_on_page(context):
            definition = (self._from_text if is_text else self._from_form)(sent, context)
            if definition and "switch" in sent:
                if is_text and not forms.fits_the_form(definition):
                    raise InputError(Problem("The form cannot hold all of this.", "Go on editing it as text."))
                return replace(self, start=definition)._page(request, QueryDict(), is_text=not is_text)
            if definition:
                return self._save(request, definition)
        return render(request, "definitions/editor.html", context)

    def _from_text(self, sent: QueryDict, context: dict[str, Any]) -> Definition | None:
        initial = {"text": as_yaml(self.start) if self.start else "", "name": self.default_name}
        form = context["form"] = forms.TextForm(sent or None, initial=initial)
        form.fields["text"].widget.attrs["placeholder"] = EXAMPLE
        if not form.is_valid():
            return None
        return parse_definition(form.cleaned_data["text"], form.cleaned_data["name"])

    def _from_form(self, sent: QueryDict, context: dict[str, Any]) -> Definition | None:
        general, questions = forms.as_values(self.start or Definition(self.default_name))
        prompt = forms.messages_in(sent) if sent else general["prompt"]
        context["prompt_rows"], context["roles"] = forms.with_spare_rows(prompt), forms.ROLES
        if sent:
            form, question_forms = forms.DefinitionForm(sent), forms.QuestionForms(sent)
            context |= {"form": form, "question_forms": question_forms}
            if sent.keys().isdisjoint(["add", "remove", "add_message"]):
                if not (form.is_valid() and question_forms.is_valid()):
                    return None
                general = form.cleaned_data | {"prompt": prompt}
                return forms.from_values(general, [each.cleaned_data for each in question_forms])
            general = sent.dict()
            kept = [each for each in question_forms if each.prefix != sent.get("remove")]
            questions = [{field.name: field.data for field in each} for each in kept]
        if "add" in sent or not questions:
            questions.append({"name": "" if questions else "answer"})
        context["form"] = forms.DefinitionForm(initial=general)
        context["question_forms"] = forms.QuestionForms(initial=questions)
        return None

    def _save(self, request: HttpRequest, definition: Definition) -> HttpResponse:
        if self.check:
            self.check(definition)
        known = DefinitionVersion.objects.filter(name=definition.name)
        count = known.count()
        version = DefinitionVersion.store(definition, as_latest=True)
        if known.count() > count:
            messages.success(request, f"Saved the definition {version}.")
        else:
            messages.info(request, f"{version} already says the same, so no version was added.")
        return redirect(self.next_page(version))


@requires(Role.EDITOR)
def edit(request: HttpRequest, pk: int) -> HttpResponse:
    version = get_object_or_404(DefinitionVersion, pk=pk)
    lead = f"Saving makes a new version. Runs and policies that use version {version.number} keep it."
    return Editor(f"Edit {version.name}", lead, version.definition, version.name).respond(request)
