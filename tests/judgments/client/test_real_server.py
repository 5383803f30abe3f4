"""The client and the real server agree on whose mode holds."""

from evalsite.client import Client
from tests.judgments.client.test_signed import outcomes


def test_enforce_ends_by_a_rollback_and_by_nothing_else(install, stand_in):
    stand_in.answer = lambda state, *_: 0.02 if "theft" in str(state) else 0.98

    def restart(token, purpose="refunds", **options):
        with Client(site.url, token) as client:
            guard = client.guard(purpose, backend=stand_in.spec(), budget_ms=20_000, **options)
            said = outcomes(guard)
            client.close(5 if token == good and site.process.poll() is None else 0.01)
        return said

    with install.serve() as site:
        admin, good = site.api(), site.token("ingest")
        assert restart("revoked") == ("NO_POLICY", "NO_POLICY")
        assert restart(good) == ("ran", "ran")
        assert restart(good, mode="ENFORCE") == ("ran", "DENY")
        admin.put("/purposes/refunds/mode", json={"mode": "SHADOW"}).raise_for_status()
        assert restart(good, mode="ENFORCE") == ("ran", "ran")
        admin.post("/purposes/refunds/override", json={"reason": "A test."}).raise_for_status()
        assert restart(good) == restart("revoked") == ("ran", "DENY")
    assert restart(good) == ("ran", "DENY")
    assert restart(good, "mistyped") == ("NO_POLICY", "NO_POLICY")
