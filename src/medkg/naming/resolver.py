"""Finds an entity by id, old accession, name or synonym."""

import re

from rapidfuzz import fuzz

from medkg.database.connection import Database
from medkg.database.entities import KIND_OF_N, NAME_SEARCH, Entity
from medkg.database.sources import require_complete
from medkg.errors import AmbiguousNameError, DatabaseError, NotFoundError
from medkg.graph_schema.identifiers import padded_accession
from medkg.graph_schema.kinds import VOCABULARY

_COLUMNS = f"n.id AS id, coalesce(n.name, n.id) AS name, {KIND_OF_N} AS kind"
_BY_ID = f"MATCH (n:Entity {{id: $id}}) RETURN {_COLUMNS}"
_BY_NAME = f"""
WITH n, toLower(n.name) = toLower($text) AS by_name
WHERE by_name OR any(alias IN n.aliases WHERE toLower(alias) = toLower($text))
RETURN {_COLUMNS}, by_name ORDER BY id
"""
_NEAR = f"{NAME_SEARCH} RETURN {_COLUMNS}, n.aliases AS aliases LIMIT 300"
_MAX_CANDIDATES = 8
_WORD = re.compile(r"[^\W_]+")


def find_entity(database: Database, text: str, suggest: bool = True) -> Entity:
    """Return the one entity that `text` names, or raise an error that lists the candidates.

    An id takes precedence over a name, and a name over a synonym. Among names and synonyms,
    entities of a `VOCABULARY` kind come last. With `suggest`, the error for an unknown name lists
    similar names.
    """
    text = text.strip()
    if rows := database.read(_BY_ID, id=text):
        return Entity(*rows[0])
    text = padded_accession(text) or text
    if rows := database.read(_BY_ID, id=text):
        return Entity(*rows[0])
    if not database.read("MATCH (n:Entity) RETURN 1 LIMIT 1"):
        raise NotFoundError("the graph is empty: load it with `medkg ingest`")
    # The index holds words, so a name made only of symbols needs a full scan.
    query = f"{NAME_SEARCH if _WORD.search(text) else 'MATCH (n:Entity)'} {_BY_NAME}"
    try:
        rows = database.read(query, search=phrase_query(text), text=text)
    except DatabaseError:
        require_complete(database)  # an unfinished first load has no index yet
        raise
    if not rows:
        near = ", ".join(map(str, near_entities(database, text) if suggest else []))
        raise NotFoundError(f"no entity is called {text!r}" + (near and f"; near names: {near}"))
    ranks = [(row["kind"] in VOCABULARY, not row["by_name"]) for row in rows]
    best_rank = min(ranks)
    best = [Entity(*row[:3]) for row, rank in zip(rows, ranks, strict=True) if rank == best_rank]
    if len(best) > 1:
        raise AmbiguousNameError(
            f"{text!r} names {len(best)} entities; give the id of one: "
            + ", ".join(map(str, best[:_MAX_CANDIDATES]))
        )
    return best[0]


def phrase_query(text: str) -> str:
    """Quote text for the name index."""
    return '"' + re.sub(r'(["\\])', r"\\\1", text) + '"'


def near_entities(database: Database, text: str) -> list[Entity]:
    """Return up to five entities whose name or synonym is like the text, the most similar first."""
    if not (words := _WORD.findall(text)):
        return []
    search = " ".join(f"{word} {word}~" for word in map(str.lower, words[:8]))

    def similarity(name: str, aliases: list[str] | None) -> float:
        return max(
            scorer(text.lower(), other.lower())
            for other in [name, *(aliases or [])]
            for scorer in (fuzz.ratio, fuzz.token_sort_ratio)
        )

    scored = [
        (similarity(row["name"], row["aliases"]), Entity(*row[:3]))
        for row in database.read(_NEAR, search=search)
    ]
    scored.sort(key=lambda pair: -pair[0])
    return [entity for score, entity in scored[:5] if score >= 50]
