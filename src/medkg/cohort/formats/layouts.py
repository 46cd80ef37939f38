"""Reads a wide, transposed or long table into one row for each sample."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from medkg.cohort.design import StudyDesign
from medkg.cohort.formats.columns import (
    clinical_columns,
    find_column,
    is_clinical,
    level_column,
    sample_column,
    subject_column,
)
from medkg.cohort.formats.levels import is_level, is_numeric, normalize_labels
from medkg.cohort.formats.non_samples import annotation_columns, annotation_rows
from medkg.errors import InputError
from medkg.io.tables import read_table

MAX_SAMPLES, MAX_COLUMNS = 5000, 20_000
_MAX_NAMES_TESTED = 300


@dataclass(frozen=True)
class SampleTable:
    """A sample table holds one file's cells as text, with a row for each sample."""

    layout: str  # how the file was laid out: wide, transposed or long
    metadata: pd.DataFrame  # labels, and whatever else describes the samples
    levels: pd.DataFrame  # the columns that may be compounds
    hints: dict[str, list[str]] = field(default_factory=dict)  # cells that may identify a compound
    annotations: tuple[str, ...] = ()  # rows or columns that look like samples but are not


def read_frame(path: Path, min_header_cells: int = 2) -> pd.DataFrame:
    """Read a table as text, indexed by line number.

    The header is the first row with `min_header_cells` filled cells. If no row has that many, fewer
    are accepted, down to two.
    """
    table = read_table(path, lambda cells: sum(map(bool, cells)) >= min_header_cells)
    if table.header is None and min_header_cells > 2:
        return read_frame(path, min_header_cells - 1)
    if table.header is None:
        raise InputError(f"{path}: needs a header row and at least two columns")
    if len(table.header) > MAX_COLUMNS:
        raise InputError(f"{path}: it has over the limit of {MAX_COLUMNS:,} columns")
    frame = pd.DataFrame({i: column.to_pandas() for i, column in enumerate(table.columns)})
    frame = frame.set_axis(table.header, axis=1).set_axis(table.lines.to_pylist())
    frame = frame.loc[:, (frame != "").any().to_numpy() | (frame.columns != "")]
    require_distinct(frame.columns, f"{path}: the column")
    return frame


def require_distinct(names: pd.Index, what: str) -> None:
    """Raise an `InputError` if a name occurs twice. Its message starts with `what`."""
    if names.has_duplicates:
        raise InputError(f"{what} {names[names.duplicated()][0]!r} occurs twice")


def read_sample_table(
    path: Path, design: StudyDesign, is_compound: Callable[[str], bool]
) -> SampleTable:
    """Read a table of levels, and tell its layout from where the compounds' names are."""
    frame = read_frame(path, min_header_cells=3)

    def compounds_among(names: list[str]) -> int:
        """Estimate how many of the names are compounds, from an evenly spaced sample."""
        tested = names[:: len(names) // _MAX_NAMES_TESTED + 1]
        count = sum(bool(name) and not is_clinical(name) and is_compound(name) for name in tested)
        return count * len(names) // len(tested)

    text_columns = [name for name in frame.columns[:20] if not is_numeric(frame[name])]
    compound_counts = {name: compounds_among(list(frame[name].unique())) for name in text_columns}
    in_header = compounds_among(list(frame.columns))
    name_column = max(compound_counts, key=compound_counts.__getitem__, default="")
    if not max(in_header, compound_counts.get(name_column, 0)):
        raise InputError(f"{path}: no column or row names a compound of the graph: give --mapping")
    if in_header >= compound_counts.get(name_column, 0):
        table = _read_wide(path, frame, design, is_compound)
    else:
        # The first column that names compounds gives the names, and later ones help to match them.
        name_column = next(
            name
            for name in text_columns
            if compound_counts[name] > compound_counts[name_column] / 4
        )
        filled = frame[name_column][frame[name_column] != ""]
        is_long = filled.nunique() <= len(filled) / 2 or _id_column(
            frame.drop(columns=name_column), design
        )
        table = (_read_long if is_long else _read_transposed)(path, frame, name_column, design)
    if not len(table.levels):
        raise InputError(f"{path}: it holds no samples")
    if len(table.levels) > MAX_SAMPLES:
        raise InputError(f"{path}: it has over the limit of {MAX_SAMPLES:,} samples")
    return table


def _id_column(frame: pd.DataFrame, design: StudyDesign) -> str | None:
    return sample_column(list(frame.columns), design.sample)


def _design_columns(names: list[str], design: StudyDesign) -> set[str | None]:
    """Return the columns that hold the label, the subject and the batch."""
    wanted = filter(None, (design.label, design.subject, design.batch))
    return {subject_column(names), *(find_column(names, name) for name in wanted)}


def _read_wide(
    path: Path, frame: pd.DataFrame, design: StudyDesign, is_compound: Callable[[str], bool]
) -> SampleTable:
    """Read a table with a row for each sample and a column for each compound."""
    first, id_column = frame.columns[0], _id_column(frame, design)
    compounds = [name for name in frame.columns if not is_clinical(name) and is_compound(name)]
    if id_column is None and first not in compounds:
        filled = frame[first][frame[first] != ""]
        id_column = first if filled.nunique() > 0.9 * len(filled) else None
    annotations = _annotation_lines(path, frame, compounds, id_column, design)
    frame = frame.drop(index=list(annotations))
    if id_column == first and not _id_column(frame, design) and not frame[first].is_unique:
        id_column = None
    samples = (
        pd.Index(frame[id_column]) if id_column is not None else frame.index.map("line {}".format)
    )
    require_distinct(samples, f"{path}: the sample")
    frame = frame.set_axis(samples)
    levels = _level_columns(frame.drop(columns=[id_column] * (id_column is not None)), design)
    return SampleTable("wide", frame, levels, annotations=tuple(annotations.values()))


def _annotation_lines(
    path: Path,
    frame: pd.DataFrame,
    compounds: list[str],
    id_column: str | None,
    design: StudyDesign,
) -> dict[int, str]:
    """Find the rows of a wide table that describe its columns: units, classes, limits or totals.

    They have no sample name, or a name such as LOD, or text where the levels should be.
    """
    metadata = frame.drop(columns=compounds)
    label = find_column(list(frame.columns), design.label) if design.label else None
    tested = frame[compounds[:_MAX_NAMES_TESTED]].to_numpy()
    levels = is_level(pd.Series(tested.ravel(), dtype="str")).to_numpy().reshape(tested.shape)
    is_annotation = pd.Series((~levels).sum(1) > tested.shape[1] / 2, frame.index)
    for name in metadata.columns:
        # A row's title occurs once, unlike a sample's attribute such as "low".
        titles = annotation_rows(list(frame[name].drop_duplicates(keep=False)))
        if name in (id_column, frame.columns[0]):
            is_annotation |= frame[name].isin(titles)
        elif id_column is None:
            is_annotation |= frame[name].isin(titles) & (frame.iloc[:, 0] == "")
    if id_column is not None:
        nameless = frame[id_column] == ""
        if label and label != id_column:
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
            frame.index[is_annotation], metadata[is_annotation].to_numpy(), strict=True
        )
    }


def _level_columns(frame: pd.DataFrame, design: StudyDesign) -> pd.DataFrame:
    names = list(frame.columns)
    metadata = clinical_columns(names) | _design_columns(names, design)
    return frame[[name for name in names if name not in metadata]]


def _read_transposed(
    path: Path, frame: pd.DataFrame, name_column: str, design: StudyDesign
) -> SampleTable:
    """Read a table with a row for each compound and a column for each sample."""
    numeric = [name for name in frame.columns if is_numeric(frame[name])]
    text_columns = frame.drop(columns=numeric)
    # A row of labels has its name in the first cell that it fills.
    names = text_columns[name_column].where(text_columns[name_column] != "", frame.iloc[:, 0])
    require_distinct(pd.Index(names), f"{path}: the row")
    by_sample = frame[numeric].set_axis(names).T
    label = find_column(list(names), design.label) if design.label else None
    labels = by_sample[label][by_sample[label] != ""] if label else pd.Series()
    annotations = annotation_columns(numeric, labels.index[labels.duplicated(keep=False)])
    skipped = [name for name in numeric if name in annotations]
    hints = dict(zip(names, text_columns.to_numpy().tolist(), strict=True))
    by_sample = by_sample.drop(index=skipped)
    return SampleTable(
        "transposed", by_sample, _level_columns(by_sample, design), hints, tuple(skipped)
    )


def _read_long(
    path: Path, frame: pd.DataFrame, name_column: str, design: StudyDesign
) -> SampleTable:
    """Read a table with a row for each pair of a sample and a compound."""
    id_column = _id_column(frame, design) or next(
        name for name in frame.columns if name != name_column
    )
    annotations = sorted(
        annotation_rows(list(frame[id_column].unique())) | {""} & {*frame[id_column]}
    )
    frame = frame[(frame[name_column] != "") & ~frame[id_column].isin(annotations)]
    if (repeated := frame.duplicated([id_column, name_column])).any():
        line = frame.index[repeated][0]
        raise InputError(
            f"{path}, line {line}: {frame[name_column][line]!r} is there twice for the {id_column} "
            f"{frame[id_column][line]!r}: if another column names the samples, give --sample"
        )
    for name in filter(None, _design_columns(list(frame.columns), design) - {id_column}):
        spellings = normalize_labels(frame[name])
        if (differing := spellings != spellings.groupby(frame[id_column]).transform("first")).any():
            line = frame.index[differing][0]
            raise InputError(
                f"{path}, line {line}: {frame[id_column][line]!r} has another {name} above"
            )
        frame[name] = frame.groupby(id_column)[name].transform("first")
    by_sample, by_compound = (
        frame.groupby(id_column, sort=False),
        frame.groupby(name_column, sort=False),
    )
    if by_sample.ngroups > MAX_SAMPLES or by_compound.ngroups > MAX_COLUMNS:
        raise InputError(f"{path}: over {MAX_SAMPLES:,} samples or {MAX_COLUMNS:,} compounds")
    constant_per_sample, constant_per_compound = (
        groups.nunique().max() == 1 for groups in (by_sample, by_compound)
    )
    rest = [name for name in frame.columns if name not in (id_column, name_column)]
    # With one sample, every column is the same for all of a compound's rows.
    varying = [
        n
        for n in rest
        if not constant_per_sample[n] and (by_sample.ngroups == 1 or not constant_per_compound[n])
    ]
    level = level_column([name for name in varying if is_numeric(frame[name])], path)
    samples, names = pd.Index(frame[id_column].unique()), frame[name_column].unique()
    levels = (
        frame.pivot(index=id_column, columns=name_column, values=level)
        .loc[samples, names]
        .fillna("")
    )
    metadata = frame.drop_duplicates(id_column)[
        [id_column, *(n for n in rest if constant_per_sample[n])]
    ].set_axis(samples)
    compound_metadata = by_compound.first()[
        [name for name in rest if constant_per_compound[name] and name != level]
    ]
    hints = dict(zip(compound_metadata.index, compound_metadata.to_numpy().tolist(), strict=True))
    levels = levels[[name for name in names if not is_clinical(name)]]
    return SampleTable(
        "long", metadata, levels, hints, tuple(n or "rows with no sample" for n in annotations)
    )
