from contextlib import suppress
from typing import Any

from django import forms

from judgments.backends.resolve import offered_specs
from judgments.core.decisions import Status
from judgments.core.errors import InputError
from judgments.policies.models import PolicyVersion
from judgments.purposes.challenger.naming import Entry, can_be_enforced, champion_of, planned
from judgments.purposes.gate.pages import PercentField
from judgments.purposes.models import Challenger, Purpose

MOST_OFFERED = 10


class BackendForm(forms.Form):
    policy = forms.ModelChoiceField(PolicyVersion.objects.defer("evidence").order_by("name", "-number"))
    backend = forms.ChoiceField(help_text="Drawn inputs are sent to it, with the key that is saved here.")
    limit = PercentField(
        label="Error limit (%)",
        required=False,
        help_text="For a guard it holds for false approvals and for false blocks. Empty means 5%.",
    )

    def __init__(self, purpose: Purpose, data: Any) -> None:
        super().__init__(data or None, initial={"policy": purpose.policy_id})
        self.purpose = purpose
        names = [spec.name for spec in offered_specs() if can_be_enforced(spec)]
        self.fields["backend"].choices = [("", "---------"), *zip(names, names, strict=True)]  # type: ignore[attr-defined]
        if champion_of(purpose):
            del self.fields["limit"]

    def plan(self) -> Challenger | None:
        """None, with errors on the form, if it cannot be named."""
        if not self.is_valid():
            return None
        try:
            return planned(self.purpose, self.entry)
        except InputError as error:
            for problem in error.problems:
                field = problem.field if problem.field in self.fields else None
                self.add_error(field, f"{problem.cause} {problem.remedy}")
            return None

    @property
    def entry(self) -> Entry:
        given = self.cleaned_data
        return Entry(policy=given["policy"].pk, backend=given["backend"], max_error=given.get("limit"))


def other_records(purpose: Purpose) -> list[Challenger]:
    """The versions and models that the application has sent records of, as challengers. The newest first."""
    answered = purpose.cohorts.filter(status__in=[Status.DECIDED, Status.INCONCLUSIVE]).order_by("-pk")
    names = dict.fromkeys((cohort.version, cohort.model) for cohort in answered if cohort.is_live)
    offers = []
    for version, model in list(names)[:MOST_OFFERED]:
        with suppress(InputError):
            offers.append(planned(purpose, Entry(version=version, served_model=model)))
    return offers
