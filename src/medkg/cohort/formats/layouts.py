"""A wide, transposed or long table, turned into samples by columns."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from medkg.cohort.design import Design
from medkg.cohort.formats.columns import (
    clinical_columns,
    find_column,
    is_clinical,
    level_column,
    sample_column,
    subject_column,
)
from medkg.cohort.formats.levels import is_level, is_numeric, plain
from medkg.cohort.formats.non_samples import annotation_columns, annotation_rows
from medkg.errors import InputError
from medkg.io.tables import read_table

MOST_SAMPLES, MOST_COLUMNS = 5000, 20_000
_TRIED_NAMES = 300


@dataclass(frozen=True)
class Sheet:
    """Text cells, indexed by sample. `hints` are other cells that describe a compound."""

    layout: str
    notes: pd.DataFrame  # labels, and whatever else describes the sample
    levels: pd.DataFrame  # the columns that may be compounds
    hints: dict[str, list[str]] = field(default_factory=dict)
    annotations: tuple[str, ...] = ()  # rows or columns that look like samples, and are none


def read_frame(path: Path, least: int = 2) -> pd.DataFrame:
    """Indexed by line. The header is the first row with `least` cells."""
    table = read_table(path, lambda cells: sum(map(bool, cells)) >= least)
    if table.header is None and least > 2:
        return read_frame(path, least - 1)
    if table.header is None:
        raise InputError(f"{path}: needs a header row and at least two columns")
    if len(table.header) > MOST_COLUMNS:
        raise InputError(f"{path}: it has over the limit of {MOST_COLUMNS:,} columns")
    frame = pd.DataFrame({i: column.to_pandas() for i, column in enumerate(table.columns)})
    frame = frame.set_axis(table.header, axis=1).set_axis(table.lines.to_pylist())
    frame = frame.loc[:, (frame != "").any().to_numpy() | (frame.columns != "")]
    require_distinct(frame.columns, f"{path}: the column")
    return frame


def require_distinct(names: pd.Index, what: str) -> None:
    if names.has_duplicates:
        raise InputError(f"{what} {names[names.duplicated()][0]!r} occurs twice")


def read_sheet(path: Path, design: Design, is_compound: Callable[[str], bool]) -> Sheet:
    """The layout is told by where the names of compounds stand."""
    frame = read_frame(path, least=3)

    def compounds_among(names: list[str]) -> int:
        tried = names[:: len(names) // _TRIED_NAMES + 1]
        found = sum(bool(name) and not is_clinical(name) and is_compound(name) for name in tried)
        return found * len(names) // len(tried)

    texts = [name for name in frame.columns[:20] if not is_numeric(frame[name])]
    found = {name: compounds_among(list(frame[name].unique())) for name in texts}
    in_header = compounds_among(list(frame.columns))
    naming = max(found, key=found.__getitem__, default="")
    if not max(in_header, found.get(naming, 0)):
        raise InputError(f"{path}: no column or row names a compound of the graph: give --mapping")
    if in_header >= found.get(naming, 0):
        sheet = _wide(path, frame, design, is_compound)
    else:
        # The first column that names compounds gives the names, and later ones help to match them.
        naming = next(name for name in texts if found[name] > found[naming] / 4)
        filled = frame[naming][frame[naming] != ""]
        long = filled.nunique() <= len(filled) / 2 or _id_column(frame.drop(columns=naming), design)
        sheet = (_long if long else _transposed)(path, frame, naming, design)
    if not len(sheet.levels):
        raise InputError(f"{path}: it holds no samples")
    if len(sheet.levels) > MOST_SAMPLES:
        raise InputError(f"{path}: it has over the limit of {MOST_SAMPLES:,} samples")
    return sheet


def _id_column(frame: pd.DataFrame, design: Design) -> str | None:
    return sample_column(list(frame.columns), design.sample)


def _roles(names: list[str], design: Design) -> set[str | None]:
    wanted = filter(None, (design.label, design.subject, design.batch))
    return {subject_column(names), *(find_column(names, name) for name in wanted)}


def _wide(
    path: Path, frame: pd.DataFrame, design: Design, is_compound: Callable[[str], bool]
) -> Sheet:
    first, key = frame.columns[0], _id_column(frame, design)
    compounds = [name for name in frame.columns if not is_clinical(name) and is_compound(name)]
    if key is None and first not in compounds:
        filled = frame[first][frame[first] != ""]
        key = first if filled.nunique() > 0.9 * len(filled) else None
    annotations = _annotation_lines(path, frame, compounds, key, design)
    frame = frame.drop(index=list(annotations))
    if key == first and not _id_column(frame, design) and not frame[first].is_unique:
        key = None
    samples = pd.Index(frame[key]) if key is not None else frame.index.map("line {}".format)
    require_distinct(samples, f"{path}: the sample")
    frame = frame.set_axis(samples)
    levels = _measured(frame.drop(columns=[key] * (key is not None)), design)
    return Sheet("wide", frame, levels, annotations=tuple(annotations.values()))


def _annotation_lines(
    path: Path,
    frame: pd.DataFrame,
    compounds: list[str],
    key: str | None,
    design: Design,
) -> dict[int, str]:
    """Find the rows of a wide table that describe its columns: units, classes, limits or totals.

    They have no sample name, or a name such as LOD, or text where the levels should be.
    """
    described = frame.drop(columns=compounds)
    label = find_column(list(frame.columns), design.label) if design.label else None
    tried = frame[compounds[:_TRIED_NAMES]].to_numpy()
    levels = is_level(pd.Series(tried.ravel(), dtype="str")).to_numpy().reshape(tried.shape)
    is_annotation = pd.Series((~levels).sum(1) > tried.shape[1] / 2, frame.index)
    for name in described.columns:
        # A title stands once, unlike a sample's attribute such as "low".
        titles = annotation_rows(list(frame[name].drop_duplicates(keep=False)))
        if name in (key, frame.columns[0]):
            is_annotation |= frame[name].isin(titles)
        elif key is None:
            is_annotation |= frame[name].isin(titles) & (frame.iloc[:, 0] == "")
    if key is not None:
        nameless = frame[key] == ""
        if label and label != key:
            diagnosed = frame[label].isin(frame[label][~nameless & ~is_annotation]) & (
                frame[label] != ""
            )
            if (lost := nameless & diagnosed).any():
                raise InputError(f"{path}, line {frame.index[lost][0]}: the sample has no name")
            is_annotation &= ~(diagnosed & ~nameless)
        is_annotation |= nameless
    return {
        line: " ".join([f"line {line}", *[cell for cell in cells if cell][:1]])
        for line, cells in zip(
            frame.index[is_annotation], described[is_annotation].to_numpy(), strict=True
        )
    }


def _measured(frame: pd.DataFrame, design: Design) -> pd.DataFrame:
    names = list(frame.columns)
    described = clinical_columns(names) | _roles(names, design)
    return frame[[name for name in names if name not in described]]


def _transposed(path: Path, frame: pd.DataFrame, naming: str, design: Design) -> Sheet:
    numeric = [name for name in frame.columns if is_numeric(frame[name])]
    described = frame.drop(columns=numeric)
    # A row of labels has its name in the first cell that it fills.
    names = described[naming].where(described[naming] != "", frame.iloc[:, 0])
    require_distinct(pd.Index(names), f"{path}: the row")
    turned = frame[numeric].set_axis(names).T
    label = find_column(list(names), design.label) if design.label else None
    labels = turned[label][turned[label] != ""] if label else pd.Series()
    annotations = annotation_columns(numeric, labels.index[labels.duplicated(keep=False)])
    skipped = [name for name in numeric if name in annotations]
    hints = dict(zip(names, described.to_numpy().tolist(), strict=True))
    turned = turned.drop(index=skipped)
    return Sheet("transposed", turned, _measured(turned, design), hints, tuple(skipped))


def _long(path: Path, frame: pd.DataFrame, naming: str, design: Design) -> Sheet:
    key = _id_column(frame, design) or next(name for name in frame.columns if name != naming)
    annotations = sorted(annotation_rows(list(frame[key].unique())) | {""} & {*frame[key]})
    frame = frame[(frame[naming] != "") & ~frame[key].isin(annotations)]
    if (repeated := frame.duplicated([key, naming])).any():
        line = frame.index[repeated][0]
        raise InputError(
            f"{path}, line {line}: {frame[naming][line]!r} is there twice for the {key} "
            f"{frame[key][line]!r}: if another column names the samples, give --sample"
        )
    for name in filter(None, _roles(list(frame.columns), design) - {key}):
        spellings = plain(frame[name])
        if (differing := spellings != spellings.groupby(frame[key]).transform("first")).any():
            line = frame.index[differing][0]
            raise InputError(f"{path}, line {line}: {frame[key][line]!r} has another {name} above")
        frame[name] = frame.groupby(key)[name].transform("first")
    by_sample, by_compound = frame.groupby(key, sort=False), frame.groupby(naming, sort=False)
    if by_sample.ngroups > MOST_SAMPLES or by_compound.ngroups > MOST_COLUMNS:
        raise InputError(f"{path}: over {MOST_SAMPLES:,} samples or {MOST_COLUMNS:,} compounds")
    of_sample, of_compound = (groups.nunique().max() == 1 for groups in (by_sample, by_compound))
    rest = [name for name in frame.columns if name not in (key, naming)]
    # With one sample, every column is the same for all of a compound's rows.
    varying = [
        n for n in rest if not of_sample[n] and (by_sample.ngroups == 1 or not of_compound[n])
    ]
    level = level_column([name for name in varying if is_numeric(frame[name])], path)
    samples, names = pd.Index(frame[key].unique()), frame[naming].unique()
    levels = frame.pivot(index=key, columns=naming, values=level).loc[samples, names].fillna("")
    notes = frame.drop_duplicates(key)[[key, *(n for n in rest if of_sample[n])]].set_axis(samples)
    described = by_compound.first()[[name for name in rest if of_compound[name] and name != level]]
    hints = dict(zip(described.index, described.to_numpy().tolist(), strict=True))
    levels = levels[[name for name in names if not is_clinical(name)]]
    return Sheet(
        "long", notes, levels, hints, tuple(n or "rows with no sample" for n in annotations)
    )
