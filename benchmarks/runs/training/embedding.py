"""Embedding a run's texts ahead of its decisions, in batches, and keeping the vectors."""

import os
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from time import perf_counter

import numpy as np

from benchmarks.runs.models import Run
from benchmarks.runs.training.models import Embeddings
from judgments.core.backends.similarity import BATCH, DIMENSIONS, Embedder, Vectors
from judgments.core.cases import digest
from judgments.storage import in_pages

# `elapsed_ms` is NaN for a text that was embedded in a batch.
ROW = np.dtype([("key", "<i8"), ("elapsed_ms", "<f4"), ("vector", "<f4", DIMENSIONS)])
# An application embeds one input at a time, so only inputs embedded that way say what its latency will be.
TIMED_TEXTS = 100
TEXTS_STORED_AT_ONCE = 512
MOST_THREADS = 4


class StoredVectors(Embedder):
    """The vectors of the given texts. Making one, and adding to it, use the database."""

    is_instant = True

    def __init__(self, run: Run, texts: Iterable[str]) -> None:
        super().__init__()
        self._run = run
        self._keys = {text: digest(text) for text in texts}
        self._rows: dict[int, np.void] = {}
        wanted = np.fromiter(self._keys.values(), dtype=np.int64)
        for stored in in_pages(Embeddings.objects.filter(run__dataset__name=run.dataset.name), 16):
            rows = np.frombuffer(stored.rows, ROW)
            self._hold(rows[np.isin(rows["key"], wanted)])

    def embed_all(self, texts: Sequence[str]) -> Vectors:
        return np.array([self._rows[self._keys[text]]["vector"] for text in texts], dtype=np.float64)

    def ahead_ms(self, text: str) -> float | None:
        elapsed_ms = float(self._rows[self._keys[text]]["elapsed_ms"])
        return None if np.isnan(elapsed_ms) else elapsed_ms

    def missing(self) -> list[str]:
        return [text for text, key in self._keys.items() if key not in self._rows]

    def add_timed(self, model: Embedder, inputs: Sequence[str]) -> None:
        """Embed a sample of these inputs one by one, from all over the file."""
        sample = inputs[:: max(len(inputs) // TIMED_TEXTS, 1)][:TIMED_TEXTS]
        # The first call is slower than any other.
        model.embed("")
        rows = []
        for text in set(sample).intersection(self.missing()):
            started = perf_counter()
            vector = model.embed(text)
            rows.append((self._keys[text], (perf_counter() - started) * 1000, vector))
        self._store(np.array(rows, ROW))

    def add(self, model: Embedder, texts: Sequence[str]) -> None:
        batches = [texts[start : start + BATCH] for start in range(0, len(texts), BATCH)]
        with ThreadPoolExecutor(min(os.cpu_count() or 1, MOST_THREADS)) as threads:
            vectors = np.concatenate(list(threads.map(model.embed_all, batches)))
        rows = [(self._keys[text], np.nan, vector) for text, vector in zip(texts, vectors, strict=True)]
        self._store(np.array(rows, ROW))

    def _store(self, rows: np.ndarray) -> None:
        Embeddings.objects.create(run=self._run, rows=rows.tobytes())
        self._hold(rows)

    def _hold(self, rows: np.ndarray) -> None:
        self._rows.update(zip(rows["key"].tolist(), rows, strict=True))
