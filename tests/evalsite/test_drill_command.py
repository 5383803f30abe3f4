import json

import pytest
from click.testing import CliRunner
from django.db import connection
from django.test.utils import CaptureQueriesContext

from evalsite.cli import drill, main
from judgments.core.areas import BUILT_IN
from judgments.definitions.models import DefinitionVersion
from judgments.policies.models import PolicyVersion
from judgments.purposes.creating import create_purpose


@pytest.fixture(autouse=True)
def store(db, monkeypatch):
    monkeypatch.setattr(drill, "open_store", lambda: None)


def test_it_drills_the_tool_guard_by_default():
    result = CliRunner().invoke(main, ["drill"])
    assert (result.exit_code, "8 of 8 checks passed" in result.output) == (0, True)


@pytest.mark.parametrize(("cut", "status"), [(0.7, 0), (0, 1)])
def test_it_drills_the_stored_policy_and_writes_nothing(cut, status):
    policy = PolicyVersion.store(
        "refunds",
        definition=DefinitionVersion.store(BUILT_IN["tool-guard"].default_definition()),
        kind="calls",
        served_model="m",
        low=cut,
        high=cut,
        fallback="deny",
        is_certified=False,
        is_stand_in=True,
        evidence={},
    )
    create_purpose("refund-guard", policy, "admin")
    with CaptureQueriesContext(connection) as queries:
        result = CliRunner().invoke(main, ["drill", "refund-guard", "--json"])
    document = json.loads(result.stdout)
    assert (result.exit_code, document["policy"], document["passed"]) == (status, "refunds v1", status == 0)
    assert {query["sql"].split()[0] for query in queries} == {"SELECT"}


def test_it_names_a_purpose_that_does_not_exist():
    result = CliRunner().invoke(main, ["drill", "nothing"])
    assert (result.exit_code, "no purpose called “nothing”" in result.output) == (2, True)
