"""medkg builds biomedical knowledge graphs in Neo4j and embeds them. Start with `connect`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from medkg.errors import (
    AmbiguousNameError,
    DatabaseError,
    InputError,
    LockedError,
    MedkgError,
    NotFoundError,
    StorageError,
    TrainingError,
)

if TYPE_CHECKING:
    from medkg.api import KnowledgeGraph, connect
    from medkg.cohort.results import CohortEvaluation, CohortFit, CohortPrediction
    from medkg.database.description import Description
    from medkg.embeddings.recipe import RECIPES, Recipe
    from medkg.results import (
        Answer,
        BackupReport,
        EmbedReport,
        Evaluation,
        Fact,
        LoadReport,
        RefreshReport,
        SpaceRefresh,
        VqaEvaluation,
        VqaTraining,
    )
    from medkg.spaces.query.example_queries import CYPHER_RECIPES
    from medkg.vqa.recipe import VQA_RECIPES, VqaRecipe

__all__ = [
    "CYPHER_RECIPES",
    "RECIPES",
    "VQA_RECIPES",
    "AmbiguousNameError",
    "Answer",
    "BackupReport",
    "CohortEvaluation",
    "CohortFit",
    "CohortPrediction",
    "DatabaseError",
    "Description",
    "EmbedReport",
    "Evaluation",
    "Fact",
    "InputError",
    "KnowledgeGraph",
    "LoadReport",
    "LockedError",
    "MedkgError",
    "NotFoundError",
    "Recipe",
    "RefreshReport",
    "SpaceRefresh",
    "StorageError",
    "TrainingError",
    "VqaEvaluation",
    "VqaRecipe",
    "VqaTraining",
    "connect",
]


_HOMES = (
    *("results", "embeddings.recipe", "vqa.recipe", "spaces.query.example_queries"),
    *("cohort.results", "database.description", "api"),
)


def __getattr__(name: str) -> Any:
    """Import a public name at first use, so that `--help` is quick and training needs no Neo4j."""
    if name in __all__:
        for module in _HOMES:
            if found := getattr(import_module(f"medkg.{module}"), name, None):
                return found
    raise AttributeError(f"module 'medkg' has no attribute {name!r}")
