"""The default classifier: a weighted sum over whichever compounds a sample has.

The weights are a ridge regression's, under a prior in which compounds with like vectors have like
weights. It keeps only sums over the training samples, from which it is solved again for any panel.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar
from sklearn.model_selection import StratifiedGroupKFold

from medkg.cohort.ranges import Matrix

Mask = NDArray[np.bool_]
_SHARED = 0.5  # of a weight's variance, with like compounds
_NOISE = 2.0  # the labels' variance that no compound explains, against what all explain
_CLOSENESS = 5.0


def likeness(vectors: Matrix, others: Matrix, centre: Matrix) -> Matrix:
    """A Gaussian kernel on directions from the panel's centre. A zero vector is like nothing."""
    units = []
    for group in (vectors, others):
        centred = group - centre
        units.append(centred / np.linalg.norm(centred, axis=1, keepdims=True).clip(1e-9))
    placed = np.outer(vectors.any(1), others.any(1))
    return np.asarray(np.exp(_CLOSENESS * (units[0] @ units[1].T - 1)) * placed)


@dataclass(frozen=True)
class SetModel:
    products: Matrix  # [compounds, compounds]: of the training scores
    signals: Matrix  # [compounds]: their products with the labels
    offsets: Matrix  # [compounds]: halfway between the cases' mean score and the controls'
    vectors: Matrix
    slope: Matrix  # from a sum to its logit

    @classmethod
    def fit(
        cls, scores: Matrix, cases: Mask, subjects: NDArray[np.int64], vectors: Matrix, seed: int
    ) -> "SetModel":
        """The slope comes from inner folds, so that probabilities are not overconfident."""
        sums = np.zeros(len(cases))
        folds = min(5, *(len(set(subjects[cases == side])) for side in (True, False)))
        inner = StratifiedGroupKFold(max(folds, 2), shuffle=True, random_state=seed)
        for training, held in inner.split(scores, cases, subjects):
            if 0 < cases[training].sum() < len(training):
                model = cls._of(scores[training], cases[training], vectors, 1.0)
                sums[held] = model.contributions(scores[held]).sum(1)
        signs, weights = 2 * cases - 1, _balanced(cases)

        def loss(slope: float) -> float:
            return float(weights @ np.logaddexp(0, -slope * signs * sums))

        return cls._of(scores, cases, vectors, minimize_scalar(loss, bounds=(0.3, 6)).x)

    @classmethod
    def _of(cls, scores: Matrix, cases: Mask, vectors: Matrix, slope: float) -> "SetModel":
        weights, known = _balanced(cases), ~np.isnan(scores)
        offsets = weights @ np.nan_to_num(scores) / (weights @ known).clip(1e-9)
        centred = np.nan_to_num(scores - offsets) * np.sqrt(weights)[:, None]
        signals = centred.T @ ((2 * cases - 1) * np.sqrt(weights))
        return cls(centred.T @ centred, signals, offsets, vectors, np.array(slope))

    def contributions(self, scores: Matrix, vectors: Matrix | None = None) -> Matrix:
        """[samples, compounds]: each one's part of the logit.

        Compounds past the model's own are new to it; `vectors` then has a row for every compound.
        """
        count, measured = len(self.signals), np.asarray(~np.isnan(scores).all(0))
        vectors = self.vectors if vectors is None else vectors
        trained = np.pad(np.diag(self.products), (0, len(measured) - count)) > 1e-9
        offsets = np.pad(self.offsets, (0, len(measured) - count))
        weights = np.zeros(len(measured))
        own, new = np.flatnonzero(measured & trained), np.flatnonzero(measured & ~trained)
        weights[own] = self._solve(own, trained.sum())[0]
        if len(new) and len(own) < (every := np.flatnonzero(trained)).size:
            # A compound that it never saw stands in for like ones that this panel lacks.
            pulls = self._solve(every, len(every))[1] * ~measured[every]
            centre = vectors[every].mean(0)
            weights[new] = _SHARED * likeness(vectors[new], vectors[every], centre) @ pulls
        return np.asarray(np.nan_to_num(scores - offsets) * weights * self.slope)

    def _solve(self, panel: NDArray[np.int64], total: int) -> tuple[Matrix, Matrix]:
        """w = K (G K + λ)⁻¹ b, and the pulls that K spreads into w."""
        products, signals = self.products[np.ix_(panel, panel)], self.signals[panel]
        # A compound that parts the groups by itself gets a wider prior.
        variances = 1 + self.signals**2 / np.diag(self.products).clip(1e-9)
        widths = np.sqrt(variances / variances.mean())[panel]
        vectors = self.vectors[panel]
        prior = _SHARED * likeness(vectors, vectors, self.vectors.mean(0))
        np.fill_diagonal(prior, 1)
        prior *= np.outer(widths, widths)
        pulls = np.linalg.solve(products @ prior + _NOISE * total * np.eye(len(panel)), signals)
        return prior @ pulls, widths * pulls


def _balanced(cases: Mask) -> Matrix:
    """Weights under which cases and controls count alike."""
    return np.asarray(np.where(cases, 0.5 / cases.mean(), 0.5 / (1 - cases.mean())))
