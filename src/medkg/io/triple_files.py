"""Reading a triples file and an entities table."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from medkg.errors import InputError
from medkg.io.tables import TextTable, first_lines, read_table, without_formula_guard
from medkg.io.text import name_key
from medkg.io.text_files import TextFile
from medkg.io.triple_columns import (
    ROLES,
    Roles,
    chosen_roles,
    find_roles,
    header_keys,
    is_header,
    named_roles,
)

_ENTITY_WORDS = {
    "id": "id entity identifier accession",
    "name": "name",
    "kind": "kind type",
    "smiles": "smiles",
    "text": "text description",
    "image": "image",
    "aliases": "aliases synonyms",
}
_RDF = re.compile(r'(?:<\S+>|_:\S+)\s+<\S+>\s+[<"_].*\.\s*$|(?i:@?prefix\s+\w*:\s*<|@base\s)')
_HEADER_WORD = re.compile(r"(?i)(?:^|[\W_])(?:id|name|type|label|node|entity|symbol)s?\d?$")
_TRUE = ("true", "t", "yes", "y", "1", "1.0", "+1")
_FALSE = ("false", "f", "no", "n", "0", "0.0", "-1")
_BLANK = ("", "null", "none", "na", "nan")
_NEGATING = ("negated", "isnegated", "negation", "not", "negative", "isnegative", "excluded")
_AFFIRMING = ("label", "truth", "istrue", "positive", "ispositive", "exists")


@dataclass(frozen=True)
class Columns:
    """The columns that medkg knows, by role."""

    table: TextTable
    roles: Roles
    by_role: dict[str, pa.ChunkedArray]
    unused: list[str]
    negated: int = 0  # rows that deny their fact, and are left out

    def __getitem__(self, role: str) -> pa.ChunkedArray:
        return self.by_role[role]


def read_triples(
    path: Path,
    header: bool | None = None,
    *,
    columns: Sequence[str] = (),
    training: Columns | None = None,
    head_words: Sequence[str] = (),
) -> Columns:
    """Read the `head`, `relation` and `tail` columns. `header=None` finds out if there is one.

    `columns` are the user's names or numbers for the three. A held-out split is too small to
    judge alone, so it follows its `training` split. `head_words` are more names for the head.
    """
    if columns and (len(columns) != 3 or len(set(columns)) != 3):
        raise InputError("columns must name three different ones: the head, relation and tail")
    file = TextFile(path)
    if any(map(_RDF.match, first_lines(file))):
        raise InputError(
            f"{path}: this is RDF (N-Triples or Turtle), which medkg does not read: convert it "
            "to a table of head, relation and tail"
        )
    return _read_triples(file, header, columns, training, head_words)


def _read_triples(
    file: TextFile,
    header: bool | None,
    columns: Sequence[str],
    training: Columns | None,
    head_words: Sequence[str],
) -> Columns:
    wanted = {name.lower() for name in columns if not name.isdecimal()}

    def names_columns(cells: list[str]) -> bool:
        if wanted:
            return wanted <= {cell.lower() for cell in cells}
        if header is None:
            return is_header(cells, head_words)
        return header and sum(map(bool, cells)) >= 3

    table = read_table(file.path, names_columns, file)
    if header is None and table.header is None and not training and _may_be_header(table):
        raise InputError(
            f"{table.place(0)}: cannot tell whether this row is a header, as none of its cells "
            "occurs again: add the header head, relation, tail, or pass --header or --no-header"
        )
    usual = None
    if training:
        usual = {"relation": 1 if training.table.header else training.roles["relation"]}
    roles = chosen_roles(table, columns) if columns else find_roles(table, head_words, usual)
    triples = _select(table, roles, ROLES)
    guessed = header is None and not wanted and table.header
    if guessed and pc.index(triples["relation"], guessed[roles["relation"]]).as_py() >= 0:
        # That row was a fact, whose relation has a name such as "property".
        return _read_triples(file, False, columns, training, head_words)
    _check_id_types(triples)
    return _without_negated(triples)


def _select(table: TextTable, roles: Roles, required: tuple[str, ...]) -> Columns:
    names = table.header or []
    for place in roles.values():
        if names and [name_key(name) for name in names].count(name_key(names[place])) > 1:
            raise InputError(f"{table.path}: two columns are called {names[place]!r}")
    by_role = {role: table.columns[place] for role, place in roles.items()}
    if _has_quoted_strings(list(by_role.values())):
        by_role = {role: _unquoted(column) for role, column in by_role.items()}
    if not table.is_parquet:
        by_role = {role: without_formula_guard(column) for role, column in by_role.items()}
    for role in required:
        row = pc.index(by_role[role], "").as_py()
        if row >= 0:
            raise InputError(f"{table.place(row)}: the {role} is missing")
    unused = [name for i, name in enumerate(names) if name and i not in roles.values()]
    return Columns(table, roles, by_role, unused)


def _has_quoted_strings(columns: list[pa.ChunkedArray]) -> bool:
    """Tell whether every string has quotes of its own, as in the CSV that Neo4j Browser exports."""
    value = r'(?s)^(".*"|\[.*\]|null|-?\d+|)$'
    return any(column[0].as_py().startswith('"') for column in columns) and all(
        pc.all(pc.match_substring_regex(column, value)).as_py() for column in columns
    )


def _unquoted(column: pa.ChunkedArray) -> pa.ChunkedArray:
    inner = pc.replace_substring_regex(column, r'(?s)^(?:"(.*)"|null)$', r"\1")
    return pc.replace_substring_regex(inner, r'\\(["\\])', r"\1")


def _may_be_header(table: TextTable) -> bool:
    """Tell whether row one stands out as a header in unknown words would."""
    if len(table.columns) != 3 or len(table.lines) == 1:
        return False
    cells = [column[0].as_py() for column in table.columns]
    if any(pc.any(pc.is_in(column[1:], pa.array(cells))).as_py() for column in table.columns):
        return False
    if named_roles(cells) or sum(bool(_HEADER_WORD.search(cell)) for cell in cells) > 1:
        return True
    # Where many rows have a relation of their own, one more is nothing special.
    counts = (pc.value_counts(column[1:]).field("counts") for column in table.columns[1:])
    single = min(pc.sum(pc.equal(count, 1)).as_py() for count in counts)
    return bool(single <= (len(table.lines) - 1) / 4)


def _check_id_types(triples: Columns) -> None:
    """Refuse ids that are numbered afresh for each type of node, as they would be taken as one."""
    table, typed = triples.table, []
    header, keys = table.header or [], header_keys(table.header or [])
    for role in ("head", "tail") if header else ():
        place = triples.roles[role]
        stem = re.sub("(id|name)$", "", keys[place])
        if id_space := re.search(r"_ID\((.+)\)$", header[place]):
            types = pa.repeat(id_space[1], len(table.lines))
        elif stem + "type" in keys:
            types = table.columns[keys.index(stem + "type")]
        else:
            return
        typed.append(pa.table({"id": triples[role], "type": types}))
    if typed:
        pairs = pa.concat_tables(typed).filter(pc.field("type") != "")
        types = pairs.group_by("id").aggregate([("type", "distinct")])
        for row in types.filter(pc.greater(pc.list_value_length(types[1]), 1))[:1].to_pylist():
            raise InputError(
                f"{table.path}: the id {row['id']!r} stands for both a "
                f"{' and a '.join(sorted(row['type_distinct'])[:2])}: give each type its own ids"
            )


def _without_negated(triples: Columns) -> Columns:
    """Leave out the rows that a column marks as negated, or as negative examples."""
    table, flags, used = triples.table, [], set()
    for place, key in enumerate(header_keys(table.header or [])):
        if place in triples.roles.values() or key not in (*_NEGATING, *_AFFIRMING, "qualifier"):
            continue
        cells = pc.utf8_lower(table.columns[place])
        row = pc.index(pc.is_in(cells, pa.array((*_TRUE, *_FALSE, *_BLANK, "not"))), False).as_py()
        if key == "qualifier":  # as in GO's and HPO's annotation files
            flags.append(pc.match_substring_regex(cells, r"(^|\|)not($|\|)"))
        elif row < 0:
            flags.append(pc.is_in(cells, pa.array((*_TRUE, "not") if key in _NEGATING else _FALSE)))
            used.add(key)
        elif key in _NEGATING:
            raise InputError(f"{table.place(row)}: {key} must be true or false, not {cells[row]}")
    if not flags:
        return triples
    kept = pc.invert(reduce(pc.or_, flags))
    by_role = {role: column.filter(kept) for role, column in triples.by_role.items()}
    if not len(by_role["head"]):
        raise InputError(f"{table.path}: every row is negated, so it holds no facts")
    unused = [name for name in triples.unused if name_key(name) not in used]
    negated = len(table.lines) - len(by_role["head"])
    return replace(triples, by_role=by_role, unused=unused, negated=negated)


def _entity_roles(header: list[str]) -> Roles:
    keys, roles = [name_key(cell) for cell in header], Roles()
    for role, words in _ENTITY_WORDS.items():
        spellings = (word + suffix for word in words.split() for suffix in ("", "id"))
        if key := next((key for key in spellings if key in keys), None):
            roles[role] = keys.index(key)
    return roles


def read_entities(path: Path) -> Columns:
    """An `id` column and any of `name`, `kind`, `smiles`, `text`, `image` and `aliases`."""
    table = read_table(path, lambda cells: "id" in _entity_roles(cells))
    roles = _entity_roles(table.header or [])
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
