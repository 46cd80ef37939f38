"""Searches for entities by the words of their names and synonyms."""

import re

import pandas as pd

from medkg.database.connection import Database
from medkg.database.entities import KIND_OF_N, NAME_SEARCH
from medkg.database.links import NAME_OF
from medkg.errors import AmbiguousNameError, NotFoundError
from medkg.graph_schema.kinds import Kind
from medkg.naming.resolver import find_entity

_COLUMNS = f"n.id, {NAME_OF.format('n')}, {KIND_OF_N}"


def search_names(database: Database, text: str, kind: Kind | None, top: int) -> pd.DataFrame:
    """Return up to `top` entities: the one that `text` names, then word and fuzzy matches."""
    words, label = re.findall(r"[^\W_]+", text.lower())[:12], kind or "Entity"
    rows: list[tuple[str, ...]] = []
    if not text.strip():
        rows += map(
            tuple, database.read(f"MATCH (n:{label}) RETURN {_COLUMNS} LIMIT $top", top=top)
        )
    else:
        try:
            entity = find_entity(database, text, suggest=False)
            rows += [(entity.id, entity.name, entity.kind)] * (kind in (None, entity.kind))
        except (NotFoundError, AmbiguousNameError):
            pass
    for template in ("+(name:{0}^3 aliases:{0})", "+(name:{0}* name:{0}~)") if words else ():
        search = " ".join(template.format(word) for word in words)
        query = f"{NAME_SEARCH} WHERE n:{label} RETURN {_COLUMNS} LIMIT $top"
        rows += map(tuple, database.read(query, search=search, top=top))
        if len(rows) >= min(top, 5):
            break
    return pd.DataFrame(list(dict.fromkeys(rows))[:top], columns=["id", "name", "kind"])
