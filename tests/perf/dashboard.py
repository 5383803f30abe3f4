"""A running Evalsite, used through its API and its pages."""

import time
from contextlib import contextmanager
from functools import partial

import httpx

from tests.perf import inputs
from tests.perf.meters import median_ms

PATIENCE_S = 3600


@contextmanager
def opened(install):
    with install.serve() as site, site.api(name=f"benchmark-{time.time_ns()}") as api:
        hooks = {"response": [_refuse_errors]}
        api.timeout, api.event_hooks = PATIENCE_S, hooks
        with httpx.Client(base_url=site.url, timeout=PATIENCE_S, event_hooks=hooks) as pages:
            pages.get(site.welcome_link)
            yield Dashboard(site, api, pages)


class Dashboard:
    def __init__(self, site, api, pages):
        self.site, self.api, self.pages, self.pid = site, api, pages, site.process.pid

    def send_file(self, route, path, **form):
        with path.open("rb") as file:
            return self.api.post(route, files={"file": file}, data=form).json()

    def upload(self, path):
        return self.send_file("/datasets", path)["id"]

    def launch(self, dataset, backends, definition=None, **options):
        definition = definition or self.api.post("/definitions", json=inputs.DEFINITION).json()["id"]
        choices = {"dataset": dataset, "definition": definition, "backends": backends}
        return self.api.post("/runs", json=choices | options).json()["run"]

    def run(self, *arguments, **options):
        run = self.launch(*arguments, **options)
        while (standing := self.api.get(f"/runs/{run}").json())["status"] in ("queued", "running"):
            time.sleep(0.25)
        assert standing["complete"], standing
        return run

    def finished_at(self, run):
        """The wall-clock time by which every record of the run was stored."""
        found = f"from benchmarks.runs.models import Run; run = Run.objects.get(pk={run})"
        return float(self.site.install.shell(f"{found}; print(run.finished_at.timestamp())"))

    def download(self, run, extension):
        with self.api.stream("GET", f"/runs/{run}/export", params={"format": extension}) as response:
            return sum(part.count(b"\n") for part in response.iter_raw())

    def ingest(self, bodies):
        for body in bodies:
            answer = self.api.post("/records", content=body).json()
            assert not answer["rejected"], answer

    def label_ms(self, screen, label_of, count=100):
        """The median time of a labelling screen's request, which stores a label and brings the next items."""
        self.pages.get(screen)
        [token] = [value for name, value in self.pages.cookies.items() if name.endswith("-csrf")]
        send = partial(self.pages.post, screen, headers={"X-CSRFToken": token})
        items = send().json()["items"]

        def label(_):
            answer = send(data={"item": items[0]["id"], "label": label_of(items[0]["sections"])}).json()
            assert not answer["refusal"], answer
            items[:] = answer["items"]

        return median_ms(label, range(count))

    def purpose(self, name):
        return self.api.get(f"/purposes/{name}").json()


def _refuse_errors(response):
    assert not response.is_error, f"{response.url}: {response.status_code} {response.read()[:500]}"
