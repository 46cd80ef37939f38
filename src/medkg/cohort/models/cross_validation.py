"""Cross-validation within each cohort and across cohorts, beside the usual classifiers."""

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

from medkg.cohort.models.mlp import PaperModel
from medkg.cohort.models.ridge import Mask, Rows, SetModel
from medkg.cohort.statistics.metrics import resampled, summarize
from medkg.cohort.statistics.reference_ranges import FEWEST_SAMPLES, Matrix, batch_scores
from medkg.cohort.study import Study
from medkg.errors import InputError

FOLDS = 5
Classifier = SetModel | PaperModel
MODELS: dict[str, type[Classifier]] = {"default": SetModel, "paper": PaperModel}
RANDOM_VECTORS, SHUFFLED_LABELS = "random vectors", "shuffled labels"
CONTROLS = (RANDOM_VECTORS, SHUFFLED_LABELS)


@dataclass(frozen=True)
class Samples:
    """A labelled study, as numbers."""

    levels: Matrix
    cases: Mask
    subjects: Rows
    batches: Rows

    @classmethod
    def of(cls, study: Study) -> "Samples":
        samples = study.samples
        for title, cases in samples.groupby("table", sort=False):
            counts = [cases["subject"][cases["case"] == side].nunique() for side in (True, False)]
            if min(counts) < FOLDS:
                raise InputError(
                    f"{title}: it has {counts[0]} cases and {counts[1]} controls, counting "
                    f"subjects, and needs {FOLDS} of each"
                )
        # A batch that is too small for ranges of its own shares them with the table's other such.
        small = samples.groupby("batch")["batch"].transform("size") < 2 * FEWEST_SAMPLES
        batches = samples["batch"].where(~small, samples["table"])
        codes = (pd.factorize(column)[0] for column in (samples["subject"], batches))
        return cls(study.levels, samples["case"].to_numpy(), *codes)

    def scores(self, training: Mask, recipe: str, cases: Mask | None = None) -> Matrix:
        """Ranges come from the training samples, and in the paper from their controls."""
        controls = ~(self.cases if cases is None else cases)
        reference = training & controls if recipe == "paper" else training
        return batch_scores(self.levels, self.batches, reference)


@dataclass(frozen=True)
class Results:
    """Rows of `cohort`, `model` and metrics, and the points of each one's ROC curve."""

    cohorts: pd.DataFrame
    mean: pd.DataFrame
    curves: pd.DataFrame


def within_cohorts(
    data: Samples, cohorts: "pd.Series[str]", repeats: int, seed: int
) -> Iterator[tuple[str, int, Mask, Mask]]:
    """Each fold's cohort, repeat, training samples and test samples."""
    for cohort in cohorts.unique():
        rows = np.flatnonzero(cohorts == cohort)
        for repeat in range(repeats):
            folds = StratifiedGroupKFold(FOLDS, shuffle=True, random_state=seed + repeat)
            for parts in folds.split(rows, data.cases[rows], data.subjects[rows]):
                training, test = (np.isin(np.arange(len(cohorts)), rows[part]) for part in parts)
                yield cohort, repeat, training, test


def across_cohorts(
    data: Samples, cohorts: "pd.Series[str]"
) -> Iterator[tuple[str, int, Mask, Mask]]:
    """Only those that can be scored: both they and the rest must have cases and controls."""
    for cohort in cohorts.unique():
        test = (cohorts == cohort).to_numpy()
        training = ~np.isin(data.subjects, data.subjects[test])
        sides = [data.cases[part] == side for part in (training, test) for side in (True, False)]
        if min(map(np.sum, sides)) >= 2 and test.sum() >= FEWEST_SAMPLES:
            yield cohort, 0, training, test


def cross_validate(
    data: Samples,
    folds: list[tuple[str, int, Mask, Mask]],
    vectors: Matrix,
    recipe: str,
    seed: int,
    progress: Callable[[int, int], None],
) -> Results:
    """`auc_half_panel` is with a random half of the compounds missing from the test samples."""
    shape = (max(repeat for _, repeat, _, _ in folds) + 1, len(data.cases))
    logits: dict[str, Matrix] = defaultdict(lambda: np.zeros((2, *shape)))
    members: dict[str, Mask] = defaultdict(lambda: np.zeros(shape[1], bool))
    for number, (cohort, repeat, training, test) in enumerate(folds):
        progress(number, len(folds))
        members[cohort] |= test
        random = np.random.default_rng([seed, number])
        for model, found in _fold(data, training, test, vectors, recipe, random):
            logits[model][:, repeat, test] = found
    rows, means, curves = [], [], []
    for model, (whole, half) in logits.items():
        each = {
            cohort: [
                resampled(x[:, own], data.cases[own], data.subjects[own]) for x in (whole, half)
            ]
            for cohort, own in members.items()
        }
        for cohort, own in members.items():
            rows.append({"cohort": cohort, "model": model} | _summary([each[cohort]]))
            false, true, _ = roc_curve(np.tile(data.cases[own], len(whole)), whole[:, own].ravel())
            points = {"false_positive_rate": false, "true_positive_rate": true}
            curves.append(pd.DataFrame({"cohort": cohort, "model": model} | points))
        means.append({"model": model} | _summary(list(each.values())))
    return Results(pd.DataFrame(rows), pd.DataFrame(means), pd.concat(curves, ignore_index=True))


def _summary(cohorts: list[list[Matrix]]) -> dict[str, float]:
    whole, half = zip(*cohorts, strict=True)
    return summarize(whole) | {"auc_half_panel": summarize(half)["auc"]}


def _fold(
    data: Samples,
    training: Mask,
    test: Mask,
    vectors: Matrix,
    recipe: str,
    random: np.random.Generator,
) -> Iterator[tuple[str, list[Matrix]]]:
    """Each model's logits for the test samples, with the whole panel and with half of it."""
    panel = ~np.isnan(data.levels[training | test]).all(0)
    kept, seed = random.permutation(panel.sum()) % 2 == 0, int(random.integers(1 << 31))
    subjects, vectors = data.subjects[training], vectors[panel]

    def parts(scores: Matrix) -> tuple[Matrix, list[Matrix]]:
        tested = scores[test][:, panel]
        return scores[training][:, panel], [tested, np.where(kept, tested, np.nan)]

    def ours(recipe: str, cases: Mask, vectors: Matrix) -> list[Matrix]:
        known, asked = parts(data.scores(training, recipe, cases))
        model = MODELS[recipe].fit(known, cases[training], subjects, vectors, seed)
        return [model.contributions(scores).sum(1) for scores in asked]

    yield recipe, ours(recipe, data.cases, vectors)
    known, asked = parts(data.scores(training, "default"))
    varied = np.nan_to_num(known).std(0) > 0
    if not varied.any():
        raise InputError("no matched compound's level varies among the training samples")
    for name, classifier in _baselines(seed, len(known)).items():
        classifier.fit(np.nan_to_num(known[:, varied]), data.cases[training])
        yield name, [_logits(classifier, np.nan_to_num(scores[:, varied])) for scores in asked]
    noise = random.normal(size=vectors.shape) / np.sqrt(vectors.shape[1])
    yield RANDOM_VECTORS, ours(recipe, data.cases, noise)
    shuffled = data.cases.copy()
    shuffled[training] = random.permutation(shuffled[training])
    yield SHUFFLED_LABELS, ours(recipe, shuffled, vectors)


def _baselines(seed: int, samples: int) -> dict[str, Any]:
    return {
        "logistic regression": LogisticRegression(C=0.1, class_weight="balanced", max_iter=1000),
        "naive Bayes": GaussianNB(priors=[0.5, 0.5], var_smoothing=0.01),
        "SVM": SVC(class_weight="balanced"),
        "k-NN": KNeighborsClassifier(min(15, samples // 3 + 1), weights="distance"),
        "random forest": RandomForestClassifier(200, class_weight="balanced", random_state=seed),
    }


def _logits(classifier: Any, scores: Matrix) -> Matrix:
    """Or any score that has their sign and their order."""
    if hasattr(classifier, "decision_function"):
        return np.asarray(classifier.decision_function(scores))
    if isinstance(classifier, GaussianNB):  # its probabilities round to 0 and 1
        return np.asarray(classifier.predict_joint_log_proba(scores) @ [-1, 1])
    return np.asarray(classifier.predict_proba(scores)[:, 1] - 0.5)
