"""A linear classifier on an input's embedding and its character n-grams, as plain data.

Stored policies hold these weights, so a change to the features needs a new `FORMAT`.
"""

import hashlib
import zlib
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import msgspec
import numpy as np
from numpy.typing import NDArray

from judgments.core.backends.base import TRAINED
from judgments.core.backends.similarity import DIMENSIONS, Vectors
from judgments.core.cases import folded
from judgments.core.errors import InputError

FORMAT = "all-MiniLM-L6-v2 and n-grams, 1"
GRAM_LENGTHS = (2, 3, 4)
# N-grams are hashed into this many features, so the weights hold no text and have one size.
BUCKETS = 8192
LONGEST_TEXT = 2000
# A matrix has a column for each option, and these rows: the embedding, the buckets and the intercept.
ROWS = DIMENSIONS + BUCKETS + 1

Matrix = NDArray[np.float16]


class _StoredQuestion(msgspec.Struct):
    options: list[str]
    # Little-endian 16-bit floats, row by row.
    matrix: bytes


class _Stored(msgspec.Struct):
    format: str
    questions: dict[str, _StoredQuestion]


@dataclass(frozen=True, eq=False)
class Weights:
    # Both by question.
    options: dict[str, list[str]]
    matrices: dict[str, Matrix]

    @classmethod
    def decode(cls, content: bytes) -> Self:
        try:
            stored = msgspec.json.decode(content, type=_Stored)
            matrices = {
                name: np.frombuffer(each.matrix, "<f2").reshape(ROWS, len(each.options))
                for name, each in stored.questions.items()
            }
        except (msgspec.DecodeError, ValueError):
            raise InputError("These are not the weights of a trained model.") from None
        if stored.format != FORMAT:
            raise InputError("These weights are from a later release of Evalsite. Upgrade the client.")
        return cls({name: each.options for name, each in stored.questions.items()}, matrices)

    def encode(self) -> bytes:
        questions = {
            name: _StoredQuestion(self.options[name], matrix.astype("<f2").tobytes())
            for name, matrix in self.matrices.items()
        }
        return msgspec.json.encode(_Stored(FORMAT, questions))

    @cached_property
    def name(self) -> str:
        """What its answers give as their model. Any other weights have another name."""
        return f"{TRAINED}-{hashlib.sha256(self.encode()).hexdigest()[:16]}"

    def probabilities(self, question: str, vector: Vectors, grams: NDArray[np.int32]) -> dict[str, float]:
        matrix = self._floats[question]
        logits = vector @ matrix[:DIMENSIONS] + matrix[-1]
        logits += matrix[DIMENSIONS + grams].sum(axis=0) * gram_value(grams)
        shares = np.exp(logits - logits.max())
        return dict(zip(self.options[question], (shares / shares.sum()).round(6).tolist(), strict=True))

    @cached_property
    def _floats(self) -> dict[str, Vectors]:
        return {name: matrix.astype(np.float64) for name, matrix in self.matrices.items()}


def grams_of(text: str) -> NDArray[np.int32]:
    """The buckets that the text's n-grams fall into, each once."""
    spaced = f" {' '.join(folded(text[:LONGEST_TEXT]).split())} "
    grams = (spaced[at : at + length] for length in GRAM_LENGTHS for at in range(len(spaced) - length + 1))
    return np.array(sorted({zlib.crc32(gram.encode()) % BUCKETS for gram in grams}), dtype=np.int32)


def gram_value(grams: NDArray[np.int32]) -> float:
    """The value of each of a text's buckets, so that long and short texts weigh alike."""
    return float(len(grams) ** -0.5)
