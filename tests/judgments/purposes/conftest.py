import pytest

from tests.judgments.purposes.guarded import Guarded


@pytest.fixture
def guard(api):
    return Guarded(api("admin"))


@pytest.fixture
def colleague(api):
    return Guarded(api("reviewer", "colleague"))
