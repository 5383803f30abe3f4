"""Importing and exporting recorded answers, beside pandas."""

import sqlite3
from contextlib import closing

import pandas as pd

from tests.perf import inputs
from tests.perf.figures import Figure
from tests.perf.meters import seconds, watching
from tests.perf.workloads.large_run import MOST_MEMORY, MOST_TIME

BACKENDS = "abc"


def recorded(bench):
    """import 600,000 recorded answers and export them, beside pandas"""
    small, answers = bench.size(60_000), bench.size(600_000)
    with bench.evalsite() as site, watching(site.pid) as at_small:
        site.send_file("/imports", _results(bench, small))
    results = _results(bench, answers)
    with bench.evalsite() as site, bench.scratch() as folder:
        with watching(site.pid) as seen:
            run = site.send_file("/imports", results)["run"]
        took = seen.seconds + seconds(site.api.get, f"/runs/{run}/report")
        work = f"Import {answers:,} answers"
        yield Figure(
            f"{work}, with the report", "s", took, "pandas", seconds(_load, results, folder), at_most=5
        )
        yield Figure(
            f"{work}, peak RSS", "MB", seen.peak_mb, f"at {small:,}", at_small.peak_mb, at_most=MOST_MEMORY
        )
        written = _seconds_to_write(site, run, folder)
        for extension in ("csv", "jsonl"):
            took = seconds(site.download, run, extension)
            yield Figure(f"Export them as {extension.upper()}", "s", took, "to_csv", written, at_most=1.5)


def rescore(bench):
    """score 100,000 recorded answers against corrected labels, beside importing them"""
    count, path = bench.size(100_000), bench.folder / "answers.csv"
    with bench.evalsite() as site:
        # The first import of all also loads its libraries.
        site.send_file("/imports", inputs.write_answered_cases(path, 5_000))
        imported = seconds(site.send_file, "/imports", inputs.write_answered_cases(path, count))
        corrected = site.upload(inputs.write_answered_cases(path, count, corrected_share=0.05))
        took = seconds(site.api.post, "/runs/2/rescore", json={"dataset": corrected})
        assert site.api.get("/runs/3").json()["complete"]
    yield Figure(f"Score {count:,} answers against new labels", "s", took, "import", imported, at_most=1)


def into(bench):
    """import 300,000 answers into the run of their cases, against 30,000"""
    seen = {}
    for count in (bench.size(30_000), bench.size(300_000)):
        answers = inputs.write_answered_cases(bench.folder / "answers.csv", count)
        with bench.evalsite() as site:
            site.send_file("/imports", answers)
            with watching(site.pid) as seen[count]:
                site.send_file("/imports", answers, into=1, backend="second")
    (few, small), (many, large) = seen.items()
    work, against = f"Import {many:,} answers into a run", f"{few:,}"
    yield Figure(work, "s", large.seconds, against, small.seconds, at_most=MOST_TIME)
    yield Figure(f"{work}, peak RSS", "MB", large.peak_mb, against, small.peak_mb, at_most=MOST_MEMORY)


def _results(bench, answers):
    return inputs.write_results(bench.folder / "results.csv", answers // len(BACKENDS), BACKENDS)


def _load(results, folder):
    with closing(sqlite3.connect(folder / "pandas.sqlite3")) as database:
        pd.read_csv(results).to_sql("results", database, index=False)


def _seconds_to_write(site, run, folder):
    """The exported table itself, from a frame that is already in memory."""
    path = folder / "export.csv"
    path.write_bytes(site.api.get(f"/runs/{run}/export", params={"format": "csv"}).content)
    return seconds(pd.read_csv(path).to_csv, folder / "pandas.csv", index=False)
