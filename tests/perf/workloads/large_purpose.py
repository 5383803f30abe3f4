"""A purpose that has a million records against a small one, and many purposes against a few."""

import statistics
import time

from judgments.client.tasks import new_id
from tests.perf import inputs
from tests.perf.figures import Figure, quick
from tests.perf.meters import median_ms, seconds

TERMS = {
    "version": "v1",
    "served_model": "benchmark-synthetic",
    "fallback": "deny",
    "max_false_approvals": 0.05,
    "max_false_blocks": 0.05,
    "max_p95_ms": 1000,
    "max_failure_rate": 0.05,
}
TIMES, REVIEWS = 9, 100
# Until a worker has checked every purpose that has changed.
SETTLE_S = 30


def large_purpose(bench):
    """ingest, the purpose page, its records, the gate, reviews and the watch, at 1,000,000 records"""
    small, large, sent = bench.size(10_000), bench.size(1_000_000), bench.size(50_000)
    with bench.evalsite() as site:
        _fill(site, "warm-up", 1)
        into_empty = _rates(site, "empty", 0, sent)
        _fill(site, "guard", small)
        at_small = _reading(site)
    with bench.evalsite() as site:
        _fill(site, "guard", large)
        for ids, rate in _rates(site, "guard", large, sent).items():
            work = f"Ingest {ids} into {large:,} records"
            yield Figure(work, "/s", rate, "into none", into_empty[ids], at_least=0.75)
        for work, milliseconds in _reading(site).items():
            yield Figure(
                f"{work}, {large:,} records", "ms", milliseconds, f"at {small:,}", at_small[work], at_most=2
            )
        yield from _reviews(site, "SHADOW")
        _enforce(site, "guard")
        yield from _reviews(site, "ENFORCE")
        yield quick("The watch, with the gate, by API", median_ms(site.purpose, ["guard"] * TIMES))
        yield Figure("Purpose page in ENFORCE", "ms", _reading(site)["Purpose page"])
        rate = _rates(site, "guard", 2 * large, sent)["random ids"]
        yield Figure("Ingest random ids in ENFORCE", "/s", rate, "into none", into_empty["random ids"])


def home(bench):
    """the home page with 500 enforced purposes, against 5"""
    few, many, milliseconds = 5, bench.size(500), {}
    with bench.evalsite() as site:
        for number in range(1, many + 1):
            _fill(site, f"guard-{number}", 100)
            _enforce(site, f"guard-{number}")
            if number in (few, many):
                time.sleep(SETTLE_S * number / many + 1)
                milliseconds[number] = median_ms(site.pages.get, ["/"] * TIMES)
        listed, by_api = median_ms(site.pages.get, ["/purposes/"] * TIMES), seconds(site.api.get, "/purposes")
    work = f"{many} enforced purposes"
    yield Figure(
        f"Home page with {work}", "ms", milliseconds[many], f"with {few}", milliseconds[few], at_most=3
    )
    yield Figure(f"The list of {work}", "ms", listed)
    yield Figure(f"All {work} by API, each checked anew", "s", by_api)


def _fill(site, purpose, count):
    site.ingest(inputs.record_batches(purpose, range(-1, 0)))
    site.api.post(f"/purposes/{purpose}/attempts", json=TERMS)
    site.ingest(inputs.record_batches(purpose, range(count)))


def _enforce(site, purpose):
    site.api.post(f"/purposes/{purpose}/override", json={"reason": "A benchmark."})


def _rates(site, purpose, first, count):
    """The client's ids rise with time. They go first, as they leave the purpose as quick as it was."""
    rates = {}
    for ids, make, start in [("the client's ids", new_id, first), ("random ids", None, first + count)]:
        bodies = list(inputs.record_batches(purpose, range(start, start + count), make))
        rates[ids] = count / seconds(site.ingest, bodies)
    return rates


def _reading(site):
    address = site.purpose("guard")["url"]
    return {
        "Purpose page": median_ms(site.pages.get, [address] * TIMES),
        "A page of records": median_ms(site.pages.get, [f"{address}records/?show=would_block"] * TIMES),
        "The gate by API": median_ms(site.purpose, ["guard"] * TIMES),
    }


def _reviews(site, mode):
    by_api = statistics.median(seconds(_review, site) for _ in range(REVIEWS)) * 1000
    yield quick(f"Review and next in {mode}, by API", by_api)
    on_screen = site.label_ms(f"{site.purpose('guard')['url']}review/", lambda _: "allow")
    yield quick(f"Review and next in {mode}, on the screen", on_screen)


def _review(site):
    (item,) = site.api.post("/purposes/guard/reviews/next").json()["items"]
    site.api.post(f"/purposes/guard/reviews/{item['id']}", json={"label": "allow"})
