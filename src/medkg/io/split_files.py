"""This module finds the file of a dataset's training, validation or test split."""

from collections.abc import Iterable
from pathlib import Path

from medkg.errors import InputError

_VALIDATION_STEMS = ("valid", "validate", "validation", "val", "dev")


def find_split_file(folder: Path, split: str, suffixes: Iterable[str]) -> Path | None:
    """Return the folder's file of that name, in any case and with any of the suffixes.

    The validation split may have any of its usual names. Two matching files are an error.
    """
    if not folder.is_dir():
        raise InputError(f"{folder}: not a folder")
    stems = _VALIDATION_STEMS if split in _VALIDATION_STEMS else (split,)
    names = {stem + suffix for suffix in suffixes for stem in stems}
    matches = sorted(path for path in folder.iterdir() if path.name.lower() in names)
    if len(matches) > 1:
        raise InputError(
            f"{folder}: both {matches[0].name} and {matches[1].name} are there: keep one"
        )
    return matches[0] if matches else None
