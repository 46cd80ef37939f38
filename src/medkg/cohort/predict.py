"""Scores new samples with a stored model, for `medkg cohort predict`."""

import numpy as np
import pandas as pd
from scipy.special import expit

from medkg.cohort.compound_knowledge import add_pathways_and_diseases, compound_vectors
from medkg.cohort.model_file import StoredModel
from medkg.cohort.results import CohortPrediction, match_report_fields
from medkg.cohort.statistics.batch_normalization import normalize_batches
from medkg.cohort.statistics.reference_ranges import Matrix
from medkg.cohort.study import Study
from medkg.database.connection import Database
from medkg.errors import InputError
from medkg.io.model_files import ModelFile
from medkg.spaces.store.registry import find_space

_LEADING_COMPOUNDS = 5  # compounds listed for each sample
_MIN_OVERLAP = 0.05  # the fraction of the model's compounds that a table must have


def predict(
    database: Database,
    study: Study,
    file: ModelFile,
    reference: str,
    given_ranges: dict[str, Matrix] | None,
) -> CohortPrediction:
    """Return each sample's probability of being a case, and the compounds behind it.

    `given_ranges` holds the low and high limit of each compound key, if the user gave any.
    """
    model = StoredModel.load(file)
    metadata, control_scores = model.metadata, model.control_scores
    space = find_space(database, metadata.space)
    compounds = {**metadata.compounds, **study.compounds}
    names = dict(
        zip([*metadata.compounds, *study.compounds], metadata.names + study.names, strict=True)
    )
    known = len(study.compounds.keys() & metadata.compounds.keys())
    if known < _MIN_OVERLAP * len(metadata.compounds):
        raise InputError(
            f"the table has {known} of the {len(metadata.compounds):,} compounds that the model "
            f"{file.name!r} was fitted on, and needs {_MIN_OVERLAP:.0%} of them"
        )
    frame = pd.DataFrame(study.levels, columns=list(study.compounds))
    levels = frame.reindex(columns=list(compounds)).to_numpy()
    limits = (
        np.array([given_ranges.get(key, [np.nan] * 2) for key in compounds]).T
        if given_ranges
        else None
    )
    model_quantiles = dict(zip(metadata.batches, model.batch_quantiles, strict=True))
    scores, range_sources = normalize_batches(
        levels, study.samples, model_quantiles, control_scores, reference, limits
    )
    if metadata.recipe == "paper" and space.index != metadata.index:
        # The space was retrained, and the MLP's weights suit only the vectors stored with it.
        scores[:, len(control_scores) :] = np.nan
        vectors = np.pad(
            model.classifier.vectors, ((0, len(compounds) - len(control_scores)), (0, 0))
        )
    else:
        vectors = compound_vectors(database, space, compounds.values())
    contributions = model.classifier.contributions(scores, vectors)
    measured = (~np.isnan(scores)).sum(1)
    probabilities = np.where(measured > 0, expit(contributions.sum(1)), np.nan)
    predictions = study.samples[["table", "sample"]].assign(
        probability=probabilities,
        prediction=np.where(measured > 0, np.where(probabilities > 0.5, "case", "control"), ""),
        compounds=measured,
    )
    explanations = _explanations(study.samples, scores, contributions, list(compounds))
    explanations.insert(3, "name", explanations["id"].map(names))
    return CohortPrediction(
        **match_report_fields(study, study),
        model=file.name,
        reference=range_sources,
        known=known,
        predictions=predictions,
        explanations=add_pathways_and_diseases(database, explanations, compounds),
    )


def _explanations(
    samples: pd.DataFrame, scores: Matrix, contributions: Matrix, keys: list[str]
) -> pd.DataFrame:
    """Return a row for each of the compounds that contribute most to each sample's logit."""
    leading = np.argsort(-abs(contributions), axis=1, kind="stable")[:, :_LEADING_COMPOUNDS]
    rows, columns = np.repeat(np.arange(len(contributions)), leading.shape[1]), leading.ravel()
    frame = (
        samples[["table", "sample"]]
        .iloc[rows]
        .assign(
            id=np.array(keys)[columns],
            score=scores[rows, columns],
            contribution=contributions[rows, columns],
        )
    )
    return frame[frame["contribution"] != 0].reset_index(drop=True)
