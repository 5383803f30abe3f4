"""Inviting people, changing their roles and removing them. The team always keeps an admin."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import QuerySet

from judgments.accounts.models import PEOPLES_ROLES, Role, SignInLink, User
from judgments.core.errors import InputError

FIRST_ADMIN = "admin"


def members() -> QuerySet[User]:
    return User.objects.filter(is_active=True).order_by("username")


def admins() -> QuerySet[User]:
    return members().filter(role=Role.ADMIN).order_by("pk")


def named(name: str) -> User | None:
    """In any case and script, which SQLite cannot compare. It finds a removed person too."""
    alike = [person for person in User.objects.all() if person.username.casefold() == name.casefold()]
    return max(alike, key=lambda person: person.username == name, default=None)


def first_admin() -> User:
    """Made if the team has none."""
    if admin := admins().first():
        return admin
    with transaction.atomic():
        admin, _ = User.objects.get_or_create(username=FIRST_ADMIN)
        return _admit(admin, Role.ADMIN)


@transaction.atomic
def invite(name: str, role: str) -> User:
    """The name of someone who was removed brings them back."""
    name = _checked_name(name)
    person = named(name)
    if person and person.is_active:
        raise InputError(f"{person.username} is already on the team. Make a sign-in link for them instead.")
    return _admit(person or User(username=name), _checked_role(role))


def change_role(person: User, role: str) -> None:
    with _keeping_an_admin(person):
        person.role = _checked_role(role)
        person.save(update_fields=["role"])
        _revoke_outranking_tokens(person)


def remove(person: User) -> None:
    with _keeping_an_admin(person):
        person.is_active = False
        # A changed password ends their sessions for good.
        person.set_unusable_password()
        person.save(update_fields=["is_active", "password"])
        _revoke_outranking_tokens(person)
        SignInLink.objects.filter(user=person).delete()


def _admit(person: User, role: Role) -> User:
    person.role, person.is_active, person.last_login = role, True, None
    person.set_unusable_password()
    person.save()
    return person


@contextmanager
def _keeping_an_admin(person: User) -> Iterator[None]:
    with transaction.atomic():
        # Locked, so that two admins cannot remove each other at the same moment.
        was_admin = person in admins().select_for_update()
        yield
        if was_admin and not admins().exists():
            raise InputError(f"{person.username} is the last admin. Make someone else an admin first.")


def _revoke_outranking_tokens(person: User) -> None:
    person.token_set.exclude(role__in=[role for role in Role if person.may(role)]).delete()


def _checked_name(name: str) -> str:
    try:
        return str(User._meta.get_field("username").clean(User.normalize_username(name.strip()), None))
    except ValidationError:
        raise InputError(
            "A name has 1 to 150 letters, digits and @ . + - _ characters, and no spaces."
        ) from None


def _checked_role(role: str) -> Role:
    if role not in PEOPLES_ROLES:
        raise InputError(f"A person's role is one of {', '.join(PEOPLES_ROLES)}.")
    return Role(role)
