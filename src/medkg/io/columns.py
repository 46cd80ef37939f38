"""This module selects a table's columns by their role, such as `head` or `smiles`."""

from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from medkg.errors import InputError
from medkg.io.tables import TextTable, without_formula_guard
from medkg.io.text import name_key

Roles = dict[str, int]  # the index of the column that has each role


@dataclass(frozen=True)
class Columns:
    """This is a table's recognised columns, which are looked up by role, such as `head`."""

    table: TextTable
    roles: Roles
    by_role: dict[str, pa.ChunkedArray]
    unused: list[str]  # the names of the columns that have no role
    negated: int = 0  # the number of rows that were left out because they deny their fact

    def __getitem__(self, role: str) -> pa.ChunkedArray:
        return self.by_role[role]


def select_columns(table: TextTable, roles: Roles, required: tuple[str, ...]) -> Columns:
    """Pick and unescape the column of each role. The `required` ones must have no empty cell."""
    names = table.header or []
    for index in roles.values():
        if names and [name_key(name) for name in names].count(name_key(names[index])) > 1:
            raise InputError(f"{table.path}: two columns are called {names[index]!r}")
    by_role = {role: table.columns[index] for role, index in roles.items()}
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
