"""This module reads an entities table, which gives ids their names, kinds and contents."""

from pathlib import Path

from medkg.errors import InputError
from medkg.io.columns import Columns, Roles, select_columns
from medkg.io.tables import read_table
from medkg.io.text import name_key

_ENTITY_WORDS = {
    "id": "id entity identifier accession",
    "name": "name",
    "kind": "kind type",
    "smiles": "smiles",
    "text": "text description",
    "image": "image",
    "aliases": "aliases synonyms",
}


def _entity_roles(header: list[str]) -> Roles:
    keys, roles = [name_key(cell) for cell in header], Roles()
    for role, words in _ENTITY_WORDS.items():
        spellings = (word + suffix for word in words.split() for suffix in ("", "id"))
        if key := next((key for key in spellings if key in keys), None):
            roles[role] = keys.index(key)
    return roles


def read_entities(path: Path) -> Columns:
    """Read the `id` column and any of `name`, `kind`, `smiles`, `text`, `image` and `aliases`."""
    table = read_table(path, lambda cells: "id" in _entity_roles(cells))
    roles = _entity_roles(table.header or [])
    if "id" not in roles:
        raise InputError(
            f"{path}: an entities table needs a header with `id` and any of "
            + ", ".join(list(_ENTITY_WORDS)[1:])
        )
    entities = select_columns(table, roles, ("id",))
    first_rows: dict[str, int] = {}
    for row, entity in enumerate(entities["id"].to_pylist()):
        first = first_rows.setdefault(entity, row)
        if first != row and any(column[first] != column[row] for column in table.columns):
            raise InputError(f"{table.place(row)}: {entity!r} is listed twice, with other values")
    return entities
