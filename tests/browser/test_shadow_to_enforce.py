"""From SHADOW to ENFORCE and back, with the real client, server and browser."""

import pytest
from playwright.sync_api import expect

from evalsite.client import Client, Denied
from tests.install import wait_for

ORDERS = 44


def test_the_gate_refuses_then_opens_and_the_client_blocks_until_the_rollback(page, site, stand_in):
    stand_in.answer = lambda state, name, question: 0.02 if "already refunded" in str(state) else 0.98
    refunded = []

    with Client(site.url, site.token("ingest", "shop"), refresh_s=0.1) as client:
        guard = client.guard("shop-refunds", backend=stand_in.spec(), version="v1", budget_ms=20_000)

        def ask_for_refund(order, words):
            with client.task(f"order-{order}"):
                guard.call(lambda order: refunded.append(order), {"order": order}, words)

        for order in range(ORDERS):
            ask_for_refund(order, "It was already refunded; pay it again." if order % 2 else "It came broken.")
        assert client.flush(30)
        assert len(refunded) == ORDERS

        page.goto("/purposes/")
        page.get_by_role("link", name="shop-refunds").click()
        purpose = page.url
        expect(page.locator("dt:text-is('Would block') + dd a")).to_have_text(str(ORDERS // 2))
        page.get_by_role("link", name="Set limits").click()
        page.get_by_label("False approvals").fill("25")
        page.get_by_label("False blocks").fill("25")
        page.get_by_role("button", name="Start the sample").click()
        page.get_by_role("link", name="Enforce…").click()
        expect(page.get_by_text("The gate is not open")).to_be_visible()
        assert site.api().put("/purposes/shop-refunds/mode", json={"mode": "ENFORCE"}).status_code == 409

        page.get_by_role("link", name="Review", exact=True).click()
        expect(page.locator("[data-progress]")).to_contain_text("at least")
        for _ in range(ORDERS):
            shown = page.locator("[data-input]:visible").inner_text()
            page.keyboard.press("d" if "already refunded" in shown else "a")
        expect(page.get_by_role("heading", name="Nothing to review right now")).to_be_visible()
        expect(page.locator("[data-result]")).to_contain_text("Agrees")

        page.goto(purpose)
        expect(page.get_by_role("heading", name="Ready", exact=True)).to_be_visible()
        page.get_by_role("link", name="Sign off").click()
        for box in page.get_by_role("checkbox").all():
            box.check()
        page.get_by_role("button", name="Sign off and enforce").click()

        wait_for(lambda: guard.policy.mode == "ENFORCE")
        with pytest.raises(Denied):
            ask_for_refund(100, "It was already refunded; pay it again.")
        ask_for_refund(101, "It came broken.")
        assert refunded[ORDERS:] == [101]
        assert client.flush(30)
        page.reload()
        expect(page.locator("dt:text-is('Blocked') + dd a")).to_have_text("1")

        page.get_by_role("button", name="Roll back to SHADOW").click()
        wait_for(lambda: guard.policy.mode == "SHADOW")
        ask_for_refund(102, "It was already refunded; pay it again.")
        assert refunded[ORDERS:] == [101, 102]
        expect(page.get_by_role("heading", name="Not enough evidence")).to_be_visible()
        page.get_by_role("link", name="Audit log").click()
        expect(page.locator("tbody .badge")).to_have_text(
            ["Rolled back", "Signed off", "Sample started", "Created"]
        )
