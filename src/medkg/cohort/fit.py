"""Fits a classifier on a whole study and saves it."""

import numpy as np
import pandas as pd

from medkg.cohort.compound_knowledge import add_pathways_and_diseases, compound_vectors
from medkg.cohort.model_file import ModelMetadata, StoredModel
from medkg.cohort.models.cross_validation import (
    MODELS,
    Classifier,
    LabelledData,
)
from medkg.cohort.results import CohortFit, match_report_fields
from medkg.cohort.statistics.reference_ranges import Matrix, ReferenceRanges
from medkg.cohort.study import Study
from medkg.database.connection import Database
from medkg.io.model_files import ModelFile
from medkg.spaces.store.registry import Space

_LEADING_COMPOUNDS = 20


def fit(
    database: Database, space: Space, full_study: Study, file: ModelFile, recipe: str, seed: int
) -> CohortFit:
    """Fit on all cases and controls and save the model, keeping a copy of any that it replaces."""
    study = full_study.labelled()
    data, samples = LabelledData.from_study(study), study.samples
    vectors = compound_vectors(database, space, study.compounds.values())
    model, scores, leading = fit_on_all(database, study, data, vectors, recipe, seed)
    reference = ~data.cases if recipe == "paper" else np.ones_like(data.cases)
    batches = [data.batches == batch for batch in np.unique(data.batches)]
    quantiles = [
        ReferenceRanges.smoothed(data.levels[rows & reference]).quantiles for rows in batches
    ]
    control_scores = pd.DataFrame(scores[~data.cases]).mean().fillna(0).to_numpy()
    metadata = ModelMetadata(
        recipe=recipe,
        space=space.name,
        index=space.index,
        compounds=study.compounds,
        names=study.names,
        batches=[samples["batch"][rows].iloc[0] for rows in batches],
    )
    previous = file.keep_copy()
    StoredModel(metadata, model, np.stack(quantiles), control_scores).save(file)
    return CohortFit(
        **match_report_fields(full_study, study),
        model=file.name,
        space=space.name,
        leading=leading,
        previous_model=previous,
    )


def fit_on_all(
    database: Database, study: Study, data: LabelledData, vectors: Matrix, recipe: str, seed: int
) -> tuple[Classifier, Matrix, pd.DataFrame]:
    """Return the model, the normal scores, and the compounds that best separate the groups."""
    scores = data.normal_scores(np.ones(len(data.cases), bool), recipe)
    model = MODELS[recipe].fit(scores, data.cases, data.subjects, vectors, seed)
    cases, contributions, filled = data.cases, model.contributions(scores), np.nan_to_num(scores)
    weights, shifts = (x[cases].mean(0) - x[~cases].mean(0) for x in (contributions, filled))
    rows = pd.DataFrame({"id": list(study.compounds), "name": study.names, "weight": weights})
    rows["in_cases"] = np.where(shifts > 0, "raised", "lowered")
    leading = rows.nlargest(_LEADING_COMPOUNDS, "weight").reset_index(drop=True)
    return model, scores, add_pathways_and_diseases(database, leading, study.compounds)
