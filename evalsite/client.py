"""The Python client, under the name that applications import it by."""

from judgments.client import *  # noqa: F403
from judgments.client import __all__ as __all__
