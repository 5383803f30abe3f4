"""Every other feature, timed once. These have no peer; they show where to tune next."""

import statistics

from playwright.sync_api import sync_playwright

from judgments.core.areas import BUILT_IN
from tests.browser.conftest import chromium
from tests.judgments.client.overhead import overhead
from tests.perf import inputs
from tests.perf.figures import Figure
from tests.perf.meters import seconds, watching

UNDRAWN_CHARTS = ".chart:not(.js-plotly-plot, .blank)"


def areas(bench):
    """2,000 cases of each built-in area: upload, an offline run, and the first report"""
    count = bench.size(2_000)
    with bench.evalsite() as site:
        site.pages.get(f"/runs/{site.run(site.upload(bench.cases(100)), ['offline'])}/")
        for area in (name for name in BUILT_IN if inputs.example_file(name).is_file()):
            cases = inputs.write_area_cases(bench.folder / f"{area}.jsonl", area, count)
            with watching(site.pid) as whole:
                site.pages.get(f"/runs/{site.run(site.upload(cases), ['baseline', 'offline'], area)}/")
            yield Figure(f"Upload, run and report {count:,} cases of {area}", "s", whole.seconds)


def analysis(bench):
    """import, paired intervals, calibration, panels and exports, with many groups and unrounded scores"""
    for count in (bench.size(1_000), bench.size(100_000)):
        results = inputs.write_results(bench.folder / "results.csv", count, "abc")
        with bench.evalsite() as site:
            for work, action in _analysis_steps(site, results).items():
                yield Figure(f"{work}, 3 × {count:,} records", "s", seconds(action))


def commands(bench):
    """the start-up of commands, and what the client adds to a call"""
    cases = bench.cases(100)
    with bench.install() as install:
        definition = inputs.write_definition(install.folder / "refund.json")
        lines = {
            "--help": [],
            "runs": [],
            "upload": [cases],
            "compare": [cases, "--definition", definition, "--backend", "offline"],
            "report": ["1"],
        }
        for command, arguments in lines.items():
            took = statistics.median(seconds(install.run, command, *arguments) for _ in range(3))
            yield Figure(f"evalsite {command}{', 100 cases' if arguments else ''}", "s", took)
    for mode in ("OFF", "SHADOW"):
        yield Figure(f"The client's overhead a call in {mode}, P50", "ms", overhead(mode).p50_ms)


def _analysis_steps(site, results):
    get, panel = site.api.get, {"rule": "majority", "members": [{"backend": name} for name in "abc"]}
    return {
        "Import": lambda: site.send_file("/imports", results),
        "First report, with paired intervals": lambda: site.pages.get("/runs/1/"),
        "The report at another threshold": lambda: site.pages.get("/runs/1/?threshold=0.7"),
        "Report in Chromium, charts drawn": lambda: _in_browser(site, "/runs/1/"),
        "Threshold page": lambda: site.pages.get("/runs/1/threshold/?backend=a"),
        "Moving its slider": lambda: site.pages.get("/runs/1/threshold/setting/?backend=a&low=0.3&high=0.6"),
        "Certify a threshold": lambda: get("/runs/1/calibration?backend=a&max_error=0.02"),
        "Certify a band": lambda: get(
            "/runs/1/calibration?backend=a&max_false_approvals=.02&max_false_blocks=.1"
        ),
        "Reliability band and noise floor": lambda: get("/runs/1/reliability?backend=a"),
        "Export as CSV": lambda: site.download(1, "csv"),
        "Export as JSONL": lambda: site.download(1, "jsonl"),
        "Export as HTML": lambda: site.download(1, "html"),
        "evalsite calibrate": lambda: site.site.install.run(
            "calibrate", 1, "--backend", "a", "--max-error", 0.2
        ),
        "Add a panel, and its report": lambda: (
            site.api.post("/runs/1/panels", json=panel),
            get("/runs/1/report"),
        ),
    }


def _in_browser(site, path):
    """The time includes starting the browser."""
    cookies = [
        {"name": name, "value": value, "url": site.site.url} for name, value in site.pages.cookies.items()
    ]
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium()).new_page()
        page.context.add_cookies(cookies)
        page.goto(site.site.url + path)
        page.locator(UNDRAWN_CHARTS).first.wait_for(state="detached")
