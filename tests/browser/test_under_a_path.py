"""The manual's nginx set-up, with the site under a path of a shared host."""

import re

import pytest
from playwright.sync_api import expect

from evalsite.client import Client
from tests.docs.pages import code_blocks
from tests.install import Install, free_port
from tests.services import running, self_signed

NGINX = """
daemon off; master_process off; pid {folder}/nginx.pid;
events {{}}
http {{
    access_log off;
    client_body_temp_path {folder}; proxy_temp_path {folder};
    fastcgi_temp_path {folder}; uwsgi_temp_path {folder}; scgi_temp_path {folder};
    {server}
}}
"""


@pytest.fixture
def proxied(tmp_path, monkeypatch):
    port, (certificate, _) = free_port(), self_signed(tmp_path)
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    install = Install(tmp_path)
    install.env["EVALSITE_URL"] = f"https://localhost:{port}/evalsite/"
    with install.serve() as site:
        server = code_blocks("deployment.md", "nginx")[0].replace("location / ", "location /evalsite/ ")
        server = server.replace("443", f"127.0.0.1:{port}").replace("/etc/ssl/evalsite", str(tmp_path))
        server = server.replace("http://127.0.0.1:8000", site.url)
        (tmp_path / "nginx.conf").write_text(NGINX.format(folder=tmp_path, server=server))
        with running("nginx", "-e", "stderr", "-c", tmp_path / "nginx.conf", port=port):
            yield site


def test_links_assets_polling_redirects_and_the_client_stay_under_the_path(browser, proxied, stand_in):
    address, faults = proxied.install.env["EVALSITE_URL"], []
    assert "no issues" in proxied.install.run("check", "--deploy").stdout
    with browser.new_context(base_url=address, ignore_https_errors=True) as context:
        page = context.new_page()
        page.on("response", lambda reply: reply.status >= 400 and faults.append(reply.url))
        page.on("load", lambda: faults.extend(re.findall(r'="(/(?!evalsite/)[^"]*)', page.content())))
        page.goto("datasets/")
        expect(page).to_have_url(f"{address}sign-in/?next=/evalsite/datasets/")
        page.goto(proxied.welcome_link)
        assert {cookie["path"] for cookie in context.cookies()} == {"/evalsite/"}
        page.goto("datasets/")
        page.get_by_role("button", name="Refund guard").click()
        page.goto("runs/new/")
        page.get_by_label("offline").check()
        page.get_by_role("button", name="Launch run").click()
        expect(page.locator("#coverage-chart .main-svg").first).to_be_visible()

        definition = {"name": "safety", "questions": {"safe": {"type": "noul", "instructions": "Safe?"}}}
        with Client(address, proxied.token("ingest")) as client:
            client.guard("refunds", backend=stand_in.spec(), definition=definition).check("A refund")
        page.goto("purposes/")
        page.get_by_role("link", name="refunds").first.click()
        expect(page.locator("dt:text-is('Records') + dd a")).to_have_text("1")
    assert faults == []
