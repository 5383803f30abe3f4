"""The common ground of areas that build their requests from a definition's wording and settings."""

from typing import Generic, TypeVar

from judgments.core.areas.base import Area, shaped
from judgments.core.areas.gates import undecided
from judgments.core.areas.wording import Wording
from judgments.core.cases import Case
from judgments.core.definitions import Definition
from judgments.core.items import Item

Settings = TypeVar("Settings")


class WordedArea(Area, Generic[Settings]):
    settings_shape: type[Settings]

    def __init__(self, definition: Definition) -> None:
        super().__init__(definition)
        self.wording = Wording(definition, self.default_definition())
        self.settings = shaped(definition.settings, self.settings_shape, "settings")

    def baseline(self, case: Case) -> list[Item]:
        """Unless an area says otherwise, today's workflow judges nothing."""
        return undecided(self.items(case, {}))
