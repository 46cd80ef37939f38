"""Tables of samples, matched to the graph and joined into one study."""

import os
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from medkg.cohort.design import Design
from medkg.cohort.formats.columns import clinical_columns, find_column, subject_column
from medkg.cohort.formats.labels import assign_groups, read_labels
from medkg.cohort.formats.layouts import Sheet, read_frame, read_sheet, require_distinct
from medkg.cohort.formats.levels import MISSING, is_numeric, parse_levels, plain
from medkg.cohort.formats.non_samples import ANNOTATION, QUALITY_CONTROL, is_quality_control
from medkg.errors import InputError
from medkg.naming.compounds import Matcher, holds_identifier

MOST_COMPOUNDS = 4000
MATCH_COLUMNS = ["table", "column", "status", "by", "id", "name", "candidates"]
_SHOWN = 8


@dataclass(frozen=True)
class Study:
    samples: pd.DataFrame  # table, sample, batch, subject, label, and case (None if neither group)
    levels: NDArray[np.float64]  # [samples, compounds]
    compounds: dict[str, tuple[str, ...]]  # each one's entities, by its key
    names: list[str]
    matches: pd.DataFrame
    left_out: pd.DataFrame  # table, name and reason of what looked like a sample and is not used

    def labelled(self) -> "Study":
        kept = self.samples["case"].notna().to_numpy()
        samples = self.samples[kept].reset_index(drop=True).astype({"case": bool})
        unlabelled = self.samples.loc[self.samples["label"] == "", ["table", "sample"]]
        unlabelled = unlabelled.rename(columns={"sample": "name"}).assign(reason="no label")
        left_out = pd.concat([self.left_out, unlabelled], ignore_index=True)
        return replace(self, samples=samples, levels=self.levels[kept], left_out=left_out)


def read_study(design: Design, matcher: Matcher, needs_cases: bool = True) -> Study:
    if not design.tables:
        raise InputError("give at least one table")
    parts, frames, matches, left_out = [], [], [], []
    compounds: dict[str, tuple[str, ...]] = {}
    tables = zip(design.tables, _titles(design.tables), strict=True)
    for number, (path, title) in enumerate(tables):
        stem = path.name.partition(".")[0]
        mapping = _read_mapping(_beside(design, design.mappings, number, f"{stem}.map"))
        sheet = read_sheet(path, design, partial(_is_compound, matcher, mapping))
        rows, columns = _match_columns(sheet, mapping, matcher, compounds)
        matches += [(title, *row) for row in rows]
        left_out += [(title, name, ANNOTATION) for name in sheet.annotations]
        if not columns:
            raise InputError(f"{path}: none of its compounds matches the graph: give --mapping")
        cells = sheet.levels[list(columns.values())]
        levels = parse_levels(cells, partial(_place, path, cells))
        frames.append(pd.DataFrame(levels, columns=list(columns)))
        parts.append(_samples(design, number, title, sheet))
    if len(compounds) > MOST_COMPOUNDS:
        raise InputError(
            f"{len(compounds):,} compounds matched, over the limit of {MOST_COMPOUNDS:,}"
        )
    samples, keys = pd.concat(parts, ignore_index=True), sorted(compounds)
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
        pd.concat(frames)[keys].to_numpy()[~is_qc],
        {key: compounds[key] for key in keys},
        [matcher.names.get(key, key) for key in keys],
        pd.DataFrame(matches, columns=MATCH_COLUMNS, dtype=object),
        pd.DataFrame(left_out, columns=["table", "name", "reason"]),
    )


def _quality_controls(samples: pd.DataFrame, design: Design) -> NDArray[np.bool_]:
    """Mark QC pools and blanks, unless the user has chosen their label as a group."""
    by_name, by_label = (samples[name].map(is_quality_control) for name in ("sample", "label"))
    is_chosen = samples["case"].notna() & (samples["case"].eq(False) | bool(design.cases))
    # A diagnosis that other samples share outweighs a name.
    is_diagnosed = samples["case"].notna() & samples["label"].isin(samples["label"][~by_name])
    return np.asarray((by_name | by_label) & ~is_chosen & ~is_diagnosed)


def _is_compound(matcher: Matcher, mapping: dict[str, list[str]], name: str) -> bool:
    return name in mapping or bool(matcher.match(name).ids)


def _place(path: Path, cells: pd.DataFrame, row: int, column: int) -> str:
    return f"{path}, {cells.columns[column]!r} of the sample {cells.index[row]!r}"


def _titles(paths: tuple[Path, ...]) -> list[str]:
    """The shortest that tells them apart."""
    whole = [path.resolve() for path in paths]
    require_distinct(pd.Index(map(str, whole)), "the table")
    for titles in ([path.name for path in whole], [path.parent.name for path in whole]):
        if len(set(titles)) == len(titles):
            return titles
    return [os.path.relpath(path, os.path.commonpath(whole)) for path in whole]


def _beside(design: Design, given: tuple[Path, ...], number: int, stem: str) -> Path | None:
    """The file given for this table, or else the one of that stem in its folder."""
    if len(given) not in (0, 1, len(design.tables)):
        raise InputError("give one labels or mapping file for all tables, or one for each")
    if given:
        return given[number % len(given)]
    found = (design.tables[number].with_name(stem + suffix) for suffix in (".tsv", ".csv", ".xlsx"))
    return next((path for path in found if path.is_file()), None)


def _read_mapping(path: Path | None) -> dict[str, list[str]]:
    """The identifiers of each name in the first column. With two columns, names count too."""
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
    sheet: Sheet,
    mapping: dict[str, list[str]],
    matcher: Matcher,
    compounds: dict[str, tuple[str, ...]],
) -> tuple[list[tuple[Any, ...]], dict[str, str]]:
    """A row of the report for each column, and the column of each compound. Adds to `compounds`."""
    rows: list[tuple[Any, ...]] = []
    columns: dict[str, str] = {}
    clinical = clinical_columns(list(sheet.notes.columns)) - {*sheet.levels.columns}
    rows += [(name, "clinical", None, None, None, []) for name in sheet.notes if name in clinical]
    for name in sheet.levels.columns:
        hints = [*mapping.get(name, []), *filter(holds_identifier, sheet.hints.get(name, []))]
        match = matcher.match(name, hints)
        if not match.ids and len(mapping.get(name, [])) == 1:
            match = matcher.match(mapping[name][0])
        status = "matched" if match.key else "ambiguous" if match.ids else "unmatched"
        if not is_numeric(sheet.levels[name]):
            status = "no levels"
        elif match.key in columns:
            status = "repeated"
        elif match.key:
            columns[match.key], compounds[match.key] = name, match.ids
        known = [f"{matcher.names[key]} ({key})" for key in match.ids[:_SHOWN] if key != match.key]
        found = match.key and matcher.names.get(match.key, match.key)
        rows.append((name, status, match.by, match.key, found, known))
    return rows, columns


def _samples(design: Design, number: int, title: str, sheet: Sheet) -> pd.DataFrame:
    notes, path = sheet.notes, design.tables[number]
    wanted = [name for name in (design.label, design.subject, design.batch) if name]
    lacking = design.labels or any(not find_column(list(notes.columns), name) for name in wanted)
    if lacking and (second := _beside(design, design.labels, number, "metadata")):
        described, path = read_labels(second, notes.index, design), second
        notes = notes.drop(columns=described.columns, errors="ignore").join(described).fillna("")

    def column(name: str | None) -> Any:
        if name and not find_column(list(notes.columns), name):
            shown = ", ".join(notes.columns[:12])
            raise InputError(f"{path}: no column is called {name!r}; the first are: {shown}")
        return notes[find_column(list(notes.columns), name)].to_numpy() if name else ""

    samples = pd.DataFrame({"table": title, "sample": notes.index, "label": column(design.label)})
    samples["batch"] = column(design.batch)
    samples["batch"] = samples["batch"].groupby(plain(samples["batch"])).transform("first")
    samples["batch"] = (title + " " + samples["batch"]).str.strip()
    samples["subject"] = column(design.subject or subject_column(list(notes.columns)))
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
