"""A purpose that has a million records, against one that has ten thousand."""

import statistics

from tests.perf import inputs
from tests.perf.figures import Figure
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
TIMES = 9


def large_purpose(bench):
    """the purpose page, its records, the gate and the next review, at 1,000,000 records"""
    small, large = bench.size(10_000), bench.size(1_000_000)
    at_small, at_large = (_measure(bench, count) for count in (small, large))
    against = f"at {small:,}"
    yield Figure(f"Ingest {large:,} records", "/s", at_large.pop("rate"), against, at_small["rate"])
    for work, milliseconds in at_large.items():
        yield Figure(f"{work}, {large:,} records", "ms", milliseconds, against, at_small[work], at_most=2)


def _measure(bench, count):
    with bench.evalsite() as site:
        site.ingest(inputs.record_batches("guard", range(-1, 0)))
        site.api.post("/purposes/guard/attempts", json=TERMS)
        bodies = list(inputs.record_batches("guard", range(count)))
        rate, address = count / seconds(site.ingest, bodies), site.purpose("guard")["url"]
        return {
            "rate": rate,
            "Purpose page": median_ms(site.pages.get, [address] * TIMES),
            "A page of records": median_ms(site.pages.get, [f"{address}records/?show=would_block"] * TIMES),
            "The gate by API": median_ms(site.purpose, ["guard"] * TIMES),
            "Label and next review": statistics.median(seconds(_review, site) for _ in range(TIMES)) * 1000,
        }


def _review(site):
    (item,) = site.api.post("/purposes/guard/reviews/next").json()["items"]
    site.api.post(f"/purposes/guard/reviews/{item['id']}", json={"label": "allow"})
