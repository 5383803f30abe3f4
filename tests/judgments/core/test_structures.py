from types import SimpleNamespace

import msgspec
import pytest

from judgments.core.structures import filled_from


class Version(msgspec.Struct):
    name: str
    number: int


def test_what_is_given_goes_before_the_source_and_the_rest_of_the_source_is_left_out():
    source = SimpleNamespace(name="tickets", number=1, key="secret")
    assert msgspec.to_builtins(filled_from(source, Version, number=2)) == {"name": "tickets", "number": 2}


def test_an_attribute_of_another_type_is_refused():
    with pytest.raises(msgspec.ValidationError, match="number"):
        filled_from(SimpleNamespace(name="tickets", number=None), Version)
