"""Parses levels as labs write them. Only their ranks are used, so logs need no undoing."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from medkg.errors import InputError

MISSING = ("", "na", "n/a", "#n/a", "nan", "null", "none", "-", ".", "missing", "nf", "n/f")
_LEFT_CENSORED = r"<.*|≤.*|b?lo[dq]|lloq|bql|blq|bdl|n\.?/?d\.?|not detected"
_RIGHT_CENSORED = r">.*|≥.*|uloq|alq"
_LEVEL = rf"[-+−]?[\d.,'’ ]+(e[-+]?\d+)?|{_LEFT_CENSORED}|{_RIGHT_CENSORED}"
_THOUSANDS_COMMAS = r"[-+]?[1-9]\d{0,2}(?:,\d{3})+"


def normalize_labels(cells: "pd.Series[str]") -> "pd.Series[str]":
    """Normalise labels so that case, character width and a trailing `.` or `.0` do not count."""
    return cells.str.normalize("NFKC").str.lower().str.replace(r"\.0?$", "", regex=True)


def _normalize_numbers(cells: "pd.Series[str]") -> "pd.Series[str]":
    """Lower the case, and remove thousands separators that cannot be decimal marks."""
    text = cells.str.lower()
    if not text.str.isascii().all():
        text = text.str.normalize("NFKC").str.replace("−", "-")
    grouped = text.str.fullmatch(r"[-+]?\d{1,3}(?:[ '’]\d{3})+(?:[.,]\d*)?")
    text = text.mask(grouped, text[grouped].str.replace(r"[ '’]", "", regex=True))
    dotted = text.str.fullmatch(r"[-+]?\d{1,3}(?:\.\d{3})+,\d*")
    return text.mask(dotted, text[dotted].str.replace(".", ""))


def is_level(cells: "pd.Series[str]") -> "pd.Series[bool]":
    """Mark the cells that hold a level, including a missing or censored one."""
    text = cells.str.lower()
    return text.isin(MISSING) | text.str.fullmatch(_LEVEL)


def is_numeric(cells: "pd.Series[str]") -> bool:
    """Tell whether most of the cells that are not missing hold levels."""
    filled = (text := cells.str.lower())[~text.isin(MISSING)]
    return bool(len(filled) and filled.str.fullmatch(_LEVEL).mean() > 0.5)


def parse_levels(cells: pd.DataFrame, locate: Callable[[int, int], str]) -> NDArray[np.float64]:
    """Convert text cells to levels, with NaN for a missing one.

    A left-censored level (below the limit of detection) becomes -inf, and a right-censored one
    (above the measurable range) becomes inf. `locate` describes a row and column for an error
    message.
    """
    text = _normalize_numbers(pd.Series(cells.to_numpy().ravel(), dtype="str"))
    left_censored, right_censored = (
        text.str.fullmatch(_LEFT_CENSORED),
        text.str.fullmatch(_RIGHT_CENSORED),
    )
    is_number = ~(left_censored | right_censored | text.isin(MISSING))
    numbers = text[is_number]
    commas = numbers.str.contains(",", regex=False)
    if commas.any():
        grouped = numbers[commas].str.fullmatch(rf"{_THOUSANDS_COMMAS}(?:\.\d*)?").all()
        points = numbers.str.contains(".", regex=False).any()
        if grouped and not points and not commas[numbers != "0"].all():
            first = commas.index[commas][0]
            raise InputError(
                f"{locate(*divmod(first, cells.shape[1]))}: in {text[first]!r} the comma could "
                "mark decimals or thousands: save the numbers without thousands separators"
            )
        numbers = numbers.str.replace(",", "" if grouped and points else ".")
    parsed = pd.to_numeric(numbers, errors="coerce")
    if parsed.isna().any():
        row, column = divmod(parsed.index[parsed.isna()][0], cells.shape[1])
        raise InputError(f"{locate(row, column)}: {cells.iat[row, column]!r} is not a level")
    levels = np.where(left_censored, -np.inf, np.where(right_censored, np.inf, np.nan))
    levels[is_number] = parsed
    return levels.reshape(cells.shape)
