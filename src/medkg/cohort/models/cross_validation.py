"""Cross-validates a model within and across cohorts, beside baselines and negative controls."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_curve
from sklearn.model_selection import StratifiedGroupKFold
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from medkg.cohort.models.mlp import MlpModel
from medkg.cohort.models.ridge import Indices, Mask, RidgeModel
from medkg.cohort.statistics.metrics import bootstrap_metrics, summarize
from medkg.cohort.statistics.reference_ranges import (
    MIN_REFERENCE_SAMPLES,
    Matrix,
    normal_scores_by_batch,
)
from medkg.cohort.study import Study
from medkg.errors import InputError

FOLDS = 5
Classifier = RidgeModel | MlpModel
MODELS: dict[str, type[Classifier]] = {"default": RidgeModel, "paper": MlpModel}
RANDOM_VECTORS, SHUFFLED_LABELS = "random vectors", "shuffled labels"
NEGATIVE_CONTROLS = (RANDOM_VECTORS, SHUFFLED_LABELS)


@dataclass(frozen=True)
class LabelledData:
    """This holds the cases and controls of a study as arrays, with a row for each sample."""

    levels: Matrix  # [samples, compounds]
    cases: Mask  # True for a case, False for a control
    subjects: Indices  # an integer code for each sample's subject
    batches: Indices  # an integer code for each sample's batch

    @classmethod
    def from_study(cls, study: Study) -> "LabelledData":
        """Convert a labelled study, and refuse a table with too few subjects for the folds."""
        samples = study.samples
        for title, rows in samples.groupby("table", sort=False):
            counts = [rows["subject"][rows["case"] == side].nunique() for side in (True, False)]
            if min(counts) < FOLDS:
                raise InputError(
                    f"{title}: it has {counts[0]} cases and {counts[1]} controls, counting "
                    f"subjects, and needs {FOLDS} of each"
                )
        # A table's batches that are too small for ranges of their own are pooled.
        small = samples.groupby("batch")["batch"].transform("size") < 2 * MIN_REFERENCE_SAMPLES
        batches = samples["batch"].where(~small, samples["table"])
        codes = (pd.factorize(column)[0] for column in (samples["subject"], batches))
        return cls(study.levels, samples["case"].to_numpy(), *codes)

    def normal_scores(self, training: Mask, recipe: str, cases: Mask | None = None) -> Matrix:
        """Score all samples against ranges from the training samples.

        The `paper` recipe uses only the training controls. `cases` replaces the true labels.
        """
        controls = ~(self.cases if cases is None else cases)
        reference = training & controls if recipe == "paper" else training
        return normal_scores_by_batch(self.levels, self.batches, reference)


@dataclass(frozen=True)
class CrossValidationResults:
    """This holds the metrics and ROC curves of one cross-validation."""

    cohorts: pd.DataFrame  # a row of metrics for each cohort and model
    mean: pd.DataFrame  # a row for each model, averaged over the cohorts
    curves: pd.DataFrame  # the points of the ROC curve of each cohort and model


def within_cohorts(
    data: LabelledData, cohorts: "pd.Series[str]", repeats: int, seed: int
) -> Iterator[tuple[str, int, Mask, Mask]]:
    """Yield the cohort, repeat, training mask and test mask of each stratified fold."""
    for cohort in cohorts.unique():
        rows = np.flatnonzero(cohorts == cohort)
        for repeat in range(repeats):
            folds = StratifiedGroupKFold(FOLDS, shuffle=True, random_state=seed + repeat)
            for parts in folds.split(rows, data.cases[rows], data.subjects[rows]):
                training, test = (np.isin(np.arange(len(cohorts)), rows[part]) for part in parts)
                yield cohort, repeat, training, test


def across_cohorts(
    data: LabelledData, cohorts: "pd.Series[str]"
) -> Iterator[tuple[str, int, Mask, Mask]]:
    """Yield a fold that leaves out each cohort, in the same form as `within_cohorts`.

    A cohort is skipped if it is too small, or if it or the rest has too few cases or controls.
    """
    for cohort in cohorts.unique():
        test = (cohorts == cohort).to_numpy()
        training = ~np.isin(data.subjects, data.subjects[test])
        groups = [data.cases[part] == side for part in (training, test) for side in (True, False)]
        if min(map(np.sum, groups)) >= 2 and test.sum() >= MIN_REFERENCE_SAMPLES:
            yield cohort, 0, training, test


def cross_validate(
    data: LabelledData,
    folds: list[tuple[str, int, Mask, Mask]],
    vectors: Matrix,
    recipe: str,
    seed: int,
    progress: Callable[[int, int], None],
) -> CrossValidationResults:
    """Score every model on the folds.

    The metric `auc_half_panel` is the AUC with a random half of the compounds missing from the test
    samples.
    """
    shape = (max(repeat for _, repeat, _, _ in folds) + 1, len(data.cases))
    logits: dict[str, Matrix] = defaultdict(lambda: np.zeros((2, *shape)))
    members: dict[str, Mask] = defaultdict(lambda: np.zeros(shape[1], bool))
    for number, (cohort, repeat, training, test) in enumerate(folds):
        progress(number, len(folds))
        members[cohort] |= test
        random = np.random.default_rng([seed, number])
        for model, fold_logits in _fold_logits(data, training, test, vectors, recipe, random):
            logits[model][:, repeat, test] = fold_logits
    rows, means, curves = [], [], []
    for model, (full, half) in logits.items():
        metrics = {
            cohort: [
                bootstrap_metrics(x[:, in_cohort], data.cases[in_cohort], data.subjects[in_cohort])
                for x in (full, half)
            ]
            for cohort, in_cohort in members.items()
        }
        for cohort, in_cohort in members.items():
            rows.append({"cohort": cohort, "model": model} | _summary([metrics[cohort]]))
            fpr, tpr, _ = roc_curve(
                np.tile(data.cases[in_cohort], len(full)), full[:, in_cohort].ravel()
            )
            points = {"false_positive_rate": fpr, "true_positive_rate": tpr}
            curves.append(pd.DataFrame({"cohort": cohort, "model": model} | points))
        means.append({"model": model} | _summary(list(metrics.values())))
    return CrossValidationResults(
        pd.DataFrame(rows), pd.DataFrame(means), pd.concat(curves, ignore_index=True)
    )


def _summary(cohorts: list[list[Matrix]]) -> dict[str, float]:
    full, half = zip(*cohorts, strict=True)
    return summarize(full) | {"auc_half_panel": summarize(half)["auc"]}


def _fold_logits(
    data: LabelledData,
    training: Mask,
    test: Mask,
    vectors: Matrix,
    recipe: str,
    random: np.random.Generator,
) -> Iterator[tuple[str, list[Matrix]]]:
    """Yield each model's name and its test logits, with the full panel and with half of it."""
    panel = ~np.isnan(data.levels[training | test]).all(0)
    half_panel, seed = random.permutation(panel.sum()) % 2 == 0, int(random.integers(1 << 31))
    subjects, vectors = data.subjects[training], vectors[panel]

    def split(scores: Matrix) -> tuple[Matrix, list[Matrix]]:
        tested = scores[test][:, panel]
        return scores[training][:, panel], [tested, np.where(half_panel, tested, np.nan)]

    def recipe_logits(recipe: str, cases: Mask, vectors: Matrix) -> list[Matrix]:
        training_scores, test_scores = split(data.normal_scores(training, recipe, cases))
        model = MODELS[recipe].fit(training_scores, cases[training], subjects, vectors, seed)
        return [model.contributions(scores).sum(1) for scores in test_scores]

    yield recipe, recipe_logits(recipe, data.cases, vectors)
    training_scores, test_scores = split(data.normal_scores(training, "default"))
    varied = np.nan_to_num(training_scores).std(0) > 0
    if not varied.any():
        raise InputError("no matched compound's level varies among the training samples")
    for name, classifier in _baselines(seed, len(training_scores)).items():
        classifier.fit(np.nan_to_num(training_scores[:, varied]), data.cases[training])
        yield (
            name,
            [_logits(classifier, np.nan_to_num(scores[:, varied])) for scores in test_scores],
        )
    noise = random.normal(size=vectors.shape) / np.sqrt(vectors.shape[1])
    yield RANDOM_VECTORS, recipe_logits(recipe, data.cases, noise)
    shuffled = data.cases.copy()
    shuffled[training] = random.permutation(shuffled[training])
    yield SHUFFLED_LABELS, recipe_logits(recipe, shuffled, vectors)


def _baselines(seed: int, samples: int) -> dict[str, Any]:
    return {
        "logistic regression": LogisticRegression(C=0.1, class_weight="balanced", max_iter=1000),
        "naive Bayes": GaussianNB(priors=[0.5, 0.5], var_smoothing=0.01),
        "SVM": SVC(class_weight="balanced"),
        "k-NN": KNeighborsClassifier(min(15, samples // 3 + 1), weights="distance"),
        "random forest": RandomForestClassifier(200, class_weight="balanced", random_state=seed),
    }


def _logits(classifier: Any, scores: Matrix) -> Matrix:
    """Return the classifier's logits, or other scores with the same sign and order."""
    if hasattr(classifier, "decision_function"):
        return np.asarray(classifier.decision_function(scores))
    if isinstance(classifier, GaussianNB):  # its probabilities round to 0 and 1
        return np.asarray(classifier.predict_joint_log_proba(scores) @ [-1, 1])
    return np.asarray(classifier.predict_proba(scores)[:, 1] - 0.5)
