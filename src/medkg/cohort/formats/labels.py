"""Joins a file of labels to the samples, and decides which are cases and which controls."""

import re
from collections import Counter
from fnmatch import fnmatchcase
from pathlib import Path

import pandas as pd
from rapidfuzz.distance import OSA

from medkg.cohort.design import StudyDesign
from medkg.cohort.formats.columns import sample_column
from medkg.cohort.formats.layouts import read_frame, require_distinct
from medkg.cohort.formats.levels import MISSING, normalize_labels
from medkg.cohort.formats.non_samples import is_quality_control
from medkg.errors import InputError

_CONTROL_WORD = re.compile(r"(?<![a-z])(?<!non.)(healthy|normal|controls?|ctrl|ctl|hc)(?![a-z])")
_NO_DIAGNOSIS = re.compile(
    r"\W*|unk(nown)?|missing|none|pending|tbd|exclude.*|withdrawn|undiagnosed|unlabell?ed|not \w+"
)
_MIN_SAMPLES_PER_DIAGNOSIS = 3


def read_labels(path: Path, samples: pd.Index, design: StudyDesign) -> pd.DataFrame:
    """Read a labels file, indexed by the column that holds the names of the `samples`."""
    frame = read_frame(path)
    matched = {name: _match_sample_names(frame[name], samples) for name in frame.columns}
    overlap = {name: names.nunique() for name, names in matched.items()}
    named = sample_column(list(frame.columns), design.sample)
    key = named if named and overlap[named] else max(overlap, key=overlap.__getitem__)
    if not overlap[key]:
        raise InputError(f"{path}: no column holds the table's samples, such as {samples[0]!r}")
    frame[key] = matched[key]
    frame = frame.dropna(subset=key).drop_duplicates()
    require_distinct(pd.Index(frame[key]), f"{path}: the sample")
    return frame.set_axis(pd.Index(frame[key]).rename(samples.name))


def _match_sample_names(cells: "pd.Series[str]", samples: pd.Index) -> "pd.Series[str]":
    """Give each cell the sample that it names, ignoring case, punctuation and leading zeros."""

    def key(name: str) -> str:
        return " ".join(
            part.lstrip("0") or "0" for part in re.findall(r"\d+|[^\W\d_]+", name.lower())
        )

    exact = cells.where(cells.isin(samples))
    unmatched = samples.difference(exact.dropna().to_list())
    key_counts = Counter(map(key, unmatched))
    by_key = {key(name): name for name in unmatched if key_counts[key(name)] == 1}
    return exact.fillna(cells.map(lambda cell: by_key.get(key(cell)))) if by_key else exact


def assign_groups(
    design: StudyDesign, samples: pd.DataFrame, needs_cases: bool
) -> list[bool | None]:
    """Return True for each case, False for each control, and None for the rest.

    `*` and `?` are wildcards. If the design names no cases, every other label is a case, except
    those of QC samples.
    """
    labels = samples["label"]
    values = sorted({label for label in labels if label.lower() not in MISSING[:6]})
    normalized = dict(zip(values, normalize_labels(pd.Series(values, dtype="str")), strict=True))
    if design.label and not design.controls:
        raise InputError(
            f"say with --control which of these are the controls: {', '.join(values[:20])}"
        )

    def matching(patterns: tuple[str, ...]) -> set[str]:
        chosen = set()
        for pattern in patterns:
            (wanted,) = normalize_labels(pd.Series([pattern.strip().replace("[", "[[]")]))
            matched = {value for value in values if fnmatchcase(normalized[value], wanted)}
            if not matched:
                raise InputError(
                    f"no sample is labelled {pattern!r}; there are: {', '.join(values[:20])}"
                )
            chosen |= matched
        return chosen

    controls, cases = matching(design.controls), matching(design.cases)
    if both := controls & cases:
        raise InputError(f"{both.pop()!r} is named as a control and as a case")
    if not design.cases:
        cases = {value for value in values if not is_quality_control(value)} - controls
        if needs_cases:
            sizes = Counter(normalized[label] for label in labels if label in cases)
            _check_diagnoses(samples, sizes, {normalized[label] for label in controls})
    return [True if label in cases else False if label in controls else None for label in labels]


def _check_diagnoses(samples: pd.DataFrame, sizes: Counter[str], controls: set[str]) -> None:
    """Refuse a label that would become a case by default but may not be a diagnosis."""
    for label, size in sizes.items() if len(sizes) > 1 else ():
        if any(_is_misspelling(label, control) for control in controls):
            doubt = "may be a misspelt control"
        elif _CONTROL_WORD.search(label):
            doubt = "may be another name for the controls"
        elif _NO_DIAGNOSIS.fullmatch(label):
            doubt = "is no diagnosis"
        elif size < _MIN_SAMPLES_PER_DIAGNOSIS:
            doubt = "is too rare to be sure of"
        else:
            continue
        first = samples[normalize_labels(samples["label"]) == label].iloc[0]
        raise InputError(
            f"{first['table']}: the label {first['label']!r} of {size:,} sample(s), such as "
            f"{first['sample']!r}, {doubt}: correct it, add it to --control, or name the cases "
            f"with --case; the labels besides the controls' are: {', '.join(sorted(sizes)[:20])}"
        )


def _is_misspelling(label: str, control: str) -> bool:
    """Tell whether `label` looks like a misspelling of `control`.

    Labels that differ in a number or a single-letter word, such as "group b", are other groups.
    """
    words, control_words = (set(re.findall(r"[^\W_]+", text)) for text in (label, control))
    written, meant = "".join(sorted(words - control_words)), "".join(sorted(control_words - words))
    if not written or re.sub(r"[\W_]", "", label) == re.sub(r"[\W_]", "", control):
        return True
    is_word = min(len(written), len(meant)) >= 3 and (written + meant).isalpha()
    is_opposite = written in (prefix + meant for prefix in ("ab", "un", "in"))
    is_near = OSA.distance(written, meant) <= 1 + (len(meant) > 4) or meant.startswith(written)
    return is_word and is_near and not is_opposite
