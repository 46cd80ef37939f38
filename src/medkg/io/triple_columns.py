"""This module decides which columns of a triples file are the head, the relation and the tail."""

import re
from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from medkg.errors import InputError
from medkg.io.columns import Roles
from medkg.io.tables import TextTable
from medkg.io.text import name_key

ROLES = ("head", "relation", "tail")

NAME_THE_COLUMNS = "add the header head, relation, tail, or name the three with --columns"

# The least ambiguous pairs come first: `source` can also mean provenance, and `start` a position.
_HEAD_TAIL_WORDS = (
    *(("head", "tail"), ("subject", "object"), ("subj", "obj"), ("startid", "endid")),
    *(("entity1", "entity2"), ("node1", "node2"), ("startnode", "endnode"), ("source", "target")),
    *(("src", "dst"), ("src", "destination"), ("from", "to"), ("start", "end")),
)
_HEAD_TAIL_SUFFIXES = ("", "id", "name", "label", "entity")
# KGX has both `predicate` and an optional `relation`.
_CLEAR_RELATION_WORDS = ("predicate", "relation", "attribute", "property")
_RELATION_WORDS = (
    *("predicate", "relation", "rel", "pred", "relationship", "interaction", "metaedge"),
    *("edge", "type", "property", "attribute"),
)
_RELATION_SUFFIXES = ("", "type", "name", "label", "id")
_SHORT_HEADERS = ({"h", "r", "t"}, {"s", "p", "o"})
_NUMBER = r"^[-+]?\d*\.?\d+([eE][-+]?\d+)?$"
_RELATION_NAME = r"(?i)^(has|is)[_ ]|[_ ](of|by|to|with|in)$|^[a-z]+[^aisu]s$"


def header_keys(cells: Sequence[str]) -> list[str]:
    """Normalise a header. Neo4j's `drug:START_ID(Drug)` becomes `startid`, and `type(r)` `type`."""
    bare = (re.sub(r"^.*:(?=START_ID|END_ID|TYPE)|\(.*\)$", "", cell) for cell in cells)
    return [name_key(cell) for cell in bare]


def named_roles(header: Sequence[str], head_words: Sequence[str] = ()) -> Roles:
    """Return the roles that a header names without doubt, which may be fewer than three."""
    keys = header_keys(header)
    if set(keys) in _SHORT_HEADERS and len(keys) == 3:
        letters = "hrt" if "h" in keys else "spo"
        return {role: keys.index(letter) for role, letter in zip(ROLES, letters, strict=True)}
    roles: Roles = {}
    pairs = (
        (head + end, tail + end) for head, tail in _HEAD_TAIL_WORDS for end in _HEAD_TAIL_SUFFIXES
    )
    if pair := next((pair for pair in pairs if {*pair} <= {*keys}), None):
        roles = {"head": keys.index(pair[0]), "tail": keys.index(pair[1])}
    else:
        heads, tails = zip(*_HEAD_TAIL_WORDS, strict=True)
        for role, words in (("head", (*heads, *head_words)), ("tail", (*tails, "value"))):
            matches = {word + end for word in words for end in _HEAD_TAIL_SUFFIXES}.intersection(
                keys
            )
            if len(matches) == 1:
                roles[role] = keys.index(matches.pop())
    spellings = (word + end for end in _RELATION_SUFFIXES for word in _RELATION_WORDS)
    # A bare `type` may be a node's, where another column is surely the relation's.
    for key in sorted(spellings, key=lambda key: (key.endswith("id"), key in ("type", "edge"))):
        if key in keys:
            return roles | {"relation": keys.index(key)}
    return roles


def is_header(cells: Sequence[str], head_words: Sequence[str] = ()) -> bool:
    """Tell whether a row's cells are column names of a triples table."""
    cells = [cell for cell in cells if cell]
    roles = named_roles(cells, head_words)
    if len(cells) == 3 and (name_key(cells[1]) in _CLEAR_RELATION_WORDS or cells[1][:5] == "type("):
        return True
    return len(cells) >= 3 and {"head", "tail"} <= roles.keys()


def chosen_roles(table: TextTable, columns: Sequence[str]) -> Roles:
    """Find the columns that the user gave, by their names or by their numbers from 1."""
    names, roles = [name.lower() for name in table.header or []], {}
    for role, given in zip(ROLES, columns, strict=True):
        if given.lower() in names:
            roles[role] = names.index(given.lower())
        elif given.isdecimal() and 1 <= int(given) <= len(table.columns):
            roles[role] = int(given) - 1
        else:
            raise InputError(f"{table.path}: it has no column {given!r}")
    return roles


def find_roles(table: TextTable, head_words: Sequence[str], default_roles: Roles | None) -> Roles:
    """Find the three columns by the header, else by `default_roles`, else by their contents."""
    roles = named_roles(table.header or [], head_words)
    if len(roles) == 3:
        _check_source_column(table, roles)
        return roles
    if len(table.columns) != 3:
        raise InputError(
            f"{table.place(0)}: {len(table.columns)} column(s); triples need three, or a header "
            "that names head, relation and tail, or --columns"
        )
    if "relation" not in roles:
        if 1 in roles.values():
            raise InputError(f"{table.path}: no column is called relation: {NAME_THE_COLUMNS}")
        roles = (
            roles | {"relation": 1}
            if roles
            else default_roles or {"relation": _relation_column(table)}
        )
    unassigned = iter(sorted({0, 1, 2} - {*roles.values()}))
    all_roles = {role: roles[role] if role in roles else next(unassigned) for role in ROLES}
    for role in all_roles.keys() - roles.keys() if table.header and len(roles) == 2 else ():
        if (
            _fraction_matching(table.columns[all_roles[role]], r"(?i)^(true|false|[-+]?\d*\.\d+|)$")
            == 1
        ):
            raise InputError(f"{table.path}: no column is called {role}: {NAME_THE_COLUMNS}")
    return all_roles


def _check_source_column(table: TextTable, roles: Roles) -> None:
    """Refuse a `source` that may say where a fact comes from, and not which entity it starts at."""
    head, header = roles["head"], table.header or []
    others = [column for i, column in enumerate(table.columns) if i not in roles.values()]
    if name_key(header[head]) == "source" and not all(
        _fraction_matching(c, _NUMBER) == 1 for c in others
    ):
        is_constant = len(pc.unique(table.columns[head])) == 1 < len(table.lines)
        if head > roles["tail"] or (is_constant and any(len(pc.unique(c)) > 1 for c in others)):
            raise InputError(
                f"{table.path}: the column {header[head]!r} could hold the heads or the facts' "
                "provenance: name the head, relation and tail columns with --columns"
            )


def _relation_column(table: TextTable) -> int:
    """Return the middle column, unless it holds entities. Refuse an order that is in doubt."""
    first, middle, last = labels = [pc.unique(column) for column in table.columns]
    has_integer_ids = all(_fraction_matching(column, r"^\d+$") == 1 for column in labels)
    if (
        not has_integer_ids
        and _fraction_matching(middle, _NUMBER) == 1
        and _fraction_matching(middle, r"\.") > 0.5
    ):
        raise InputError(f"{table.path}: column 2 holds numbers, not relations: {NAME_THE_COLUMNS}")
    if len(middle) <= min(len(first), len(last)) and (
        has_integer_ids or not _fraction_matching(last, _NUMBER)
    ):
        return 1
    for relation, end in () if has_integer_ids else ((2, 0), (0, 2)):
        if _overlap(middle, labels[end]) >= 0.5:
            names = labels[relation]
            is_disjoint = not any(_overlap(names, ends) for ends in (middle, labels[end]))
            if is_disjoint and len(names) < len(middle) and not _fraction_matching(names, _NUMBER):
                return relation
            raise InputError(f"{table.path}: column 2 seems to hold entities: {NAME_THE_COLUMNS}")
    # Where heads and tails are different things, only counts and spelling show the order.
    has_few_values = 2 * len(last) <= min(len(first), len(middle)) and 5 <= len(middle) < len(
        table.lines
    )
    reads_as_relations = (
        _fraction_matching(last, _RELATION_NAME) == 1
        and _fraction_matching(middle, _RELATION_NAME) < 0.5
    )
    has_names = has_integer_ids or not (_fraction_matching(last, r"\d") or _overlap(last, first))
    if has_names and len(last) < len(middle) and (has_few_values or reads_as_relations):
        raise InputError(
            f"{table.path}: column 3 looks like the relation, as it has only {len(last):,} "
            f"value(s), such as {last[0].as_py()!r}: {NAME_THE_COLUMNS}"
        )
    return 1


def _fraction_matching(cells: pa.Array, pattern: str) -> float:
    return float(pc.mean(pc.match_substring_regex(cells, pattern)).as_py())


def _overlap(labels: pa.Array, others: pa.Array) -> float:
    return float(pc.mean(pc.is_in(labels, others)).as_py())
