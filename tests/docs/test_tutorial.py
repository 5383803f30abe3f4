"""The tutorial's whole path, as it is printed, with a real server and a real client."""

import json
import logging
import os
import re
from pathlib import Path

from tests.docs.pages import ROOT, code_blocks
from tests.docs.test_manual import shell
from tests.enforcing import LEFT, enforced_picks, reported_picks


def test_the_client_ends_up_enforcing_exactly_what_the_report_said(install, monkeypatch, caplog):
    compared, calibrated = (shell(install, block) for block in code_blocks("tutorial.md", "sh"))
    assert re.search(r"Accuracy +52\.6%.* 7[34]\.\d%.* (89|90)\.\d%", compared)
    assert re.search(r"Certified for at most 5% error.* trained can decide about 5\d\.\d%", calibrated)
    assert "The held-out split met the target." in calibrated
    assert re.search(r"Not certified for at most 5%.* about \d,\d+ more labels", calibrated)
    # These pages go on with the tutorial's run.
    shell(install, code_blocks("reports.md", "sh")[0])
    assert json.loads(shell(install, code_blocks("thresholds.md", "sh")[0]))["certified"]

    monkeypatch.chdir(ROOT)
    caplog.set_level(logging.INFO, "httpx")
    # A busy machine must not run a call out of time.
    monkeypatch.setattr("judgments.client.decision_point.DEFAULT_BUDGET_MS", 30_000)
    with install.serve() as site:
        names = {"admin_token": site.token("admin"), "token": site.token("ingest")}
        for block in code_blocks("tutorial.md", "python"):
            exec(block.replace("http://localhost:8000", site.url), names)
        assert (names["in_shadow"], names["sure"], names["unsure"]) == ({"triage"}, "account", "triage")
        purpose, policy = names["api"].get("/purposes/routing").json(), names["policy"]
        assert (purpose["mode"], purpose["override"], policy["certified"]) == ("ENFORCE", None, True)

        def enforced(inputs):
            return enforced_picks(site.url, names["token"], "routing", names["DEFINITION"], inputs)

        reported = reported_picks(names["api"], policy)
        assert len(reported) == 300
        coverage = policy["evidence"]["held_out"]["rates"]["coverage"]
        assert sum(pick != LEFT for pick in reported.values()) == coverage["k"]
        assert enforced(reported) == reported
        assert len(names["api"].get("/purposes/routing/policy").content) < 5_000
    assert caplog.text.count(f"/weights/{policy['served_model']}") == 1

    # The server is away now.
    some = dict(list(reported.items())[:30])
    assert enforced(some) == some
    weights = max(Path(os.environ["EVALSITE_CLIENT_CACHE"]).iterdir(), key=lambda path: path.stat().st_size)
    weights.write_text(weights.read_text().replace('"delivery","returns"', '"returns","delivery"'))
    assert set(enforced(some).values()) == {LEFT}
