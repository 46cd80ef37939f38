"""KG-MRI's classifier: an MLP on the vectors of a sample's raised, normal and lowered compounds."""

import warnings
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from medkg.cohort.statistics.reference_ranges import NORMAL, Matrix

_GROUP, _HIDDEN, _EPOCHS = 50, 16, 30


@dataclass(frozen=True)
class PaperModel:
    """A compound is the more relevant the more its mean score differs between the groups."""

    relevance: Matrix
    vectors: Matrix
    hidden: Matrix
    bias: Matrix
    output: Matrix
    intercept: Matrix

    @classmethod
    def fit(
        cls,
        scores: Matrix,
        cases: NDArray[np.bool_],
        subjects: NDArray[np.int64],
        vectors: Matrix,
        seed: int,
    ) -> "PaperModel":
        filled = np.nan_to_num(scores)
        relevance = abs(filled[cases].mean(0) - filled[~cases].mean(0))
        network = MLPClassifier((_HIDDEN,), max_iter=_EPOCHS, random_state=seed)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            network.fit(_matrices(scores, _slots(scores, relevance), vectors), cases)
        (hidden, output), (bias, intercept) = network.coefs_, network.intercepts_
        return cls(relevance, vectors, hidden, bias, output[:, 0], intercept)

    def contributions(self, scores: Matrix, vectors: Matrix | None = None) -> Matrix:
        """[samples, compounds], summing to the logit: each input times the slope at it."""
        vectors = self.vectors if vectors is None else vectors
        slots = _slots(scores, np.pad(self.relevance, (0, len(vectors) - len(self.relevance))))
        inputs = _matrices(scores, slots, vectors)
        slopes = (inputs @ self.hidden + self.bias > 0) * self.output
        parts = (inputs * (slopes @ self.hidden.T)).reshape(*slots.shape, -1).sum(-1)
        shares = (slots >= 0) / (slots >= 0).sum(1, keepdims=True).clip(1)
        parts += shares * (slopes @ self.bias + self.intercept)[:, None]
        contributions = np.zeros((len(scores), len(vectors) + 1))
        np.put_along_axis(contributions, slots, parts, 1)
        return contributions[:, :-1]


def _slots(scores: Matrix, relevance: Matrix) -> NDArray[np.int64]:
    """[samples, 150]: the most relevant compounds of each group, padded with -1."""
    order = np.argsort(-relevance, kind="stable")
    ranked, slots = scores[:, order], np.full((len(scores), 3, _GROUP), -1)
    for group, members in enumerate((ranked > NORMAL, abs(ranked) <= NORMAL, ranked < -NORMAL)):
        places = members.cumsum(1) - 1
        rows, columns = np.nonzero(members & (places < _GROUP))
        slots[rows, group, places[rows, columns]] = order[columns]
    return slots.reshape(len(scores), -1)


def _matrices(scores: Matrix, slots: NDArray[np.int64], vectors: Matrix) -> NDArray[np.float32]:
    levels = np.where(slots >= 0, np.take_along_axis(scores, slots, 1), 0).astype(np.float32)
    return (vectors.astype(np.float32)[slots] * levels[..., None]).reshape(len(scores), -1)
