"""This module counts and lists an entity's facts by relation, quickly even for a hub."""

from medkg.database.connection import Database
from medkg.results import Fact

Link = tuple[str, bool]  # a relation, and whether the entity is its head

NAME_OF = "toString(coalesce({0}.name, {0}.id))"
FACT = f"[h.id, {NAME_OF.format('h')}, type(r), t.id, {NAME_OF.format('t')}]"
_MATCH_IDS = "UNWIND $ids AS id MATCH (n:Entity {id: id})"
_AROUND = f"""
MATCH (n:Entity {{id: $id}})-[r]-()
WITH type(r) AS relation, startNode(r) = n AS outgoing, collect(r)[..$limit] AS first
UNWIND first AS r WITH r, startNode(r) AS h, endNode(r) AS t
WHERE all(e IN [h, t] WHERE e:Entity AND e.id IS :: STRING NOT NULL) RETURN collect({FACT})
"""
_COUNTS = f"""{_MATCH_IDS} MATCH (n)-[r]-() WITH DISTINCT id, n, r
UNWIND [true, false] AS outgoing
WITH * WHERE n = CASE WHEN outgoing THEN startNode(r) ELSE endNode(r) END
RETURN id, type(r), outgoing, count(*)
"""
_MAX_PLANNED_LINKS = 200
_FACTS_PER_QUERY = 5000  # scanning this many costs as much as planning a query for one link


def all_links(database: Database) -> list[Link]:
    """Return each relation of the graph twice, as an outgoing and as an incoming link."""
    query = "CALL db.relationshipTypes() YIELD relationshipType RETURN collect(relationshipType)"
    relations = sorted(set(database.read(query)[0][0]) - {"HAS_CONCENTRATION"})
    return [(relation, outgoing) for relation in relations for outgoing in (True, False)]


def degrees(database: Database, ids: list[str], links: list[Link]) -> dict[str, list[int]]:
    """Count each entity's facts of each link.

    Neo4j keeps these counts, but planning a query for thousands of them takes minutes.
    """
    if len(links) <= _MAX_PLANNED_LINKS:
        counts = ", ".join(f"COUNT {{ {_pattern(link, '', '')} }}" for link in links)
        return dict(map(tuple, database.read(f"{_MATCH_IDS} RETURN id, [{counts}]", ids=ids)))
    count_by_link = {tuple(row[:3]): row[3] for row in database.read(_COUNTS, ids=ids)}
    return {key: [count_by_link.get((key, *link), 0) for link in links] for key in ids}


def facts_along(database: Database, ids: list[str], link: Link, limit: int) -> list[Fact]:
    """Return up to `limit` facts of one relation and direction at any of these entities."""
    near, far = ("h", "t") if link[1] else ("t", "h")
    query = f"""{_MATCH_IDS} MATCH {_pattern(link, "r", f"{far}:Entity")}
        WITH n AS {near}, r, {far} WHERE {far}.id IS :: STRING NOT NULL
        WITH h, r, t LIMIT $limit RETURN collect({FACT})"""
    return [Fact(*row) for row in sorted(database.read(query, ids=ids, limit=limit)[0][0])]


def facts_around(database: Database, key: str, counts: dict[Link, int], limit: int) -> list[Fact]:
    """Return up to `limit` facts for each link of the entity with the id `key`.

    `counts` holds the entity's number of facts for each link, which decides the cheaper query.
    """
    if sum(counts.values()) > _FACTS_PER_QUERY * len(counts):
        facts = {fact for link in counts for fact in facts_along(database, [key], link, limit)}
    else:
        facts = {Fact(*row) for row in database.read(_AROUND, id=key, limit=limit)[0][0]}
    return sorted(facts, key=lambda f: (f.relation, f.head_id != key, f.head_id, f.tail_id))


def _pattern(link: Link, variable: str, other: str) -> str:
    # A type given as a parameter is matched by a scan. Cypher reads escapes before quotes, so a
    # backslash is written as one.
    quoted = link[0].replace("`", "``").replace("\\", "\\u005C")
    left, right = ("-", "->") if link[1] else ("<-", "-")
    return f"(n){left}[{variable}:`{quoted}`]{right}({other})"
