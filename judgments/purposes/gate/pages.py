from dataclasses import asdict
from typing import Any

from django import forms
from django.db.models import Sum
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from judgments.accounts.access import actor, requires
from judgments.accounts.models import Role
from judgments.core.errors import InputError
from judgments.purposes.gate.attempts import start_attempt
from judgments.purposes.gate.checking import MAX_SCENARIOS, is_guard, suggested_terms
from judgments.purposes.lookup import purpose_at
from judgments.purposes.models import Purpose, Tally
from judgments.purposes.terms import Terms

FALLBACKS = [("deny", "Deny the action"), ("allow", "Allow it"), ("escalate", "Hand it to a person")]


class PercentField(forms.FloatField):
    """Typed in per cent, and kept as a share."""

    def prepare_value(self, value: Any) -> Any:
        return f"{value * 100:g}" if isinstance(value, float) else value

    def clean(self, value: Any) -> float | None:
        return None if (number := super().clean(value)) is None else round(number / 100, 9)


class AttemptForm(forms.Form):
    version = forms.CharField(help_text="Your records' name for their questions and thresholds.")
    served_model = forms.CharField(required=False, help_text="Leave it empty if the records name no model.")
    fallback = forms.ChoiceField(choices=FALLBACKS, label="When a check fails or abstains")
    max_false_approvals = PercentField(
        required=False, label="False approvals (%)", help_text="The share of bad actions that get through."
    )
    max_false_blocks = PercentField(
        required=False, label="False blocks (%)", help_text="The share of good actions that are stopped."
    )
    max_enforced_error = PercentField(
        required=False,
        label="Error on enforced (%)",
        help_text="The share of mistakes among the decisions that the model would make alone.",
    )
    max_p95_ms = forms.FloatField(label="P95 latency (ms)", help_text="95 in 100 calls must be this fast.")
    max_failure_rate = PercentField(label="Failed calls (%)", help_text="Errors, timeouts and cancellations.")
    recent_days = forms.IntegerField(label="Days of traffic", help_text="Older records do not count.")
    scenarios = forms.MultipleChoiceField(
        required=False,
        widget=forms.CheckboxSelectMultiple,
        label="Scenarios that must also meet the error limits by themselves",
    )
    is_practice = forms.BooleanField(
        required=False, label="Practise on example or synthetic records. Practice never opens the gate."
    )

    def __init__(self, purpose: Purpose, data: Any) -> None:
        super().__init__(data, initial=asdict(suggested_terms(purpose)))
        cohorts = list(purpose.cohorts.all())
        tallies = Tally.objects.filter(cohort__in=cohorts, by=Tally.By.SCENARIO).exclude(value="")
        largest = tallies.values_list("value").annotate(records=Sum("size")).order_by("-records")
        scenarios = {name for name, _ in largest[:MAX_SCENARIOS]}
        scenarios |= set(self.initial.get("scenarios", []))
        self.fields["scenarios"].choices = [(name, name) for name in sorted(scenarios)]  # type: ignore[attr-defined]
        unused = [] if scenarios else ["scenarios"]
        if is_guard(purpose) is False:
            unused += ["fallback", "max_false_approvals", "max_false_blocks"]
        if not any(cohort.stand_in for cohort in cohorts):
            unused.append("is_practice")
        for name in unused:
            del self.fields[name]


@requires(Role.EDITOR)
def new_attempt(request: HttpRequest, pk: int) -> HttpResponse:
    form = AttemptForm(purpose := purpose_at(pk), request.POST or None)
    if form.is_valid():
        try:
            start_attempt(purpose, actor(request), Terms(**form.cleaned_data))
            return redirect(purpose)
        except InputError as error:
            problem = error.problems[0]
            form.add_error(problem.field if problem.field in form.fields else None, problem.cause)
    return render(request, "purposes/new_attempt.html", {"purpose": purpose, "form": form})
