"""What the user says of a study: which columns mean what, and who the controls are."""

from dataclasses import dataclass
from pathlib import Path

RECIPES = ("default", "paper")


@dataclass(frozen=True)
class Design:
    """`labels` and `mappings` hold one file for all tables, one for each, or none."""

    tables: tuple[Path, ...]
    label: str | None = None
    controls: tuple[str, ...] = ()
    cases: tuple[str, ...] = ()  # none means every other label
    sample: str | None = None
    subject: str | None = None
    batch: str | None = None
    labels: tuple[Path, ...] = ()
    mappings: tuple[Path, ...] = ()
