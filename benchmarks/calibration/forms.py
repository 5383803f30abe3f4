from collections.abc import Mapping
from typing import Any

from django import forms

from benchmarks.calibration.documents import LARGEST_AMOUNT
from benchmarks.calibration.savings import costs_needed
from benchmarks.calibration.subject import Subject

LABELS = {
    "volume": "Cases a month",
    "person_cost": "A person handling one, $",
    "mistake_cost": "One mistake, $",
    "false_approval_cost": "One false approval, $",
    "false_block_cost": "One false block, $",
    "call_cost": "The backend, for one case, $",
}


class CostsForm(forms.Form):
    def __init__(self, subject: Subject, data: Mapping[str, Any] | None) -> None:
        super().__init__(data)
        for name in [*costs_needed(subject), "call_cost"]:
            self.fields[name] = forms.FloatField(
                label=LABELS[name], min_value=0, max_value=LARGEST_AMOUNT, required=name != "call_cost"
            )
        self.fields["call_cost"].widget.attrs["placeholder"] = "as in the run"
