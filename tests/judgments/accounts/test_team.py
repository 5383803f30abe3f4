from datetime import timedelta

import pytest
from django.core.management import call_command
from django.test import Client
from django.utils import timezone

from judgments.accounts.models import Role, SignInLink, Token, User
from judgments.accounts.welcome import first_admin_path

PASSWORD = "plum-kettle-42"
NEW_PASSWORD = {"new_password1": PASSWORD, "new_password2": PASSWORD}


def invite(admin, name, role="reviewer"):
    return admin.post("/team/", {"name": name, "role": role}).context["link"]


def accept(link):
    guest = Client()
    assert guest.post(link, NEW_PASSWORD).url == "/"
    return guest


def make_token(client, role):
    return client.post("/tokens/", {"name": "script", "role": role}).context["secret"]


def works(secret):
    return Client(headers={"Authorization": f"Bearer {secret}"}).get("/api/v1/people").status_code != 401


def person(name):
    return User.objects.get(username=name)


def test_an_invitation_works_until_a_password_is_set_with_it(signed_in):
    link = invite(signed_in("admin"), "kim@example.com")
    assert Client().get(link).status_code == 200
    assert Client().post(link, NEW_PASSWORD | {"new_password2": "mistyped"}).context["form"].errors
    assert accept(link).get("/tokens/").status_code == 200
    assert person("kim@example.com").check_password(PASSWORD)
    assert person("kim@example.com").role == "reviewer"
    assert Client().get(link).status_code == 410
    assert Client().get(link.replace("invitation", "welcome")).status_code == 410


def test_a_link_ends_with_a_newer_one_with_age_and_with_removal(signed_in):
    admin = signed_in("admin")
    replaced = invite(admin, "kim")
    newer = admin.post(f"/team/{person('kim').pk}/link/").context["link"]
    assert [Client().get(link).status_code for link in (replaced, newer)] == [410, 200]
    SignInLink.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    assert Client().get(newer).status_code == 410
    removed = invite(admin, "lee")
    admin.post(f"/team/{person('lee').pk}/remove/")
    assert Client().get(removed).status_code == 410


def test_links_use_the_sites_address(signed_in, settings):
    settings.SITE_URL = "https://evalsite.example.com"
    assert invite(signed_in("admin"), "kim").startswith("https://evalsite.example.com/invitation/")


@pytest.mark.parametrize(
    ("name", "role"),
    [("ADMIN", "viewer"), ("", "viewer"), ("token:x", "viewer"), ("a\0", "viewer"), ("kim", "ingest")],
)
def test_it_refuses_a_bad_invitation(signed_in, name, role):
    assert signed_in("admin").post("/team/", {"name": name, "role": role}).context["problems"]
    assert User.objects.count() == 1


def test_a_refused_name_keeps_the_role(signed_in):
    assert '"editor" selected' in signed_in("admin").post("/team/", {"name": "a b", "role": "editor"}).text


def test_a_sign_in_link_makes_no_store_in_a_mistyped_folder(install):
    assert "There is no store" in install.run("sign-in-link", status=2).stderr
    assert not list(install.folder.glob("home/*.sqlite3"))


def test_the_last_admin_stays(signed_in):
    admin = signed_in("admin")
    address = f"/team/{person('admin').pk}"
    assert "the last admin" in admin.post(f"{address}/role/", {"role": "viewer"}).text
    assert "the last admin" in admin.post(f"{address}/remove/").text
    assert person("admin").is_admin
    signed_in("admin", "second")
    admin.post(f"{address}/role/", {"role": "viewer"})
    assert admin.get("/team/").status_code == 403


def test_removal_ends_sessions_and_tokens_even_if_the_person_returns(signed_in):
    admin, editor = signed_in("admin"), signed_in("editor")
    secret = make_token(editor, "viewer")
    assert works(secret)
    admin.post(f"/team/{person('editor').pk}/remove/")
    invite(admin, "editor", "editor")
    assert not works(secret)
    assert editor.get("/tokens/").status_code == 302


def test_a_token_never_outranks_its_owner(signed_in):
    admin, editor = signed_in("admin"), signed_in("editor")
    assert make_token(editor, "admin") is None
    secrets = [make_token(editor, role) for role in ("viewer", "editor", "ingest")]
    for role in ("reviewer", "editor"):
        admin.post(f"/team/{person('editor').pk}/role/", {"role": role})
        assert list(map(works, secrets)) == [True, False, False]
    User.objects.filter(username="editor").update(is_active=False)
    assert not works(secrets[0])


def test_an_applications_token_outlasts_the_admin_who_made_it(signed_in):
    leaver = signed_in("admin", "leaver")
    secrets = [make_token(leaver, role) for role in ("ingest", "admin")]
    signed_in("admin").post(f"/team/{person('leaver').pk}/remove/")
    assert list(map(works, secrets)) == [True, False]


def test_only_its_owner_and_an_admin_see_and_revoke_a_token(signed_in):
    owner, other, admin = signed_in("viewer"), signed_in("editor"), signed_in("admin")
    secret = make_token(owner, "viewer")
    token = Token.objects.get()
    assert secret not in str(Token.objects.values().get()) + owner.get("/tokens/").text
    assert [len(client.get("/tokens/").context["tokens"]) for client in (owner, other, admin)] == [1, 0, 1]
    assert other.post(f"/tokens/{token.pk}/revoke/").status_code == 404
    admin.post(f"/tokens/{token.pk}/revoke/")
    assert not works(secret)


def test_the_api_does_what_the_pages_do(signed_in):
    client = Client(headers={"Authorization": f"Bearer {make_token(signed_in('admin'), 'admin')}"})

    def send(method, path, **body):
        return getattr(client, method)(f"/api/v1{path}", body, content_type="application/json")

    kim = send("post", "/people", name="kim", role="viewer").json()["person"]
    assert send("put", f"/people/{kim['id']}/role", role="editor").json() == kim | {"role": "editor"}
    accept(send("post", f"/people/{kim['id']}/link").json()["link"])
    assert send("delete", f"/people/{kim['id']}").status_code == 204
    (admin,) = send("get", "/people").json()
    assert send("delete", f"/people/{admin['id']}").status_code == 422

    made = send("post", "/tokens", name="nightly", role="editor").json()
    send("post", "/tokens", name="shop", role="ingest")
    assert [token["owner"] for token in send("get", "/tokens").json()] == [None, "admin", "admin"]
    assert works(made["secret"])
    send("delete", f"/tokens/{made['token']['id']}")
    assert not works(made["secret"])


def test_changing_a_password_takes_the_old_one_or_a_link(db):
    client = Client()
    client.get(first_admin_path())
    client.post("/password/", NEW_PASSWORD)
    assert first_admin_path() is None
    assert list(client.post("/password/", NEW_PASSWORD).context["form"].errors) == ["old_password"]
    client.get(f"/welcome/{SignInLink.issue(person('admin'))}/")
    assert client.post("/password/", NEW_PASSWORD).url == "/"


def test_createsuperuser_makes_an_admin_who_can_be_demoted(signed_in, monkeypatch):
    monkeypatch.setenv("DJANGO_SUPERUSER_PASSWORD", PASSWORD)
    call_command("createsuperuser", username="root", email="root@example.com", interactive=False, verbosity=0)
    client = Client()
    client.post("/sign-in/", {"username": "root", "password": PASSWORD})
    assert client.get("/team/").status_code == 200
    signed_in("admin").post(f"/team/{person('root').pk}/role/", {"role": Role.VIEWER})
    assert client.get("/team/").status_code == 403
