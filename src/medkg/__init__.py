"""Biomedical knowledge graphs in Neo4j, with multimodal embeddings. Start at `connect`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from medkg.errors import (
    AmbiguousNameError,
    DatabaseError,
    InputError,
    LockedError,
    MedkgError,
    NotFoundError,
    TrainingError,
)

if TYPE_CHECKING:
    from medkg.api import KnowledgeGraph, connect
    from medkg.embeddings.recipe import RECIPES, Recipe
    from medkg.results import EmbedReport, Evaluation, LoadReport

__all__ = [
    "RECIPES",
    "AmbiguousNameError",
    "DatabaseError",
    "EmbedReport",
    "Evaluation",
    "InputError",
    "KnowledgeGraph",
    "LoadReport",
    "LockedError",
    "MedkgError",
    "NotFoundError",
    "Recipe",
    "TrainingError",
    "connect",
]


def __getattr__(name: str) -> Any:
    """Loaded at first use, so that `--help` is quick and training needs no Neo4j driver."""
    if name in __all__:
        for module in ("results", "embeddings.recipe", "api"):
            if found := getattr(import_module(f"medkg.{module}"), name, None):
                return found
    raise AttributeError(f"module 'medkg' has no attribute {name!r}")
