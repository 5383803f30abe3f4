"""A run of a million cases, against smaller ones. The offline backend answers: the time is all ours."""

import sqlite3
from contextlib import closing
from functools import partial

import pandas as pd

from tests.perf import dashboard, inputs
from tests.perf.figures import Figure
from tests.perf.meters import median_ms, seconds, watching

# What "in proportion" and "flat" allow for, at ten times the size.
MOST_TIME, MOST_MEMORY = 12, 1.25
SCALAR_COLUMNS = "position, status, reason, elapsed_ms, model"


def large_run(bench):
    """upload, run, export and report of 1,000,000 cases of 1 KB (about 8 GB of disk)"""
    small, usual, large = (bench.size(count) for count in (10_000, 100_000, 1_000_000))
    with bench.install() as install:
        at_usual, _ = _steps(bench, install, usual)
    with bench.install() as install:
        at_large, large_run = _steps(bench, install, large)
        for step, seen in at_large.items():
            work, before, against = f"{step} {large:,} cases", at_usual[step], f"at {usual:,}"
            yield Figure(work, "s", seen.seconds, against, before.seconds, at_most=MOST_TIME)
            yield Figure(f"{work}, peak RSS", "MB", seen.peak_mb, against, before.peak_mb, at_most=MOST_MEMORY)
        with dashboard.opened(install) as site:
            small_run = site.run(site.upload(bench.cases(small)), ["offline"])
            yield from _reports(bench, site, small_run, large_run, small, large)


def wide_report(bench):
    """the first report of 100 questions by 100 scenarios, against one question on as many answers"""
    cases = bench.size(2_000)
    with bench.evalsite() as site:

        def first_report(count, questions, scenarios):
            path = inputs.write_wide_cases(bench.folder / f"{questions}.jsonl", count, questions, scenarios)
            definition = site.api.post("/definitions", json=inputs.wide_definition(questions)).json()["id"]
            return seconds(site.pages.get, f"/runs/{site.run(site.upload(path), ['offline'], definition)}/")

        # The first report of all also loads pandas.
        first_report(100, 2, 2)
        wide, long = first_report(cases, 100, 100), first_report(100 * cases, 1, 0)
    work, against = f"Report 100 questions by 100 scenarios, {cases:,} cases", f"one on {100 * cases:,}"
    yield Figure(work, "s", wide, against, long, at_most=3)


def _steps(bench, install, count):
    """Each on a new server, so that it has a peak of its own."""
    cases, seen = bench.cases(count), {}
    with dashboard.opened(install) as site, watching(site.pid) as seen["Upload"]:
        dataset = site.upload(cases)
    cases.unlink()
    with dashboard.opened(install) as site, watching(site.pid) as seen["Run"]:
        run = site.run(dataset, ["offline"])
    with dashboard.opened(install) as site, watching(site.pid) as seen["Export as CSV"]:
        assert site.download(run, "csv") == count + 1
    return seen, run


def _reports(bench, site, small_run, large_run, small, large):
    def page(run, query):
        site.pages.get(f"/runs/{run}/{query}")

    yield Figure(f"First report after a start, {small:,} records", "s", seconds(page, small_run, ""))
    load, first = _seconds_to_load_scalars(bench, large), seconds(page, large_run, "")
    yield Figure(f"First report of {large:,} records", "s", first, "pandas load", load, at_most=3)
    scenarios = [f"?scenario={name}" for name in inputs.SCENARIOS]
    for work, queries, bound in [
        ("That report again", [""] * 9, 2),
        ("A scenario filter, the first time", scenarios, None),
        ("A page of cases", [f"cases/?show=mistakes&page={number}" for number in range(1, 10)], 2),
        ("A scenario within a split", [f"{each}&split=test" for each in scenarios], None),
    ]:
        at_small, at_large = (median_ms(partial(page, run), queries) for run in (small_run, large_run))
        yield Figure(work, "ms", at_large, f"at {small:,}", at_small, at_most=bound)


def _seconds_to_load_scalars(bench, count):
    """From an SQLite table that holds nothing else, which is the quickest that rows can be had."""

    def load():
        chunks = pd.read_sql_query("SELECT * FROM records", database, chunksize=20_000)
        assert len(pd.concat(chunks)) == count

    with bench.scratch() as folder, closing(sqlite3.connect(folder / "scalars.sqlite3")) as database:
        database.execute(f"CREATE TABLE records ({SCALAR_COLUMNS})")
        rows = ((position, "DECIDED", "", position / 7, "offline") for position in range(count))
        database.executemany("INSERT INTO records VALUES (?, ?, ?, ?, ?)", rows)
        database.commit()
        return min(seconds(load) for _ in range(2))
