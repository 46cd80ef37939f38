"""The default classifier: a weighted sum over whichever compounds a sample has.

The weights are a ridge regression's, under a prior in which compounds with like vectors have like
weights. It keeps only sums over the training samples, from which it is solved again for any panel.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar
from sklearn.linear_model import Ridge
from sklearn.model_selection import StratifiedGroupKFold

from medkg.cohort.statistics.reference_ranges import Matrix

Mask = NDArray[np.bool_]
Rows = NDArray[np.int64]
# Inner folds choose how much of a weight's variance is shared with like compounds, and how much of
# the labels' variance no compound explains, against what all explain.
_SHARES, _NOISES = (0.1, 0.5), np.array([2.0, 0.5, 0.12, 0.03])
_CLEARLY_BETTER = 0.5  # in log-likelihood, for each step away from the first of those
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
    settings: Matrix  # the share, the noise, and the slope from a sum to its logit

    @classmethod
    def fit(
        cls, scores: Matrix, cases: Mask, subjects: NDArray[np.int64], vectors: Matrix, seed: int
    ) -> "SetModel":
        """The slope comes from inner folds too, so that probabilities are not overconfident."""
        sums, signs = np.zeros((len(_SHARES), len(_NOISES), len(cases))), 2 * cases - 1
        folds = min(5, *(len(set(subjects[cases == side])) for side in (True, False)))
        inner = StratifiedGroupKFold(max(folds, 2), shuffle=True, random_state=seed)
        for training, held in inner.split(scores, cases, subjects):
            if 0 < cases[training].sum() < len(training):
                model = cls._of(scores[training], cases[training], vectors)
                sums[..., held] = model._sums_by_setting(scores, cases, training, held)
        weights, choices = _balanced(cases), []
        for i, j in np.ndindex(sums.shape[:2]):
            best = minimize_scalar(_misfit, bounds=(0.3, 6), args=(signs * sums[i, j], weights))
            choices.append((best.fun + _CLEARLY_BETTER * (i + j), _SHARES[i], _NOISES[j], best.x))
        return replace(cls._of(scores, cases, vectors), settings=np.array(min(choices)[1:]))

    @classmethod
    def _of(cls, scores: Matrix, cases: Mask, vectors: Matrix) -> "SetModel":
        weights, known = _balanced(cases), ~np.isnan(scores)
        offsets = weights @ np.nan_to_num(scores) / (weights @ known).clip(1e-9)
        centred = np.nan_to_num(scores - offsets) * np.sqrt(weights)[:, None]
        signals = centred.T @ ((2 * cases - 1) * np.sqrt(weights))
        return cls(centred.T @ centred, signals, offsets, vectors, np.ones(3))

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
            weights[new] = self.settings[0] * likeness(vectors[new], vectors[every], centre) @ pulls
        return np.asarray(np.nan_to_num(scores - offsets) * weights * self.settings[2])

    def _solve(self, panel: NDArray[np.int64], total: int) -> tuple[Matrix, Matrix]:
        """w = K (G K + λ)⁻¹ b, and the pulls that K spreads into w."""
        products, signals = self.products[np.ix_(panel, panel)], self.signals[panel]
        share, noise, _ = self.settings
        prior = self._prior(share)[np.ix_(panel, panel)]
        pulls = np.linalg.solve(products @ prior + noise * total * np.eye(len(panel)), signals)
        return prior @ pulls, pulls

    def _prior(self, share: float) -> Matrix:
        prior = share * likeness(self.vectors, self.vectors, self.vectors.mean(0))
        np.fill_diagonal(prior, 1)
        return prior

    def _sums_by_setting(self, scores: Matrix, cases: Mask, training: Rows, held: Rows) -> Matrix:
        """[shares, noises, held]. On scores times K's root, it is a plain ridge regression."""
        centred, sums = np.nan_to_num(scores - self.offsets), []
        targets = np.tile(2.0 * cases[training, None] - 1, len(_NOISES))
        for share in _SHARES:
            features = centred @ np.linalg.cholesky(self._prior(share))
            ridge = Ridge(_NOISES * len(self.signals), fit_intercept=False)
            ridge.fit(features[training], targets, _balanced(cases[training]))
            sums.append(ridge.predict(features[held]).T)
        return np.stack(sums)


def _misfit(slope: float, margins: Matrix, weights: Matrix) -> float:
    return float(weights @ np.logaddexp(0, -slope * margins))


def _balanced(cases: Mask) -> Matrix:
    """Weights under which cases and controls count alike."""
    return np.asarray(np.where(cases, 0.5 / cases.mean(), 0.5 / (1 - cases.mean())))
