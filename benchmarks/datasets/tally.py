"""Counting cases into a summary, once, while they are read."""

import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterator

from benchmarks.datasets.summary import MAX_COUNTED, CaseSets, Summary
from judgments.core import sizes
from judgments.core.cases import Case, digest, fingerprint
from judgments.core.errors import MAX_PROBLEMS, InputError, Problem

_EXAMPLES = 5
_BATCH_CASES = 5_000


class Tally:
    """What grows with the number of cases lives in a temporary database, so memory stays flat."""

    def __init__(self) -> None:
        self._summary = Summary()
        self._labels: defaultdict[str, dict[str, int]] = defaultdict(dict)
        self._batch: list[tuple[object, ...]] = []
        self._database = sqlite3.connect("")
        self._database.execute(
            "CREATE TABLE cases (position, line, id, exact, input, label, group_name, split)"
        )

    def close(self) -> None:
        self._database.close()

    def add(self, position: int, line: int | None, case: Case, labels: list[tuple[str, str]]) -> None:
        if not labels:
            self._summary.unlabelled += 1
        for question, label in labels:
            if self._has_room(self._labels, question):
                self._count(self._labels[question], label)
        if case.scenario:
            self._count(self._summary.scenarios, case.scenario)
        if case.split:
            self._count_split(case.split, line)
        self._batch.append(
            (
                position,
                line,
                case.id,
                None if case.input is None else digest(case.input),
                None if case.input is None else fingerprint(case.input),
                repr(sorted(labels)) if labels else None,
                case.group,
                case.split or None,
            )
        )
        if len(self._batch) >= _BATCH_CASES:
            self._flush()

    def repeated_ids(self) -> Iterator[Problem]:
        self._flush()
        query = "SELECT id, MIN(line), MAX(line) FROM cases GROUP BY id HAVING COUNT(*) > 1 ORDER BY 3 LIMIT ?"
        for case_id, first, last in self._database.execute(query, [MAX_PROBLEMS]).fetchall():
            where = f"on line {first}" if first else "by another case"
            cause = f"The id “{case_id[:80]}” is also used {where}."
            yield Problem(cause, "Give each case its own id, or leave the ids out.", last, "id")

    def summary(self) -> Summary:
        self._flush()
        summary = self._summary
        summary.labels_by_question = {name: _commonest_first(seen) for name, seen in self._labels.items()}
        summary.scenarios = _commonest_first(summary.scenarios)
        # GROUP BY sorts. COUNT(DISTINCT) fills a tree at random, which is slow once it outgrows the cache.
        group = "COALESCE(group_name, input, position)"
        groups = f"SELECT 1 FROM cases GROUP BY {group}"
        [summary.groups] = self._database.execute(f"SELECT COUNT(*) FROM ({groups})").fetchone()
        labelled = f"SELECT COALESCE(split, '') AS name FROM cases WHERE label IS NOT NULL GROUP BY 1, {group}"
        by_split = f"SELECT name, COUNT(*) FROM ({labelled}) GROUP BY 1"
        summary.labelled_groups = dict(self._database.execute(by_split))
        summary.duplicate_inputs = self._sets_of("input", differing_in="position")
        if summary.duplicate_inputs.sets:
            summary.conflicting_labels = self._sets_of("input", differing_in="label")
            summary.inputs_in_two_splits = self._sets_of("exact", differing_in="split")
            summary.spellings_in_two_splits = self._sets_of("input", differing_in="split")
        summary.groups_in_two_splits = self._sets_of("group_name", differing_in="split")
        return summary

    def _has_room(self, counts: dict[str, int] | dict[str, dict[str, int]], name: str) -> bool:
        if name in counts or (len(counts) < MAX_COUNTED and len(name) <= MAX_COUNTED):
            return True
        self._summary.is_partial = True
        return False

    def _count(self, counts: dict[str, int], name: str) -> None:
        if self._has_room(counts, name):
            counts[name] = counts.get(name, 0) + 1

    def _count_split(self, split: str, line: int | None) -> None:
        splits = self._summary.splits
        if split not in splits:
            remedy = "Check that this column holds names such as calibration and test."
            if len(splits) >= sizes.MAX_SPLITS:
                cause = f"There are more than the limit of {sizes.MAX_SPLITS} splits."
                raise InputError(Problem(cause, remedy, line, "split"))
            if len(split) > sizes.MAX_NAME_CHARACTERS or "\0" in split:
                raise InputError(Problem("This cannot be the name of a split.", remedy, line, "split"))
        splits[split] = splits.get(split, 0) + 1

    def _flush(self) -> None:
        self._database.executemany("INSERT INTO cases VALUES (?, ?, ?, ?, ?, ?, ?, ?)", self._batch)
        self._batch.clear()

    def _sets_of(self, shared: str, *, differing_in: str) -> CaseSets:
        sets = self._database.execute(
            f"SELECT {shared}, COUNT(*), MIN({differing_in}), MAX({differing_in}) FROM cases"
            f" WHERE {shared} IS NOT NULL GROUP BY 1 HAVING MIN({differing_in}) < MAX({differing_in})"
            " ORDER BY MIN(position)"
        )
        first_with = f"SELECT position FROM cases WHERE {shared} = ? AND {differing_in} = ? LIMIT 1"
        found = CaseSets()
        for key, cases, *values in sets:
            found.sets += 1
            found.cases += cases
            if len(found.examples) < _EXAMPLES:
                one, other = sorted(self._database.execute(first_with, [key, v]).fetchone()[0] for v in values)
                found.examples.append((one, other))
        return found


def _commonest_first(counts: dict[str, int]) -> dict[str, int]:
    return dict(Counter(counts).most_common())
