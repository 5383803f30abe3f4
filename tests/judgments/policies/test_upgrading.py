import importlib

import pytest
from django.apps import apps

from judgments.core.items import Item
from judgments.core.requirements.document import definition_from_markdown
from judgments.core.rule import joint_ruling
from judgments.core.thresholds import Thresholds
from judgments.definitions.models import DefinitionVersion
from judgments.policies.models import PolicyVersion
from tests.docs.pages import code_blocks

migration = importlib.import_module("judgments.policies.migrations.0006_keep_requirement_policies_as_strict")


@pytest.mark.parametrize("band", [(0.5, 0.5), (0.1, 0.6), (0.1, 0.9), (0.1, 0.1), (0.3, 0.9), (0.9, 0.9)])
def test_a_requirements_policy_lets_through_exactly_what_it_did(db, band):
    version = DefinitionVersion.store(
        definition_from_markdown(code_blocks("requirements.md", "markdown")[0], "rules")
    )
    fields = {"definition": version, "kind": "requirement", "fallback": "deny", "evidence": {}}
    PolicyVersion.store("rules", low=band[0], high=band[1], is_certified=True, is_stand_in=False, **fields)
    migration.tighten(apps, None)
    policy, (each, whole) = PolicyVersion.objects.get(), version.area.kinds
    assert policy.is_certified == (policy.thresholds == Thresholds(*band))
    for probability in (tenths / 10 for tenths in range(11)):
        both_bands = [each.label(probability, Thresholds(*band)), whole.label(probability)]
        items = [Item.of_probability(kind, "key", None, probability) for kind in (each, whole)]
        assert version.area.rule(policy.thresholds).ruling(items) == joint_ruling(map(each.ruling, both_bands))
