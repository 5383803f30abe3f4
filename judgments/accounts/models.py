import hashlib
import secrets
from datetime import timedelta
from typing import Any, Self

from django.contrib.auth.models import AbstractUser
from django.db import models
from django.utils import timezone

from judgments.core.errors import InputError
from judgments.core.sizes import is_name

MAX_TOKEN_NAME_LENGTH = 100
LINK_LIFETIME = timedelta(days=7)


class Role(models.TextChoices):
    """Each of the first four may do all that the ones before it may."""

    VIEWER = "viewer"
    REVIEWER = "reviewer"
    EDITOR = "editor"
    ADMIN = "admin"
    # For tokens only: an application that sends records and reads its policy.
    INGEST = "ingest"

    def covers(self, needed: "Role") -> bool:
        if needed == Role.INGEST:
            return self in (Role.INGEST, Role.EDITOR, Role.ADMIN)
        ladder = list(Role)
        return self != Role.INGEST and ladder.index(self) >= ladder.index(needed)


PEOPLES_ROLES = [role for role in Role if role != Role.INGEST]


class User(AbstractUser):
    """A person who is removed stays as inactive, so that their name on a review never means someone else."""

    role = models.CharField(max_length=16, choices=Role.choices, default=Role.VIEWER)

    def save(self, *args: Any, **kwargs: Any) -> None:
        # Only the role gives rights, and `createsuperuser` knows nothing of it.
        if self._state.adding and self.is_superuser:
            self.role = Role.ADMIN
        super().save(*args, **kwargs)

    def may(self, needed: Role) -> bool:
        return self.is_active and Role(self.role).covers(needed)

    @property
    def can_review(self) -> bool:
        return self.may(Role.REVIEWER)

    @property
    def can_edit(self) -> bool:
        return self.may(Role.EDITOR)

    @property
    def is_admin(self) -> bool:
        return self.may(Role.ADMIN)


class Token(models.Model):
    name = models.CharField(max_length=MAX_TOKEN_NAME_LENGTH)
    role = models.CharField(max_length=16, choices=Role.choices)
    sha256 = models.CharField(max_length=64, unique=True)
    # None for an application's token, and for one made on the command line.
    owner = models.ForeignKey(User, null=True, on_delete=models.CASCADE)
    created_at = models.DateTimeField(auto_now_add=True)

    @classmethod
    def issue(cls, name: str, role: Role, owner: User | None = None) -> str:
        """Returns the secret, which is stored only as a hash."""
        if not is_name(name, MAX_TOKEN_NAME_LENGTH):
            raise InputError(f"Give the token a name of 1 to {MAX_TOKEN_NAME_LENGTH} printable characters.")
        secret = f"evs_{secrets.token_urlsafe(32)}"
        cls.objects.create(name=name, role=role, owner=owner, sha256=_hashed(secret))
        return secret

    @classmethod
    def find(cls, secret: str) -> Self | None:
        token = cls.objects.select_related("owner").filter(sha256=_hashed(secret)).first()
        return None if token is None or token.outranks_owner else token

    @property
    def outranks_owner(self) -> bool:
        return self.owner is not None and not self.owner.may(Role(self.role))


class SignInLink(models.Model):
    """Signs a person in once. A newer link replaces it."""

    user = models.OneToOneField(User, on_delete=models.CASCADE)
    sha256 = models.CharField(max_length=64, unique=True)
    expires_at = models.DateTimeField()

    @classmethod
    def issue(cls, user: User) -> str:
        """Returns the secret, which is stored only as a hash."""
        secret = secrets.token_hex(20)
        values = {"sha256": _hashed(secret), "expires_at": timezone.now() + LINK_LIFETIME}
        cls.objects.update_or_create(user=user, defaults=values)
        return secret

    @classmethod
    def find(cls, secret: str) -> Self | None:
        live = cls.objects.filter(expires_at__gt=timezone.now(), user__is_active=True)
        return live.select_related("user").filter(sha256=_hashed(secret)).first()

    def spend(self) -> bool:
        """False if another request was first."""
        deleted, _ = SignInLink.objects.filter(sha256=self.sha256).delete()
        return bool(deleted)


class SignInAttempt(models.Model):
    """A password that was wrong or is being checked. In the database, so that every process counts it."""

    # A hash of what it counts against: a name, an address or a browser.
    allowance = models.CharField(max_length=64, db_index=True)
    at = models.DateTimeField(default=timezone.now, db_index=True)


class SentForm(models.Model):
    """A form that is being carried out, or has been."""

    digest = models.CharField(max_length=64, unique=True)
    # Empty until it is done.
    led_to = models.TextField(default="")
    at = models.DateTimeField(default=timezone.now, db_index=True)


def _hashed(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
