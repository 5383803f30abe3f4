"""Labelling cases one after the other."""

from tests.perf import inputs
from tests.perf.figures import quick


def labelling(bench):
    """label a case and get the next, in a draft and by a run's scores, among 1,000 and 100,000 cases"""
    for count in (bench.size(1_000), bench.size(100_000)):
        with bench.evalsite() as site:
            run = site.send_file(
                "/imports", inputs.write_unlabelled_answers(bench.folder / "answers.jsonl", count)
            )
            site.api.post("/runs/1/labelling", json={"backend": "recorded", "max_error": 0.05})
            site.api.post(f"/datasets/{run['dataset']['id']}/draft")
            site.api.put("/drafts/1/definition", json={"definition": 1})
            for where, screen in {
                "in a draft": "/drafts/1/label/",
                "by score": "/runs/1/labelling/label/",
            }.items():
                yield quick(f"Label and next {where}, {count:,} cases", site.label_ms(screen, _right_label))


def _right_label(shown):
    return "no" if "fraud" in shown else "yes"
