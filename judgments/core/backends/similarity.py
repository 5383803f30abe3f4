"""The sentence-similarity model behind the local and the trained backend, and its download."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from judgments.core.errors import InputError, Problem

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
WEIGHTS = "onnx/model.onnx"
FILES = ("config.json", "tokenizer.json", "tokenizer_config.json", "special_tokens_map.json", WEIGHTS)
DIMENSIONS = 384
BATCH = 16
# Cosines lie close together; this spreads them before the softmax.
SHARPNESS = 20
# The model reads only its first few hundred words, and tokenising the rest of a long input is slow.
LONGEST_TEXT = 10_000

Vectors = NDArray[np.float64]


class Embedder(ABC):
    # True if it only looks vectors up.
    is_instant = False

    def __init__(self) -> None:
        self._embed_options = lru_cache(maxsize=256)(self.embed_all)

    @abstractmethod
    def embed_all(self, texts: Sequence[str]) -> Vectors:
        """A text gets the same vector alone and in any batch."""

    def embed(self, text: str) -> Vectors:
        vector: Vectors = self.embed_all((text,))[0]
        return vector

    def ahead_ms(self, text: str) -> float | None:
        """See `Reply.ahead_ms`."""
        return 0

    def shares(self, state: Vectors, options: tuple[str, ...]) -> list[float]:
        """A probability for each option, by how close its meaning is to the state's."""
        weights = np.exp(SHARPNESS * (self._embed_options(options) @ state))
        shares: list[float] = (weights / weights.sum()).round(6).tolist()
        return shares


class SimilarityModel(Embedder):
    def __init__(self, folder: Path) -> None:
        from fastembed import TextEmbedding

        super().__init__()
        _register()
        self._model = TextEmbedding(
            REPOSITORY, cache_dir=str(folder), specific_model_path=str(folder), threads=1
        )

    def embed_all(self, texts: Sequence[str]) -> Vectors:
        vectors = self._model.embed([text[:LONGEST_TEXT] for text in texts], batch_size=BATCH)
        # Rounded as stored vectors are, so that a run and a client compute with the same numbers.
        return np.array(list(vectors), dtype=np.float32).astype(np.float64)


def load_model(progress: Callable[[str], None]) -> SimilarityModel:
    """Downloads the model unless it is in the Hugging Face cache, in which case the network is not touched."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    paths = [_fetch(name, progress) for name in FILES]
    return SimilarityModel(paths[0].parent)


def _fetch(name: str, progress: Callable[[str], None]) -> Path:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    if isinstance(cached := try_to_load_from_cache(REPOSITORY, name), str):
        return Path(cached)
    progress(f"Downloading the local model, once: {name}")
    try:
        return Path(hf_hub_download(REPOSITORY, name, token=False, tqdm_class=_progress_bar(progress)))
    # The hub's client lets errors of the network, the disk and its own through, with no common base.
    except Exception as error:
        cause = f"The local model, {REPOSITORY}, could not be downloaded ({type(error).__name__})."
        remedy = (
            "It needs huggingface.co once. Check the connection, "
            "or set HF_HOME to a Hugging Face cache that holds the model, or choose another backend."
        )
        raise InputError(Problem(cause, remedy)) from error


def _progress_bar(progress: Callable[[str], None]) -> Any:
    class Bar(tqdm):  # type: ignore[type-arg]
        def __init__(self, *, total: int | None = None, initial: int = 0, **_: Any) -> None:
            super().__init__(total=total, initial=initial, mininterval=0.5)

        def display(self, *_: Any, **__: Any) -> None:
            if self.total and self.total > 10e6:
                progress(f"Downloading the local model, once: {self.n / 1e6:.0f} of {self.total / 1e6:.0f} MB")

        def close(self) -> None:
            self.disable = True

    return Bar


@cache
def _register() -> None:
    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType

    TextEmbedding.add_custom_model(
        REPOSITORY, PoolingType.MEAN, True, ModelSource(hf=REPOSITORY), dim=DIMENSIONS, model_file=WEIGHTS
    )
