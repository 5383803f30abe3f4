import random

import pytest
from msgspec.structs import replace

from benchmarks.calibration.calibrate import calibrate
from benchmarks.calibration.saving import save_policy
from benchmarks.calibration.subject import Subject
from benchmarks.reports.report import report_of
from benchmarks.results.selection import Selection
from judgments.core.cases import Case
from judgments.core.errors import InputError
from judgments.core.limits import Limits
from judgments.core.thresholds import Thresholds
from tests.benchmarks.imports.recordings import published_refund_run
from tests.benchmarks.running import GUARD, ROUTING, decision, launch_cases, numbered_cases, recorded_run

pytestmark = pytest.mark.django_db

FIVE_PERCENT = Limits(0.05)


def calibrated(run, targets=FIVE_PERCENT, backend="a", confirm=False, **selection):
    return calibrate(Subject.of(run, backend, Selection(**selection)), targets, confirm=confirm)


def noisy_guard(definition=GUARD, count=1200, seed=0):
    dice = random.Random(seed)
    labels = [dice.random() < 0.5 for _ in range(count)]
    answers = [round(dice.betavariate(*((4, 1) if yes else (1, 4))), 2) for yes in labels]
    return recorded_run(numbered_cases(labels), definition, {"a": answers})


def split_run(wrong_in_test=0, **reply):
    """The sure answers of the calibration split are all right."""
    labels = "ab" * 150
    cases = [Case(n, str(n), labels[n], split="calibration" if n < 200 else "test") for n in range(300)]
    answers = [(label, 0.9) for label in labels]
    answers[150 : 200 + wrong_in_test] = [("c", 0.5)] * 50 + [("c", 0.9)] * wrong_in_test
    return recorded_run(cases, ROUTING, {"a": [decision(each, **reply) for each in answers]})


def test_the_recorded_refund_run_has_a_perfect_cut_and_no_certificate():
    run = published_refund_run()
    for targets in (FIVE_PERCENT, Limits(None, 0.05, 0.05)):
        found = calibrated(run, targets, "jev")
        assert (found.certified, found.band, found.threshold, found.groups) == (
            False,
            None,
            None,
            15,
        )
        assert found.more_labels >= found.floor - 15
        checked = found.empirical.cross_validated
        assert (found.empirical.threshold, checked.correct, checked.labelled) == (0.21, 128, 128)
        assert "only the “test” split" in found.missing
    assert report_of(run, Selection(thresholds=Thresholds.parse(0.21))).backends["jev"].correct == 128


def test_a_band_for_enforced_error_enforces_the_same_scores_on_both_sides():
    labels = [True, False] * 50 + [False, True] * 20
    run = recorded_run(numbered_cases(labels), GUARD, {"a": [0.93, 0.07] * 50 + [0.92, 0.08] * 20})
    found = calibrated(run)
    assert (found.band, found.threshold) == ([0.070000001, 0.93], None)
    figures = report_of(run, Selection(thresholds=Thresholds.parse(band=tuple(found.band)))).backends["a"]
    assert (figures.correct, figures.mistakes, figures.abstained) == (100, 0, 40)


@pytest.mark.parametrize("fallback", ["deny", "allow", "escalate"])
def test_turning_the_question_round_certifies_the_same_decisions(fallback):
    dice = random.Random(4)
    allowed = [dice.random() < 0.5 for _ in range(1000)]
    p_allow = [round(dice.betavariate(*((4, 1) if yes else (1, 4))), 2) for yes in allowed]
    targets = Limits(None, 0.04, 0.04) if fallback == "escalate" else Limits(None, 0.12, 0.12)
    forms = {"yes": (allowed, p_allow), "no": ([not each for each in allowed], [1 - p for p in p_allow])}
    counts = []
    for allow_when, (labels, answers) in forms.items():
        definition = replace(GUARD, name=allow_when, allow_when=allow_when, fallback=fallback)
        run = recorded_run(numbered_cases(labels), definition, {"a": answers})
        band = tuple(calibrated(run, targets).band)
        figures = report_of(run, Selection(thresholds=Thresholds.parse(band=band))).backends["a"]
        assert figures.rates["false_approvals"].value < targets.max_false_approvals
        assert figures.rates["false_blocks"].value < targets.max_false_blocks
        counts.append([getattr(figures, name) for name in ("false_approvals", "false_blocks", "abstained")])
    assert counts[0] == counts[1]


def test_a_band_needs_a_fallback_that_sends_cases_to_a_person():
    run, targets = noisy_guard(), Limits(None, 0.04, 0.04)
    assert "fallback “escalate”" in calibrated(run, targets).why_not
    low, high = calibrated(run, targets, fallback="escalate").band
    assert low < high


def test_held_out_labels_never_move_the_threshold_and_looks_at_them_are_counted():
    run = split_run(wrong_in_test=100)
    found = calibrated(run)
    assert (found.threshold, found.held_out, found.held_out_looks) == (0.9, None, 0)
    for _ in range(2):
        found = calibrated(run, confirm=True)
        assert (found.held_out.enforced_error, found.held_out_looks) == (1, 1)
    report_of(run, Selection(split="calibration", thresholds=Thresholds.parse(0.6)))
    report_of(run, Selection(thresholds=Thresholds.parse(0.7)))
    again = calibrated(run, Limits(0.1))
    assert (again.held_out_looks, again.attempts) == (2, 2)


def test_case_lists_and_exports_at_a_chosen_threshold_are_looks_too(signed_in):
    run, client = split_run(), signed_in("viewer")
    client.get(f"/runs/{run.pk}/cases/?threshold=0.6")
    client.get(f"/runs/{run.pk}/cases/?threshold=0.7&split=calibration")
    b"".join(client.get(f"/runs/{run.pk}/export.csv?threshold=0.8").streaming_content)
    assert calibrated(run).held_out_looks == 2


def test_it_refuses_what_no_certificate_could_stand_on():
    leaky = [Case(n % 150, str(n), "a", split="calibration" if n < 150 else "test") for n in range(200)]
    with pytest.raises(InputError, match="lies in two splits"):
        calibrated(recorded_run(leaky, ROUTING, {"a": [("a", 0.9)] * 200}))
    with pytest.raises(InputError, match="no labelled item"):
        calibrated(launch_cases(numbered_cases("a"), ROUTING, "a=offline"))
    with pytest.raises(InputError, match="need a yes/no guard"):
        calibrated(split_run(), Limits(None, 0.05))
    for targets in [(None,), (0.05, 0.05), (5,), (0,)]:
        with pytest.raises(InputError):
            calibrated(split_run(), Limits(*targets))


def test_a_policy_keeps_its_evidence_and_is_certified_only_at_the_certified_setting(signed_in):
    run = split_run(model="model-1")
    subject = Subject.of(run, "a", Selection())
    certified = save_policy(subject, FIVE_PERCENT, None, name="routing", created_by="editor")
    looser = save_policy(subject, FIVE_PERCENT, Thresholds.parse(0.5), name="routing", created_by="editor")
    assert (certified.is_certified, certified.minimum, certified.served_model) == (True, 0.9, "model-1")
    assert (looser.is_certified, looser.number) == (False, 2)
    run.delete()
    page = signed_in("viewer").get(certified.get_absolute_url()).text
    assert "certified for at most 5% error" in page
    assert certified.evidence["dataset_sha256"] in page


def test_the_fates_of_a_thousand_requests_add_up(signed_in):
    run, client = noisy_guard(count=1000), signed_in("viewer")
    for query in ["threshold=0.5", "low=0.3&high=0.7", "low=0.3&high=0.7&fallback=escalate"]:
        fates = client.get(f"/runs/{run.pk}/threshold/setting/?{query}").context["fates"]
        assert sum(int(fate.requests) for fate in fates) == 1000
        assert (fates[-1].requests != "0") == ("escalate" in query)


def test_the_api_calibrates_and_saves_a_policy(api):
    client, address = api("editor"), f"/api/v1/runs/{split_run().pk}"
    assert client.get(f"{address}/calibration?backend=a&max_error=0.05").json()["threshold"] == 0.9
    assert client.get(f"{address}/reliability?backend=a").json()["scored"] == 200
    body = {"backend": "a", "name": "routing", "max_error": 0.001}
    assert client.post(f"{address}/policies", body, content_type="application/json").status_code == 422
    saved = client.post(
        f"{address}/policies", body | {"max_error": 0.05}, content_type="application/json"
    ).json()
    assert client.get("/api/v1/policies").json()[0]["evidence"] == saved["evidence"]
