"""This module parses concentration values as HMDB's curators typed them, and converts units."""

import math
import re
import unicodedata
from functools import cache, lru_cache
from typing import Any, NamedTuple


class Amount(NamedTuple):
    """An amount is a measured value, a range, or both.

    `<x` has only `high`, and `>x` only `low`. `spread` is the number after a ±.
    """

    value: float | None = None
    low: float | None = None
    high: float | None = None
    spread: float | None = None


_DASH = re.compile("[\u2010-\u2015\u2212]")
_PLUS_MINUS = re.compile(r"\+ ?/? ?-")
_NUMBER = r"(?:[1-9]\d{0,2}(?:,\d{3})+(?=\.)\.\d+|\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,2})?"
_RANGE = rf"(?P<censored><)? ?(?P<low>{_NUMBER}) ?(?:-|to) ?(?P<high>{_NUMBER})"
_FORMS = [
    re.compile(form)
    for form in (
        rf"(?P<value>{_NUMBER})(?: ?± ?(?P<spread>{_NUMBER}))?(?: ?\( ?{_RANGE} ?\))?",
        rf"(?P<value>{_NUMBER}) ?\( ?±? ?(?P<spread>{_NUMBER}) ?\)",
        _RANGE,
        rf"(?:<=?|≤) ?(?P<high>{_NUMBER})",
        rf"(?:>=?|≥) ?(?P<low>{_NUMBER})",
    )
]
# No operators but one slash may pass, as Pint would evaluate any arithmetic that it is given.
_UNIT = re.compile(
    r"([a-zμ]+(?:/(?:[1-9]\d{0,3} ?)?[a-zμ]+)?)(?: (?:of )?([a-z ]+))?", re.IGNORECASE
)
_STANDARD_UNITS = ("uM", "umol/mmol", "nmol/g")


def parse_amount(text: str) -> Amount | None:
    """Parse an amount, or return None for damaged text. A bare range's value is its midpoint."""
    text = " ".join(unicodedata.normalize("NFKC", text).split())
    text = _PLUS_MINUS.sub("±", _DASH.sub("-", text))
    for form in _FORMS:
        if len(text) < 100 and (match := form.fullmatch(text)):
            parts = {name: part for name, part in match.groupdict().items() if part}
            censored = parts.pop("censored", None)
            amount = Amount(**{name: float(part.replace(",", "")) for name, part in parts.items()})
            if amount.low is None or amount.high is None:
                return amount
            low = 0.0 if censored else amount.low
            value = (low + amount.high) / 2 if amount.value is None else amount.value
            return amount._replace(value=value, low=low) if low <= value <= amount.high else None
    return None


@lru_cache(maxsize=1024)
def standard_unit(text: str, molar_mass: float | None) -> tuple[str, float] | None:
    """Return the standard unit for `text` and the factor that converts to it, if there is one.

    What a unit refers to stays in its name, as in `umol/mmol creatinine` or `nmol/g wet feces`.
    """
    conversion = _conversion(" ".join(unicodedata.normalize("NFKC", text).split()))
    if conversion is None:
        return None
    unit, factor, by_mass = conversion
    if by_mass:
        return (unit, factor / molar_mass) if molar_mass else None
    return unit, factor


@lru_cache(maxsize=256)
def _conversion(text: str) -> tuple[str, float, bool] | None:
    match = _UNIT.fullmatch(text)
    if not match:
        return None
    written, basis = match[1], (match[2] or "").lower()
    if written in _STANDARD_UNITS:  # nearly all of HMDB, which spares loading Pint
        return f"{written} {basis}".strip(), 1.0, False
    numerator, _, denominator = written.partition("/")
    registry = _registry()
    try:
        amount = registry.Quantity(1.0, numerator)
        by_mass = amount.check("[mass]")
        amount = amount / registry("g/mol") if by_mass else amount
        if per := re.fullmatch(r"(\d*) ?(.+)", denominator):
            amount /= registry.Quantity(float(per[1] or 1), per[2])
    except Exception:  # Pint's parser raises many types on text that is no unit
        return None
    if basis == "creatinine" and amount.is_compatible_with("nmol/g"):
        amount *= registry("113.12 g/mol")
    for unit in _STANDARD_UNITS:
        if amount.is_compatible_with(unit) and math.isfinite(factor := amount.m_as(unit)):
            return f"{unit} {basis}".strip(), float(factor), by_mass
    return None


@cache
def _registry() -> Any:
    import pint

    return pint.UnitRegistry()
