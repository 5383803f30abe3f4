import difflib
import random

import pytest

from judgments.core.areas.review import Review
from judgments.core.areas.review.regions import hunks
from judgments.core.errors import InputError
from tests.judgments.core.areas.harness import Totals, area, example, judged, play

review = area("review")
CASE = example("review", "shell-from-filename")
FOUND = {"security": 0.7, "locate": "hunk_1", "mechanism": "injection", "severity": 3}
FINDING = CASE.expected["expectedFindings"][0]


def files(*texts, mode="CODEBASE", **more):
    listed = [{"path": f"f{number}.py", "text": text} for number, text in enumerate(texts)]
    return Review.read_case({"input": {"mode": mode, "files": listed, **more}})


def steps(case, given, **options):
    return [name.split()[0] for name in play(review, case, given, **options)[0]]


def measured(case, given, **options):
    """Located, mechanisms matched, generated, complete."""
    return [count for count, _ in Totals(review, [case], lambda case: given, **options).measures.values()]


@pytest.mark.parametrize(
    ("change", "last_step", "measures"),
    [
        ({}, "owner", [1, 1, 1, 1]),
        ({"security": 0.69}, "profile", [0, 0, 0, 0]),
        ({"security": 0.2}, "profile", [0, 0, 0, 1]),
        ({"priority": (1, 0.4)}, "owner", [1, 1, 1, 0]),
        ({"locate": "noMatch"}, "locate", [0, 0, 0, 1]),
        ({"locate": ("hunk_1", 0.77)}, "locate", [0, 0, 0, 0]),
        ({"mechanism": "noIssue"}, "mechanism", [0, 0, 0, 1]),
        ({"mechanism": "exposure"}, "owner", [1, 0, 1, 1]),
        ({"severity": (3, 0.5)}, "severity", [0, 0, 0, 0]),
        ({"severity": 1}, "severity", [1, 1, 1, 1]),
        ({"owner": ("api", 0.3)}, "owner", [1, 1, 1, 0]),
    ],
)
def test_a_finding_exists_only_once_its_severity_is_sure(change, last_step, measures):
    assert steps(CASE, FOUND | change)[-1] == last_step
    assert measured(CASE, FOUND | change) == measures


def test_it_describes_its_findings():
    def described(**change):
        [section] = review.conclusions(CASE.input, play(review, CASE, FOUND | change)[0])
        return section.content

    finding = "security (injection) in media/thumbnails.py, hunk_1 (NEW)"
    assert described(severity=2) == f"Request changes: {finding}; severity 2.00 of 3, owner security"
    assert described(severity=1) == f"Comment: {finding}; severity 1.00 of 3"
    assert "owner" not in described(owner=("api", 0.3))


def test_a_failed_profile_ends_the_review_but_its_screens_count():
    def fail(name):
        return name.startswith("profile")

    assert steps(CASE, FOUND, fail=fail) == ["screen", "profile"]
    assert Totals(review, [CASE], lambda case: FOUND, fail=fail)["screens"] == (1, 0, 0, 0, 0)


def test_a_failed_follow_up_loses_only_itself():
    given = FOUND | {"correctness": 0.9}
    assert measured(CASE, given, fail=lambda name: name.startswith("locate correctness")) == [1, 1, 1, 0]


def test_a_failed_screen_is_an_error_for_its_file_alone():
    items = judged(review, files("a", "b"), fail=lambda name: name == "screen 1 of f0.py")
    assert (items["f0.py: security"].status, items["f1.py: security"].status) == ("error", "answered")


def test_a_long_file_is_screened_in_chunks_and_keeps_the_highest_risk():
    case = files("line\n" * 161)
    items = judged(review, case, lambda state, key: 0.6 if state.get("start_line") == 161 else None)
    assert items["f0.py: security"].probability == 0.6
    locate = play(review, case, {"security": 0.9})[1]["locate security in f0.py"]
    assert locate.questions["locate"].options == ["R1", "R2", "R3", "noMatch"]


def test_it_profiles_five_files_and_follows_up_eight_risks():
    made = steps(files(*"abcdefg"), {"locate": "noMatch"}, others=0.9)
    assert [made.count(step) for step in ("screen", "profile", "locate")] == [7, 5, 8]
    assert measured(files(*"abcdefg"), {"locate": "noMatch"}, others=0.9)[-1] == 0


def test_files_beyond_the_64th_request_abstain():
    case = files(*["line\n" * 161] * 33)
    items = judged(review, case)
    assert len(steps(case, {})) == 64
    assert (items["f31.py: security"].status, items["f32.py: security"].status) == ("answered", "abstained")


@pytest.mark.parametrize(
    "text", [" ", "not a diff", "@@ -1,2 +1,2 @@\n-a\n+b\n", "@@ -1 +1 @@\n-a\n+b\nstray\n"]
)
def test_a_file_that_is_no_clean_diff_is_not_sent(text):
    case = files(text, mode="CHANGES")
    assert steps(case, {}) == []
    assert {item.status for item in review.items(case, {})} == {"abstained"}
    assert measured(case, {})[-1] == 0


def test_cut_tests_leave_the_report_incomplete():
    listed = [{"path": "a.py", "text": "a", "relatedTests": ["t"]}]
    tests = [{"path": "t", "text": "start" + "x" * 2000 + "end"}]
    case = Review.read_case({"input": {"mode": "CODEBASE", "files": listed, "tests": tests}})
    [shown] = play(review, case)[1]["screen 1 of a.py"].state["related_tests"]
    assert (shown[:5], shown[-3:], len(shown) <= 1800) == ("start", "end", True)
    assert measured(case, {})[-1] == 0


def test_it_finds_every_hunk_of_a_real_diff():
    dice, words = random.Random(1), ["a\n", "\n", "-- b\n", "++ c\n", "@@ d\n", "e\x0cf\n", "\\ g\n"]
    for _ in range(200):
        old, new = (dice.choices(words, k=dice.randrange(12)) for _ in range(2))
        diff = list(difflib.unified_diff(old, new, "a", "b", n=dice.randrange(3)))
        regions = hunks("".join(diff))
        assert len(regions) == sum(line.startswith("@@") for line in diff)
        for region in regions:
            lines, other = (new, "-") if region.side == "NEW" else (old, "+")
            kept = [line[1:] + "\n" for line in region.text.split("\n")[1:] if line[0] != other]
            assert kept == lines[region.first_line - 1 : region.last_line]


@pytest.mark.parametrize(
    ("gold", "message"),
    [
        ({"goldScreen": {"other.py": {"security": True}}}, "not a file"),
        ({"goldScreen": {FINDING["path"]: {"style": True}}}, "not a dimension"),
        ({"expectedFindings": [FINDING | {"region": "hunk_2"}]}, "Choose from hunk_1 NEW"),
        ({"expectedFindings": [FINDING | {"side": "OLD"}]}, "not a region"),
        ({"expectedFindings": [FINDING | {"mechanism": "crash"}]}, "not a mechanism of security"),
    ],
)
def test_it_refuses_gold_that_cannot_match(gold, message):
    with pytest.raises(InputError, match=message):
        review.items(example("review", "shell-from-filename", **gold), {})


@pytest.mark.parametrize(
    ("listed", "message"),
    [
        ([{"path": "/a.py", "text": ""}], "must be relative"),
        ([{"path": "a.py", "text": ""}] * 2, "used twice"),
        ([{"path": "a.py", "text": "", "relatedTests": ["t"]}], "not among “tests”"),
    ],
)
def test_it_refuses_bad_files(listed, message):
    with pytest.raises(InputError, match=message):
        Review.read_case({"input": {"mode": "CODEBASE", "files": listed}})
