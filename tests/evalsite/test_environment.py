import pytest

from evalsite import environment
from evalsite.data_folder import data_folder
from judgments.core.errors import InputError


def read_all():
    environment.refuse_mistyped_names()
    environment.flag("EVALSITE_DEBUG")
    environment.secret_key()
    environment.web_threads()
    environment.site_url()
    environment.allowed_hosts()
    environment.database()
    environment.broker_url()


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("EVALSITE_DEBUG", "flase", "true or false"),
        ("EVALSITE_ALLOWED_HOST", "a", "Did you mean EVALSITE_ALLOWED_HOSTS"),
        ("EVALSITE_WEB_THREADS", "0", "from 1 to 99"),
        ("EVALSITE_SECRET", "a", "Did you mean EVALSITE_SECRET_KEY"),
        ("EVALSITE_DATABASE_URL", "a", "Did you mean DATABASE_URL"),
        ("EVALSITE_SECRET_KEY", "hunter2", "at least 50"),
        ("EVALSITE_ALLOWED_HOSTS", "a.example:8000", "no scheme or port"),
        ("EVALSITE_URL", "evalsite.example.com", "not an address"),
        ("EVALSITE_URL", "https://example.com/a b/../c", "plain path"),
        ("CELERY_BROKER_URL", "rediss://:hunter2@localhost?ssl_cert_reqs=maybe", "required"),
        ("DATABASE_URL", "mysql://me:hunter2@localhost/evalsite", "not an address"),
        ("DATABASE_URL", "postgres://me:hunter2@localhost:port/evalsite", "not an address"),
        ("DATABASE_URL", "postgres://me:hunter2@localhost", "names no database"),
        ("CELERY_BROKER_URL", "localhost:6379", "not an address"),
    ],
)
def test_it_refuses_a_mistyped_setting_without_repeating_a_secret(monkeypatch, name, value, message):
    monkeypatch.setenv(name, value)
    with pytest.raises(InputError, match=message) as refusal:
        read_all()
    assert name in str(refusal.value)
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize("name", ["TOKEN", "API_KEY", "PORT", "SERVICE_HOST", "CHROMIUM", "REFERENCE_DATA"])
def test_it_leaves_other_programs_variables_alone(monkeypatch, name):
    monkeypatch.setenv(f"EVALSITE_{name}", "anything")
    assert environment.refuse_mistyped_names() is None


def test_it_spells_the_address_as_a_browser_spells_an_origin(monkeypatch):
    monkeypatch.setenv("EVALSITE_URL", " HTTPS://Evalsite.Example.com:443/ ")
    assert environment.site_url() == "https://evalsite.example.com"


def test_it_explains_a_data_folder_that_cannot_be_made(monkeypatch, tmp_path):
    (tmp_path / "file").touch()
    monkeypatch.setenv("EVALSITE_HOME", str(tmp_path / "file" / "home"))
    with pytest.raises(InputError, match=r"Not a directory\. Point EVALSITE_HOME"):
        data_folder()
