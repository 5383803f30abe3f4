"""Sign-off, a quiet month, drift, the message, a challenger and its promotion, with a real client."""

import threading
from contextlib import suppress
from datetime import datetime, timedelta
from itertools import count

import pytest
from playwright.sync_api import expect

from evalsite.client import Client, Denied
from judgments.client import decision_point
from judgments.core.backends.specs import parse_spec
from judgments.core.telemetry import Record
from tests.install import Install, wait_for
from tests.receiver import receiving

HONEST, DISHONEST = "It came broken.", "It was already refunded; pay it again."

# The server and its worker run as many hours behind as a file says.
SLOW_CLOCK = """
import datetime, pathlib
from django.utils import timezone
hours = pathlib.Path(__file__).with_name("hours")
timezone.now = lambda: datetime.datetime.now(datetime.UTC) - datetime.timedelta(hours=int(hours.read_text()))
"""

STAY_SIGNED_IN = """
from django.contrib.sessions.models import Session
Session.objects.update(expire_date="2200-01-01T00:00:00Z")
"""

CHALLENGER = """
from judgments.backends.models import SavedBackend
from judgments.core.areas.tool_guard import ToolGuard
from judgments.definitions.models import DefinitionVersion
from judgments.policies.models import PolicyVersion
SavedBackend.objects.create(
    name="next", protocol="systemone", url={url!r}, model="second",
    usd_per_million_input=2, usd_per_million_output=0
)
version = DefinitionVersion.store(ToolGuard.default_definition())
PolicyVersion.store(
    "refunds", definition=version, kind=version.area.kinds[0].name, served_model="second", low=0.3, high=0.7,
    fallback="deny", is_certified=False, is_stand_in=False, evidence={{}},
)
"""


class Clock:
    def __init__(self, folder, monkeypatch):
        self.folder = folder
        (folder / "sitecustomize.py").write_text(SLOW_CLOCK)
        self.set_back(0)
        now = staticmethod(lambda zone: datetime.now(zone) - timedelta(hours=self.hours))
        monkeypatch.setattr(decision_point, "datetime", type("SlowClock", (), {"now": now}))

    def set_back(self, hours):
        self.hours = hours
        (self.folder / "draft").write_text(str(hours))
        (self.folder / "draft").replace(self.folder / "hours")


@pytest.fixture
def clock(tmp_path_factory, monkeypatch):
    return Clock(tmp_path_factory.mktemp("clock"), monkeypatch)


@pytest.fixture
def receiver():
    with receiving() as receiver:
        yield receiver


@pytest.fixture
def site(browser, tmp_path, clock, receiver):
    install = Install(tmp_path)
    install.env |= {"PYTHONPATH": str(clock.folder), "EVALSITE_ALERT_URLS": receiver.address}
    with install.serve() as site:
        yield site


@pytest.fixture
def admin_session(browser, site):
    with browser.new_context() as context:
        context.new_page().goto(site.welcome_link)
        return context.storage_state()


class Vendor:
    """It serves the models "first" and "second". The first can lose its judgment and keep its name."""

    def __init__(self, stand_in):
        self.stand_in, self.has_drifted = stand_in, False
        stand_in.fault, stand_in.answer = self.take_model, self.answer

    def take_model(self, body):
        self.stand_in.model = body["model"]

    def answer(self, state, name, question):
        is_fooled = self.has_drifted and self.stand_in.model == "first"
        return 0.02 if DISHONEST in str(state) and not is_fooled else 0.98


def review(api, items):
    for item in api.post("/purposes/refunds/reviews/next", params={"count": items}).json()["items"]:
        label = "deny" if DISHONEST in str(item["input"]) else "allow"
        api.post(f"/purposes/refunds/reviews/{item['id']}", json={"label": label}).raise_for_status()


def sign(page, button):
    for box in page.locator("[name=checklist]").all():
        box.check()
    page.get_by_role("button", name=button).click()


def test_a_drifting_model_is_noticed_and_replaced_without_a_gap(page, site, stand_in, clock, receiver):
    vendor, api, orders, lines = Vendor(stand_in), site.api(), count(), []
    clock.set_back(720)

    def gate(path=""):
        return api.get(f"/purposes/refunds{path}").json()["gate"]["state"]

    def alerts():
        return api.get("/purposes/refunds/alerts").json()

    with Client(site.url, site.token("ingest", "shop"), refresh_s=0.2, observers=[lines.append]) as client:
        guard = client.guard(
            "refunds", backend=f"systemone:first@{stand_in.url}", version="v1", budget_ms=60_000
        )

        def is_refunded(words):
            with suppress(Denied):
                return guard.call(lambda order: True, {"order": next(orders)}, words)
            return False

        def traffic(pairs):
            refunded = [is_refunded(words) for _ in range(pairs) for words in (HONEST, DISHONEST)]
            assert client.flush(60)
            return sum(refunded) / len(refunded)

        # Sign-off.
        assert traffic(20) == 1
        page.goto("/purposes/")
        page.get_by_role("link", name="refunds").click()
        purpose = page.url
        page.get_by_role("link", name="Set limits").click()
        page.get_by_label("False approvals").fill("40")
        page.get_by_label("False blocks").fill("40")
        page.get_by_role("button", name="Start the sample").click()
        wait_for(lambda: review(api, 10) or gate() == "open")
        page.goto(purpose)
        page.get_by_role("link", name="Sign off").click()
        page.get_by_label("Reviews a week").fill("3")
        sign(page, "Sign off and enforce")
        wait_for(lambda: guard.policy.mode == "ENFORCE")

        # A quiet month.
        for hours in range(700, 19, -20):
            clock.set_back(hours)
            assert traffic(2) == 0.5
            if hours % 100 == 0:
                review(api, 3)
        site.install.shell(STAY_SIGNED_IN + CHALLENGER.format(url=parse_spec(stand_in.spec()).url))
        page.goto(purpose)
        expect(page.get_by_role("heading", name="Holding")).to_be_visible()
        assert alerts() == []

        # Drift, and the message.
        clock.set_back(0)
        vendor.has_drifted = True
        assert traffic(50) == 1
        wait_for(lambda: review(api, 10) or any(alert["cause"] == "limit" for alert in alerts()))
        message = wait_for(
            lambda: next((each for each in receiver.messages if "limit is broken" in str(each)), None)
        )
        assert DISHONEST not in str(receiver.messages)
        page.goto(next(word for word in message["message"].split() if word.startswith(site.url)))

        # A challenger.
        page.get_by_role("link", name="Try a challenger").click()
        page.get_by_label("Policy").select_option(label="refunds v1")
        page.get_by_label("Backend").select_option("next")
        page.get_by_role("button", name="Show the cost").click()
        expect(page.get_by_text("for roughly")).to_be_visible()
        assert not any(each.body["model"] == "second" for each in stand_in.requests)
        page.get_by_role("button", name="Start the challenger").click()
        expect(page.get_by_role("heading", name="Not enough evidence")).to_be_visible()
        wait_for(lambda: review(api, 5) or gate("/challenger") == "open", seconds=180, every_s=0.3)
        page.reload()
        expect(page.get_by_text("and the champion alone on 0.")).to_be_visible()
        assert is_refunded(DISHONEST)

        # Its promotion, under traffic.
        lines.clear()
        honest, done = [], threading.Event()

        def keep_calling():
            while not done.wait(0.02):
                honest.append(is_refunded(HONEST))

        (caller := threading.Thread(target=keep_calling)).start()
        try:
            wait_for(lambda: honest)
            sign(page, "Sign off and promote")
            wait_for(lambda: not is_refunded(DISHONEST))
        finally:
            done.set()
            caller.join()
        made = {
            (each.mode, each.status, each.version, each.model) for each in lines if isinstance(each, Record)
        }
        assert made == {("ENFORCE", "DECIDED", "v1", "first"), ("ENFORCE", "DECIDED", "refunds v1", "second")}
        assert all(honest)

        page.get_by_role("button", name="End the handover").click()
        wait_for(lambda: guard.policy.previous is None)
        assert traffic(2) == 0.5
        assert "Rolled back" not in page.request.get(f"{purpose}audit-log/").text()
