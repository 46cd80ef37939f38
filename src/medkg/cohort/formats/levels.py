"""Reading levels as labs write them. Only their order matters later, so logs need no undoing."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from medkg.errors import InputError

MISSING = ("", "na", "n/a", "#n/a", "nan", "null", "none", "-", ".", "missing", "nf", "n/f")
_BELOW = r"<.*|≤.*|b?lo[dq]|lloq|bql|blq|bdl|n\.?/?d\.?|not detected"
_ABOVE = r">.*|≥.*|uloq|alq"
_LEVEL = rf"[-+−]?[\d.,'’ ]+(e[-+]?\d+)?|{_BELOW}|{_ABOVE}"
_GROUPED = r"[-+]?[1-9]\d{0,2}(?:,\d{3})+"


def plain(cells: "pd.Series[str]") -> "pd.Series[str]":
    """Labels that differ only in case, width or a full stop become the same."""
    return cells.str.normalize("NFKC").str.lower().str.replace(r"\.0?$", "", regex=True)


def _tidy(cells: "pd.Series[str]") -> "pd.Series[str]":
    """Without spaces, points or apostrophes between thousands, where they can be nothing else."""
    text = cells.str.lower()
    if not text.str.isascii().all():
        text = text.str.normalize("NFKC").str.replace("−", "-")
    grouped = text.str.fullmatch(r"[-+]?\d{1,3}(?:[ '’]\d{3})+(?:[.,]\d*)?")
    text = text.mask(grouped, text[grouped].str.replace(r"[ '’]", "", regex=True))
    dotted = text.str.fullmatch(r"[-+]?\d{1,3}(?:\.\d{3})+,\d*")
    return text.mask(dotted, text[dotted].str.replace(".", ""))


def is_level(cells: "pd.Series[str]") -> "pd.Series[bool]":
    """Mark the cells that hold a level, or say that it is missing or out of range."""
    text = cells.str.lower()
    return text.isin(MISSING) | text.str.fullmatch(_LEVEL)


def is_numeric(cells: "pd.Series[str]") -> bool:
    """Whether most of the cells that hold anything are levels."""
    filled = (text := cells.str.lower())[~text.isin(MISSING)]
    return bool(len(filled) and filled.str.fullmatch(_LEVEL).mean() > 0.5)


def parse_levels(cells: pd.DataFrame, place: Callable[[int, int], str]) -> NDArray[np.float64]:
    """Missing is NaN, below the limit of detection is -inf, and above the range is inf."""
    text = _tidy(pd.Series(cells.to_numpy().ravel(), dtype="str"))
    below, above = text.str.fullmatch(_BELOW), text.str.fullmatch(_ABOVE)
    stated = ~(below | above | text.isin(MISSING))
    numbers = text[stated]
    commas = numbers.str.contains(",", regex=False)
    if commas.any():
        grouped = numbers[commas].str.fullmatch(rf"{_GROUPED}(?:\.\d*)?").all()
        points = numbers.str.contains(".", regex=False).any()
        if grouped and not points and not commas[numbers != "0"].all():
            first = commas.index[commas][0]
            raise InputError(
                f"{place(*divmod(first, cells.shape[1]))}: in {text[first]!r} the comma could mark "
                "decimals or thousands: save the numbers without thousands separators"
            )
        numbers = numbers.str.replace(",", "" if grouped and points else ".")
    parsed = pd.to_numeric(numbers, errors="coerce")
    if parsed.isna().any():
        row, column = divmod(parsed.index[parsed.isna()][0], cells.shape[1])
        raise InputError(f"{place(row, column)}: {cells.iat[row, column]!r} is not a level")
    levels = np.where(below, -np.inf, np.where(above, np.inf, np.nan))
    levels[stated] = parsed
    return levels.reshape(cells.shape)
