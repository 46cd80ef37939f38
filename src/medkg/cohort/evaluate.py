"""Cross-validates the classifiers on a study, for `medkg cohort evaluate`."""

from functools import partial

import numpy as np
import pandas as pd
from sklearn.utils.extmath import randomized_svd

from medkg.cohort.compound_knowledge import compound_vectors
from medkg.cohort.fit import fit_on_all
from medkg.cohort.models.cross_validation import (
    NEGATIVE_CONTROLS,
    LabelledData,
    across_cohorts,
    cross_validate,
    within_cohorts,
)
from medkg.cohort.results import CohortEvaluation, match_report_fields
from medkg.cohort.statistics.reference_ranges import Matrix
from medkg.cohort.study import Study
from medkg.database.connection import Database
from medkg.progress import Progress
from medkg.spaces.store.registry import Space


def evaluate(
    database: Database,
    space: Space,
    full_study: Study,
    recipe: str,
    repeats: int,
    seed: int,
    progress: Progress,
) -> CohortEvaluation:
    """Cross-validate within each table, and then leave out each table in turn.

    If there is only one table, its batches are left out in turn instead.
    """
    study = full_study.labelled()
    data, samples = LabelledData.from_study(study), study.samples
    vectors = compound_vectors(database, space, study.compounds.values())
    cohorts = samples["table" if samples["table"].nunique() > 1 else "batch"]
    folds_by_test = {
        "within cohorts": list(within_cohorts(data, samples["table"], repeats, seed)),
        "across cohorts": list(across_cohorts(data, cohorts)),
    }
    results = {
        test: cross_validate(
            data, folds, vectors, recipe, seed, partial(progress, f"Testing {test}")
        )
        for test, folds in folds_by_test.items()
        if folds
    }
    within, across = results["within cohorts"], results.get("across cohorts")
    _, scores, leading = fit_on_all(database, study, data, vectors, recipe, seed)
    is_control = within.mean["model"].isin(NEGATIVE_CONTROLS)
    return CohortEvaluation(
        **match_report_fields(full_study, study),
        space=space.name,
        models=within.mean[~is_control],
        controls=within.mean[is_control].reset_index(drop=True),
        across=across.mean if across else within.mean.iloc[:0],
        cohorts=pd.concat(
            [r.cohorts.assign(test=t) for t, r in results.items()], ignore_index=True
        ),
        curves=pd.concat([r.curves.assign(test=t) for t, r in results.items()], ignore_index=True),
        leading=leading,
        projection=_pca_projection(study, scores),
    )


def _pca_projection(study: Study, scores: Matrix) -> pd.DataFrame:
    """Return two principal components of the levels, before and after normalisation.

    Only the compounds that were measured in the most samples are used.
    """
    raw = np.where(np.isfinite(study.levels), study.levels, np.nan)
    coverage = (~np.isnan(study.levels)).mean(0)
    well_covered = (coverage >= 0.9 * coverage.max()) & ~np.isnan(raw).all(0)
    frames = []
    for stage, values in (("before", np.arcsinh(raw)), ("after", scores)):
        chosen = pd.DataFrame(values[:, well_covered])
        centred = (chosen - chosen.mean()).fillna(0).to_numpy()
        left_vectors, singular_values, _ = randomized_svd(
            np.pad(centred, ((0, 0), (0, 2))), 2, random_state=0
        )
        x, y = (left_vectors * singular_values).T
        frames.append(study.samples[["sample", "batch", "label"]].assign(stage=stage, x=x, y=y))
    return pd.concat(frames, ignore_index=True)
