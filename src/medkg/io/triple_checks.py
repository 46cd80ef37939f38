"""This module checks the rows of a triples file for anything that would load as a wrong fact."""

import re
from dataclasses import replace
from functools import reduce

import pyarrow as pa
import pyarrow.compute as pc

from medkg.errors import InputError
from medkg.io.columns import Columns
from medkg.io.tables import TextTable
from medkg.io.text import name_key
from medkg.io.triple_columns import (
    header_keys,
    named_roles,
)

_HEADER_WORD = re.compile(r"(?i)(?:^|[\W_])(?:id|name|type|label|node|entity|symbol)s?\d?$")
_TRUE = ("true", "t", "yes", "y", "1", "1.0", "+1")
_FALSE = ("false", "f", "no", "n", "0", "0.0", "-1")
_BLANK = ("", "null", "none", "na", "nan")
_NEGATING = ("negated", "isnegated", "negation", "not", "negative", "isnegative", "excluded")
_AFFIRMING = ("label", "truth", "istrue", "positive", "ispositive", "exists")


def may_be_header(table: TextTable) -> bool:
    """Tell whether the first row differs from the rest as a header of unknown words would."""
    if len(table.columns) != 3 or len(table.lines) == 1:
        return False
    cells = [column[0].as_py() for column in table.columns]
    if any(pc.any(pc.is_in(column[1:], pa.array(cells))).as_py() for column in table.columns):
        return False
    if named_roles(cells) or sum(bool(_HEADER_WORD.search(cell)) for cell in cells) > 1:
        return True
    # Where many rows have a relation of their own, one more is nothing special.
    counts = (pc.value_counts(column[1:]).field("counts") for column in table.columns[1:])
    singletons = min(pc.sum(pc.equal(count, 1)).as_py() for count in counts)
    return bool(singletons <= (len(table.lines) - 1) / 4)


def check_id_types(triples: Columns) -> None:
    """Refuse an id that is used for two types of node, as the two would become one entity."""
    table, typed = triples.table, []
    header, keys = table.header or [], header_keys(table.header or [])
    for role in ("head", "tail") if header else ():
        index = triples.roles[role]
        stem = re.sub("(id|name)$", "", keys[index])
        if id_space := re.search(r"_ID\((.+)\)$", header[index]):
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


def without_negated(triples: Columns) -> Columns:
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
