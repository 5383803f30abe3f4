import pytest

from judgments.core.errors import InputError
from judgments.core.questions import Answer
from tests.judgments.core.areas.harness import area, example, judged, outcome

routing = area("phase-routing")


def case(**changes):
    return example("phase-routing", "unit-fact", **changes)


def routes(judge=routing, **changes):
    return judge.next_requests(case(**changes).input, {})["routing"].questions["route"].options


@pytest.mark.parametrize(
    ("route", "effort", "expected"),
    [
        (("plan", 0.85), ("low", 0.9), ["plan", "high"]),
        (("plan", 0.84), "high", ["abstained", "abstained"]),
        ("utility", ("low", 0.89), ["abstained", "abstained"]),
        ("none", ("low", 0.5), ["none", "abstained"]),
    ],
)
def test_the_effort_is_the_routed_models_own_but_must_be_sure(route, effort, expected):
    assert list(map(outcome, judged(routing, case(), {"route": route, "effort": effort}).values())) == expected


def test_it_gates_on_the_backends_own_confidence_and_otherwise_works_one_out():
    def route(confidence):
        shares = {"plan": 0.91, "execute": 0.03, "utility": 0.03, "none": 0.03}
        item = judged(routing, case(), {"route": Answer(None, "plan", shares, confidence)})["route"]
        return item.status, item.score

    assert (route(0.5), route(None)) == (("abstained", 0.5), ("answered", 0.88))


def test_a_model_is_dropped_once_the_input_and_the_reserve_exceed_its_context():
    assert routes(inputTokens=7500) == ["plan", "execute", "utility", "none"]
    assert routes(inputTokens=7501) == routes(minimumEffort="medium") == ["plan", "none"]


def test_with_no_model_left_nothing_is_sent_and_both_items_abstain():
    hopeless = case(minimumEffort="ultra")
    assert routing.next_requests(hopeless.input, {}) == {}
    assert [item.status for item in routing.items(hopeless, {})] == ["abstained", "abstained"]


def test_the_catalogue_comes_from_the_definition():
    model = {"description": "Ours", "routes": {"chat": "Talk"}, "effort": "low"}
    own = area("phase-routing", models={"ours": model | {"context_tokens": 4000, "max_output_tokens": 500}})
    assert routes(own) == ["chat", "none"]
    with pytest.raises(InputError, match="“utility” is not a route of the catalogue"):
        own.items(case(), {})
    with pytest.raises(InputError, match="“high” is not the effort of any model"):
        own.items(case(goldRoute="chat", goldEffort="high"), {})
