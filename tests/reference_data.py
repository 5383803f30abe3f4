"""Other people's data, read in place from a folder beside the checkout."""

import os
from pathlib import Path

import pytest

FOLDER = Path(os.environ.get("EVALSITE_REFERENCE_DATA", Path(__file__).parents[2] / "shared" / "data"))


def reference(name):
    path = FOLDER / name
    if not path.exists():
        pytest.skip(f"{name} is absent; point EVALSITE_REFERENCE_DATA at a folder that holds it")
    return path
