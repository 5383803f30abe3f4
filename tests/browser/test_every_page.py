"""Every page in the URL configuration, so that a new one cannot be forgotten."""

import re

from tests.browser.busy_site import RESULTS, UNLABELLED, fill, upload
from tests.browser.checks import PHONE, errors_of, faults_of
from tests.evalsite.test_routes import pages
from tests.install import Install

# A route's numbers are 1 unless its address is given here. A second address shows it in another state.
ADDRESSES = {
    "run": ["/runs/1/", "/runs/2/"],
    "run-threshold": ["/runs/1/threshold/", "/runs/2/threshold/"],
    "run-case": ["/runs/2/cases/1/"],
    "run-versus": ["/runs/1/versus/?run=1"],
    "run-labelling": ["/runs/3/labelling/"],
    "label-run": ["/runs/3/labelling/label/"],
    "new-definition": ["/definitions/new/?dataset=1"],
    "built-in-definition": ["/definitions/areas/tool-guard/"],
    "add-backend": ["/backends/new/", "/backends/new/?preset=jev"],
    "purposes": ["/purposes/", "/purposes/?ready=1"],
    "purpose": ["/purposes/1/", "/purposes/2/", "/purposes/3/"],
    "challenger": ["/purposes/1/challenger/", "/purposes/2/challenger/"],
    "record": ["/purposes/2/records/160/"],
    "alerts": ["/purposes/2/alerts/"],
    "alert": ["/purposes/2/alerts/1/"],
    "purpose-evidence": ["/purposes/2/evidence/"],
    "timeline": ["/purposes/timeline/?run=task-1"],
    "roster": ["/verdicts/requirements/3/"],
    "edit-roster": ["/verdicts/requirements/3/edit/"],
    "import-of-cases": ["/datasets/imports/2/"],
    "export": ["/runs/exports/1/", "/runs/exports/2/"],
    "run-export": ["/runs/1/export.html"],
}
DOWNLOADS = {*ADDRESSES["purpose-evidence"], *ADDRESSES["run-export"]}
# What answers a GET with data or a redirect, and what is loaded into another page.
NOT_PAGES = {
    *("health", "metrics", "welcome", "policy-run", "download-definition", "export-verdict"),
    *("verdict-original", "verdict-progress", "purpose-chart", "watch-promise"),
    *("run-progress", "run-chart", "run-confusion", "run-breakdown", "add-panel", "download-export"),
    *(f"threshold-{part}" for part in ("setting", "held-out", "reliability", "classes", "ways", "savings")),
}
IS_LOADED = """() => !document.querySelector(".htmx-request") && [...document.querySelectorAll(".chart")].every(
    chart => !chart.checkVisibility() || chart.matches(".blank, :has(.main-svg)"))"""


def addresses_of_pages(page, invitation):
    known = ADDRESSES | {
        "invitation": [f"/invitation/{invitation}/"],
        "preview-dataset": [f"/datasets/new/{upload(page, '/datasets/new/', UNLABELLED)}/"],
        "preview-results": [f"/runs/import/{upload(page, '/runs/import/', RESULTS)}/"],
    }
    routes = list(pages())
    assert {*known, *NOT_PAGES} <= {route.name for route in routes}
    for route in routes:
        if route.name in known:
            yield from known[route.name]
        elif route.name not in NOT_PAGES:
            address = re.sub(r"<.+?>", "1", route.pattern)
            takes_only_posts = page.request.get(address, max_redirects=0).status == 405
            if not takes_only_posts:
                yield address


def visit(page, address):
    if address in DOWNLOADS:
        page.goto("about:blank")
        page.set_content(page.request.get(address).text())
    else:
        assert page.goto(address).ok, address
    assert page.title(), f"{address} is no page"
    page.wait_for_function(IS_LOADED)
    assert not re.search(r"[A-Z]\w+ object \(\w+\)", page.content()), (
        f"{address} shows a model that has no name"
    )


def test_pages_are_accessible_fit_a_phone_and_ask_no_other_host(browser, tmp_path):
    with (
        Install(tmp_path).serve() as site,
        site.api() as api,
        browser.new_context(base_url=site.url, viewport=PHONE) as context,
    ):
        page = context.new_page()
        errors, requested, faults = errors_of(page), [], {}
        page.on("request", lambda request: requested.append(request.url))
        page.goto(site.welcome_link)
        for address in list(addresses_of_pages(page, fill(site, api))):
            visit(page, address)
            faults[address] = faults_of(page)

        assert {address: found for address, found in faults.items() if found} == {}
        assert errors == []
        assert [url for url in requested if not url.startswith(site.url)] == []


def test_the_checks_find_what_is_wrong(browser):
    with browser.new_context(viewport=PHONE) as context:
        page = context.new_page()
        page.set_content('<input style="width: 900px"><p style="color: #ddd">Faint words</p>')
        found = " ".join(faults_of(page))
    assert all(fault in found for fault in ("label:", "color-contrast:", "scrolls sideways"))
