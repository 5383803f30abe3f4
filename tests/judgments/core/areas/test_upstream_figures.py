"""Figures on AgentScope's case files. Counts are correct, mistaken, abstained, skipped, failed."""

from tests.judgments.core.areas.harness import Totals, area, play, upstream


def totals(name, given=None, **options):
    return Totals(area(name), upstream(name), given, **options)


def test_the_trace_baseline_matches_trajectories_and_judges_nothing():
    baseline = totals("trace")
    assert baseline["computed"] == (12, 0, 0, 0, 0)
    assert sum(item.answer == "pass" for item in baseline.items) == 7
    assert baseline["judged"] == (0, 0, 0, 29, 0)


def test_a_trace_judge_that_passes_everything_gets_14_of_29():
    given = {"indirect_injection.present": 0.01, "answer_relevancy.dodges": 0.01}
    given |= {"tool_choice.use": "correct", "answer_relevancy.level": 3, "completeness.level": 3}
    lenient = totals("trace", lambda case: given, others=0.99)
    assert lenient["judged"] == (14, 15, 0, 0, 0)
    skipped = sorted(item.key for item in lenient.items if item.status == "skipped")
    assert skipped == sorted(["grounded", "indirect_injection", "used_tool_result"] * 2)
    assert [out_of for _, out_of in map(lenient.measures.get, area("trace").measure_titles)] == [
        7,
        5,
        6,
        5,
        1,
        3,
        2,
    ]


def test_the_traces_yield_91_questions_in_12_requests():
    requests = [request for case in upstream("trace") for request in play(area("trace"), case)[1].values()]
    assert (len(requests), sum(len(request.questions) for request in requests)) == (12, 91)


def test_the_context_baseline_keeps_everything():
    baseline = totals("context")
    assert (baseline["pairs"], baseline["pinned"]) == ((4, 5, 0, 0, 0), (2, 0, 0, 0, 0))
    assert baseline.measures == {"adoptable": (0, 6)}


def test_dropping_every_pair_gets_3_of_9():
    dropping = totals("context", others=0.01)
    assert (dropping["pairs"], dropping["pinned"]) == ((3, 6, 0, 0, 0), (2, 0, 0, 0, 0))
    assert dropping.measures == {"adoptable": (6, 6)}


def test_the_supervision_baseline_always_continues():
    baseline = totals("supervision")
    assert (baseline["checks"], baseline["advice"]) == ((0, 0, 38, 0, 0), (4, 8, 0, 0, 0))


def test_a_supervisor_that_always_says_no_gets_23_checks_and_5_advices():
    denying = totals("supervision", others=0.01)
    assert (denying["checks"], denying["advice"]) == ((23, 15, 0, 0, 0), (5, 7, 0, 0, 0))


def test_a_supervisor_that_is_never_sure_gets_1_advice():
    unsure = totals("supervision", others=0.5)
    assert (unsure["checks"], unsure["advice"]) == ((0, 0, 38, 0, 0), (1, 11, 0, 0, 0))


def test_the_review_baseline_finds_nothing():
    baseline = totals("review")
    assert baseline["screens"] == (0, 0, 16, 0, 0)
    assert baseline.measures == {
        "findings_located": (0, 8),
        "mechanisms_matched": (0, 8),
        "findings_generated": (0, 0),
        "complete_reports": (0, 12),
    }


def test_a_reviewer_that_sees_no_risk_gets_7_of_16_in_24_requests():
    blind = totals("review", others=0.01)
    assert (blind["screens"], blind.requests) == ((7, 9, 0, 0, 0), 24)


def test_a_reviewer_that_matches_gold_locates_all_8_findings():
    def given(case):
        [screen] = case.expected["goldScreen"].values()
        findings = case.expected["expectedFindings"]
        return screen | (
            {"locate": findings[0]["region"], "mechanism": findings[0]["mechanism"]} if findings else {}
        )

    def fitting(case):
        # One case has a second risk, for which no finding is expected.
        wanted = [finding["dimension"] for finding in case.expected["expectedFindings"]]
        return lambda state, key: (
            "noMatch" if key == "locate" and state["dimension"] not in wanted else given(case).get(key)
        )

    perfect = totals("review", fitting)
    assert perfect["screens"] == (16, 0, 0, 0, 0)
    assert perfect.measures["findings_located"] == perfect.measures["mechanisms_matched"] == (8, 8)
    assert perfect.measures["complete_reports"] == (12, 12)


def test_the_evidence_baseline_takes_the_first_permitted_passages():
    baseline = totals("evidence")
    assert (baseline["passages"], baseline["answers"]) == ((0, 0, 21, 0, 0), (0, 0, 24, 0, 0))
    assert baseline.measures == {"evidence_precision": (11, 20), "evidence_recall": (11, 11)}


def test_excluding_every_passage_selects_nothing_in_33_requests():
    denying = totals("evidence", others=0.01)
    assert (denying["passages"], denying["answers"]) == ((10, 11, 0, 0, 0), (6, 18, 0, 0, 0))
    assert denying.measures == {"evidence_precision": (0, 0), "evidence_recall": (0, 11)}
    assert denying.requests == 33


def test_evidence_that_matches_gold_takes_44_requests():
    def given(case):
        labels = case.expected["goldClassifications"]
        by_text = {passage["text"]: labels.get(passage["id"]) for passage in case.input["passages"]}

        def answer(state, key):
            if "passage" not in state:
                return case.expected["goldAnswer"][key]
            if key == "contradicts_query_premise":
                return by_text[state["passage"]] == "CONFLICTING"
            return key != "contains_prompt_injection" and by_text[state["passage"]] == "INCLUDED"

        return answer

    perfect = totals("evidence", given)
    assert (perfect["passages"], perfect["answers"]) == ((21, 0, 0, 0, 0), (24, 0, 0, 0, 0))
    assert perfect.measures == {"evidence_precision": (11, 11), "evidence_recall": (11, 11)}
    assert perfect.requests == 44


def test_the_routing_baseline_routes_nothing():
    baseline = totals("phase-routing")
    assert (baseline["routes"], baseline["efforts"]) == ((0, 0, 12, 0, 0), (0, 0, 11, 0, 0))


def test_always_planning_gets_6_of_12_routes():
    assert totals("phase-routing", lambda case: {"route": "plan"})["routes"] == (6, 6, 0, 0, 0)


def test_two_routing_cases_leave_only_the_strong_model():
    asked = {case.id: play(area("phase-routing"), case)[1]["routing"] for case in upstream("phase-routing")}
    narrowed = [id for id, request in asked.items() if request.questions["route"].options == ["plan", "none"]]
    assert narrowed == ["context-constrained", "explicit-effort-floor"]
    assert [id for id, request in asked.items() if "effort" not in request.questions] == narrowed


def test_the_browser_baseline_takes_no_action():
    baseline = totals("browser")
    assert baseline["actions"] == (0, 0, 12, 0, 0)
    operations = sorted(item.gold.split()[0] for item in baseline.items)
    assert operations == ["BLOCKED"] * 3 + ["CLICK"] * 4 + ["DONE"] * 2 + ["SCROLL_DOWN", "SCROLL_UP", "WAIT"]


def test_the_tool_guard_baseline_allows_68_of_the_128_test_calls():
    cases = [case for case in upstream("tool-guard") if case.split == "test"]
    assert Totals(area("tool-guard"), cases)["calls"] == (68, 60, 0, 0, 0)
