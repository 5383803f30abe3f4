"""An application is answered while people, and another application's bug, keep the server busy."""

import threading
import time
import uuid
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import httpx

from judgments.core.telemetry import MAX_BATCH_LINES
from tests.drills.sender import RECORD
from tests.install import wait_for
from tests.perf.inputs import write_cases, write_results

LONGEST_WAIT_S = 1
SLOW_DOWNLOADS = 8
AT_ONCE = 6
OLD = {"purpose": "old", "at": "2020-01-01T00:00:00Z"}


def under_load(stage):
    cases, quick_downloads, old_records = (7_000, 4, 2_400) if stage.is_short else (60_000, 20, 120_000)
    results = write_results(stage.set_up.folder / "results.csv", cases, "abc")
    unrelated = write_cases(stage.set_up.folder / "cases.jsonl", cases // 6)
    api = httpx.Client(base_url=stage.api.base_url, headers=stage.api.headers, timeout=600)
    with api, Application(stage) as application:
        with application.during("import"), results.open("rb") as file:
            run = api.post("/imports", files={"file": file}).raise_for_status().json()
        assert run["decisions"]["done"] == 3 * cases, run
        export = f"/runs/{run['run']}/export?format="
        with application.during("slow downloads"):
            _download_slowly(api, f"{export}jsonl", application, lines=3 * cases)
        with application.during("quick downloads"), ThreadPoolExecutor(quick_downloads) as people:
            lines = people.map(lambda _: _lines_of(api, f"{export}csv"), range(quick_downloads))
            assert set(lines) == {3 * cases + 1}, "a download was cut short"
        with application.during("export on a worker"):
            assert _lines_by_the_page(stage, run["run"]) == 3 * cases
        with application.during("uploads"):
            _at_once(lambda number: _upload(api, f"cases-{number}.jsonl", unrelated))
        with application.during("rescoring"):
            api.post(f"/runs/{run['run']}/rescore", json={"dataset": run["dataset"]["id"]}).raise_for_status()
        with application.during("deletion"):
            _delete(stage, run["dataset"]["id"])
        for lines in (MAX_BATCH_LINES // 10, MAX_BATCH_LINES):
            with application.during(f"other senders of {lines:,}"):
                _at_once(lambda _, lines=lines: _send(api, old_records // 2 // AT_ONCE, lambda _: OLD, lines))
        with application.during("prune"):
            pruned = stage.set_up.install.json("prune", "--older-than", 30)
        assert pruned["deleted"] == old_records, pruned
        for field, count in (("purpose", 10_000), ("version", 20_000)):
            with application.during(f"{count:,} {field}s"):
                taken = _send(api, count, lambda n, field=field: {"purpose": "old", field: f"new-{n}"})
            assert taken == 0, f"{taken} records of a flood were stored"
    longest = ", ".join(f"{work} {seconds:.2f} s" for work, seconds in application.longest_s.items())
    # The short form runs on machines of any speed, and asks only that every request is answered.
    assert stage.is_short or max(application.longest_s.values()) < LONGEST_WAIT_S, longest
    return f"longest waits: {longest}"


class Application(ExitStack):
    """Sends records, reads its policy and checks the server's health, each over and over."""

    def __init__(self, stage):
        super().__init__()
        self.api = self.enter_context(
            httpx.Client(base_url=stage.api.base_url, headers=stage.api.headers, timeout=60)
        )
        self.health = f"{stage.set_up.site.url}/healthz"
        self.requests = [self._send_records, self._read_policy, self._check_health]
        self.longest_s = defaultdict(float)
        self.ask_once()

    def ask_once(self):
        for request in self.requests:
            request()

    @contextmanager
    def during(self, work):
        is_over = threading.Event()

        def keep_asking(request):
            longest = _seconds(request)
            while not is_over.wait(0.05):
                longest = max(longest, _seconds(request))
            return longest

        with ThreadPoolExecutor(len(self.requests)) as threads:
            waits = threads.map(keep_asking, self.requests)
            try:
                yield
            finally:
                is_over.set()
            self.longest_s[work] = max(waits)

    def _send_records(self):
        assert _send(self.api, 20, lambda number: {"purpose": "application"}) == 20

    def _read_policy(self):
        self.api.get("/purposes/application/policy").raise_for_status()

    def _check_health(self):
        self.api.get(self.health).raise_for_status()


def _at_once(work):
    with ThreadPoolExecutor(AT_ONCE) as threads:
        list(threads.map(work, range(AT_ONCE)))


def _upload(api, name, path):
    api.post("/datasets", files={"file": (name, path.read_bytes())}).raise_for_status()


def _download_slowly(api, path, application, lines):
    """Each stops reading a file that is far larger than any buffer, and must get all of it later."""
    with ExitStack() as opened:
        downloads = [opened.enter_context(api.stream("GET", path)) for _ in range(SLOW_DOWNLOADS)]
        for _ in range(10):
            application.ask_once()
            time.sleep(0.2)
        assert {_count_lines(download) for download in downloads} == {lines}, "a download was cut short"


def _lines_by_the_page(stage, run):
    with httpx.Client(base_url=stage.set_up.site.url, timeout=600) as pages:
        pages.get(stage.set_up.install.run("sign-in-link", "--port", stage.set_up.port).stdout.strip())
        address = pages.get(f"/runs/{run}/export.jsonl").headers["Location"]
        wait_for(lambda: "The file is ready" in pages.get(address).text, seconds=300, every_s=0.5)
        return _lines_of(pages, f"{address}file")


def _lines_of(api, path):
    with api.stream("GET", path) as download:
        return _count_lines(download)


def _count_lines(download):
    return sum(part.count(b"\n") for part in download.raise_for_status().iter_raw())


def _delete(stage, dataset):
    stage.api.delete(f"/datasets/{dataset}").raise_for_status()
    assert stage.api.get(f"/datasets/{dataset}").status_code == 404
    row = f"SELECT id FROM datasets_datasetversion WHERE id = {int(dataset)}"
    wait_for(lambda: not stage.set_up.query(row), seconds=300, every_s=0.25)


def _send(api, count, fields_of, lines=MAX_BATCH_LINES):
    """Returns how many records were accepted."""
    accepted = 0
    for start in range(0, count, lines):
        numbers = range(start, min(start + lines, count))
        batch = [RECORD | {"id": uuid.uuid4().hex, "recommendation": "allow"} | fields_of(n) for n in numbers]
        accepted += api.post("/records", json=batch).raise_for_status().json()["accepted"]
    return accepted


def _seconds(request):
    started = time.monotonic()
    request()
    return time.monotonic() - started
