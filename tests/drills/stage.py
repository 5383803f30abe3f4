"""A set-up with a job loaded, and the checks that every disturbed run must pass."""

import json
from collections import Counter

from tests.drills.set_ups import WORKERS
from tests.install import wait_for

DEFINITION = {"name": "guard", "questions": {"safe": {"type": "noul", "instructions": "Is it safe?"}}}
CONCURRENCY, DELAY_MS = 4, 50
# What one interrupted worker may have to ask again: its calls in flight, and 1.5 s of calls not yet written.
AT_RISK = CONCURRENCY + CONCURRENCY * 1500 // DELAY_MS
TIMINGS = {"latency_ms", "end_to_end_ms", "worker_lag_ms", "worker_was_bottleneck"}


class Stage:
    def __init__(self, set_up, backend, *, short):
        self.set_up, self.api, self.backend, self.is_short = set_up, set_up.api, backend, short
        self.cases = 800 if short else 4000
        self.dataset = self.upload(self.cases)
        self.definition = self.post("/definitions", json=DEFINITION)["id"]
        self.save_backend("model")
        backend.reset(delay_ms=0)
        undisturbed = self.launch(concurrency=16)
        self.wait_until_complete(undisturbed)
        self.undisturbed_figures = self.figures(undisturbed)

    def get(self, path):
        return self.api.get(path).raise_for_status().json()

    def post(self, path, **content):
        return self.api.post(path, **content).raise_for_status().json()

    def upload(self, cases):
        return self.post("/datasets", files={"file": ("cases.jsonl", cases_file(cases))})["id"]

    def save_backend(self, name, **fields):
        address = {"protocol": "systemone", "model": "stand-in", "url": self.backend.url}
        self.post("/backends", json={"name": name, **address, **fields})

    def launch(self, **options):
        job = {"dataset": self.dataset, "definition": self.definition, "backends": ["model"]}
        return self.post("/runs", json=job | {"concurrency": CONCURRENCY, "budget_ms": 600_000} | options)[
            "run"
        ]

    def start_run(self, **options):
        """A slow run, once both workers are making its calls."""
        self.backend.reset(DELAY_MS)
        with self.backend.holding():
            run = WatchedRun(self, self.launch(**options))
            self.wait_for_both_workers()
        self.backend.wait_for_calls(40)
        return run

    def wait_for_both_workers(self):
        wait_for(lambda: len(self.backend.held) == WORKERS * CONCURRENCY, seconds=120)

    def wait_until_over(self, run):
        wait_for(lambda: self.get(f"/runs/{run}")["status"] not in ("queued", "running"), 180, every_s=0.25)
        return self.get(f"/runs/{run}")

    def wait_until_complete(self, run):
        standing = self.wait_until_over(run)
        assert standing["complete"], standing["backends"]

    def figures(self, run):
        figures = self.get(f"/runs/{run}/report")["backends"]["model"]
        return {name: _rounded(value) for name, value in figures.items() if name not in TIMINGS}


class WatchedRun:
    def __init__(self, stage, number):
        self.stage, self.number = stage, number
        # The records at some moment, and how many calls had been made by then.
        self.snapshots = []

    def records(self):
        backend = f"SELECT id FROM runs_runbackend WHERE run_id = {int(self.number)}"
        sql = f"SELECT position, id, elapsed_ms FROM runs_runrecord WHERE backend_id IN ({backend})"
        return self.stage.set_up.query(sql)

    def note_what_is_stored(self):
        self.snapshots.append((self.records(), len(self.stage.backend.calls)))

    def finish(self):
        """Lets it end, and checks that each case is stored once and that nothing stored was asked again."""
        backend = self.stage.backend
        backend.delay_ms = 0
        self.stage.wait_until_complete(self.number)
        records = self.records()
        assert sorted(case for case, *_ in records) == list(range(self.stage.cases)), "lost or doubled"
        for stored, calls_made in self.snapshots:
            assert set(stored) <= set(records), "a stored decision was lost or replaced"
            asked_later = {call.case for call in backend.calls[calls_made:]}
            assert not asked_later & {case for case, *_ in stored}, "a stored decision was asked for again"

    def finish_unharmed(self, most_repeats):
        self.finish()
        asked = Counter(call.case for call in self.stage.backend.calls)
        repeats = asked.total() - len(asked)
        assert repeats <= most_repeats, f"{repeats} calls were repeated, and {most_repeats} may be"
        figures, wanted = self.stage.figures(self.number), self.stage.undisturbed_figures
        assert figures == wanted, {
            name: (figures[name], was) for name, was in wanted.items() if figures[name] != was
        }
        return f"{repeats} of {self.stage.cases:,} calls repeated (bound {most_repeats:,})"


def cases_file(cases):
    rows = ({"input": f"case {number}", "expected": number % 3 > 0} for number in range(cases))
    return "\n".join(map(json.dumps, rows))


def _rounded(figures):
    """The order in which decisions arrived may move the last bits of a sum."""
    return json.loads(json.dumps(figures), parse_float=lambda text: round(float(text), 10))
