"""Counting and listing an entity's facts by relation, at a cost that a hub does not raise."""

from medkg.database.connection import Database
from medkg.results import Fact

Link = tuple[str, bool]  # a relation, and whether the entity is its head

NAME_OF = "toString(coalesce({0}.name, {0}.id))"
FACT = f"[h.id, {NAME_OF.format('h')}, type(r), t.id, {NAME_OF.format('t')}]"
_EACH = "UNWIND $ids AS id MATCH (n:Entity {id: id})"


def all_links(database: Database) -> list[Link]:
    query = "CALL db.relationshipTypes() YIELD relationshipType RETURN collect(relationshipType)"
    relations = sorted(set(database.read(query)[0][0]) - {"HAS_CONCENTRATION"})
    return [(relation, outgoing) for relation in relations for outgoing in (True, False)]


def degrees(database: Database, ids: list[str], links: list[Link]) -> dict[str, list[int]]:
    """Each entity's number of facts of each link. Neo4j keeps these counts, so none is read."""
    counts = ", ".join(f"COUNT {{ {_pattern(link, '', '')} }}" for link in links)
    return dict(map(tuple, database.read(f"{_EACH} RETURN id, [{counts}]", ids=ids)))


def facts_along(database: Database, ids: list[str], link: Link, limit: int) -> list[Fact]:
    own, other = ("h", "t") if link[1] else ("t", "h")
    query = f"""{_EACH} MATCH {_pattern(link, "r", f"{other}:Entity")}
        WITH n AS {own}, r, {other} WHERE {other}.id IS :: STRING NOT NULL
        WITH h, r, t LIMIT $limit RETURN collect({FACT})"""
    return [Fact(*row) for row in sorted(database.read(query, ids=ids, limit=limit)[0][0])]


def _pattern(link: Link, variable: str, other: str) -> str:
    # A type given as a parameter is matched by a scan. Cypher reads escapes before quotes, so a
    # backslash is written as one.
    quoted = link[0].replace("`", "``").replace("\\", "\\u005C")
    left, right = ("-", "->") if link[1] else ("<-", "-")
    return f"(n){left}[{variable}:`{quoted}`]{right}({other})"
