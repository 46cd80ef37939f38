"""This module reads the head, relation and tail columns of a triples file."""

import re
from collections.abc import Sequence
from pathlib import Path

import pyarrow.compute as pc

from medkg.errors import InputError
from medkg.io.columns import Columns, select_columns
from medkg.io.entity_tables import read_entities
from medkg.io.tables import first_lines, read_table
from medkg.io.text_files import TextFile
from medkg.io.triple_checks import check_id_types, may_be_header, without_negated
from medkg.io.triple_columns import (
    ROLES,
    chosen_roles,
    find_roles,
    is_header,
)

__all__ = ["Columns", "read_entities", "read_triples"]

_RDF = re.compile(r'(?:<\S+>|_:\S+)\s+<\S+>\s+[<"_].*\.\s*$|(?i:@?prefix\s+\w*:\s*<|@base\s)')


def read_triples(
    path: Path,
    header: bool | None = None,
    *,
    columns: Sequence[str] = (),
    training: Columns | None = None,
    head_words: Sequence[str] = (),
) -> Columns:
    """Read the `head`, `relation` and `tail` columns. With `header=None`, a header is detected.

    `columns` are the user's names or numbers for the three. A held-out split is too small to show
    its column order, so it takes the order of its `training` split. `head_words` are further header
    names for the head column.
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
    column_names = {name.lower() for name in columns if not name.isdecimal()}

    def is_header_row(cells: list[str]) -> bool:
        if column_names:
            return column_names <= {cell.lower() for cell in cells}
        if header is None:
            return is_header(cells, head_words)
        return header and sum(map(bool, cells)) >= 3

    table = read_table(file.path, is_header_row, file)
    if header is None and table.header is None and not training and may_be_header(table):
        raise InputError(
            f"{table.place(0)}: cannot tell whether this row is a header, as none of its cells "
            "occurs again: add the header head, relation, tail, or pass --header or --no-header"
        )
    default_roles = None
    if training:
        default_roles = {"relation": 1 if training.table.header else training.roles["relation"]}
    roles = (
        chosen_roles(table, columns) if columns else find_roles(table, head_words, default_roles)
    )
    triples = select_columns(table, roles, ROLES)
    detected_header = header is None and not column_names and table.header
    if (
        detected_header
        and pc.index(triples["relation"], detected_header[roles["relation"]]).as_py() >= 0
    ):
        # That row was a fact, whose relation has a name such as "property".
        return _read_triples(file, False, columns, training, head_words)
    check_id_types(triples)
    return without_negated(triples)
