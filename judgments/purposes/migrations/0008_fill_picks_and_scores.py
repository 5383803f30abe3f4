"""Days get their picks and scores, and a score on the edge of a bin moves to the bin below."""

import json
from collections import Counter, defaultdict
from typing import Any

from django.db import migrations

from judgments.purposes.totals import MAX_PICKS, NO_PICK, SCORE_BINS, score_bin
from judgments.storage import in_pages


def fill(apps: Any, editor: Any) -> None:
    for cohort in apps.get_model("purposes", "Cohort").objects.all():
        picks, scores = defaultdict[str, Counter[str]](Counter), defaultdict[str, Counter[str]](Counter)
        totals = json.loads(cohort.totals)
        all_scores = Counter(totals.get("scores", {}))
        records = cohort.record_set.values_list("pk", "at", "actions", "probability")
        for _, at, actions, probability in in_pages(records, by="position"):
            day = at.date().isoformat()
            picks[day].update(label or NO_PICK for label in json.loads(actions).values())
            if probability is not None:
                old, new = min(int(probability * SCORE_BINS + 1e-9), SCORE_BINS - 1), score_bin(probability)
                scores[day][str(new)] += 1
                all_scores[str(old)] -= 1
                all_scores[str(new)] += 1
        cohort.totals = json.dumps(totals | {"scores": +all_scores})
        cohort.save(update_fields=["totals"])
        for tally in cohort.tally_set.filter(by="day"):
            added = {"picks": dict(picks[tally.value].most_common(MAX_PICKS)), "scores": scores[tally.value]}
            tally.totals = json.dumps(json.loads(tally.totals) | added)
            tally.save(update_fields=["totals"])


class Migration(migrations.Migration):
    dependencies = [("purposes", "0007_watch_and_alerts")]

    operations = [migrations.RunPython(fill)]
