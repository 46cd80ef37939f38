"""Finds or publishes the TransR space in which MKGM looks up entities."""

from dataclasses import replace
from pathlib import Path

from medkg.database.connection import Database
from medkg.embeddings.recipe import Recipe, RunOptions
from medkg.errors import InputError
from medkg.graph_schema.relations import DERIVED_SOURCE
from medkg.ingest.loading import load
from medkg.ingest.readers.pvqa import read_pvqa
from medkg.ingest.readers.slake import read_slake
from medkg.progress import Progress
from medkg.spaces.embed import embed
from medkg.spaces.selection import Selection
from medkg.spaces.store.registry import Space, find_space, list_spaces

_RECIPE = Recipe("transr", dimension=96, queries=16, negatives=240, regularization=0.02)
_MAX_EPOCHS = 20
_MAX_FACTS_PER_PHASE = 200_000  # counted over all epochs, so that a large graph gets fewer
_COUNT_FACTS = "MATCH ()-[r]->() WHERE any(s IN r.sources WHERE s IN $sources) RETURN count(r)"
# No image shows a compound, and questions without an image find compounds by name.
_EXCLUDED_SOURCES = {"hmdb", "hmdb_proteins", DERIVED_SOURCE}


def find_retrieval_space(database: Database, name: str, folder: Path) -> Space | None:
    """Return the named space if it exists, after checking that it suits the dataset in `folder`.

    An existing space is never replaced, because other models may have been trained on it.
    """
    space = list_spaces(database).get(name)
    if space is None:
        return None
    source, covered = _dataset_source(folder), space.selection.sources
    if not space.model.endswith("transr") or (source and covered and source not in covered):
        raise InputError(
            f"the space {name!r} is not a TransR space of {source or 'the graph'}: "
            "name a new one with --space"
        )
    return space


def load_dataset_graph(
    database: Database, folder: Path, language: str, progress: Progress
) -> set[str]:
    """Load the dataset's own graph if the database lacks it, and return all loaded sources."""
    source = _dataset_source(folder)
    loaded = {name for (name,) in database.read("MATCH (s:Source) RETURN s.name")}
    if source is None or source in loaded:
        return loaded
    if source == "slake":
        load(
            database, [folder], lambda to: read_slake(to(source), folder, language), False, progress
        )
    else:
        load(database, [folder], lambda to: read_pvqa(to(source), folder), False, progress)
    return loaded | {source}


def publish_retrieval_space(
    database: Database, name: str, sources: set[str], options: RunOptions, progress: Progress
) -> Space | None:
    """Embed the sources other than HMDB with TransR, or return None if there are no others."""
    selected = sorted(sources - _EXCLUDED_SOURCES)
    if not selected:
        return None
    fact_count = database.read(_COUNT_FACTS, sources=selected)[0][0]
    recipe = replace(_RECIPE, epochs=min(_MAX_EPOCHS, _MAX_FACTS_PER_PHASE / max(fact_count, 1)))
    selection = Selection(sources=tuple(selected))
    embed(database, name, selection, recipe, replace(options, time_limit=None), progress)
    return find_space(database, name)


def _dataset_source(folder: Path) -> str | None:
    """Return the source name of the graph that comes with the dataset, if one does."""
    if (folder / "knowledge_graph").is_dir():
        return "pvqa"
    return "slake" if (folder / "KG").is_dir() else None
