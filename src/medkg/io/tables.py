"""This module reads tables in the forms that people save them in, and writes exported tables."""

import csv
import re
import unicodedata
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from medkg.errors import InputError
from medkg.io.files import atomic_write
from medkg.io.text_files import MAX_LINE_CHARACTERS, TextFile

LIST_SEPARATOR = "|"
_SEPARATORS = "\t,;#|"
_SAMPLE_ROWS = 200
_CHUNK_ROWS = 65_536
_WORKBOOK = re.compile(r"(.+\.(?:xlsx|xlsm|xls|ods))(?:#(.+))?", re.IGNORECASE)
_CONTROL = r"[\x00-\x08\x0b\x0c\x0e-\x1f]"
# This matches a cell that a spreadsheet would run as a formula; a signed number is harmless.
# It also matches one that looks escaped already, so that reading can always undo the escape.
_FORMULA = re.compile(r"'*(?:[=@\t\r]|[+-](?![\d.]*(e[+-]?\d+)?$))")

csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))

Row = tuple[int, list[str]]  # a line number and that line's cells


@dataclass(frozen=True)
class TextTable:
    """A text table holds every cell as trimmed text: none is read as a number or as missing."""

    path: Path
    header: list[str] | None
    columns: list[pa.ChunkedArray]
    lines: pa.ChunkedArray  # each row's line in the file, or its number in Parquet
    titles: int = 0  # the number of title rows above the table

    @property
    def is_parquet(self) -> bool:
        return _is_parquet(self.path)

    def place(self, row: int) -> str:
        """Return the file and line of a row, for use in an error message."""
        unit = "row" if self.is_parquet else "line"
        return f"{self.path}, {unit} {self.lines[row].as_py()}"


def read_table(
    path: Path, is_header: Callable[[list[str]], bool], text_file: TextFile | None = None
) -> TextTable:
    """Read Parquet, a workbook, or text separated by tabs, commas, `;`, `#` or `|`.

    Text may be gzipped, and in UTF-8, UTF-16 with a byte order mark, or Windows-1252. The header
    is the first row near the top that `is_header` accepts, if any. A caller that reads `path`
    more than once passes its `text_file`, so that the encoding is not detected again.
    """
    try:
        if workbook := _WORKBOOK.fullmatch(path.name):
            table = _read_sheet(path.with_name(workbook[1]), workbook[2], is_header)
        elif _is_parquet(path):
            table = _read_parquet(path)
        else:
            table = _read_text(text_file or TextFile(path), is_header)
    except UnicodeError as error:
        raise InputError(
            f"{path}: not UTF-8, UTF-16 or Windows-1252 text throughout: "
            "save it as CSV or TSV in UTF-8"
        ) from error
    except (OSError, EOFError, zlib.error, pa.ArrowException) as error:
        raise InputError(f"{path}: cannot be read: {_reason(error)}") from error
    if not len(table.lines):
        raise InputError(f"{path}: holds no rows")
    for column in table.columns:
        row = pc.index(pc.match_substring_regex(column, _CONTROL), True).as_py()
        if row >= 0:
            raise InputError(f"{table.place(row)}: holds a control character, so it is not text")
    return table


def first_lines(file: TextFile) -> list[str]:
    """Return the first lines of a table that is text. Any fault is left for `read_table`."""
    if not (_is_parquet(file.path) or _WORKBOOK.fullmatch(file.path.name)):
        with suppress(OSError, EOFError, zlib.error, UnicodeError):
            return file.first_lines()
    return []


def _reason(error: Exception) -> str:
    return getattr(error, "strerror", None) or str(error).splitlines()[0]


def _is_parquet(path: Path) -> bool:
    return path.suffix.lower() in (".parquet", ".pq")


def _normalize_cells(cells: Any) -> Any:
    """Trim the cells, and normalise accents and no-break spaces so that look-alikes are equal."""
    if not pc.all(pc.string_is_ascii(cells)).as_py():
        composed = (unicodedata.normalize("NFC", cell) for cell in cells.to_pylist())
        cells = pa.array([cell.replace("\xa0", " ") for cell in composed], pa.string())
    return pc.utf8_trim_whitespace(cells)


def _read_parquet(path: Path) -> TextTable:
    table = pq.read_table(path)
    names = [name for name in table.column_names if not name.startswith("__index_level_")]
    columns = []
    for column in table.select(names).columns:
        if pa.types.is_list(column.type) or pa.types.is_large_list(column.type):
            column = pc.binary_join(column.cast(pa.list_(pa.string())), LIST_SEPARATOR)
        cells = column.cast(pa.string()).fill_null("")
        columns.append(pa.chunked_array(map(_normalize_cells, cells.chunks), pa.string()))
    return TextTable(path, names, columns, pa.chunked_array([pa.arange(1, len(table) + 1)]))


def _read_text(file: TextFile, is_header: Callable[[list[str]], bool]) -> TextTable:
    with file.lines() as lines:
        sample = list(islice(filter(str.strip, lines), _SAMPLE_ROWS))
    # CleverCSV is not used: it picks `;` for tab-separated lipid names, and finds no separator
    # in SLAKE's `#` files.
    separator = max(
        _SEPARATORS, key=lambda candidate: _separator_score(sample, candidate, is_header)
    )
    try:
        return _parse(file, separator, csv.QUOTE_MINIMAL, is_header)
    except InputError:
        if separator in ",;":
            raise
    # Programs that write tabs often quote nothing, so that a quote is part of its cell.
    return _parse(file, separator, csv.QUOTE_NONE, is_header)


def _separator_score(
    sample: list[str], separator: str, is_header: Callable[[list[str]], bool]
) -> tuple[bool, int]:
    """Score a separator by whether it yields a header, then by how many lines it splits alike."""
    rows = [next(csv.reader([line], delimiter=separator)) for line in sample]
    if separator == "#" and any(re.search(r"://\S*#", line) for line in sample):
        return False, -1  # it is part of a URL
    widths = [len(row) for row in rows if len(row) > 1]
    has_header = any(len(row) > 1 and is_header([c.strip() for c in row]) for row in rows[:10])
    if separator == "\t":  # a tab is rare inside a cell, so uneven rows count too
        return has_header, len(widths)
    return has_header, max(map(widths.count, set(widths)), default=0)


def _csv_rows(path: Path, lines: Iterator[str], separator: str, quoting: Any) -> Iterator[Row]:
    reader = csv.reader(
        lines, delimiter=separator, quoting=quoting, strict=True, skipinitialspace=True
    )
    line = 1
    try:
        for cells in reader:
            if reader.line_num > line and separator == "\t" and any("\t" in c for c in cells):
                raise csv.Error("a quote runs on into the next row")
            if "".join(cells).strip():
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}, line {line}: broken quoting ({error})") from error


def _find_header(
    path: Path, top: list[Row], is_header: Callable[[list[str]], bool]
) -> tuple[int, list[str] | None]:
    """Return the number of title rows, and the header below them if there is one."""
    filled = [sum(map(bool, cells)) for _, cells in top]
    for index, (line, cells) in enumerate(top):
        if is_header(cells):
            if max(filled[:index], default=0) >= max(filled[index], 2):
                raise InputError(
                    f"{path}, line {line}: this looks like a header, but full rows stand above it: "
                    "remove them, or put a header first"
                )
            return index, cells
    return next((index for index, count in enumerate(filled) if count > 1), 0), None


def _parse(
    file: TextFile, separator: str, quoting: Any, is_header: Callable[[list[str]], bool]
) -> TextTable:
    with file.lines() as lines:
        return _from_rows(file.path, _csv_rows(file.path, lines, separator, quoting), is_header)


def _read_sheet(path: Path, name: str | None, is_header: Callable[[list[str]], bool]) -> TextTable:
    from python_calamine import CalamineError, CalamineWorkbook

    def text(cell: object) -> str:
        return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)

    try:
        with CalamineWorkbook.from_path(path) as book:
            names = [name] if name else book.sheet_names
            sheets = (book.get_sheet_by_name(each, load_merged_cells=False) for each in names)
            filled = [sheet for sheet in sheets if sheet.height]
            if len(filled) > 1:
                choices = " or ".join(f"{path.name}#{sheet.name}" for sheet in filled)
                raise InputError(f"{path}: several sheets hold data: name one, as {choices}")
            cells = [list(map(text, row)) for sheet in filled for row in sheet.to_python()]
    except CalamineError as error:
        raise InputError(f"{path}: cannot be read as a workbook: {error}") from error
    first = filled[0].start[0] + 1 if filled and filled[0].start else 1
    return _from_rows(path, (row for row in enumerate(cells, first) if any(row[1])), is_header)


def _from_rows(
    path: Path, rows: Iterator[Row], is_header: Callable[[list[str]], bool]
) -> TextTable:
    top = [(line, [cell.strip() for cell in cells]) for line, cells in islice(rows, 10)]
    titles, header = _find_header(path, top, is_header)
    first = top[titles][1] if top else []
    width = max((i + 1 for i, cell in enumerate(first) if cell), default=0)
    body: Iterator[Row] = chain(top[titles:], rows)
    if header:  # the header repeats wherever files were concatenated
        body = (row for row in body if row[1] != header)
    lengths = [len(cells) for _, cells in top[titles + bool(header) :] if len(cells) >= width]
    usual_length = max(lengths, key=lengths.count, default=width)  # each row may end in a separator
    lines: list[pa.Array] = []
    columns: list[list[pa.Array]] = [[] for _ in range(width)]
    while chunk := list(islice(body, _CHUNK_ROWS)):
        for line, cells in chunk:
            if not len(cells) == width == usual_length:
                _check_length(f"{path}, line {line}", cells, width, usual_length)
        lines.append(pa.array([line for line, _ in chunk]))
        for i, column in enumerate(columns):
            column.append(_normalize_cells(pa.array([cells[i] for _, cells in chunk])))
    return TextTable(
        path,
        header and header[:width],
        [pa.chunked_array(column, pa.string()) for column in columns],
        pa.chunked_array(lines, pa.int64()),
        titles,
    )


def _check_length(place: str, cells: list[str], width: int, usual_length: int) -> None:
    """Refuse a row that may have lost or gained a cell, as all after that cell would be shifted."""
    if len(cells) < width or "".join(cells[width:]).strip():
        remedy = ": leave a missing value as an empty cell" * (len(cells) < width)
        raise InputError(f"{place}: {len(cells)} cell(s), but row one has {width}{remedy}")
    if len(cells) != usual_length and not cells[width - 1].strip():
        raise InputError(f"{place}: {len(cells)} cell(s), but the other rows have {usual_length}")


def check_table_path(path: Path) -> None:
    """Refuse a path that `write_table` has no format for."""
    if not _is_parquet(path) and path.suffix.lower() != ".tsv":
        raise InputError(f"{path}: the name must end in .parquet or .tsv")


def escape_formula(cell: str) -> str:
    """Escape a cell with a leading `'` if a spreadsheet would run it as a formula."""
    return f"'{cell}" if _FORMULA.match(cell) else cell


def without_formula_guard(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Undo `escape_formula`, so that an exported table loads back as itself."""
    if not pc.any(pc.starts_with(cells, "'")).as_py():
        return cells
    texts = cells.to_pylist()
    return pa.chunked_array([[t.removeprefix("'") if _FORMULA.match(t) else t for t in texts]])


def write_table(path: Path, schema: pa.Schema, batches: Iterable[pa.Table], header: bool) -> int:
    """Write Parquet or TSV, by `path`'s suffix, and return the row count.

    TSV spreads a fixed-size list over columns, and puts `'` before would-be formulas.
    """
    check_table_path(path)
    try:
        with atomic_write(path) as unfinished:
            if _is_parquet(path):
                return _write_parquet(unfinished, schema, batches)
            return _write_tsv(unfinished, schema, batches, header)
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {_reason(error)}") from error


def _write_parquet(path: Path, schema: pa.Schema, batches: Iterable[pa.Table]) -> int:
    count = 0
    with pq.ParquetWriter(path, schema) as parquet:
        for batch in batches:
            parquet.write_table(batch)
            count += len(batch)
    return count


def _write_tsv(path: Path, schema: pa.Schema, batches: Iterable[pa.Table], header: bool) -> int:
    count = 0
    with path.open("w", encoding="utf-8", newline="") as file:
        tsv = csv.writer(file, delimiter="\t", lineterminator="\n")
        if header:
            tsv.writerow(name for field in schema for name in _tsv_names(field))
        for batch in batches:
            cells = chain.from_iterable(map(_tsv_columns, batch.columns))
            tsv.writerows(zip(*cells, strict=True))
            count += len(batch)
    return count


def _tsv_names(field: pa.Field) -> list[str]:
    if pa.types.is_fixed_size_list(field.type):
        return [f"{field.name}_{i}" for i in range(field.type.list_size)]
    return [field.name]


def _tsv_columns(column: pa.ChunkedArray) -> list[Sequence[str]]:
    if pa.types.is_fixed_size_list(column.type):
        numbers, size = pc.list_flatten(column).cast(pa.string()).to_pylist(), column.type.list_size
        return [numbers[i::size] for i in range(size)]
    return [list(map(escape_formula, column.cast(pa.string()).fill_null("").to_pylist()))]
