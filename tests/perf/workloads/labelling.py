"""Labelling cases one after the other."""

from tests.perf import inputs
from tests.perf.figures import quick
from tests.perf.meters import median_ms

LABELS = ["yes", "no"] * 50


def labelling(bench):
    """label a case and get the next, in a draft and by a run's scores, among 1,000 and 100,000 cases"""
    for count in (bench.size(1_000), bench.size(100_000)):
        with bench.evalsite() as site:
            dataset = site.upload(inputs.write_cases(bench.folder / "unlabelled.jsonl", count, labels=[None]))
            run = site.run(dataset, ["offline"])
            site.api.post(f"/runs/{run}/labelling", json={"backend": "offline", "max_error": 0.05})
            draft = site.api.post(f"/datasets/{dataset}/draft").json()["id"]
            site.api.put(f"/drafts/{draft}/definition", json={"definition": 1})
            screens = {"in a draft": f"/drafts/{draft}/label/", "by score": f"/runs/{run}/labelling/label/"}
            for where, screen in screens.items():
                yield quick(
                    f"Label and next {where}, {count:,} cases", median_ms(site.labelling(screen), LABELS)
                )
