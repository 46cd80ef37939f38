"""Fits a classifier on a whole study and saves it."""

import numpy as np
import pandas as pd

from medkg.cohort.compound_knowledge import compound_vectors, explain
from medkg.cohort.models.cross_validation import (
    MODELS,
    Classifier,
    Samples,
)
from medkg.cohort.results import CohortFit, counted
from medkg.cohort.statistics.reference_ranges import Matrix, Ranges
from medkg.cohort.study import Study
from medkg.database.connection import Database
from medkg.io.model_files import ModelFile
from medkg.spaces.store.registry import Space


def fit(
    database: Database, space: Space, whole: Study, file: ModelFile, recipe: str, seed: int
) -> CohortFit:
    study = whole.labelled()
    data, samples = Samples.of(study), study.samples
    vectors = compound_vectors(database, space, study.compounds.values())
    model, scores, leading = fit_on_all(database, study, data, vectors, recipe, seed)
    reference = ~data.cases if recipe == "paper" else np.ones_like(data.cases)
    batches = [data.batches == batch for batch in np.unique(data.batches)]
    arrays = vars(model) | {
        "ranges": np.stack(
            [Ranges.smoothed(data.levels[own & reference]).quantiles for own in batches]
        ),
        "control_scores": pd.DataFrame(scores[~data.cases]).mean().fillna(0).to_numpy(),
    }
    description = {
        "recipe": recipe,
        "space": space.name,
        "index": space.index,
        "compounds": study.compounds,
        "names": study.names,
        "batches": [samples["batch"][own].iloc[0] for own in batches],
    }
    previous = file.keep_copy()
    file.save({name: np.array(array, order="C") for name, array in arrays.items()}, description)
    return CohortFit(
        **counted(whole, study),
        model=file.name,
        space=space.name,
        leading=leading,
        previous_model=previous,
    )


_LEADING = 20


def fit_on_all(
    database: Database, study: Study, data: Samples, vectors: Matrix, recipe: str, seed: int
) -> tuple[Classifier, Matrix, pd.DataFrame]:
    """The model, the scores, and the compounds that do most to part cases from controls."""
    scores = data.scores(np.ones(len(data.cases), bool), recipe)
    model = MODELS[recipe].fit(scores, data.cases, data.subjects, vectors, seed)
    cases, parts, filled = data.cases, model.contributions(scores), np.nan_to_num(scores)
    weights, shifts = (x[cases].mean(0) - x[~cases].mean(0) for x in (parts, filled))
    rows = pd.DataFrame({"id": list(study.compounds), "name": study.names, "weight": weights})
    rows["in_cases"] = np.where(shifts > 0, "raised", "lowered")
    leading = rows.nlargest(_LEADING, "weight").reset_index(drop=True)
    return model, scores, explain(database, leading, study.compounds)
