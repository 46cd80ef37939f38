"""`medkg cohort evaluate`."""

from functools import partial

import numpy as np
import pandas as pd
from sklearn.utils.extmath import randomized_svd

from medkg.cohort.compound_knowledge import compound_vectors
from medkg.cohort.fit import fit_on_all
from medkg.cohort.models.cross_validation import (
    CONTROLS,
    Samples,
    across_cohorts,
    cross_validate,
    within_cohorts,
)
from medkg.cohort.results import CohortEvaluation, counted
from medkg.cohort.statistics.reference_ranges import Matrix
from medkg.cohort.study import Study
from medkg.database.connection import Database
from medkg.progress import Progress
from medkg.spaces.store.registry import Space


def assess(
    database: Database,
    space: Space,
    whole: Study,
    recipe: str,
    repeats: int,
    seed: int,
    progress: Progress,
) -> CohortEvaluation:
    """A cohort is a table. With one table, it is its batches that are left out in turn."""
    study = whole.labelled()
    data, samples = Samples.of(study), study.samples
    vectors = compound_vectors(database, space, study.compounds.values())
    left_out = samples["table" if samples["table"].nunique() > 1 else "batch"]
    plans = {
        "within cohorts": list(within_cohorts(data, samples["table"], repeats, seed)),
        "across cohorts": list(across_cohorts(data, left_out)),
    }
    results = {
        title: cross_validate(
            data, folds, vectors, recipe, seed, partial(progress, f"Testing {title}")
        )
        for title, folds in plans.items()
        if folds
    }
    within, across = results["within cohorts"], results.get("across cohorts")
    _, scores, leading = fit_on_all(database, study, data, vectors, recipe, seed)
    is_control = within.mean["model"].isin(CONTROLS)
    return CohortEvaluation(
        **counted(whole, study),
        space=space.name,
        models=within.mean[~is_control],
        controls=within.mean[is_control].reset_index(drop=True),
        across=across.mean if across else within.mean.iloc[:0],
        cohorts=pd.concat(
            [r.cohorts.assign(test=t) for t, r in results.items()], ignore_index=True
        ),
        curves=pd.concat([r.curves.assign(test=t) for t, r in results.items()], ignore_index=True),
        leading=leading,
        projection=_projection(study, scores),
    )


def _projection(study: Study, scores: Matrix) -> pd.DataFrame:
    """Two principal components of the best-covered compounds, as given and against ranges."""
    raw = np.where(np.isfinite(study.levels), study.levels, np.nan)
    cover = (~np.isnan(study.levels)).mean(0)
    shared = (cover >= 0.9 * cover.max()) & ~np.isnan(raw).all(0)
    frames = []
    for stage, values in (("before", np.arcsinh(raw)), ("after", scores)):
        chosen = pd.DataFrame(values[:, shared])
        centred = (chosen - chosen.mean()).fillna(0).to_numpy()
        axes, sizes, _ = randomized_svd(np.pad(centred, ((0, 0), (0, 2))), 2, random_state=0)
        x, y = (axes * sizes).T
        frames.append(study.samples[["sample", "batch", "label"]].assign(stage=stage, x=x, y=y))
    return pd.concat(frames, ignore_index=True)
