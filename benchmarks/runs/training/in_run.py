"""`trained` as a run asks it, and `local` beside it. Each step is stored, and so outlives a restart."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterable, Sequence
from contextlib import asynccontextmanager
from typing import Any, TypeVar

from django.db import connections
from django.db.models.functions import Now

from benchmarks.runs.models import LEASE, Run, RunBackend
from benchmarks.runs.training.embedding import TEXTS_STORED_AT_ONCE, StoredVectors
from benchmarks.runs.training.fitting import FOLDS, UNSEEN, mean_of
from benchmarks.runs.training.lessons import Course, text_of
from benchmarks.runs.training.models import Fold, Turn
from judgments.core.backends.local import LocalBackend, option_texts
from judgments.core.backends.similarity import load_model
from judgments.core.backends.trained import TrainedBackend
from judgments.core.backends.weights import Weights
from judgments.core.cases import as_text
from judgments.core.decisions import Reply, Request

Result = TypeVar("Result")
Progress = Callable[[str], None]

WAIT_FOR_TURN_S = 0.2


class TrainedInRun(TrainedBackend):
    def __init__(self, part: RunBackend) -> None:
        super().__init__()
        self._part = part

    async def prepare(self, progress: Progress) -> None:
        self._course = course = await _in_thread(Course.of, self._part)
        async with _turn(self._part.run):
            wording = [lesson.text for lesson in course.lessons]
            self._embedder = await _embedded(self._part.run, list(course.folds), wording, progress)
            if (done := len(await _in_thread(folds_of, self._part))) < FOLDS:
                features = await _in_thread(course.features, self._embedder)
                for number in range(done, FOLDS):
                    progress(f"Learning, step {number + 1} of {FOLDS}")
                    await _in_thread(self._keep, number, await _in_thread(course.fit_without, number, features))
        self._folds = await _in_thread(folds_of, self._part)
        self.weights = mean_of(self._folds)
        self._name = self.weights.name

    def answer(self, request: Request) -> Reply:
        if (fold := self._course.folds[as_text(request.state)]) == UNSEEN:
            return super().answer(request)
        reply = self._answer_with(self._folds[fold], request)
        reply.model = self._name
        reply.raw = f"Answered by fold {fold + 1} of {FOLDS}, which saw neither this case nor its group."
        return reply

    def _keep(self, number: int, weights: Weights) -> None:
        # If a lease ran out and two workers fitted this fold, both go on with the first.
        Fold.objects.get_or_create(backend=self._part, number=number, defaults={"weights": weights.encode()})


class LocalInRun(LocalBackend):
    def __init__(self, part: RunBackend) -> None:
        super().__init__()
        self._part = part

    async def prepare(self, progress: Progress) -> None:
        inputs = await _in_thread(self._inputs)
        questions = self._part.definition.definition.questions.values()
        wording = [text for question in questions for text in option_texts(question)]
        async with _turn(self._part.run):
            self._embedder = await _embedded(self._part.run, inputs, wording, progress)

    def _inputs(self) -> list[str]:
        run = self._part.run
        cases = run.dataset.cases_between(0, run.dataset.case_count, run.options.split)
        return [text_of(self._part.definition.area, case) for case in cases.values()]


def folds_of(part: RunBackend) -> list[Weights]:
    return [
        Weights.decode(bytes(fold.weights)) for fold in Fold.objects.filter(backend=part).order_by("number")
    ]


async def _embedded(
    run: Run, inputs: Sequence[str], wording: Iterable[str], progress: Progress
) -> StoredVectors:
    vectors = await _in_thread(StoredVectors, run, [*inputs, *wording])
    if vectors.missing():
        model = await asyncio.to_thread(load_model, progress)
        await _in_thread(vectors.add_timed, model, inputs)
        # A batch takes as long as if all its texts were its longest.
        texts = sorted(vectors.missing(), key=len)
        for start in range(0, len(texts), TEXTS_STORED_AT_ONCE):
            progress(f"Reading the inputs, {start:,} of {len(texts):,}")
            await _in_thread(vectors.add, model, texts[start : start + TEXTS_STORED_AT_ONCE])
    return vectors


@asynccontextmanager
async def _turn(run: Run) -> AsyncIterator[None]:
    turn = Turn.objects.filter(run=run)

    async def keep() -> None:
        while True:
            await asyncio.sleep(LEASE.total_seconds() / 4)
            await _in_thread(turn.filter(taken_until__isnull=False).update, taken_until=Now() + LEASE)

    await _in_thread(Turn.objects.get_or_create, run=run)
    while not await _in_thread(turn.exclude(taken_until__gte=Now()).update, taken_until=Now() + LEASE):  # noqa: ASYNC110
        await asyncio.sleep(WAIT_FOR_TURN_S)
    keeping = asyncio.create_task(keep())
    try:
        yield
    finally:
        keeping.cancel()
        await _in_thread(turn.update, taken_until=None)


async def _in_thread(action: Callable[..., Result], *args: Any, **kwargs: Any) -> Result:
    def call() -> Result:
        try:
            return action(*args, **kwargs)
        finally:
            connections.close_all()

    return await asyncio.to_thread(call)
