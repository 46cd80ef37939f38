"""Finds paths in the graph that make a predicted link plausible. They do not cause its score."""

from collections.abc import Callable, Sequence
from typing import Any

from medkg.database.connection import Database

FAN_OUT = 500

# This takes the shared neighbour of lowest degree, as a hub is weak evidence.
_BRIDGE = """
MATCH (a:Entity {id: $start})-[first]-(m:Entity) WITH a, first, m LIMIT $fan_out
MATCH (b:Entity {id: $end}) WHERE m <> a AND m <> b
MATCH (m)-[second]-(b)
WITH a, first, m, second, b ORDER BY COUNT { (m)--() }, m.id, type(first), type(second) LIMIT 1
RETURN coalesce(a.name, a.id), type(first), startNode(first) = a, coalesce(m.name, m.id),
       type(second), startNode(second) = m, coalesce(b.name, b.id)
"""
_NAME = "MATCH (n:Entity {id: $id}) RETURN coalesce(n.name, n.id)"


def linked_ids(
    database: Database, entity: str, relation: str, outgoing: bool, limit: int = 1 << 62
) -> list[str]:
    """Return the ids of the entities that a relation links to this one, in one direction."""
    arrow = "-[r]->" if outgoing else "<-[r]-"
    query = f"""MATCH (:Entity {{id: $id}}){arrow}(m:Entity) WHERE type(r) = $type
        WITH m LIMIT $limit RETURN collect(m.id)"""
    return list(database.read(query, id=entity, type=relation, limit=limit)[0][0])


def supporting_paths(
    database: Database,
    subject: str | None,
    relation: str,
    side: str,
    candidate: str,
    similarity: Callable[[list[str]], dict[str, float]],
) -> list[str]:
    """Return a path through a shared neighbour, and one through the most similar entity that
    already has this link.
    """

    def bridge(end: str) -> list[Any]:
        rows = database.read(_BRIDGE, start=subject, end=end, fan_out=FAN_OUT) if subject else []
        return list(rows[0]) if rows else []

    def name(identity: str) -> str:
        return "".join(str(found) for (found,) in database.read(_NAME, id=identity))

    paths = [_text(direct)] if (direct := bridge(candidate)) else []
    peers = similarity(linked_ids(database, candidate, relation, side == "head", FAN_OUT))
    if peers:
        peer = max(sorted(peers), key=peers.__getitem__)
        start = bridge(peer) or [f"resembles {name(peer)}"]
        paths.append(_text([*start, relation, side == "tail", name(candidate)]))
    return paths


def _text(steps: Sequence[Any]) -> str:
    """Format a path that is given as a name, and then (type, is forward, name) for each hop."""
    text = str(steps[0])
    for relation, forward, name in zip(steps[1::3], steps[2::3], steps[3::3], strict=True):
        text += f" -{relation}-> {name}" if forward else f" <-{relation}- {name}"
    return text
