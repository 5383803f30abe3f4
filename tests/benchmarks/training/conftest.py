import zlib

import numpy as np
import pytest

from judgments.core.backends.similarity import DIMENSIONS, Embedder


class WordCounts(Embedder):
    """Stands in for the local model, and notes each text that it is given."""

    def __init__(self):
        super().__init__()
        self.texts = []

    def embed_all(self, texts):
        self.texts += texts
        vectors = np.zeros((len(texts), DIMENSIONS), dtype=np.float32)
        for vector, text in zip(vectors, texts, strict=True):
            vector[[zlib.crc32(word.encode()) % DIMENSIONS for word in ["", *text.split()]]] = 1
        return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float64)


@pytest.fixture
def embedder(monkeypatch):
    embedder = WordCounts()
    for module in ("judgments.core.backends.similarity", "benchmarks.runs.training.in_run"):
        monkeypatch.setattr(f"{module}.load_model", lambda progress: embedder)
    return embedder
