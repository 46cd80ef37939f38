"""`medkg cohort fit` and `predict`."""

import numpy as np
import pandas as pd
from scipy.special import expit

from medkg.cohort.compound_knowledge import compound_vectors, explain
from medkg.cohort.models.cross_validation import MODELS
from medkg.cohort.results import CohortPrediction, counted
from medkg.cohort.statistics.batch_normalization import reference_scores
from medkg.cohort.statistics.reference_ranges import Matrix
from medkg.cohort.study import Study
from medkg.database.connection import Database
from medkg.errors import InputError
from medkg.io.model_files import ModelFile
from medkg.spaces.store.registry import find_space

_EXPLAINING = 5
_LEAST_OVERLAP = 0.05  # of the model's compounds


def predict(
    database: Database,
    study: Study,
    file: ModelFile,
    reference: str,
    given: dict[str, Matrix] | None,
) -> CohortPrediction:
    """`given` has the low and high end of each compound's range, by its key."""
    arrays, stored = file.load()
    stored_ranges, control_scores = arrays.pop("ranges"), arrays.pop("control_scores")
    space, recipe = find_space(database, stored["space"]), stored["recipe"]
    compounds = stored["compounds"] | study.compounds
    names = dict(
        zip([*stored["compounds"], *study.compounds], stored["names"] + study.names, strict=True)
    )
    known = len(study.compounds.keys() & stored["compounds"].keys())
    if known < _LEAST_OVERLAP * len(stored["compounds"]):
        raise InputError(
            f"the table has {known} of the {len(stored['compounds']):,} compounds that the model "
            f"{file.name!r} was fitted on, and needs {_LEAST_OVERLAP:.0%} of them"
        )
    frame = pd.DataFrame(study.levels, columns=list(study.compounds))
    levels = frame.reindex(columns=list(compounds)).to_numpy()
    limits = np.array([given.get(key, [np.nan] * 2) for key in compounds]).T if given else None
    fitted = dict(zip(stored["batches"], stored_ranges, strict=True))
    scores, used = reference_scores(
        levels, study.samples, fitted, control_scores, reference, limits
    )
    if recipe == "paper" and space.index != stored["index"]:
        # Its weights know only the coordinates of its own copy of the vectors.
        scores[:, len(control_scores) :] = np.nan
        vectors = np.pad(arrays["vectors"], ((0, len(compounds) - len(control_scores)), (0, 0)))
    else:
        vectors = compound_vectors(database, space, compounds.values())
    parts = MODELS[recipe](**arrays).contributions(scores, vectors)
    measured = (~np.isnan(scores)).sum(1)
    chances = np.where(measured > 0, expit(parts.sum(1)), np.nan)
    predictions = study.samples[["table", "sample"]].assign(
        probability=chances,
        prediction=np.where(measured > 0, np.where(chances > 0.5, "case", "control"), ""),
        compounds=measured,
    )
    explanations = _explanations(study.samples, scores, parts, list(compounds))
    explanations.insert(3, "name", explanations["id"].map(names))
    return CohortPrediction(
        **counted(study, study),
        model=file.name,
        reference=used,
        known=known,
        predictions=predictions,
        explanations=explain(database, explanations, compounds),
    )


def _explanations(
    samples: pd.DataFrame, scores: Matrix, parts: Matrix, keys: list[str]
) -> pd.DataFrame:
    leading = np.argsort(-abs(parts), axis=1, kind="stable")[:, :_EXPLAINING]
    rows, columns = np.repeat(np.arange(len(parts)), leading.shape[1]), leading.ravel()
    frame = (
        samples[["table", "sample"]]
        .iloc[rows]
        .assign(
            id=np.array(keys)[columns],
            score=scores[rows, columns],
            contribution=parts[rows, columns],
        )
    )
    return frame[frame["contribution"] != 0].reset_index(drop=True)
