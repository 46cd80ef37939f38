"""`medkg cohort fit` and `predict`."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

from medkg.cohort.assessment import leading_compounds
from medkg.cohort.columns import find_column
from medkg.cohort.evaluation import MODELS, Samples
from medkg.cohort.graph import compound_vectors, explain
from medkg.cohort.layouts import read_frame
from medkg.cohort.levels import parse_levels
from medkg.cohort.matching import Matcher
from medkg.cohort.ranges import FEWEST_SAMPLES, Matrix, Ranges
from medkg.cohort.results import CohortFit, CohortPrediction, counted
from medkg.cohort.study import Study
from medkg.database.connection import Database
from medkg.errors import InputError, NotFoundError
from medkg.model_files import ModelFile
from medkg.spaces.registry import Space, find_space

_EXPLAINING = 5
_LEAST_OVERLAP = 0.05  # of the model's compounds
# A batch is on another scale if this share of its compounds' median scores lie beyond this.
_OFF_SHARE, _OFF_SCORE = 0.3, 1.5
_OFF_SHIFT = 0.7  # or if its levels as a whole do


def fit(
    database: Database, space: Space, whole: Study, file: ModelFile, recipe: str, seed: int
) -> CohortFit:
    study = whole.labelled()
    data, samples = Samples.of(study), study.samples
    vectors = compound_vectors(database, space, study.compounds.values())
    scores = data.scores(np.ones(len(samples), bool), recipe)
    model = MODELS[recipe].fit(scores, data.cases, data.subjects, vectors, seed)
    reference = ~data.cases if recipe == "paper" else np.ones_like(data.cases)
    batches = [data.batches == batch for batch in np.unique(data.batches)]
    arrays = vars(model) | {
        "ranges": np.stack([Ranges.of(data.levels[own & reference]).quantiles for own in batches]),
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
    leading = leading_compounds(database, study, scores, model.contributions(scores))
    file.save({name: np.array(array, order="C") for name, array in arrays.items()}, description)
    return CohortFit(**counted(whole), model=file.name, space=space.name, leading=leading)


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
    if recipe == "paper" and space.index != stored["index"]:
        raise NotFoundError(
            f"the space {space.name!r} was trained anew after the model {file.name!r} was fitted: "
            f"run `medkg cohort fit --recipe paper --name {file.name}` again"
        )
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
    levels, extra = (
        frame.reindex(columns=list(compounds)).to_numpy(),
        len(compounds) - len(control_scores),
    )
    fitted = {
        f"the model's, from {batch}": Ranges(
            np.pad(quantiles, ((0, 0), (0, extra)), constant_values=np.nan)
        )
        for batch, quantiles in zip(stored["batches"], stored_ranges, strict=True)
    }
    scores, used = np.empty_like(levels), {}
    for batch, rows in study.samples.groupby("batch", sort=False).indices.items():
        controls = (study.samples["case"].iloc[rows] == False).to_numpy()  # noqa: E712
        if given is not None:
            low, high = np.array([given.get(key, [np.nan] * 2) for key in compounds]).T
            used[str(batch)], ranges = "the given ranges", Ranges.between(low, high)
        elif study.samples["case"].notna().any():
            used[str(batch)], ranges = (
                "its controls",
                _own(levels[rows][controls], batch, "controls"),
            )
        else:
            used[str(batch)], ranges = _choose(levels[rows], fitted, reference, batch)
        scores[rows] = ranges.scores(levels[rows])
        if used[str(batch)] in ("the given ranges", "its controls"):
            # The model's own scale has its controls here, and not at zero.
            scores[rows] += np.pad(control_scores, (0, extra))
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
        **counted(study),
        model=file.name,
        reference=used,
        known=known,
        predictions=predictions,
        explanations=explain(database, explanations, compounds),
    )


def read_ranges(path: Path, matcher: Matcher) -> dict[str, Matrix]:
    frame = read_frame(path, least=3)
    ends = [find_column(list(frame.columns), name) for name in ("low", "high")]
    if None in ends:
        raise InputError(f"{path}: needs a column of compounds, and then `low` and `high`")
    limits = parse_levels(frame[ends], lambda row, _: f"{path}, line {frame.index[row]}")
    if (wrong := ~(np.isfinite(limits).all(1) & (limits[:, 0] < limits[:, 1]))).any():
        raise InputError(f"{path}, line {frame.index[wrong][0]}: low must be a number below high")
    keys = (matcher.match(name).key for name in frame.iloc[:, 0])
    if ranges := {key: pair for key, pair in zip(keys, limits, strict=True) if key}:
        return ranges
    raise InputError(f"{path}: its first column names no compound of the graph")


def _own(levels: Matrix, batch: object, what: str) -> Ranges:
    if len(levels) < FEWEST_SAMPLES:
        raise InputError(
            f"{batch}: it needs ranges of its own, which take {FEWEST_SAMPLES} {what}, and has "
            f"{len(levels)}: give --ranges, or --reference model if it is on the model's scale"
        )
    return Ranges.of(levels)


def _choose(
    levels: Matrix, fitted: dict[str, Ranges], reference: str, batch: object
) -> tuple[str, Ranges]:
    """The model's ranges that suit the batch best, unless none does."""

    def misfit(title: str) -> float:
        medians = pd.DataFrame(fitted[title].scores(levels)).median().dropna()
        if medians.empty:
            return np.inf
        # A single sample is often far out by chance.
        slack = 1 + 1 / len(levels)
        return float(
            max((medians.abs() > _OFF_SCORE).mean() / _OFF_SHARE, abs(medians.mean()) / _OFF_SHIFT)
            / slack
        )

    best = min(fitted, key=misfit)
    if reference == "model" or (reference == "auto" and misfit(best) < 1):
        return best, fitted[best]
    return "its own samples", _own(levels, batch, "samples")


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
