"""Stage routing. One request a case; its items are the route and the effort."""

from collections.abc import Mapping
from functools import cached_property
from typing import Annotated, Any, Literal, get_args

import msgspec

from judgments.core.areas.base import Section
from judgments.core.areas.toolkit.gates import answers_in, by_confidence, item_resting_on
from judgments.core.areas.toolkit.rows import Fields, Labels, check_among, check_unique
from judgments.core.areas.toolkit.wording import WordedArea
from judgments.core.cases import Case
from judgments.core.decisions import Replies, Request
from judgments.core.items import Item, ItemStatus, Kind
from judgments.core.questions import MAX_OPTIONS, Question
from judgments.core.thresholds import Probability, Thresholds

REQUEST = "routing"
NO_ROUTE = "none"

Effort = Literal["none", "minimal", "low", "medium", "high", "xhigh", "max", "ultra"]
Count = Annotated[int, msgspec.Meta(ge=0)]
rank = get_args(Effort).index


class Job(Fields):
    request: Annotated[str, msgspec.Meta(min_length=1)]
    input_tokens: Count = 200
    failures: Count = 0
    minimum_effort: Effort = "none"


class Gold(Labels):
    gold_route: str | None = None
    gold_effort: str | None = None


class Model(msgspec.Struct, forbid_unknown_fields=True):
    description: str
    # Route name to what it is for.
    routes: Annotated[dict[str, str], msgspec.Meta(min_length=1)]
    context_tokens: Count
    max_output_tokens: Count
    effort: Effort
    usd_per_million: dict[str, Annotated[float, msgspec.Meta(ge=0)]] = {}


class Settings(msgspec.Struct, forbid_unknown_fields=True):
    confidence: Probability
    output_reserve: Count
    models: Annotated[dict[str, Model], msgspec.Meta(min_length=1)]

    def __post_init__(self) -> None:
        routes = [NO_ROUTE, *(route for model in self.models.values() for route in model.routes)]
        check_unique(routes, "route name")
        if len(routes) > MAX_OPTIONS:
            raise ValueError(f"A catalogue holds at most {MAX_OPTIONS - 1} routes")


class PhaseRouting(WordedArea[Settings]):
    name = "phase-routing"
    title = "Stage routing"
    asks = "Which model should take a request?"
    caveat = "No routed model is run, so these figures do not prove savings or answer quality."
    input_shape, gold_shape, settings_shape = Job, Gold, Settings

    @cached_property
    def effort_of(self) -> dict[str, str]:
        """By route."""
        return {route: model.effort for model in self.settings.models.values() for route in model.routes}

    @classmethod
    def recognises(cls, row: Mapping[str, Any]) -> bool:
        return "request" in row and not row.keys().isdisjoint(["goldRoute", "inputTokens", "minimumEffort"])

    @cached_property
    def kinds(self) -> list[Kind]:
        gate = Thresholds(minimum=self.settings.confidence)
        return [Kind("routes", "Routes", gate, hand_off=(NO_ROUTE,)), Kind("efforts", "Efforts", gate)]

    def next_requests(self, input: Any, replies: Replies) -> dict[str, Request]:
        job = Job.of(input)
        if replies or not (models := self._able_models(job)):
            return {}
        state = {
            "request": job.request,
            "models": msgspec.to_builtins(models),
            "input_tokens": job.input_tokens,
            "output_reserve": self.settings.output_reserve,
            "failed_attempts": job.failures,
            "tools_attached": False,
        }
        routes = {
            route: f"{purpose} (model: {name})"
            for name, model in models.items()
            for route, purpose in model.routes.items()
        }
        questions: dict[str, Question] = {"route": self.wording.among("route", routes)}
        if len({model.effort for model in models.values()}) > 1:
            questions["effort"] = self.wording["effort"]
        return {REQUEST: Request(state, questions)}

    def items(self, case: Case, replies: Replies) -> list[Item]:
        routes, efforts = self.kinds
        job, gold = Job.of(case.input), self._gold(case)
        if (answers := answers_in(replies.get(REQUEST))) is None:
            status = ItemStatus.ERROR if self._able_models(job) else ItemStatus.ABSTAINED
            return [
                Item(routes.name, "route", gold.gold_route, status),
                Item(efforts.name, "effort", gold.gold_effort, status),
            ]
        route = by_confidence(answers["route"], self.settings.confidence)
        # The routed model's effort is scored. The answer about effort only has to be sure enough.
        effort = self.effort_of.get(route.label or NO_ROUTE)
        leanings = [route]
        if effort and "effort" in answers:
            leanings.append(by_confidence(answers["effort"], self.settings.confidence))
        return [
            item_resting_on(leanings, routes, "route", gold.gold_route, route.label),
            item_resting_on(leanings, efforts, "effort", gold.gold_effort, effort),
        ]

    def sections(self, input: Any) -> list[Section]:
        job = Job.of(input)
        facts = [
            f"Input tokens: {job.input_tokens:,}",
            f"Failed attempts: {job.failures}",
            f"Least effort: {job.minimum_effort}",
            f"Models that can take it: {', '.join(self._able_models(job)) or 'none'}",
        ]
        return [Section("Request", "text", job.request), Section("Constraints", "text", "\n".join(facts))]

    def _able_models(self, job: Job) -> dict[str, Model]:
        tokens = job.input_tokens + self.settings.output_reserve
        return {
            name: model
            for name, model in self.settings.models.items()
            if tokens <= model.context_tokens and rank(model.effort) >= rank(job.minimum_effort)
        }

    def _gold(self, case: Case) -> Gold:
        gold = Gold.of(case)
        check_among([gold.gold_route], [*self.effort_of, NO_ROUTE], "a route of the catalogue", "goldRoute")
        efforts = dict.fromkeys(self.effort_of.values())
        check_among([gold.gold_effort], efforts, "the effort of any model in the catalogue", "goldEffort")
        return gold
