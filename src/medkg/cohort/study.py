"""Reads tables of samples, matches their compounds to the graph and joins them into a study."""

import os
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from medkg.cohort.design import StudyDesign
from medkg.cohort.formats.columns import clinical_columns, find_column, subject_column
from medkg.cohort.formats.labels import assign_groups, read_labels
from medkg.cohort.formats.layouts import (
    SampleTable,
    read_frame,
    read_sample_table,
    require_distinct,
)
from medkg.cohort.formats.levels import MISSING, is_numeric, normalize_labels, parse_levels
from medkg.cohort.formats.non_samples import ANNOTATION, QUALITY_CONTROL, is_quality_control
from medkg.errors import InputError
from medkg.naming.compounds import CompoundMatcher, holds_identifier

MAX_COMPOUNDS = 4000
MATCH_COLUMNS = ["table", "column", "status", "by", "id", "name", "candidates"]
_MAX_CANDIDATES = 8


@dataclass(frozen=True)
class Study:
    """A study holds the samples of all tables, with their levels of the matched compounds."""

    samples: pd.DataFrame  # table, sample, label, batch, subject, case (None if in neither group)
    levels: NDArray[np.float64]  # [samples, compounds], as `parse_levels` returns them
    compounds: dict[str, tuple[str, ...]]  # entity ids by compound key, in the order of `levels`
    names: list[str]  # the compounds' names, in the same order
    matches: pd.DataFrame  # how each column was matched, in `MATCH_COLUMNS`
    left_out: pd.DataFrame  # table, name and reason of each row or column not used as a sample

    def labelled(self) -> "Study":
        """Return the study with only its cases and controls."""
        kept = self.samples["case"].notna().to_numpy()
        samples = self.samples[kept].reset_index(drop=True).astype({"case": bool})
        unlabelled = self.samples.loc[self.samples["label"] == "", ["table", "sample"]]
        unlabelled = unlabelled.rename(columns={"sample": "name"}).assign(reason="no label")
        left_out = pd.concat([self.left_out, unlabelled], ignore_index=True)
        return replace(self, samples=samples, levels=self.levels[kept], left_out=left_out)


def read_study(design: StudyDesign, matcher: CompoundMatcher, needs_cases: bool = True) -> Study:
    """Read the design's tables, and join them on the compounds that match the graph.

    With `needs_cases`, a doubtful label is refused instead of being taken as a case.
    """
    if not design.tables:
        raise InputError("give at least one table")
    sample_frames, level_frames, matches, left_out = [], [], [], []
    compounds: dict[str, tuple[str, ...]] = {}
    tables = zip(design.tables, _table_titles(design.tables), strict=True)
    for number, (path, title) in enumerate(tables):
        stem = path.name.partition(".")[0]
        mapping = _read_mapping(_companion_file(design, design.mappings, number, f"{stem}.map"))
        table = read_sample_table(path, design, partial(_is_compound, matcher, mapping))
        rows, columns = _match_columns(table, mapping, matcher, compounds)
        matches += [(title, *row) for row in rows]
        left_out += [(title, name, ANNOTATION) for name in table.annotations]
        if not columns:
            raise InputError(f"{path}: none of its compounds matches the graph: give --mapping")
        cells = table.levels[list(columns.values())]
        levels = parse_levels(cells, partial(_cell_location, path, cells))
        level_frames.append(pd.DataFrame(levels, columns=list(columns)))
        sample_frames.append(_sample_metadata(design, number, title, table))
    if len(compounds) > MAX_COMPOUNDS:
        raise InputError(
            f"{len(compounds):,} compounds matched, over the limit of {MAX_COMPOUNDS:,}"
        )
    samples, keys = pd.concat(sample_frames, ignore_index=True), sorted(compounds)
    samples["case"] = pd.Series(assign_groups(design, samples, needs_cases), dtype=object)
    is_qc = _quality_controls(samples, design)
    left_out += [
        (title, name, QUALITY_CONTROL)
        for title, name in samples[["table", "sample"]].to_numpy()[is_qc]
    ]
    if is_qc.all():
        raise InputError(
            f"{design.tables[0]}: every sample is named or labelled as a QC or a blank"
        )
    return Study(
        samples[~is_qc].reset_index(drop=True),
        pd.concat(level_frames)[keys].to_numpy()[~is_qc],
        {key: compounds[key] for key in keys},
        [matcher.names.get(key, key) for key in keys],
        pd.DataFrame(matches, columns=MATCH_COLUMNS, dtype=object),
        pd.DataFrame(left_out, columns=["table", "name", "reason"]),
    )


def _quality_controls(samples: pd.DataFrame, design: StudyDesign) -> NDArray[np.bool_]:
    """Mark QC pools and blanks, unless the user has chosen their label as a group."""
    by_name, by_label = (samples[name].map(is_quality_control) for name in ("sample", "label"))
    is_chosen = samples["case"].notna() & (samples["case"].eq(False) | bool(design.cases))
    # A sample that is named like a QC is kept if ordinary samples share its diagnosis.
    is_diagnosed = samples["case"].notna() & samples["label"].isin(samples["label"][~by_name])
    return np.asarray((by_name | by_label) & ~is_chosen & ~is_diagnosed)


def _is_compound(matcher: CompoundMatcher, mapping: dict[str, list[str]], name: str) -> bool:
    return name in mapping or bool(matcher.match(name).ids)


def _cell_location(path: Path, cells: pd.DataFrame, row: int, column: int) -> str:
    return f"{path}, {cells.columns[column]!r} of the sample {cells.index[row]!r}"


def _table_titles(paths: tuple[Path, ...]) -> list[str]:
    """Return a distinct title for each table: its file name, its folder's name or its path."""
    resolved = [path.resolve() for path in paths]
    require_distinct(pd.Index(map(str, resolved)), "the table")
    for titles in ([path.name for path in resolved], [path.parent.name for path in resolved]):
        if len(set(titles)) == len(titles):
            return titles
    return [os.path.relpath(path, os.path.commonpath(resolved)) for path in resolved]


def _companion_file(
    design: StudyDesign, given: tuple[Path, ...], number: int, stem: str
) -> Path | None:
    """Return the file given for table `number`, or else one called `stem` in its folder."""
    if len(given) not in (0, 1, len(design.tables)):
        raise InputError("give one labels or mapping file for all tables, or one for each")
    if given:
        return given[number % len(given)]
    candidates = (
        design.tables[number].with_name(stem + suffix) for suffix in (".tsv", ".csv", ".xlsx")
    )
    return next((path for path in candidates if path.is_file()), None)


def _read_mapping(path: Path | None) -> dict[str, list[str]]:
    """Return the identifiers that a mapping file gives for each name in its first column.

    In a file of two columns, the second may hold a compound's name instead of an identifier.
    """
    if path is None:
        return {}
    frame = read_frame(path)
    rows = [list(frame.columns), *frame.to_numpy().tolist()]  # it may have no header
    mapping: dict[str, list[str]] = {}
    for name, *cells in rows:
        usable = cells if len(cells) == 1 else filter(holds_identifier, cells)
        mapping.setdefault(name, []).extend(cell for cell in usable if cell.lower() not in MISSING)
    return {name: cells for name, cells in mapping.items() if cells}


def _match_columns(
    table: SampleTable,
    mapping: dict[str, list[str]],
    matcher: CompoundMatcher,
    compounds: dict[str, tuple[str, ...]],
) -> tuple[list[tuple[Any, ...]], dict[str, str]]:
    """Match a table's columns to the graph, and add the matched compounds to `compounds`.

    Return a row of the match report for each column, and the column of each compound key.
    """
    rows: list[tuple[Any, ...]] = []
    columns: dict[str, str] = {}
    clinical = clinical_columns(list(table.metadata.columns)) - {*table.levels.columns}
    rows += [
        (name, "clinical", None, None, None, []) for name in table.metadata if name in clinical
    ]
    for name in table.levels.columns:
        hints = [*mapping.get(name, []), *filter(holds_identifier, table.hints.get(name, []))]
        match = matcher.match(name, hints)
        if not match.ids and len(mapping.get(name, [])) == 1:
            match = matcher.match(mapping[name][0])
        status = "matched" if match.key else "ambiguous" if match.ids else "unmatched"
        if not is_numeric(table.levels[name]):
            status = "no levels"
        elif match.key in columns:
            status = "repeated"
        elif match.key:
            columns[match.key], compounds[match.key] = name, match.ids
        candidates = [
            f"{matcher.names[key]} ({key})"
            for key in match.ids[:_MAX_CANDIDATES]
            if key != match.key
        ]
        matched_name = match.key and matcher.names.get(match.key, match.key)
        rows.append((name, status, match.matched_by, match.key, matched_name, candidates))
    return rows, columns


def _sample_metadata(
    design: StudyDesign, number: int, title: str, table: SampleTable
) -> pd.DataFrame:
    """Return the table, name, label, batch and subject of each sample in one table."""
    metadata, path = table.metadata, design.tables[number]
    wanted = [name for name in (design.label, design.subject, design.batch) if name]
    needs_file = design.labels or any(
        not find_column(list(metadata.columns), name) for name in wanted
    )
    if needs_file and (labels_path := _companion_file(design, design.labels, number, "metadata")):
        from_file, path = read_labels(labels_path, metadata.index, design), labels_path
        metadata = (
            metadata.drop(columns=from_file.columns, errors="ignore").join(from_file).fillna("")
        )

    def column(name: str | None) -> Any:
        if name and not find_column(list(metadata.columns), name):
            shown = ", ".join(metadata.columns[:12])
            raise InputError(f"{path}: no column is called {name!r}; the first are: {shown}")
        return metadata[find_column(list(metadata.columns), name)].to_numpy() if name else ""

    samples = pd.DataFrame(
        {"table": title, "sample": metadata.index, "label": column(design.label)}
    )
    samples["batch"] = column(design.batch)
    samples["batch"] = (
        samples["batch"].groupby(normalize_labels(samples["batch"])).transform("first")
    )
    samples["batch"] = (title + " " + samples["batch"]).str.strip()
    samples["subject"] = column(design.subject or subject_column(list(metadata.columns)))
    samples["subject"] = samples["subject"].str.casefold()
    # Subjects are the same across tables only where the user has named their column.
    if not design.subject:
        samples["subject"] = samples["subject"].where(
            samples["subject"] == "", title + samples["subject"]
        )
    samples["subject"] = samples["subject"].where(
        samples["subject"] != "", title + "\0" + samples["sample"]
    )
    return samples
