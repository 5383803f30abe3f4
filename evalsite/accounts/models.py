import hashlib
import secrets
from typing import Self

from django.contrib.auth.models import AbstractUser
from django.db import models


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


class User(AbstractUser):
    role = models.CharField(max_length=16, choices=Role.choices, default=Role.VIEWER)

    def may(self, needed: Role) -> bool:
        return self.is_superuser or Role(self.role).covers(needed)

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
    name = models.CharField(max_length=100)
    role = models.CharField(max_length=16, choices=Role.choices)
    sha256 = models.CharField(max_length=64, unique=True)
    # None for a token made on the command line.
    owner = models.ForeignKey(User, null=True, on_delete=models.CASCADE)
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.name

    @classmethod
    def issue(cls, name: str, role: Role, owner: User | None = None) -> str:
        """Returns the secret, which is stored only as a hash."""
        secret = f"evs_{secrets.token_urlsafe(32)}"
        cls.objects.create(name=name, role=role, owner=owner, sha256=_hashed(secret))
        return secret

    @classmethod
    def find(cls, secret: str) -> Self | None:
        return cls.objects.select_related("owner").filter(sha256=_hashed(secret)).first()


def _hashed(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
