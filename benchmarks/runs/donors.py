"""A backend of an earlier run, whose answers a backend of a new run may take over."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from benchmarks.runs.models import Run, RunBackend, RunRecord, read_replies
from benchmarks.runs.options import RunOptions
from benchmarks.runs.planning import Part
from judgments.core.backends.base import BackendSpec
from judgments.core.cases import Case
from judgments.core.decisions import Decision, Reply

PRICES = ("usd_per_million_input", "usd_per_million_output", "usd_per_million_cached_input")


@dataclass(frozen=True)
class Donor:
    """Failures are taken over like answers: to ask only those again would flatter the backend."""

    backend: RunBackend
    taker: Part

    @property
    def has_same_definition(self) -> bool:
        return self.backend.definition.content == self.taker.definition.content

    @property
    def passes(self) -> int:
        return self.backend.total // self.backend.run.case_count

    def priced(self, spec: BackendSpec) -> BackendSpec:
        """Reused answers keep their cost, whatever the prices are now."""
        prices = {name: getattr(self.backend.spec, name) for name in PRICES}
        return spec if self.backend.spec.cost_usd(0, 0) is None else replace(spec, **prices)

    def pass_on_its_record(self, taker: RunBackend) -> None:
        """The pauses that it took to get these answers, and how well they were timed, go with them."""
        RunBackend.objects.filter(pk=taker.pk).update(worker_lag_ms=self.backend.worker_lag_ms)
        for pause in self.backend.pauses.all():
            pause.pk, pause.backend = None, taker
            pause.save()

    def decisions(self, positions: list[int], repeat: int, options: RunOptions) -> dict[int, Decision]:
        """Those of the same pass and no other, by their position in the earlier run, marked as reused."""
        run = self.backend.run
        if run.options.variation_of(repeat) != options.variation_of(repeat):
            return {}
        records = RunRecord.objects.filter(backend=self.backend, repeat=repeat, position__in=positions)
        decisions = {
            position: Decision(read_replies(replies), elapsed_ms)
            for position, replies, elapsed_ms in records.values_list("position", "replies", "elapsed_ms")
        }
        for decision in decisions.values():
            for reply in decision.replies.values():
                if reply.attempts:
                    reply.reused_from = reply.reused_from or run.pk
        return decisions

    def whole(self, decision: Decision, case: Case, *, is_same_case: bool) -> Decision | None:
        """The decision on the case, if the earlier one answers every request that it takes now."""
        if is_same_case and self.has_same_definition:
            return decision
        if not self.taker.spec.can_be_asked:
            return None
        held, replies = _by_request(decision), dict[str, Reply]()
        while requests := self.taker.definition.area.next_requests(case.input, replies):
            for name, request in requests.items():
                if (reply := held.pop(request.sha256, None)) is None:
                    return None
                replies[name] = reply
        return Decision(replies, sum(reply.elapsed_ms or 0 for reply in replies.values()) if replies else None)

    def in_part(self, decision: Decision, case: Case) -> dict[str, Reply]:
        """The earlier replies, by their request's hash, if any may spare a call."""
        area, held = self.taker.definition.area, _by_request(decision)
        asked = {request.sha256 for request in area.next_requests(case.input, {}).values()}
        return held if area.has_follow_ups else {sha256: held[sha256] for sha256 in held.keys() & asked}


def donors_for(parts: Sequence[Part], source: Run, but_for: Collection[str] = ()) -> list[Donor | None]:
    """For each part, the source's backend with the same model behind it.

    A backend that is entered twice on one definition is asked twice, as a repeat is.
    """
    backends = list(source.backends.exclude(name__in=but_for))
    offers = [
        (place, Donor(backend, part))
        for place, part in enumerate(parts)
        for backend in backends
        if backend.spec.is_same_model(part.spec)
    ]
    offers.sort(key=lambda offer: _distance(offer[1]))
    chosen: dict[int, Donor] = {}
    taken = set()
    for place, donor in offers:
        if place not in chosen and (use := (donor.backend.pk, donor.taker.definition.content)) not in taken:
            chosen[place] = donor
            taken.add(use)
    return [chosen.get(place) for place in range(len(parts))]


def _distance(donor: Donor) -> tuple[bool, bool]:
    return not donor.has_same_definition, donor.backend.name != donor.taker.spec.name


def _by_request(decision: Decision) -> dict[str, Reply]:
    return {reply.request_sha256: reply for reply in decision.replies.values() if reply.request_sha256}
