"""Defines KG-MRI's classifier, an MLP on the vectors of raised, normal and lowered compounds."""

import warnings
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from medkg.cohort.statistics.reference_ranges import NORMAL_LIMIT, Matrix

_GROUP_SIZE, _HIDDEN_UNITS, _EPOCHS = 50, 16, 30


@dataclass(frozen=True)
class MlpModel:
    """This is the classifier of the `paper` recipe, an MLP with one hidden ReLU layer."""

    relevance: Matrix  # [compounds]: the absolute difference between the groups' mean scores
    vectors: Matrix  # [compounds, dimension]
    hidden_weights: Matrix  # [inputs, hidden units]
    hidden_bias: Matrix  # [hidden units]
    output_weights: Matrix  # [hidden units]
    intercept: Matrix  # [1]

    @classmethod
    def fit(
        cls,
        scores: Matrix,
        cases: NDArray[np.bool_],
        subjects: NDArray[np.int64],
        vectors: Matrix,
        seed: int,
    ) -> "MlpModel":
        """Fit on normal scores, [samples, compounds]. Only `RidgeModel` needs the `subjects`."""
        filled = np.nan_to_num(scores)
        relevance = abs(filled[cases].mean(0) - filled[~cases].mean(0))
        network = MLPClassifier((_HIDDEN_UNITS,), max_iter=_EPOCHS, random_state=seed)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            network.fit(
                _input_features(scores, _select_compounds(scores, relevance), vectors), cases
            )
        (hidden, output), (bias, intercept) = network.coefs_, network.intercepts_
        return cls(relevance, vectors, hidden, bias, output[:, 0], intercept)

    def contributions(self, scores: Matrix, vectors: Matrix | None = None) -> Matrix:
        """Split each sample's logit among its compounds, as [samples, compounds].

        A compound gets its input times the gradient, and an equal share of the bias terms.
        """
        vectors = self.vectors if vectors is None else vectors
        selected = _select_compounds(
            scores, np.pad(self.relevance, (0, len(vectors) - len(self.relevance)))
        )
        inputs = _input_features(scores, selected, vectors)
        hidden_gradients = (
            inputs @ self.hidden_weights + self.hidden_bias > 0
        ) * self.output_weights
        attributions = (
            (inputs * (hidden_gradients @ self.hidden_weights.T))
            .reshape(*selected.shape, -1)
            .sum(-1)
        )
        shares = (selected >= 0) / (selected >= 0).sum(1, keepdims=True).clip(1)
        attributions += shares * (hidden_gradients @ self.hidden_bias + self.intercept)[:, None]
        contributions = np.zeros((len(scores), len(vectors) + 1))
        np.put_along_axis(contributions, selected, attributions, 1)
        return contributions[:, :-1]


def _select_compounds(scores: Matrix, relevance: Matrix) -> NDArray[np.int64]:
    """Return each sample's most relevant raised, normal and lowered compounds.

    The result is [samples, 3 * group size], and a group with too few is padded with -1.
    """
    order = np.argsort(-relevance, kind="stable")
    ranked, selected = scores[:, order], np.full((len(scores), 3, _GROUP_SIZE), -1)
    for group, members in enumerate(
        (ranked > NORMAL_LIMIT, abs(ranked) <= NORMAL_LIMIT, ranked < -NORMAL_LIMIT)
    ):
        positions = members.cumsum(1) - 1
        rows, columns = np.nonzero(members & (positions < _GROUP_SIZE))
        selected[rows, group, positions[rows, columns]] = order[columns]
    return selected.reshape(len(scores), -1)


def _input_features(
    scores: Matrix, selected: NDArray[np.int64], vectors: Matrix
) -> NDArray[np.float32]:
    """Concatenate the selected compounds' vectors, each scaled by its normal score."""
    scales = np.where(selected >= 0, np.take_along_axis(scores, selected, 1), 0).astype(np.float32)
    return (vectors.astype(np.float32)[selected] * scales[..., None]).reshape(len(scores), -1)
