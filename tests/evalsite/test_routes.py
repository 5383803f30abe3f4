"""Every route in the URL configuration, as every role and as nobody."""

import re
import uuid
from dataclasses import dataclass

import pytest
from django.test import Client
from django.urls import URLResolver, get_resolver

from evalsite.api import api as ninja_api
from judgments.accounts.access import Bearer

API = "/api/v1/"
PEOPLE = ["viewer", "reviewer", "editor", "admin"]
# Spelled out here, so that the test does not take the product's word for it.
ADMITTED = {
    "viewer": {"viewer", "reviewer", "editor", "admin"},
    "reviewer": {"reviewer", "editor", "admin"},
    "editor": {"editor", "admin"},
    "admin": {"admin"},
    "ingest": {"ingest", "editor", "admin"},
}
# The metrics ask for a token themselves.
OPEN_PAGES = {"health", "metrics", "sign-in", "invitation", "welcome"}
OWN_ACCOUNT = {"sign-out", "revoke-token"}
POSTS_THAT_STORE_NOTHING = {"/api/v1/requirements/parse"}
PARAMETER = re.compile(r"<(?:(\w+):)?\w+>|\{(?:(\w+):)?\w+\}")


@dataclass(frozen=True)
class Route:
    name: str
    pattern: str
    roles: tuple[str, ...]
    method: str = "GET"

    @property
    def path(self):
        """Of something that does not exist, so that an admitted request changes nothing."""
        return PARAMETER.sub(lambda match: _sample(match[1] or match[2]), self.pattern)

    def admits(self, role):
        return any(role in ADMITTED[declared] for declared in self.roles)

    def __str__(self):
        return f"{self.method} {self.pattern}"


def _sample(converter):
    return str(uuid.UUID(int=1)) if converter == "uuid" else "987654"


def _patterns(resolver, prefix="/"):
    for entry in resolver.url_patterns:
        if not isinstance(entry, URLResolver):
            yield prefix + str(entry.pattern), entry
        elif entry.app_name != "ninja":
            yield from _patterns(entry, prefix + str(entry.pattern))


def pages():
    for pattern, entry in _patterns(get_resolver()):
        role = getattr(entry.callback, "required_role", None)
        yield Route(entry.name, pattern, (role.value,) if role else ())


def api_routes():
    for router in ninja_api._get_bound_routers():
        for path, view in router.path_operations.items():
            pattern = API + f"{router.prefix}/{path}".lstrip("/")
            for operation in view.operations:
                bearers = [check for check in operation.auth_callbacks if isinstance(check, Bearer)]
                roles = tuple(role.value for bearer in bearers for role in bearer.roles)
                for method in operation.methods:
                    yield Route(operation.view_func.__name__, pattern, roles, method)


def call(client, route):
    return client.generic(route.method, route.path, "{}", "application/json").status_code


def test_every_page_declares_a_role_or_is_known_to_be_open():
    assert {page.name for page in pages() if not page.roles} == OPEN_PAGES


@pytest.mark.parametrize("page", [page for page in pages() if page.roles], ids=str)
def test_a_page_admits_its_role_and_those_above(page, signed_in, api):
    for nobody in (Client(), api("admin")):
        for response in (nobody.get(page.path), nobody.post(page.path)):
            assert response.status_code == 302
            assert response.url.startswith("/sign-in/")
    for role in PEOPLE:
        client = signed_in(role)
        shown, posted = client.get(page.path).status_code, client.post(page.path).status_code
        if page.admits(role):
            assert shown not in (401, 403), role
        else:
            assert {shown, posted} - {405} == {403}, role


def test_no_page_that_only_takes_posts_admits_a_viewer(signed_in):
    viewer = signed_in("viewer")
    open_to_viewer = [page for page in pages() if page.admits("viewer")]
    assert {page.name for page in open_to_viewer if viewer.get(page.path).status_code == 405} == OWN_ACCOUNT


@pytest.mark.parametrize("route", list(api_routes()), ids=str)
def test_an_api_route_admits_its_role_and_those_above(route, signed_in, api):
    assert route.roles
    assert call(Client(), route) == 401
    assert call(Client(headers={"Authorization": "Bearer evs_unknown"}), route) == 401
    assert call(signed_in("admin"), route) == (200 if route.name == "describe_api" else 401)
    for role in [*PEOPLE, "ingest"]:
        status = call(api(role), route)
        if route.admits(role):
            assert status not in (401, 403, 405), role
            assert status < 500, role
        else:
            assert status == 403, role


def test_a_viewers_token_only_reads():
    sending = {route.pattern for route in api_routes() if route.admits("viewer") and route.method != "GET"}
    assert sending <= POSTS_THAT_STORE_NOTHING


def test_an_ingest_token_only_sends_records_and_reads_a_policy(api):
    application = api("ingest")
    admitted = [route for route in api_routes() if call(application, route) != 403]
    assert {PARAMETER.sub("*", str(route)) for route in admitted} == {
        "POST /api/v1/records",
        "GET /api/v1/purposes/*/policy",
        "GET /api/v1/weights/*",
    }


def test_the_description_lists_every_api_route(api):
    paths = api("viewer").get(f"{API}openapi.json").json()["paths"]
    assert sum(map(len, paths.values())) == len(list(api_routes())) - 1


def test_every_api_route_declares_what_it_answers(api):
    def is_declared(response):
        (content,) = response["content"].values()
        schema = content["schema"].get("items", content["schema"])
        return not {"$ref", "anyOf", "format"}.isdisjoint(schema)

    undeclared = [
        f"{method} {path}"
        for path, methods in api("viewer").get(f"{API}openapi.json").json()["paths"].items()
        for method, route in methods.items()
        for status, response in route["responses"].items()
        if status != "204" and not is_declared(response)
    ]
    assert undeclared == []
