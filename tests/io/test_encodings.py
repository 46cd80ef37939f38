import gzip
import random
import subprocess
import sys
import tracemalloc
from unittest.mock import Mock

import chardet
import pytest

from medkg import InputError
from medkg.io import text_files
from medkg.io.tables import read_table
from medkg.io.text_files import TextFile
from medkg.io.triple_files import read_triples
from tests.helpers import REPORTED

HEADER = "head\trelation\ttail\r\n"
ASCII_ROWS = "a\tr\tb\r\n" * 50_000  # longer than chardet's max_bytes
NAMES = ["é", "Ménière’s disease", "5 µM ± 2 °C", "Größe", "“Sjögren” – €"]


def save(path, content):
    path.write_bytes(gzip.compress(content) if path.suffix == ".gz" else content)
    return path


def test_the_windows_csv_of_excel_loads():
    table = read_table(REPORTED / "not-utf8" / "lab.csv", lambda cells: "sample" in cells)
    assert table.header[:3] == ["sample", "group", "Alanine (µM)"]
    assert len(table.header) == 10


@pytest.mark.parametrize("name", ["t.txt", "t.txt.gz"])
@pytest.mark.parametrize("above", ["", ASCII_ROWS], ids=["early", "late"])
@pytest.mark.parametrize(
    ("mark", "encoding"),
    [
        ("", "utf-8"),
        ("", "cp1252"),
        *(("\ufeff", encoding) for encoding in ("utf-8", "utf-16-le", "utf-16-be")),
    ],
)
def test_each_encoding_gives_the_same_rows(tmp_path, name, above, mark, encoding):
    text = mark + HEADER + above + "".join(f"x\tr\t{tail}\r\n" for tail in NAMES)
    triples = read_triples(save(tmp_path / name, text.encode(encoding)))
    assert triples.table.header == HEADER.split()
    assert triples["tail"].to_pylist()[-len(NAMES) :] == NAMES


def test_valid_utf8_is_always_read_as_utf8(tmp_path):
    draw = random.Random(0)
    blocks = [(0x80, 0x250), (0x370, 0x500), (0x2000, 0x2C00), (0x3040, 0xA000)]
    blocks += [(0xE000, 0xFEFF), (0x1F300, 0x1FB00), (0x20000, 0x2A6E0)]
    # These look like the start of a binary file, or declare or escape to another encoding.
    starts = ["", "OTTO", "GIF89a", "%PDF-", "\x1b$B", "+AGE-", "~{", "Ã©", "# coding: cp1252\n"]
    starts += ['<meta charset="windows-1252">', '<?xml version="1.0" encoding="utf-16"?>']
    for _ in range(400):
        symbols = [
            chr(draw.randrange(*draw.choice(blocks))) for _ in range(draw.choice([1, 2, 40]))
        ]
        start = draw.choice(starts)
        # Half of the files have their first symbol at the end of a chunk, or across it.
        offset = draw.choice([draw.randrange(50), text_files._CHUNK_BYTES - draw.randrange(5)])
        text = start.ljust(offset, "a") + draw.choice(["", "\t", "b\n"]).join(symbols)
        with TextFile(save(tmp_path / "t.tsv", text.encode())).lines() as lines:
            assert "".join(lines) == text, (start, offset, symbols)


@pytest.mark.parametrize("above", ["", ASCII_ROWS], ids=["early", "late"])
@pytest.mark.parametrize(
    "parts",
    [
        [("葡萄糖", "gbk")],
        [("глюкоза", "cp1251")],
        [("γλυκόζη", "cp1253")],
        [("グルコース", "shift_jis")],
        [("café", "cp1252"), ("café", "utf-8")],
        [("café", "cp1252"), ("a→b", "utf-8")],
        [("café", "utf-8"), ("café", "cp1252")],
    ],
)
def test_another_code_page_or_a_mixture_is_refused(tmp_path, above, parts):
    rows = [f"{above}x\tr\t{tail}\r\n".encode(encoding) for tail, encoding in parts]
    with pytest.raises(InputError, match=r"t\.tsv.*not UTF-8.*save it .*UTF-8"):
        read_triples(save(tmp_path / "t.tsv", HEADER.encode() + b"".join(rows)))


def test_an_over_long_line_is_refused_without_reading_the_rest(tmp_path):
    member = gzip.compress(b"a" * (text_files.MAX_LINE_CHARACTERS + 1_000_000))
    (tmp_path / "t.tsv.gz").write_bytes(member + b"reading this far would be another error")
    with pytest.raises(InputError, match="a line is over the limit"):
        read_triples(tmp_path / "t.tsv.gz")


def test_detection_takes_constant_memory(tmp_path):
    file = TextFile(save(tmp_path / "t.tsv", ASCII_ROWS.encode() * 50))
    tracemalloc.start()
    try:
        assert file.encoding == "utf-8"
        assert tracemalloc.get_traced_memory()[1] < 1_000_000
    finally:
        tracemalloc.stop()


def test_the_encoding_is_detected_once(tmp_path, monkeypatch):
    monkeypatch.setattr(chardet, "detect", detect := Mock(wraps=chardet.detect))
    # The first row is taken for a header at first, so this file is parsed twice.
    path = save(tmp_path / "t.tsv", "é\trelation\tb\nc\trelation\td\n".encode("cp1252"))
    assert read_triples(path)["head"].to_pylist() == ["é", "c"]
    assert detect.call_count == 1


def test_an_ascii_file_does_not_import_chardet(tmp_path):
    path = save(tmp_path / "t.tsv", (HEADER + ASCII_ROWS).encode())
    script = (
        "import pathlib, sys; from medkg.io.triple_files import read_triples; "
        "read_triples(pathlib.Path(sys.argv[1])); sys.exit('chardet' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, path], check=True)
