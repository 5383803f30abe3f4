import pytest
from django.db import OperationalError, connection
from django.test import Client

from judgments.accounts import people
from judgments.core.sizes import MAX_FILE_BYTES
from judgments.core.telemetry import MAX_BATCH_BYTES

UPLOAD, JSON = "multipart/form-data; boundary=x", "application/json"


def claim(client, path, content_type, length):
    return client.generic("POST", path, "{}", content_type, CONTENT_LENGTH=str(length))


@pytest.mark.parametrize(("content_type", "length"), [(UPLOAD, MAX_FILE_BYTES), (JSON, MAX_BATCH_BYTES)])
def test_the_cap_on_a_body_lies_above_the_limits_of_its_content(db, content_type, length):
    assert claim(Client(), "/api/v1/people", content_type, length + 10_000).status_code == 401


def test_it_refuses_a_larger_body_unread(api, signed_in):
    assert "larger than 64.0 MB" in claim(api(), "/api/v1/people", JSON, 10**8).json()["detail"]
    assert claim(signed_in(), "/team/", UPLOAD, 2 * MAX_FILE_BYTES).status_code == 413
    assert claim(Client(), "/sign-in/", UPLOAD, 10**6).status_code == 413


def test_a_form_without_its_token_gets_a_page_that_says_what_to_do(db):
    response = Client(enforce_csrf_checks=True).post("/sign-in/")
    assert response.status_code == 403
    assert "This form has expired" in response.text


def test_a_crash_gets_a_page_that_gives_nothing_away(signed_in, monkeypatch):
    monkeypatch.setattr(people, "members", None)
    client = signed_in()
    client.raise_request_exception = False
    response = client.get("/team/")
    assert response.status_code == 500
    assert "Something went wrong" in response.text
    assert "NoneType" not in response.text
    assert "default-src 'self'" in response["Content-Security-Policy"]


def test_the_health_check_fails_without_its_database(db):
    def fail(*_):
        raise OperationalError

    assert Client().get("/healthz").status_code == 200
    with connection.execute_wrapper(fail):
        assert Client().get("/healthz").status_code == 503
