"""Joining a file of labels to the samples, and deciding who is a case and who a control."""

import re
from collections import Counter
from fnmatch import fnmatchcase
from pathlib import Path

import pandas as pd
from rapidfuzz.distance import OSA

from medkg.cohort.design import Design
from medkg.cohort.formats.columns import sample_column
from medkg.cohort.formats.layouts import read_frame, require_distinct
from medkg.cohort.formats.levels import MISSING, plain
from medkg.cohort.formats.non_samples import is_quality_control
from medkg.errors import InputError

_CONTROL_WORD = re.compile(r"(?<![a-z])(?<!non.)(healthy|normal|controls?|ctrl|ctl|hc)(?![a-z])")
_NO_DIAGNOSIS = re.compile(
    r"\W*|unk(nown)?|missing|none|pending|tbd|exclude.*|withdrawn|undiagnosed|unlabell?ed|not \w+"
)
_FEWEST_OF_A_DIAGNOSIS = 3


def read_labels(path: Path, samples: pd.Index, design: Design) -> pd.DataFrame:
    """Read the labels file, indexed by the samples that its best-matching column holds."""
    frame = read_frame(path)
    matched = {name: _as_samples(frame[name], samples) for name in frame.columns}
    shared = {name: found.nunique() for name, found in matched.items()}
    named = sample_column(list(frame.columns), design.sample)
    key = named if named and shared[named] else max(shared, key=shared.__getitem__)
    if not shared[key]:
        raise InputError(f"{path}: no column holds the table's samples, such as {samples[0]!r}")
    frame[key] = matched[key]
    frame = frame.dropna(subset=key).drop_duplicates()
    require_distinct(pd.Index(frame[key]), f"{path}: the sample")
    return frame.set_axis(pd.Index(frame[key]).rename(samples.name))


def _as_samples(cells: "pd.Series[str]", samples: pd.Index) -> "pd.Series[str]":
    """Give each cell the sample that it names, ignoring case, punctuation and leading zeros."""

    def key(name: str) -> str:
        return " ".join(
            part.lstrip("0") or "0" for part in re.findall(r"\d+|[^\W\d_]+", name.lower())
        )

    exact = cells.where(cells.isin(samples))
    waiting = samples.difference(exact.dropna().to_list())
    keys = Counter(map(key, waiting))
    alike = {key(name): name for name in waiting if keys[key(name)] == 1}
    return exact.fillna(cells.map(lambda cell: alike.get(key(cell)))) if alike else exact


def assign_groups(design: Design, samples: pd.DataFrame, needs_cases: bool) -> list[bool | None]:
    """Return True for each case, False for each control, and None for the rest.

    `*` and `?` are wildcards. With no cases named, every other label but a QC's is one.
    """
    labels = samples["label"]
    values = sorted({label for label in labels if label.lower() not in MISSING[:6]})
    spelled = dict(zip(values, plain(pd.Series(values, dtype="str")), strict=True))
    if design.label and not design.controls:
        raise InputError(
            f"say with --control which of these are the controls: {', '.join(values[:20])}"
        )

    def matching(patterns: tuple[str, ...]) -> set[str]:
        chosen = set()
        for pattern in patterns:
            (wanted,) = plain(pd.Series([pattern.strip().replace("[", "[[]")]))
            found = {value for value in values if fnmatchcase(spelled[value], wanted)}
            if not found:
                raise InputError(
                    f"no sample is labelled {pattern!r}; there are: {', '.join(values[:20])}"
                )
            chosen |= found
        return chosen

    controls, cases = matching(design.controls), matching(design.cases)
    if both := controls & cases:
        raise InputError(f"{both.pop()!r} is named as a control and as a case")
    if not design.cases:
        cases = {value for value in values if not is_quality_control(value)} - controls
        if needs_cases:
            sizes = Counter(spelled[label] for label in labels if label in cases)
            _check_diagnoses(samples, sizes, {spelled[label] for label in controls})
    return [True if label in cases else False if label in controls else None for label in labels]


def _check_diagnoses(samples: pd.DataFrame, sizes: Counter[str], controls: set[str]) -> None:
    """Refuse to take a label as a case unasked, if it may be something else."""
    for label, size in sizes.items() if len(sizes) > 1 else ():
        if any(_is_misspelling(label, control) for control in controls):
            doubt = "may be a misspelt control"
        elif _CONTROL_WORD.search(label):
            doubt = "may be another name for the controls"
        elif _NO_DIAGNOSIS.fullmatch(label):
            doubt = "is no diagnosis"
        elif size < _FEWEST_OF_A_DIAGNOSIS:
            doubt = "is too rare to be sure of"
        else:
            continue
        first = samples[plain(samples["label"]) == label].iloc[0]
        raise InputError(
            f"{first['table']}: the label {first['label']!r} of {size:,} sample(s), such as "
            f"{first['sample']!r}, {doubt}: correct it, add it to --control, or name the cases "
            f"with --case; the labels besides the controls' are: {', '.join(sorted(sizes)[:20])}"
        )


def _is_misspelling(label: str, control: str) -> bool:
    """Labels that differ in a number or a letter of their own, as "group b", are other groups."""
    words, known = (set(re.findall(r"[^\W_]+", text)) for text in (label, control))
    written, meant = "".join(sorted(words - known)), "".join(sorted(known - words))
    if not written or re.sub(r"[\W_]", "", label) == re.sub(r"[\W_]", "", control):
        return True
    is_word = min(len(written), len(meant)) >= 3 and (written + meant).isalpha()
    is_opposite = written in (prefix + meant for prefix in ("ab", "un", "in"))
    is_near = OSA.distance(written, meant) <= 1 + (len(meant) > 4) or meant.startswith(written)
    return is_word and is_near and not is_opposite
