import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connections

from judgments.accounts.models import Role, Token
from judgments.core.definitions import Definition
from judgments.core.questions import YesNo
from judgments.definitions.models import DefinitionVersion
from judgments.storage import in_pages

pytestmark = pytest.mark.django_db(transaction=True)


def numbers_when_stored_at_once(wordings):
    start = threading.Barrier(len(wordings))

    def store(wording):
        try:
            connections["default"].ensure_connection()
            start.wait(timeout=30)
            return DefinitionVersion.store(Definition("guard", {"safe": YesNo(wording)})).number
        finally:
            connections.close_all()

    with ThreadPoolExecutor(len(wordings)) as threads:
        return sorted(threads.map(store, wordings))


def test_versions_stored_at_once_each_get_a_number():
    assert numbers_when_stored_at_once(list("abcdef")) == [1, 2, 3, 4, 5, 6]


def test_one_definition_stored_several_times_at_once_is_one_version():
    assert numbers_when_stored_at_once(["a"] * 6) == [1] * 6


@pytest.mark.parametrize("count", [0, 2, 3, 7])
def test_rows_come_once_each_however_the_pages_fall(db, count):
    names = [f"token {number}" for number in range(count)]
    for name in [*names, "another"]:
        Token.issue(name, Role.VIEWER)
    wanted = Token.objects.exclude(name="another").values_list("name", flat=True)
    assert list(in_pages(wanted, size=3)) == names
