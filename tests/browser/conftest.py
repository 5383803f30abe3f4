"""One real server, worker and Chromium for all the browser tests. Each test names its own things."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.checks import errors_of
from tests.install import Install, need

expect.set_options(timeout=30_000)

# Unlike a person, a test can type before a page's scripts have run; but it waits for what is hidden.
SHOW_ONCE_READY = """
var hiding = new CSSStyleSheet();
hiding.replaceSync("html { visibility: hidden }");
document.adoptedStyleSheets = [hiding];
window.addEventListener("DOMContentLoaded", () => hiding.replaceSync(""));
"""


def chromium():
    return os.environ.get("EVALSITE_CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")


def _is_foreign(url, site):
    return url.startswith("http") and not url.startswith(f"{site.url}/")


@pytest.fixture(scope="package")
def browser():
    path = chromium()
    need(path, "Chromium on PATH or in EVALSITE_CHROMIUM")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture(scope="package")
def site(browser, tmp_path_factory):
    with Install(tmp_path_factory.mktemp("site")).serve() as site:
        yield site


@pytest.fixture(scope="package")
def admin_session(browser, site):
    with browser.new_context() as context:
        context.new_page().goto(site.welcome_link)
        return context.storage_state()


@pytest.fixture
def page(browser, site, admin_session):
    """Signed in as the admin. A console error fails the test, and so does a request to another host."""
    size = {"width": 1280, "height": 900}
    with browser.new_context(base_url=site.url, storage_state=admin_session, viewport=size) as context:
        context.add_init_script(SHOW_ONCE_READY)
        page = context.new_page()
        errors = errors_of(page)
        page.on("request", lambda request: _is_foreign(request.url, site) and errors.append(request.url))
        yield page
        assert errors == []
