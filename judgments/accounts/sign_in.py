"""Signing in with a password, under a limit on wrong ones.

A browser in which a person has signed in before has an allowance of its own for their name,
so somebody else's guesses cannot keep them out. Nor does the limit apply to a one-time link.
"""

import secrets
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.contrib.auth.forms import AuthenticationForm
from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.contrib.auth.views import LoginView, redirect_to_login
from django.core.exceptions import NON_FIELD_ERRORS, ValidationError
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django_htmx.http import HttpResponseClientRedirect

from judgments.accounts import people
from judgments.accounts.models import SignInAttempt, User

WINDOW = timedelta(minutes=15)
ATTEMPTS_PER_NAME = 10
ATTEMPTS_PER_ADDRESS = 50
BROWSER_MEMORY = timedelta(days=365)


class LimitedForm(AuthenticationForm):
    request: HttpRequest
    error_messages = {
        "invalid_login": "That name and password do not match.",
        "too_many": (
            f"Too many wrong passwords. Try again in {WINDOW.seconds // 60} minutes, "
            "or ask an admin for a sign-in link."
        ),
    }

    def clean_username(self) -> str:
        """In the one spelling under which it signs in, and under which its wrong passwords are counted."""
        name: str = self.cleaned_data["username"]
        return person.username if (person := people.named(name)) else name.casefold()

    def clean(self) -> dict[str, Any]:
        if self.errors:
            return self.cleaned_data
        allowances = _allowances(self.request, self.cleaned_data["username"])
        SignInAttempt.objects.filter(at__lt=timezone.now() - WINDOW).delete()
        # Written before it is counted, so that guesses sent together see each other.
        written = SignInAttempt.objects.bulk_create(SignInAttempt(allowance=key) for key in allowances)
        attempt = SignInAttempt.objects.filter(pk__in=[row.pk for row in written])
        if any(SignInAttempt.objects.filter(allowance=key).count() > most for key, most in allowances.items()):
            attempt.delete()
            raise ValidationError(self.error_messages["too_many"], code="too_many")
        cleaned = super().clean()
        attempt.delete()
        return cleaned


class SignIn(LoginView):
    template_name = "accounts/sign_in.html"
    form_class = LimitedForm

    def form_valid(self, form: Any) -> HttpResponse:
        # Here, so that no scheduled job is needed for it.
        self.request.session.clear_expired()
        return remember_browser(super().form_valid(form), form.get_user())

    def form_invalid(self, form: Any) -> HttpResponse:
        response = super().form_invalid(form)
        if form.has_error(NON_FIELD_ERRORS, "too_many"):
            response.status_code = 429
            response["Retry-After"] = WINDOW.seconds
        return response


class SignInRequiredMiddleware(LoginRequiredMiddleware):
    def handle_no_permission(self, request: HttpRequest, view_func: Any) -> Any:
        if page := request.headers.get("HX-Current-URL"):
            # A background request would draw the sign-in page inside the part that it was to fill.
            return HttpResponseClientRedirect(redirect_to_login(page).url)
        return super().handle_no_permission(request, view_func)


def remember_browser(response: HttpResponse, person: User) -> HttpResponse:
    response.set_signed_cookie(
        _browser_cookie(),
        secrets.token_hex(8),
        salt=person.username,
        max_age=BROWSER_MEMORY,
        path=settings.SESSION_COOKIE_PATH,
        secure=settings.SESSION_COOKIE_SECURE,
        httponly=True,
        samesite="Lax",
    )
    return response


def _browser_cookie() -> str:
    return f"{settings.COOKIE_PREFIX}-browser"


def _allowances(request: HttpRequest, name: str) -> dict[str, int]:
    """What an attempt counts against, and how many each allows."""
    if browser := request.get_signed_cookie(_browser_cookie(), None, salt=name, max_age=BROWSER_MEMORY):
        return {_key("browser", browser): ATTEMPTS_PER_NAME}
    return {_key("name", name): ATTEMPTS_PER_NAME, _key("address", _address(request)): ATTEMPTS_PER_ADDRESS}


def _key(kind: str, value: str) -> str:
    """Hashed, because people type their password into the name field."""
    return salted_hmac(kind, value, algorithm="sha256").hexdigest()


def _address(request: HttpRequest) -> str:
    # Only the last entry is our proxy's word; the ones before it are the sender's.
    forwarded = request.headers.get("X-Forwarded-For", "").rpartition(",")[2].strip()
    return forwarded if settings.IS_BEHIND_PROXY and forwarded else str(request.META.get("REMOTE_ADDR"))
