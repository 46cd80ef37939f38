"""Tells patients' samples from the other rows and columns of numbers that labs export."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

from medkg.cohort.formats.columns import is_clinical


def _word_pattern(words: str) -> re.Pattern[str]:
    """Compile a pattern that matches any of the words, or its plural, as a whole word."""
    return re.compile(rf"(?<![a-z])(?:{'|'.join(words.split())})s?(?![a-z])")


_LIMITS = "l?lo[dq] uloq mdl limit threshold cut.?off"
_STATISTICS = "total sum mean average avg median min max minimum maximum sd stdev sem cv rsd"
# These name numeric columns that describe a compound instead of holding a sample's levels.
_COMPOUND_ANNOTATION = _word_pattern(
    f"""{_LIMITS} {_STATISTICS} id cid sid index idx row rank order number count pubchem chebi
    chemspider kegg hmdb cas metlin mw mass weight m.?z rt ri retention time ccs drift charge ppm
    error delta p.?val(?:ue)? q.?val(?:ue)? p.?adj adj fdr fc fold change ratio log vip score
    match similarity confidence quality fill missing width snr s/n isotope ion"""
)
_ANNOTATION_ROW = _word_pattern(f"{_LIMITS} {_STATISTICS} unit class range low high")
_QUALITY_CONTROL = _word_pattern(
    "[a-z]?qc quality.control blank blk pool(?:ed)? solvent standard std cal calibrat(?:or|ion) "
    "nist srm ltr"
)
_NUMBER = re.compile(r"\d+")

ANNOTATION, QUALITY_CONTROL = "annotation", "QC or blank"


def _split_camel_case(name: str) -> str:
    return re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", name).lower()


def is_quality_control(name: str) -> bool:
    """Tell whether a sample's name or label marks a QC pool, a blank or a standard."""
    return bool(_QUALITY_CONTROL.search(_split_camel_case(name)))


def annotation_rows(names: Sequence[str]) -> set[str]:
    """Return the rows that describe the columns, such as "LOD (calc.)" or "Mean"."""
    return {
        name for name in names if _ANNOTATION_ROW.match(_split_camel_case(name))
    } - _numbered_series(names)


def annotation_columns(names: Sequence[str], labelled: Collection[str]) -> set[str]:
    """Return the numeric columns of a transposed table that describe compounds, such as a mass.

    They are recognised by name, or by having no number in their name when most samples have one. A
    `labelled` column is always a sample.
    """
    annotations = {
        n for n in names if is_clinical(n) or _COMPOUND_ANNOTATION.search(_split_camel_case(n))
    }
    annotations -= _numbered_series(names)
    if annotations == {*names}:  # a batch of one or two samples, called "ID1" perhaps
        annotations = {name for name in annotations if not name[-1:].isdecimal()}
    rest = [name for name in names if name not in annotations]
    unnumbered = {name for name in rest if not _NUMBER.search(name)}
    if len(rest) - len(unnumbered) >= max(2, len(unnumbered)):
        annotations |= {name for name in unnumbered if not is_quality_control(name)}
    return annotations - {*labelled}


def _numbered_series(names: Sequence[str]) -> set[str]:
    """Return the names in the largest series that differs only by number, like ID_1, ID_2, ID_3."""
    series = {name: _NUMBER.sub("#", name) for name in names}
    sizes = Counter(series.values())
    min_size = max(3, max(sizes.values(), default=0) / 2)
    return {name for name in names if sizes[series[name]] >= min_size}
