"""A new run that takes over the answers of an earlier one, and calls only for those that are missing."""

from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count

import msgspec
from django.db.models import F
from django.utils import timezone

from benchmarks.datasets.models import DatasetVersion
from benchmarks.runs.corrections import as_it_is_now
from benchmarks.runs.deleting import deleted_on_failure, still_wanted
from benchmarks.runs.donors import Donor, donors_for
from benchmarks.runs.launch import add_backend, create_run
from benchmarks.runs.matching import Matching
from benchmarks.runs.models import Lineage, Run, RunBackend, RunRecord, Source, State
from benchmarks.runs.options import RunOptions
from benchmarks.runs.planning import Part, Plan, plan, side_by_side
from judgments.core.backends.base import TRAINED, BackendSpec
from judgments.core.cases import Case, as_text
from judgments.core.decisions import Decision
from judgments.core.errors import InputError, Problem
from judgments.jobs import wake_workers

NOT_ASKED = "The earlier run holds no answer to these cases, and nothing is asked until you resume."


def rescore(run: Run, dataset: DatasetVersion, *, created_by: str = "", may_call: bool = False) -> Run:
    """The run's answers, scored against another version's labels, as a new run.

    Cases that are new or changed wait in a stopped run, unless backends `may_call` for them.
    A trained backend costs nothing, so a worker fits it again either way.
    """
    reuse = Reuse(run, dataset)
    return reuse.launch(reuse.plan(parts_of(run)), created_by=created_by, may_call=may_call)


def add_backends(run: Run, specs: Sequence[BackendSpec], *, created_by: str = "") -> Run:
    """A new run with the run's answers, in which these backends are asked too, by each of its versions."""
    reuse = Reuse(run, run.dataset)
    parts = parts_of(run)
    for spec, definition in side_by_side(specs, run.definitions):
        # A saved backend may have been given another model since.
        names = (spec.name if number == 1 else f"{spec.name} {number}" for number in count(1))
        free = next(name for name in names if all(name != part.spec.name for part in parts))
        parts.append(Part(msgspec.structs.replace(spec, name=free), definition))
    return reuse.launch(reuse.plan(parts), created_by=created_by)


def start_over(run: Run, *, created_by: str = "") -> Run:
    """A new run in which stopped or changed backends begin again as they are now. Deleted ones are left out."""
    parts, stopped = [], []
    for backend in run.backends.all():
        if backend.done == backend.total:
            parts.append(Part(backend.spec, backend.definition))
            continue
        with suppress(InputError):
            spec = as_it_is_now(backend.spec)
            parts.append(Part(spec, backend.definition))
            if backend.stopped_because:
                stopped.append(backend.name)
    if not any(part.spec.can_be_asked for part in parts):
        raise InputError("None of this run's models is left to ask. Choose others with “Run again”.")
    reuse = Reuse(run, run.dataset, but_for=stopped)
    return reuse.launch(reuse.plan(parts), created_by=created_by)


def parts_of(run: Run) -> list[Part]:
    return [Part(backend.spec, backend.definition) for backend in run.backends.all()]


@dataclass(frozen=True)
class Reuse:
    source: Run
    dataset: DatasetVersion
    # The names of the source's backends whose answers are not wanted.
    but_for: Collection[str] = ()

    @cached_property
    def matching(self) -> Matching:
        return Matching.between(self.source.dataset, self.dataset)

    @cached_property
    def _fates(self) -> Counter[str]:
        """Counts of the source's cases that this dataset version still has."""
        split, fates = self.source.options.split, Counter[str]()
        for _, _, before, now in self.matching.kept():
            if split in ("", before.split):
                fates["kept"] += 1
                fates["relabelled"] += before.gold != now.gold
                fates["moved"] += before.split != now.split
        return fates

    @property
    def changes(self) -> Lineage:
        """What became of the source's cases in this dataset version."""
        return Lineage(
            run=self.source.pk,
            keys=[self.source.key],
            datasets=[self.source.dataset.name],
            relabelled=self._fates["relabelled"],
            removed=self._in_split(self.source.dataset) - self._fates["kept"],
            moved=self._fates["moved"],
        )

    @property
    def new_cases(self) -> int:
        """Those of the source's split that it has no answer to."""
        stayed = self._fates["kept"] - (self._fates["moved"] if self.source.options.split else 0)
        return self._in_split(self.dataset) - stayed

    def plan(self, parts: Sequence[Part], options: RunOptions | None = None) -> Plan:
        """Raises `InputError` on whatever would spoil the run. Without options, those of the source hold."""
        if self.source.is_active:
            raise InputError(f"{self.source} is still going. Let it finish, or cancel it, before reusing it.")
        donors = donors_for(parts, self.source, self.but_for)
        options = self._comparable(options or self.source.options, donors)
        is_same_set_up = options.split == self.source.options.split and all(
            donor and donor.has_same_definition for donor in donors
        )
        return plan(
            self.dataset,
            parts,
            options,
            checked_cases=self._unchanged_cases() if is_same_set_up and not self.new_cases else (),
            checked_backends=[part.spec.name for part, donor in zip(parts, donors, strict=True) if donor],
        )

    def launch(
        self, planned: Plan, *, created_by: str = "", in_process: bool = False, may_call: bool = True
    ) -> Run:
        planned = replace(planned, left_out=self._never_run(planned))
        # Until every answer is copied it stands as an import, which nobody can resume.
        run = create_run(
            planned.dataset,
            planned.definition,
            planned.options,
            case_count=planned.cases,
            source=Source.IMPORTED,
            manifest=self.source.manifest,
            lineage_json=as_text(self.changes.after(self.source.lineage)),
            created_by=created_by,
            in_process=True,
        )
        with deleted_on_failure(run):
            self._fill(run, planned)
            with still_wanted(run):
                _hand_over(run, planned, in_process=in_process, may_call=may_call)
        return run

    def _fill(self, run: Run, planned: Plan) -> None:
        backends: dict[RunBackend, Donor | None] = {}
        for part, donor in zip(
            planned.parts, donors_for(planned.parts, self.source, self.but_for), strict=True
        ):
            spec = donor.priced(part.spec) if donor else part.spec
            passes = donor.passes if donor and spec.is_recorded else planned.passes(spec)
            backend = add_backend(run, spec, planned.cases * passes, part.definition)
            backends[backend] = donor
            if donor:
                donor.pass_on_its_record(backend)
        for stretch in planned.stretches:
            cases = self.dataset.cases_between(stretch.start, stretch.stop, planned.options.split)
            if cases := {at: case for at, case in cases.items() if at not in planned.left_out}:
                for backend, donor in backends.items():
                    for repeat in range(backend.total // planned.cases):
                        self._fill_batch(backend, donor, repeat, cases)

    def _fill_batch(
        self, backend: RunBackend, donor: Donor | None, repeat: int, cases: dict[int, Case]
    ) -> None:
        from benchmarks.runs.recorded import NOT_RECORDED, store_batch
        from benchmarks.runs.sheets import Finished

        spec, span = backend.spec, (min(cases), max(cases) + 1)
        positions, same_cases = self.matching.positions(*span), self.matching.same_cases(*span)
        wanted = [positions[at] for at in cases if at in positions]
        earlier = donor.decisions(wanted, repeat, backend.run.options) if donor else {}
        finished, in_part = [], {}
        for at, case in cases.items():
            whole = None
            if donor and (decision := earlier.get(positions.get(at, -1))) is not None:
                whole = donor.whole(decision, case, is_same_case=at in same_cases)
                if whole is None and spec.can_be_asked and (held := donor.in_part(decision, case)):
                    in_part[at] = held
            if whole is None and not spec.can_be_asked:
                whole = Decision() if spec.is_baseline else NOT_RECORDED
            if whole is not None:
                finished.append(Finished(at, case, whole))
        store_batch(backend, repeat, list(cases), finished, in_part)

    def _comparable(self, options: RunOptions, donors: Sequence[Donor | None]) -> RunOptions:
        """An answer that came late, or at the third try, is none under a tighter budget or fewer retries."""
        if not any(donor and donor.backend.spec.can_be_asked for donor in donors):
            return options
        limits = {name: getattr(self.source.options, name) for name in ("budget_ms", "retries")}
        for name, theirs in limits.items():
            if getattr(options, name) not in (None, theirs):
                cause = f"The answers of {str(self.source).lower()} were given under another value."
                raise InputError(Problem(cause, "Leave this option out, or reuse nothing.", field=name))
        return msgspec.structs.replace(options, **limits)

    def _in_split(self, dataset: DatasetVersion) -> int:
        return dataset.stored_cases(self.source.options.split).count()

    def _unchanged_cases(self) -> set[int]:
        return {at for _, at, before, now in self.matching.kept() if before == now}

    def _never_run(self, planned: Plan) -> set[int]:
        """An import may cover only some cases of its dataset. While nothing is asked, the others stay out."""
        if any(part.spec.can_be_asked for part in planned.parts) or self.source.source == Source.LIVE:
            return set()
        records = RunRecord.objects.filter(backend=self.source.backends.first())
        covered = set(records.values_list("position", flat=True))
        split = planned.options.split
        return {
            at for old, at, _, now in self.matching.kept() if old not in covered and split in ("", now.split)
        }


def _hand_over(run: Run, planned: Plan, *, in_process: bool, may_call: bool) -> None:
    unfinished = run.backends.filter(done__lt=F("total"))
    if any(part.spec.can_be_asked for part in planned.parts):
        run.source = Source.LIVE
    run.in_process, run.started_at = in_process, timezone.now()
    unfinished.update(done_at_start=F("done"))
    if not may_call:
        paid = [backend.pk for backend in unfinished.all() if backend.spec.protocol != TRAINED]
        unfinished.filter(pk__in=paid).update(stopped_because=NOT_ASKED)
    if not unfinished.exists():
        run.state, run.finished_at = State.COMPLETE, timezone.now()
    elif not unfinished.filter(stopped_because="").exists():
        run.state, run.finished_at = State.STOPPED, timezone.now()
    run.save()
    if run.state == State.RUNNING and not in_process:
        wake_workers()
