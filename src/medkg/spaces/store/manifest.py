"""Defines the manifest, `run.json`, which says how a run was trained and what its files hold."""

import json
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from pydantic import TypeAdapter

from medkg.embeddings.recipe import Recipe, RunOptions
from medkg.embeddings.training.schedule import Schedule
from medkg.errors import DatabaseError
from medkg.spaces.selection import Selection

FORMAT_VERSION = 4
# Up to format 3, these models learned reciprocal relations whatever the recipe said.
_FORMERLY_RECIPROCAL = ("transh", "transr", "transd", "quate", "ermlp")


@dataclass(frozen=True, kw_only=True)
class TrainingSummary:
    """How a run was trained, and how well it ranks the held-out facts."""

    options: RunOptions
    encoders: dict[str, str]  # each modality's encoder revision
    metrics: dict[str, float]
    schedule: Schedule | None = None  # an incremental update has none
    changed_share: float = 0.0  # how much of the graph has changed since the last full training
    phase_steps: int | None = None  # the length of a phase in the last full training


@dataclass(frozen=True, kw_only=True)
class Manifest(TrainingSummary):
    """The fields are the keys of `run.json`."""

    format_version: int = FORMAT_VERSION
    medkg: str  # the version that wrote it
    recipe: Recipe
    selection: Selection
    trained_entities: int
    widths: dict[str, int]  # the width of each modality's features
    relations: dict[str, dict[str, list[str]]]  # the kinds of each relation's heads and tails
    files: dict[str, str]  # each file's SHA-256

    @property
    def has_triples(self) -> bool:
        """Format 1 did not save the triples that a run was trained on."""
        return self.format_version >= 2

    @property
    def has_uncounted_changes(self) -> bool:
        """Up to format 3, an update did not count the small changes that it passed over."""
        return self.format_version < 4 and self.changed_share > 0

    def write(self, path: Path) -> None:
        path.write_text(json.dumps(asdict(self), indent=1), encoding="utf-8")

    @classmethod
    def read(cls, path: Path) -> "Manifest":
        fields = json.loads(path.read_bytes())
        if fields["format_version"] > FORMAT_VERSION:
            raise DatabaseError(f"{path.parent} was written by a newer medkg: upgrade medkg")
        manifest = _READER.validate_python(fields)
        if manifest.format_version < 4 and manifest.recipe.base in _FORMERLY_RECIPROCAL:
            return replace(manifest, recipe=replace(manifest.recipe, reciprocal=True))
        return manifest


_READER = TypeAdapter(Manifest)
