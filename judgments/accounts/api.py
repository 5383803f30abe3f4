from datetime import datetime
from typing import Any

from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Field, Router, Schema

from judgments.accounts import people, tokens
from judgments.accounts.access import ADMINS, sent_token
from judgments.accounts.models import Role, Token, User
from judgments.accounts.welcome import invitation_url

router = Router(tags=["team"], auth=ADMINS)


class NameAndRole(Schema):
    name: str
    role: Role


class NewRole(Schema):
    role: Role


class Person(Schema):
    id: int
    name: str = Field(validation_alias="username")
    role: Role
    last_sign_in: datetime | None = Field(validation_alias="last_login")


class Invitation(Schema):
    person: Person
    link: str


class ListedToken(Schema):
    id: int
    name: str
    role: Role
    owner: str | None = Field(None, validation_alias="owner.username")
    created_at: datetime


class NewToken(Schema):
    token: ListedToken
    secret: str


@router.get("/people", response=list[Person])
def list_people(request: HttpRequest) -> Any:
    return people.members()


@router.post("/people", response={201: Invitation})
def invite_person(request: HttpRequest, body: NameAndRole) -> Any:
    """Pass the link on to them. It works once."""
    return _invitation(request, people.invite(body.name, body.role))


@router.post("/people/{int:id}/link", response={201: Invitation})
def make_sign_in_link(request: HttpRequest, id: int) -> Any:
    """For someone who has lost their invitation or their password."""
    return _invitation(request, get_object_or_404(people.members(), pk=id))


@router.put("/people/{int:id}/role", response=Person)
def change_role(request: HttpRequest, id: int, body: NewRole) -> Any:
    """Revokes those of their tokens that the new role does not cover."""
    person = get_object_or_404(people.members(), pk=id)
    people.change_role(person, body.role)
    return person


@router.delete("/people/{int:id}", response={204: None})
def remove_person(request: HttpRequest, id: int) -> None:
    """Ends their sessions and revokes their tokens. Their reviews and sign-offs stay."""
    people.remove(get_object_or_404(people.members(), pk=id))


@router.get("/tokens", response=list[ListedToken])
def list_tokens(request: HttpRequest) -> Any:
    return tokens.all_tokens()


@router.post("/tokens", response={201: NewToken})
def make_token(request: HttpRequest, body: NameAndRole) -> Any:
    """The secret is shown this once. But for an ingest token, it has the same owner as the token that asks."""
    asking = sent_token(request)
    secret = tokens.make_token(body.name, body.role, asking.owner if asking else None)
    return {"token": Token.find(secret), "secret": secret}


@router.delete("/tokens/{int:id}", response={204: None})
def revoke_token(request: HttpRequest, id: int) -> None:
    get_object_or_404(Token, pk=id).delete()


def _invitation(request: HttpRequest, person: User) -> Any:
    return {"person": person, "link": invitation_url(request, person)}
