"""Telling patients' samples from the other rows and columns of numbers that labs export."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

from medkg.cohort.formats.columns import is_clinical


def _pattern(words: str) -> re.Pattern[str]:
    """Match any of the words, between anything but letters."""
    return re.compile(rf"(?<![a-z])(?:{'|'.join(words.split())})s?(?![a-z])")


_LIMITS = "l?lo[dq] uloq mdl limit threshold cut.?off"
_STATISTICS = "total sum mean average avg median min max minimum maximum sd stdev sem cv rsd"
# What a table can say of a compound with a number.
_COMPOUND_ANNOTATION = _pattern(
    f"""{_LIMITS} {_STATISTICS} id cid sid index idx row rank order number count pubchem chebi
    chemspider kegg hmdb cas metlin mw mass weight m.?z rt ri retention time ccs drift charge ppm
    error delta p.?val(?:ue)? q.?val(?:ue)? p.?adj adj fdr fc fold change ratio log vip score
    match similarity confidence quality fill missing width snr s/n isotope ion"""
)
_ANNOTATION_ROW = _pattern(f"{_LIMITS} {_STATISTICS} unit class range low high")
_QUALITY_CONTROL = _pattern(
    "[a-z]?qc quality.control blank blk pool(?:ed)? solvent standard std cal calibrat(?:or|ion) "
    "nist srm ltr"
)
_NUMBER = re.compile(r"\d+")

ANNOTATION, QUALITY_CONTROL = "annotation", "QC or blank"


def _spaced(name: str) -> str:
    return re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", name).lower()


def is_quality_control(name: str) -> bool:
    """Tell whether a sample's name or label marks a QC pool, a blank or a standard."""
    return bool(_QUALITY_CONTROL.search(_spaced(name)))


def annotation_rows(names: Sequence[str]) -> set[str]:
    """Return the rows that describe the columns, such as "LOD (calc.)" or "Mean"."""
    return {name for name in names if _ANNOTATION_ROW.match(_spaced(name))} - _numbered(names)


def annotation_columns(names: Sequence[str], labelled: Collection[str]) -> set[str]:
    """Return the numeric columns of a transposed table that describe compounds, such as a mass.

    A column is one by its name, or if it is unlabelled and the only kind without a number among
    samples that are numbered.
    """
    found = {n for n in names if is_clinical(n) or _COMPOUND_ANNOTATION.search(_spaced(n))}
    found -= _numbered(names)
    if found == {*names}:  # a batch of one or two samples, called "ID1" perhaps
        found = {name for name in found if not name[-1:].isdecimal()}
    rest = [name for name in names if name not in found]
    unnumbered = {name for name in rest if not _NUMBER.search(name)}
    if len(rest) - len(unnumbered) >= max(2, len(unnumbered)):
        found |= {name for name in unnumbered if not is_quality_control(name)}
    return found - {*labelled}


def _numbered(names: Sequence[str]) -> set[str]:
    """Return the names in the largest series that differs only by number, like ID_1, ID_2, ID_3."""
    series = {name: _NUMBER.sub("#", name) for name in names}
    sizes = Counter(series.values())
    least = max(3, max(sizes.values(), default=0) / 2)
    return {name for name in names if sizes[series[name]] >= least}
