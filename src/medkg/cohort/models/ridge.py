"""Defines the default classifier, a weighted sum over whichever compounds a sample has.

The weights come from a ridge regression, with a Gaussian prior under which compounds with similar
vectors have similar weights. The model keeps only sufficient statistics of the training samples,
and is solved again from them for any panel of compounds.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import Ridge
from sklearn.model_selection import StratifiedGroupKFold

from medkg.cohort.statistics.reference_ranges import Matrix
from medkg.prediction.calibration import fit_calibration

Mask = NDArray[np.bool_]
Indices = NDArray[np.int64]
# Inner cross-validation searches this grid. The kernel weight is the prior correlation between the
# weights of two compounds with the same vector. The ridge penalty is given per compound.
_KERNEL_WEIGHTS, _PENALTIES = (0.1, 0.5), np.array([2.0, 0.5, 0.12, 0.03])
_GRID_STEP_COST = 0.5  # the log-likelihood that each step from the grid's first point must gain
_KERNEL_SCALE = 5.0


def rbf_kernel(vectors: Matrix, others: Matrix, centre: Matrix) -> Matrix:
    """Return a Gaussian kernel on directions from `centre`. It is zero for a zero vector."""
    units = []
    for group in (vectors, others):
        centred = group - centre
        units.append(centred / np.linalg.norm(centred, axis=1, keepdims=True).clip(1e-9))
    both_embedded = np.outer(vectors.any(1), others.any(1))
    return np.asarray(np.exp(_KERNEL_SCALE * (units[0] @ units[1].T - 1)) * both_embedded)


@dataclass(frozen=True)
class RidgeModel:
    """This is the classifier of the `default` recipe, a ridge regression with a kernel prior.

    Below, X holds the centred training scores and y the labels as ±1, both class-balanced.
    """

    gram: Matrix  # [compounds, compounds]: XᵀX
    moments: Matrix  # [compounds]: Xᵀy
    offsets: Matrix  # [compounds]: halfway between the mean scores of cases and of controls
    vectors: Matrix  # [compounds, dimension]
    hyperparameters: Matrix  # the kernel weight, the penalty and the calibration slope

    @classmethod
    def fit(
        cls, scores: Matrix, cases: Mask, subjects: Indices, vectors: Matrix, seed: int
    ) -> "RidgeModel":
        """Fit on normal scores, [samples, compounds], and tune by inner cross-validation.

        The calibration slope is also fitted on held-out samples, so that probabilities are not
        overconfident.
        """
        decisions = np.zeros((len(_KERNEL_WEIGHTS), len(_PENALTIES), len(cases)))
        folds = min(5, *(len(set(subjects[cases == side])) for side in (True, False)))
        inner = StratifiedGroupKFold(max(folds, 2), shuffle=True, random_state=seed)
        for training, held_out in inner.split(scores, cases, subjects):
            if 0 < cases[training].sum() < len(training):
                model = cls._from_samples(scores[training], cases[training], vectors)
                decisions[..., held_out] = model._grid_decisions(scores, cases, training, held_out)
        weights, candidates = _balanced_weights(cases), []
        for i, j in np.ndindex(decisions.shape[:2]):
            fitted = fit_calibration(decisions[i, j], cases, slope_bounds=(0.3, 6), weights=weights)
            cost = fitted.loss + _GRID_STEP_COST * (i + j)
            candidates.append((cost, _KERNEL_WEIGHTS[i], _PENALTIES[j], fitted.slope))
        best = np.array(min(candidates)[1:])
        return replace(cls._from_samples(scores, cases, vectors), hyperparameters=best)

    @classmethod
    def _from_samples(cls, scores: Matrix, cases: Mask, vectors: Matrix) -> "RidgeModel":
        """Compute the sufficient statistics, and leave the hyperparameters untuned."""
        weights, measured = _balanced_weights(cases), ~np.isnan(scores)
        offsets = weights @ np.nan_to_num(scores) / (weights @ measured).clip(1e-9)
        centred = np.nan_to_num(scores - offsets) * np.sqrt(weights)[:, None]
        moments = centred.T @ ((2 * cases - 1) * np.sqrt(weights))
        return cls(centred.T @ centred, moments, offsets, vectors, np.ones(3))

    def contributions(self, scores: Matrix, vectors: Matrix | None = None) -> Matrix:
        """Split each sample's logit among its compounds, as [samples, compounds].

        `scores` may have further columns, for compounds that the model was not fitted on.
        `vectors` must then have a row for every column.
        """
        count, measured = len(self.moments), np.asarray(~np.isnan(scores).all(0))
        vectors = self.vectors if vectors is None else vectors
        kernel_weight, _, slope = self.hyperparameters
        is_trained = np.pad(np.diag(self.gram), (0, len(measured) - count)) > 1e-9
        offsets = np.pad(self.offsets, (0, len(measured) - count))
        trained = np.flatnonzero(is_trained)
        seen, unseen = np.flatnonzero(measured & is_trained), np.flatnonzero(measured & ~is_trained)
        weights = np.zeros(len(measured))
        weights[seen] = self._solve(seen, len(trained))[0]
        if len(unseen) and len(seen) < len(trained):
            # An unseen compound stands in for similar trained compounds that this panel lacks.
            dual_coefficients = self._solve(trained, len(trained))[1] * ~measured[trained]
            kernel = rbf_kernel(vectors[unseen], vectors[trained], vectors[trained].mean(0))
            weights[unseen] = kernel_weight * kernel @ dual_coefficients
        return np.asarray(np.nan_to_num(scores - offsets) * weights * slope)

    def _solve(self, panel: Indices, trained_count: int) -> tuple[Matrix, Matrix]:
        """Return the weights K α and the dual coefficients α = (XᵀX K + λI)⁻¹ Xᵀy for a panel."""
        block = np.ix_(panel, panel)
        prior, penalty = self._prior[block], self.hyperparameters[1] * trained_count
        system = self.gram[block] @ prior + penalty * np.eye(len(panel))
        dual_coefficients = np.linalg.solve(system, self.moments[panel])
        return prior @ dual_coefficients, dual_coefficients

    @cached_property
    def _prior(self) -> Matrix:
        return _prior_covariance(self.vectors, self.hyperparameters[0])

    def _grid_decisions(
        self, scores: Matrix, cases: Mask, training: Indices, held_out: Indices
    ) -> Matrix:
        """Return the held-out decision values, as [kernel weights, penalties, samples]."""
        centred, decisions = np.nan_to_num(scores - self.offsets), []
        targets = np.tile(2.0 * cases[training, None] - 1, len(_PENALTIES))
        for kernel_weight in _KERNEL_WEIGHTS:
            # On the scores times the prior's Cholesky factor, this is a plain ridge regression.
            features = centred @ np.linalg.cholesky(_prior_covariance(self.vectors, kernel_weight))
            ridge = Ridge(_PENALTIES * len(self.moments), fit_intercept=False)
            ridge.fit(features[training], targets, _balanced_weights(cases[training]))
            decisions.append(ridge.predict(features[held_out]).T)
        return np.stack(decisions)


def _prior_covariance(vectors: Matrix, kernel_weight: float) -> Matrix:
    """Return K, the prior covariance of the compounds' weights."""
    covariance = kernel_weight * rbf_kernel(vectors, vectors, vectors.mean(0))
    np.fill_diagonal(covariance, 1)
    return covariance


def _balanced_weights(cases: Mask) -> Matrix:
    """Return sample weights under which cases and controls count equally."""
    return np.asarray(np.where(cases, 0.5 / cases.mean(), 0.5 / (1 - cases.mean())))
