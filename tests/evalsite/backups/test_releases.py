import json

import pytest

from tests.evalsite.backups.release_store import RELEASES, figures_of


@pytest.mark.parametrize("store", sorted(RELEASES.glob("*.zip")), ids=lambda path: path.stem)
def test_a_store_of_an_earlier_release_opens_and_gives_the_same_figures(store, install):
    install.run("restore", store)
    figures = figures_of(install)
    assert figures
    assert figures == json.loads(store.with_suffix(".json").read_text())
