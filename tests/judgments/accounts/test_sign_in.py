import pytest
from django.test import Client
from django.utils import timezone

from judgments.accounts.models import Role, SignInAttempt, SignInLink, User
from judgments.accounts.sign_in import ATTEMPTS_PER_ADDRESS, ATTEMPTS_PER_NAME, WINDOW

PASSWORD = "plum-kettle-42"
SIGNED_IN, WRONG, LIMITED = 302, 200, 429


@pytest.fixture(autouse=True)
def admin(db):
    return User.objects.create_user("admin", password=PASSWORD, role=Role.ADMIN)


def sign_in(password=PASSWORD, name="admin", browser=None, **headers):
    form = {"username": name, "password": password}
    return (browser or Client()).post("/sign-in/", form, **headers).status_code


def use_up_attempts(**options):
    assert {sign_in("guess", **options) for _ in range(ATTEMPTS_PER_NAME)} == {WRONG}


def test_it_refuses_even_the_right_password_after_too_many_wrong_ones_until_time_passes():
    use_up_attempts()
    counted = SignInAttempt.objects.count()
    assert sign_in(REMOTE_ADDR="127.0.0.2") == LIMITED
    assert SignInAttempt.objects.count() == counted
    SignInAttempt.objects.update(at=timezone.now() - WINDOW)
    assert sign_in() == SIGNED_IN


def test_a_name_signs_in_and_is_limited_in_any_case():
    User.objects.create_user("Ümit@Example.com", password=PASSWORD)
    assert sign_in(name="ümit@example.com") == SIGNED_IN
    use_up_attempts(name="ÜMIT@EXAMPLE.COM")
    assert sign_in(name="Ümit@Example.com") == LIMITED


def test_right_passwords_are_not_counted():
    assert {sign_in() for _ in range(ATTEMPTS_PER_NAME + 1)} == {SIGNED_IN}


def test_somebody_elses_guesses_do_not_lock_out_a_known_browser_or_a_link(admin):
    known, new = Client(), Client()
    sign_in(browser=known)
    known.post("/sign-out/")
    use_up_attempts()
    assert sign_in(browser=known) == SIGNED_IN
    new.get(f"/welcome/{SignInLink.issue(admin)}/")
    assert new.get("/team/").status_code == 200


def test_a_known_browser_is_limited_too_and_known_only_for_its_own_name():
    User.objects.create_user("kim", password=PASSWORD)
    browser = Client()
    sign_in(name="kim", browser=browser)
    use_up_attempts()
    assert sign_in(browser=browser) == LIMITED
    use_up_attempts(name="kim", browser=browser)
    assert sign_in(name="kim", browser=browser) == LIMITED


@pytest.mark.parametrize(("is_behind_proxy", "from_elsewhere"), [(True, SIGNED_IN), (False, LIMITED)])
def test_one_address_cannot_try_many_names(settings, is_behind_proxy, from_elsewhere):
    settings.IS_BEHIND_PROXY = is_behind_proxy
    for number in range(ATTEMPTS_PER_ADDRESS):
        sign_in("guess", f"name{number}", HTTP_X_FORWARDED_FOR=f"127.0.1.{number}, 127.0.0.2")
    assert sign_in(HTTP_X_FORWARDED_FOR="127.0.0.2") == LIMITED
    assert sign_in(HTTP_X_FORWARDED_FOR="127.0.0.3") == from_elsewhere
