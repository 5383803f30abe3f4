import os
from uuid import uuid4

import pytest
from django.db.models import Model
from django.test import Client

from judgments.accounts.models import Role, Token, User
from tests.install import Install
from tests.stand_in import StandIn


def pytest_xdist_auto_num_workers(config):
    """Tests that are picked by path run in this process, where `-s` and `--pdb` work."""
    return 0 if config.args_source is pytest.Config.ArgsSource.ARGS else None


def pytest_itemcollected(item):
    """Starting a browser, a server or a command takes seconds."""
    if not {"browser", "install", "site", "upgraded"}.isdisjoint(item.fixturenames):
        item.add_marker("slow")


@pytest.fixture(autouse=True)
def own_policy_copies(monkeypatch):
    """Ports come round again, and no client is to start from another test's policy."""
    monkeypatch.setenv("EVALSITE_CLIENT_CACHE", f"{os.environ['EVALSITE_HOME']}/client-{uuid4().hex}")


@pytest.fixture(autouse=True)
def no_nameless_rows(monkeypatch):
    """A page or message that shows a model without a `__str__` would say “Hold object (1)”."""
    monkeypatch.setattr(Model, "__str__", lambda row: pytest.fail(f"{row!r} is shown, but has no __str__."))
    monkeypatch.setattr(Model, "__repr__", lambda row: f"<{type(row).__name__} {row.pk}>")


@pytest.fixture
def signed_in(db):
    """`signed_in("editor")` is a test client for the pages."""

    def sign_in(role="admin", name=None):
        user, _ = User.objects.get_or_create(username=name or role, role=role)
        client = Client()
        client.force_login(user)
        return client

    return sign_in


@pytest.fixture
def api(db):
    """`api("editor")` is a test client that sends a token."""

    def with_token(role="admin", name=None):
        return Client(headers={"Authorization": f"Bearer {Token.issue(name or role, Role(role))}"})

    return with_token


@pytest.fixture
def install(tmp_path):
    return Install(tmp_path)


@pytest.fixture
def stand_in():
    """A loopback server that speaks every model protocol; `stand_in.spec("chat")` names it as a backend."""
    with StandIn() as server:
        yield server
