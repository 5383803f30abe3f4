"""The random order in which cases are labelled, so that wherever people stop, they have a uniform sample.

It depends only on the number of cases, so every later version goes on in the same order.
"""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from benchmarks.datasets.models import DatasetVersion
from benchmarks.labelling.asking import asker_for
from benchmarks.labelling.models import Draft, provenance_of
from judgments.definitions.models import DefinitionVersion
from judgments.storage import in_pages

_SEED = 48_271


class Lacking(NamedTuple):
    """A case, and the questions for which it has no label."""

    position: int
    questions: tuple[str, ...]


def lacking_in(draft: Draft) -> Sequence[Lacking]:
    """What the draft's base lacks, in order, but for what nobody could tell in an earlier draft."""
    return _lacking(draft.dataset, draft.definition, draft.dataset.created_at)


def later_than(dataset: DatasetVersion, first: int, positions: Iterable[int]) -> list[int]:
    """Those that do not come before the case at `first`."""
    ranks = _ranks(dataset.case_count)
    return sorted(position for position in set(positions) if ranks[position] >= ranks[first])


@lru_cache(maxsize=4)
def _lacking(dataset: DatasetVersion, definition: DefinitionVersion | None, _created: object) -> list[Lacking]:
    """`_created` is in the cache's key, because a restored store may give the same id to another version."""
    asker = asker_for(dataset, definition)
    settled = {(mark.position, mark.question) for mark in provenance_of(dataset).marks}
    if asker.asks_once:
        unlabelled = dataset.stored_cases().filter(labels="[]").values_list("position", flat=True)
        only = tuple(asker.labels(dataset.first_case))
        found = [Lacking(position, only) for position in unlabelled if (position, *only) not in settled]
    else:
        found = []
        for stored in in_pages(dataset.stored_cases(), by="position"):
            blank = (name for name, label in asker.labels(stored.case).items() if label is None)
            if questions := tuple(name for name in blank if (stored.position, name) not in settled):
                found.append(Lacking(stored.position, questions))
    ranks = _ranks(dataset.case_count).tolist()
    return sorted(found, key=lambda case: ranks[case.position])


def _ranks(count: int) -> Any:
    import numpy as np

    # Unlike NumPy's newer generators, this one gives the same numbers in every release.
    return np.random.RandomState(_SEED).permutation(count)
