"""Messages and metrics, against real receivers on loopback."""

import json
import shutil
import socketserver
import subprocess
import threading
from datetime import timedelta
from email import message_from_bytes
from email.policy import default

import httpx
import pytest
from django.test import Client
from django.utils import timezone

from evalsite import environment
from judgments.core.errors import InputError
from judgments.notifications import sending
from judgments.notifications.models import Message
from judgments.notifications.telling import tell
from tests.install import free_port, need, wait_for
from tests.judgments.purposes.guarded import Guarded, receipt, record
from tests.receiver import receiving


class Mailbox(socketserver.StreamRequestHandler):
    def handle(self):
        self.wfile.write(b"220 here\r\n")
        while (command := self.rfile.readline().upper()) and not command.startswith(b"QUIT"):
            if command.startswith(b"DATA"):
                self.wfile.write(b"354 go on\r\n")
                mail = b"".join(iter(self.rfile.readline, b".\r\n"))
                self.server.mails.append(message_from_bytes(mail, policy=default))
            self.wfile.write(b"250 fine\r\n")
        self.wfile.write(b"221 bye\r\n")


def work():
    for id in sending.waiting():
        sending.send(id)


def test_a_failed_delivery_is_shown_and_retried_alone(settings, signed_in, caplog):
    with receiving() as good, receiving() as bad:
        settings.ALERT_URLS, settings.SITE_URL = [good.address, bad.address], "https://tools.example.com/e"
        bad.status = 500
        for _ in range(2):
            tell("once", "p: <!channel>", "It moved.", "/purposes/1/")
            work()
        assert (len(good.messages), len(bad.messages)) == (1, 1)
        assert good.messages[0]["title"] == "Evalsite: p: ‹!channel›"
        assert good.messages[0]["message"] == "It moved.\nhttps://tools.example.com/e/purposes/1/"
        page = signed_in("viewer").get("/").text
        assert "Messages are not reaching address 2 (json)" in page
        assert bad.SECRET not in page + caplog.text

        bad.status = 200
        Message.objects.update(due_at=timezone.now())
        work()
        assert (len(good.messages), len(bad.messages), sending.waiting()) == (1, 2, [])
        assert "not reaching" not in signed_in("viewer").get("/").text


def test_a_message_that_a_worker_holds_is_left_to_it(settings, db, monkeypatch):
    with receiving() as receiver:
        settings.ALERT_URLS, send_round = [receiver.address], sending._send_round
        tell("once", "Title", "Text.", "/")
        monkeypatch.setattr(sending, "_send_round", lambda each: sending.send(each.pk) or send_round(each))
        work()
        assert len(receiver.messages) == 1


def test_an_address_that_makes_no_sense_is_shown_and_given_up(settings, signed_in):
    settings.ALERT_URLS = ["nonsense://secret"]
    tell("once", "Title", "Text.", "/")
    work()
    assert "Apprise does not understand this address." in signed_in("viewer").get("/").text
    Message.objects.update(due_at=timezone.now(), raised_at=timezone.now() - timedelta(days=2))
    work()
    assert Message.objects.get().due_at is None


def test_a_message_arrives_by_mail(settings, db):
    with socketserver.TCPServer(("127.0.0.1", 0), Mailbox) as server:
        server.mails, server.timeout = [], 30
        (thread := threading.Thread(target=server.handle_request)).start()
        port = server.server_address[1]
        settings.ALERT_URLS = [f"mailto://127.0.0.1:{port}?from=site@example.com&to=team@example.com"]
        tell("once", "Title", "Text.", "/purposes/1/")
        work()
        thread.join()
    (mail,) = server.mails
    assert mail["Subject"] == "Evalsite: Title"
    assert "/purposes/1/" in mail.get_body().get_content()


def test_addresses_are_split_where_the_next_one_begins(monkeypatch):
    monkeypatch.setenv("EVALSITE_ALERT_URLS", "mailto://h?to=a@b.c,d@e.f, json://h/x slack://t/c,")
    assert environment.alert_urls() == ["mailto://h?to=a@b.c,d@e.f", "json://h/x", "slack://t/c"]
    monkeypatch.setenv("EVALSITE_ALERT_URLS", "secret")
    with pytest.raises(InputError, match=r"^(?!.*secret)"):
        environment.alert_urls()


def test_metrics_take_a_viewers_token(api, signed_in):
    Guarded(api("admin")).send(record(purpose='a "b"'), record(stand_in="example"))
    for client, status in ((Client(), 401), (signed_in("admin"), 401), (api("ingest"), 403)):
        assert client.get("/metrics").status_code == status
    lines = api("viewer").get("/metrics").text.splitlines()
    assert [line for line in lines if line.startswith("evalsite_records_total")] == [
        'evalsite_records_total{mode="SHADOW",purpose="a \\"b\\"",status="DECIDED"} 1.0'
    ]


def test_workers_find_an_alert_and_send_it_once_and_prometheus_sees_it(install, tmp_path):
    need(shutil.which("prometheus"), "Prometheus")
    with receiving() as receiver:
        install.env["EVALSITE_ALERT_URLS"] = receiver.address
        with install.serve() as site, install.start("worker", "--address", site.url) as second:
            try:
                api = site.api()
                lines = [
                    record("deny", id="a", mode="ENFORCE", input="private"),
                    receipt("executed", decision_id="a"),
                ]
                api.post("/records", json=lines).raise_for_status()
                (message,) = wait_for(lambda: receiver.messages)
                assert message["message"].endswith(f"{site.url}/purposes/1/alerts/1/")
                assert "private" not in json.dumps(message)
                token = api.headers["Authorization"].split()[1]
                assert scraped(site, token, tmp_path, 'evalsite_open_alerts{purpose="guard"}') == "1"
                assert len(receiver.messages) == 1
            finally:
                second.terminate()


def scraped(site, token, folder, query):
    body = httpx.get(f"{site.url}/metrics", headers={"Authorization": f"Bearer {token}"}).content
    subprocess.run(["promtool", "check", "metrics"], input=body, check=True)
    job = {
        "job_name": "evalsite",
        "scrape_interval": "1s",
        "authorization": {"credentials": token},
        "static_configs": [{"targets": [site.url.removeprefix("http://")]}],
    }
    (config := folder / "prometheus.yml").write_text(json.dumps({"scrape_configs": [job]}))
    address = f"127.0.0.1:{free_port()}"
    options = [
        f"--config.file={config}",
        f"--storage.tsdb.path={folder}/series",
        f"--web.listen-address={address}",
    ]

    def found():
        try:
            answer = httpx.get(f"http://{address}/api/v1/query", params={"query": query}, verify=False)
        except httpx.TransportError:
            return None
        return answer.is_success and answer.json()["data"]["result"]

    with subprocess.Popen(["prometheus", *options]) as prometheus:
        try:
            return wait_for(found, every_s=0.5)[0]["value"][1]
        finally:
            prometheus.terminate()
