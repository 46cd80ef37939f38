"""What the columns of a triples file and of an entities table mean."""

from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from medkg.errors import InputError
from medkg.names import name_key
from medkg.tables import TextTable, read_table

_TRIPLE_WORDS = {
    "head": "head subject subj source src from start entity1 node1",
    "relation": "relation rel predicate pred relationship edge type property attribute",
    "tail": "tail object obj target dst destination to end entity2 node2 value",
}
_SHORT_HEADERS = (["h", "r", "t"], ["s", "p", "o"])
_MIDDLE_WORDS = ("relation", "predicate", "attribute", "property")  # these make a header alone
_ENTITY_WORDS = {
    "id": "id entity identifier accession",
    "name": "name",
    "kind": "kind type",
    "smiles": "smiles",
    "text": "text description",
    "image": "image",
    "aliases": "aliases synonyms",
}
_SUFFIXES = ("", "id", "name", "label", "entity", "type")


@dataclass(frozen=True)
class Columns:
    """The columns that medkg knows, by role."""

    table: TextTable
    by_role: dict[str, pa.ChunkedArray]
    unused: list[str]

    def __getitem__(self, role: str) -> pa.ChunkedArray:
        return self.by_role[role]


def _roles(header: list[str], words: dict[str, str]) -> dict[str, int]:
    """Each role's column. Earlier words and suffixes win, so `head` beats `source`."""
    keys = [name_key(cell) for cell in header]
    roles: dict[str, int] = {}
    for role, spellings in words.items():
        suffixes = _SUFFIXES if "head" in words else _SUFFIXES[:2]
        for key in (word + suffix for word in spellings.split() for suffix in suffixes):
            if key in keys and keys.index(key) not in roles.values():
                roles[role] = keys.index(key)
                break
    return roles


def _select(table: TextTable, roles: dict[str, int], required: tuple[str, ...]) -> Columns:
    names = table.header or []
    for place in roles.values():
        if names and [name_key(name) for name in names].count(name_key(names[place])) > 1:
            raise InputError(f"{table.path}: two columns are called {names[place]!r}")
    for role in required:
        row = pc.index(table.columns[roles[role]], "").as_py()
        if row >= 0:
            raise InputError(f"{table.place(row)}: the {role} is missing")
    unused = [name for i, name in enumerate(names) if name and i not in roles.values()]
    return Columns(table, {role: table.columns[i] for role, i in roles.items()}, unused)


def read_triples(
    path: Path, header: bool | None = None, *, held_out: bool = False, heads: str = ""
) -> Columns:
    """The `head`, `relation` and `tail` columns. `header=None` finds out if there is one.

    In a `held_out` split, a row of labels that occur nowhere else is no sign of a header.
    `heads` are further words for the head column.
    """
    words = _TRIPLE_WORDS | {"head": f"{_TRIPLE_WORDS['head']} {heads}"}

    def is_header(cells: list[str]) -> bool:
        keys = [name_key(cell) for cell in cells if cell]
        if header is not None:
            return header and len(keys) >= 3
        by_position = keys in _SHORT_HEADERS or (len(keys) == 3 and keys[1] in _MIDDLE_WORDS)
        return by_position or len(_roles(cells, words)) == 3

    table = read_table(path, is_header)
    roles = _roles(table.header or [], words)
    if len(roles) < 3:
        if len(table.columns) != 3:
            raise InputError(
                f"{table.place(0)}: {len(table.columns)} column(s); triples need three, or a "
                "header that names head, relation and tail"
            )
        roles = {"head": 0, "relation": 1, "tail": 2}
    triples = _select(table, roles, tuple(roles))
    if header is None and table.header:
        if pc.index(triples["relation"], table.header[roles["relation"]]).as_py() >= 0:
            return read_triples(path, header=False)  # a real relation called "type", say
    elif header is None and not held_out and _starts_with_a_stranger(triples):
        raise InputError(
            f"{table.place(0)}: cannot tell whether this row is a header, as none of its cells "
            "occurs again: add the header head, relation, tail, or pass --header or --no-header"
        )
    return triples


def _starts_with_a_stranger(triples: Columns) -> bool:
    """Whether row one alone has a relation and entities of its own, as an unknown header would."""
    counts = pc.value_counts(triples["relation"]).field("counts").to_pylist()
    if counts[0] > 1 or counts.count(1) > 1 or len(counts) == 1:
        return False
    ends = pa.array([triples["head"][0].as_py(), triples["tail"][0].as_py()])
    return not any(pc.any(pc.is_in(triples[end][1:], ends)).as_py() for end in ("head", "tail"))


def read_entities(path: Path) -> Columns:
    """An `id` column and any of `name`, `kind`, `smiles`, `text`, `image` and `aliases`."""
    table = read_table(path, lambda cells: "id" in _roles(cells, _ENTITY_WORDS))
    roles = _roles(table.header or [], _ENTITY_WORDS)
    if "id" not in roles:
        raise InputError(
            f"{path}: an entities table needs a header with `id` and any of "
            + ", ".join(list(_ENTITY_WORDS)[1:])
        )
    entities = _select(table, roles, ("id",))
    first_rows: dict[str, int] = {}
    for row, entity in enumerate(entities["id"].to_pylist()):
        first = first_rows.setdefault(entity, row)
        if first != row and any(column[first] != column[row] for column in table.columns):
            raise InputError(f"{table.place(row)}: {entity!r} is listed twice, with other values")
    return entities
