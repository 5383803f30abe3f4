"""Code review. One item a file and dimension; findings are measured beside them."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

from judgments.core.areas.base import Section
from judgments.core.areas.review.regions import Side, Submission
from judgments.core.areas.review.rounds import DIMENSIONS, Rounds, Settings
from judgments.core.areas.toolkit.gates import yes_no_kind
from judgments.core.areas.toolkit.rows import Fields, Labels, case_of, check_among
from judgments.core.areas.toolkit.wording import WordedArea
from judgments.core.cases import Case
from judgments.core.decisions import Replies, Request
from judgments.core.errors import shaped
from judgments.core.items import Item, ItemStatus, Kind, Measure

RISK, CLEAR = "risk", "clear"


class ExpectedFinding(Fields):
    path: str
    dimension: str
    region: str
    side: Side
    mechanism: str


class Gold(Labels):
    gold_screen: dict[str, dict[str, bool]] = {}
    expected_findings: list[ExpectedFinding] | None = None


class Review(WordedArea[Settings]):
    name = "review"
    title = "Code review"
    asks = "What is risky in a change, and where?"
    caveat = "These figures do not prove that a change is safe to merge; extra findings go ungraded."
    budget_ms = 120_000
    has_follow_ups = True
    measure_titles = {
        "findings_located": "Expected findings that were located",
        "mechanisms_matched": "Expected findings located with the right mechanism",
        "findings_generated": "Findings generated",
        "complete_reports": "Complete reports",
    }
    settings_shape = Settings
    input_shape = Submission

    @classmethod
    def recognises(cls, row: Mapping[str, Any]) -> bool:
        input = row.get("input")
        return isinstance(input, dict) and "files" in input and input.get("mode") in ("CHANGES", "CODEBASE")

    @classmethod
    def read_case(cls, row: Mapping[str, Any]) -> Case:
        return case_of(row, shaped(row.get("input"), Submission, "input"), Gold.in_row(row))

    @cached_property
    def kinds(self) -> list[Kind]:
        return [yes_no_kind("screens", "Screens", self.settings.band, yes=RISK, no=CLEAR)]

    def next_requests(self, input: Any, replies: Replies) -> dict[str, Request]:
        return self._rounds(input, replies).pending

    def items(self, case: Case, replies: Replies) -> list[Item]:
        rounds, kind = self._rounds(case.input, replies), self.kinds[0]
        screened = self._gold(case, rounds.submission).gold_screen
        items = []
        for path in (file.path for file in rounds.submission.files):
            labels = {name: RISK if is_risk else CLEAR for name, is_risk in screened.get(path, {}).items()}
            status = ItemStatus.ERROR if path in rounds.failed else ItemStatus.ABSTAINED
            for dimension in DIMENSIONS:
                key, gold = f"{path}: {dimension}", labels.get(dimension)
                if (probability := rounds.screens.get(path, {}).get(dimension)) is None:
                    items.append(Item(kind.name, key, gold, status))
                else:
                    items.append(Item.of_probability(kind, key, gold, probability))
        return items

    def measures(self, case: Case, replies: Replies | None) -> list[Measure]:
        rounds = self._rounds(case.input, replies or {})
        expected = self._gold(case, rounds.submission).expected_findings or []
        found = {
            (each.path, each.dimension, each.region, each.side): each.mechanism for each in rounds.findings
        }
        mechanisms = [found.get((each.path, each.dimension, each.region, each.side)) for each in expected]
        matched = sum(mechanism == each.mechanism for mechanism, each in zip(mechanisms, expected, strict=True))
        return [
            Measure("findings_located", len(expected) - mechanisms.count(None), len(expected)),
            Measure("mechanisms_matched", matched, len(expected)),
            Measure("findings_generated", len(rounds.findings)),
            Measure("complete_reports", int(rounds.is_complete), 1),
        ]

    def sections(self, input: Any) -> list[Section]:
        submission = Submission.of(input)
        sections = []
        for file in submission.files:
            title = file.path if submission.regions(file) else f"{file.path} (cannot be reviewed)"
            sections.append(Section(title, "diff" if submission.is_diff else "code", file.text))
        return sections + [Section(f"Test {test.path}", "code", test.text) for test in submission.tests]

    def conclusions(self, input: Any, replies: Replies) -> list[Section]:
        rounds = self._rounds(input, replies)
        title = "Findings" if rounds.is_complete else "Findings (the review is incomplete)"
        return [Section(title, "text", "\n".join(map(str, rounds.findings)) or "None.")]

    def _rounds(self, input: Any, replies: Replies) -> Rounds:
        return Rounds(Submission.of(input), replies, self.wording, self.settings)

    def _gold(self, case: Case, submission: Submission) -> Gold:
        gold, files = Gold.of(case), {file.path: file for file in submission.files}
        check_among(gold.gold_screen, files, "a file of this case", "goldScreen")
        for labels in gold.gold_screen.values():
            check_among(labels, DIMENSIONS, "a dimension", "goldScreen")
        for finding in gold.expected_findings or []:
            field = "expectedFindings"
            check_among([finding.path], files, "a file of this case", field)
            check_among([finding.dimension], DIMENSIONS, "a dimension", field)
            mechanisms = self.wording.without(f"mechanism.{finding.dimension}", "noIssue").options
            check_among([finding.mechanism], mechanisms, f"a mechanism of {finding.dimension}", field)
            # In a file that cannot be reviewed, the finding is simply missed.
            if regions := submission.regions(files[finding.path]):
                places = [f"{name} {region.side}" for name, region in regions.items()]
                check_among([f"{finding.region} {finding.side}"], places, f"a region of {finding.path}", field)
        return gold
