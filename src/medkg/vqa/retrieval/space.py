"""The TransR space that MKGM looks entities up in."""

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
_EPOCHS, _MOST_FACTS_SEEN = 20, 200_000  # in a phase
_COUNT = "MATCH ()-[r]->() WHERE any(s IN r.sources WHERE s IN $sources) RETURN count(r)"
# No picture shows a compound, and questions in words find those by name.
_UNSEEN_SOURCES = {"hmdb", "hmdb_proteins", DERIVED_SOURCE}


def retrieval_space(
    database: Database,
    folder: Path,
    name: str,
    language: str,
    options: RunOptions,
    progress: Progress,
) -> Space | None:
    """Loads the folder's own graph and embeds it, where that is still to do.

    A space that exists is kept, as other models have learned it. None if there are no facts.
    """
    own = "slake" if (folder / "KG").is_dir() else None
    own = "pvqa" if (folder / "knowledge_graph").is_dir() else own
    sources = {source for (source,) in database.read("MATCH (s:Source) RETURN s.name")}
    if space := list_spaces(database).get(name):
        covered = space.selection.sources
        if not space.model.endswith("transr") or (own and covered and own not in covered):
            raise InputError(
                f"the space {name!r} is not a TransR space of {own or 'the graph'}: "
                "name a new one with --space"
            )
        return space
    if own == "slake" and own not in sources:
        load(database, [folder], lambda to: read_slake(to(own), folder, language), False, progress)
    elif own and own not in sources:
        load(database, [folder], lambda to: read_pvqa(to(own), folder), False, progress)
    if not (sources := (sources | {own} if own else sources) - _UNSEEN_SOURCES):
        return None
    selection = Selection(sources=tuple(sorted(sources)))
    facts = database.read(_COUNT, sources=list(selection.sources))[0][0]
    recipe = replace(_RECIPE, epochs=min(_EPOCHS, _MOST_FACTS_SEEN / max(facts, 1)))
    embed(database, name, selection, recipe, replace(options, time_limit=None), progress)
    return find_space(database, name)
