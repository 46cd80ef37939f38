"""Holds the user's description of a study: its files, its columns and its groups."""

from dataclasses import dataclass
from pathlib import Path

RECIPES = ("default", "paper")


@dataclass(frozen=True)
class StudyDesign:
    """A study design says which tables to read, and how to find their cases and controls."""

    tables: tuple[Path, ...]
    label: str | None = None  # the column of diagnoses
    controls: tuple[str, ...] = ()  # the labels of controls
    cases: tuple[str, ...] = ()  # the labels of cases; if empty, all other labels
    sample: str | None = None  # the column of sample names
    subject: str | None = None  # the column of subjects
    batch: str | None = None  # the column of batches
    labels: tuple[Path, ...] = ()  # label files: none, one for all tables, or one for each
    mappings: tuple[Path, ...] = ()  # files that map names to ids, counted like `labels`
