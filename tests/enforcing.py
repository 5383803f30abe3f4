"""What a report says that a policy does with the held-out cases, and what a real client does with them."""

import csv
import io

from evalsite.client import Client

LEFT = "left to a person"


def reported_picks(api, policy):
    """By input."""
    query = {"format": "csv", "split": "test", "threshold": policy["thresholds"]["minimum"]}
    export = api.get(f"/runs/{policy['evidence']['run']}/export", params=query).raise_for_status()
    rows = csv.DictReader(io.StringIO(export.content.decode("utf-8-sig"), newline=""))
    return {
        row["input"]: row["answer"] or LEFT
        for row in rows
        if (row["backend"], row["split"]) == (policy["evidence"]["backend"], "test")
    }


def enforced_picks(url, token, purpose, definition, inputs):
    with Client(url, token) as client:
        router = client.router(purpose, backend="trained", definition=definition, budget_ms=30_000)
        picks = {input: router.choose(input, original=LEFT) for input in inputs}
        # Their records are not needed, and the server may be away.
        client.close(0.01)
    return picks
