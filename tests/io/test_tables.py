import csv
import gzip

import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from medkg import InputError
from medkg.io.entity_tables import read_entities
from medkg.io.tables import write_table
from medkg.io.triple_files import read_triples
from tests.helpers import REPORTED, table

ROWS = [("nan", "treats", "NA"), ("007", "treats", "None"), ("1,2-diol; x", "treats", "NA")]
CLEAN = "".join("\t".join(row) + "\n" for row in ROWS)


def rows_of(path, **options):
    triples = read_triples(path, **options)
    return list(zip(*(triples[r].to_pylist() for r in ("head", "relation", "tail")), strict=True))


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.rstrip(),
        "head\trelation\ttail\n" + CLEAN,
        "\ufeffSubject\tPredicate\tObject\r\n" + CLEAN.replace("\n", "\r\n"),
        "My triples, exported today\n\nHEAD\tRELATION\tTAIL\n" + CLEAN.replace("\n", "\n\t\t\n"),
        "".join(f"h\tr\tt\n{line}\n" for line in CLEAN.splitlines()),
        "drug\trelation\tdisease\n" + CLEAN,
        CLEAN.replace("\n", "\t\n").replace("\t", " \t "),
        CLEAN.replace("\t", "|"),
        'nan,treats,NA\n007,treats,None\n"1,2-diol; x",treats,NA\n',
        'nan;treats;NA\n007;treats;None\n"1,2-diol; x";treats;NA\n',
        "tail\tscore\trelation\thead\n" + "".join(f"{t}\t1\t{r}\t{h}\n" for h, r, t in ROWS),
    ],
)
def test_a_file_as_people_save_it(tmp_path, text):
    path = tmp_path / "triples.txt"
    path.write_bytes(text.encode())
    assert rows_of(path) == ROWS


@pytest.mark.parametrize(
    "rows", [[("a", "r", "b"), ("x", "r", "y")], [("a", "relation", "b"), ("c", "relation", "d")]]
)
def test_facts_are_not_taken_for_headers(tmp_path, rows):
    (tmp_path / "t.tsv").write_text("".join("\t".join(row) + "\n" for row in rows))
    assert rows_of(tmp_path / "t.tsv") == rows


def test_labels_that_look_the_same_are_the_same(tmp_path):
    (tmp_path / "t.tsv").write_text("a\xa0b\tr\te\u0301\n")
    assert rows_of(tmp_path / "t.tsv") == [("a b", "r", "é")]


def test_gzip_and_parquet(tmp_path):
    (tmp_path / "t.tsv.gz").write_bytes(gzip.compress(CLEAN.encode()))
    pd.DataFrame(ROWS, columns=["a", "b", "c"], index=[5, 3, 9]).to_parquet(tmp_path / "t.parquet")
    assert rows_of(tmp_path / "t.tsv.gz") == rows_of(tmp_path / "t.parquet") == ROWS


def test_stray_quotes_in_tsv_are_text(tmp_path):
    rows = [('"5 prime', "r", "b"), ("c", "r", '3"'), ('"big" cat', "r", "d")]
    for count in (2, 3):
        (tmp_path / "t.tsv").write_text("".join("\t".join(row) + "\n" for row in rows[:count]))
        assert rows_of(tmp_path / "t.tsv") == rows[:count]


cells = st.text("ab\"'`{},;|#\\é肺 ", min_size=1, max_size=6).map(str.strip).filter(bool)


@given(st.lists(st.tuples(cells, cells, cells), min_size=1, max_size=5), st.sampled_from("\t,;"))
def test_what_csv_writes_reads_back(tmp_path, rows, separator):
    with (tmp_path / "t.csv").open("w", newline="") as file:
        csv.writer(file, delimiter=separator).writerows([("head", "relation", "tail"), *rows])
    assert rows_of(tmp_path / "t.csv") == rows


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "holds no rows"),
        (b"head,relation,tail\n", "holds no rows"),
        (b"a\tr\tb\nc\tr\n", "line 2: 2 cell"),
        (b"a\tr\tb\nc\tr\t\n", "line 2: the tail is missing"),
        (b"a\tr\tb\n\nc\tr\td\te\n", "line 3: 4 cell"),
        (b"a,r,b\nhead,relation,tail\nc,r,d\n", "line 2: this looks like a header"),
        (b"a\tb\nc\td\n", "2 column"),
        (b'a,r,b\nc,r,"d\n', "line 2: broken quoting"),
        (b"a\tr\tb\x00\n", "line 1: holds a control character"),
        ("глюкоза\tr\tb\n".encode("cp1251"), "line 1: not UTF-8.*another code page"),
        (
            b"drug,effect,illness\na,r,b\nc,r,b\n",
            "line 1: cannot tell whether this row is a header",
        ),
    ],
)
def test_bad_tables_name_the_file_place_and_cause(tmp_path, content, message):
    (tmp_path / "t.tsv").write_bytes(content)
    with pytest.raises(InputError, match=f"t.tsv.*{message}"):
        read_triples(tmp_path / "t.tsv")


def test_the_user_settles_an_unclear_header(tmp_path):
    (tmp_path / "t.csv").write_text("drug,effect,illness\na,r,b\nc,r,b\n")
    assert len(rows_of(tmp_path / "t.csv", header=True)) == 2
    assert len(rows_of(tmp_path / "t.csv", header=False)) == 3


def test_an_entity_cannot_be_described_two_ways(tmp_path):
    (tmp_path / "e.csv").write_text("ID,Name\na,one\na,one\na,two\n")
    with pytest.raises(InputError, match="line 4: 'a' is listed twice"):
        read_entities(tmp_path / "e.csv")


@pytest.mark.parametrize(
    ("name", "first", "count"),
    [
        ("unknown-header-by-position/edges.csv", ("drugA", "treats", "gout"), 6),
        ("unknown-header-by-position/neo4j_import.csv", ("drugA", "treats", "gout"), 6),
        ("unknown-header-by-position/browser.csv", ("drugA", "treats", "gout"), 7),
        ("source-column-as-head/edges.tsv", ("drugA", "treats", "gout"), 6),
        ("kgx-relation-over-predicate/edges.tsv", ("X:drugA", "biolink:treats", "Y:gout"), 6),
        (
            "kgx-relation-over-predicate/edges_filled.tsv",
            ("X:drugA", "biolink:treats", "Y:gout"),
            6,
        ),
        ("browser-triple-quotes/export.csv", ("HMDB0000122", "has_disease", "disease:gout"), None),
        ("head-tail-relation-order/train.txt", ("e34", "part_of", "e24"), None),
        ("negated-edge-loaded/edges.tsv", ("drugA", "treats", "gout"), 5),
    ],
)
def test_other_tools_files_are_read_as_they_are_meant(name, first, count):
    rows = rows_of(REPORTED / name)
    assert rows[0] == first and len(rows) == (count or len(rows))


FACTS = [
    ("a", "treats", "gout"),
    ("b", "treats", "gout"),
    ("b", "treats", "flu"),
    ("c", "causes", "rash"),
]


def written(tmp_path, header, row):
    lines = [header] * bool(header) + [row.format(h=h, r=r, t=t) for h, r, t in FACTS]
    (tmp_path / "t.csv").write_text("\n".join(lines))
    return tmp_path / "t.csv"


@pytest.mark.parametrize(
    ("header", "row", "options"),
    [
        ("edge_id,source,target,type", "e{h}{t},{h},{t},{r}", {}),
        ("source,subject_id,predicate,object_id", "db,{h},{r},{t}", {}),
        ("source,target,type,start,end", "{h},{t},{r},1,9", {}),
        ("drug:START_ID,:END_ID,:TYPE,weight:float", "{h},{t},{r},1", {}),
        ("o,p,s", "{t},{r},{h}", {}),
        ("drug,illness,relation", "{h},{t},{r}", {"header": True}),
        ("drug,illness,why,effect", "{h},{t},x,{r}", {"columns": ["Drug", "effect", "illness"]}),
        ("", "{t},{h},{r}", {"columns": ["2", "3", "1"]}),
    ],
)
def test_columns_are_found_in_any_order(tmp_path, header, row, options):
    assert rows_of(written(tmp_path, header, row), **options) == FACTS


@pytest.mark.parametrize(
    ("header", "row", "message"),
    [
        ("source,target,weight", "{h},{t},0.5", "no column is called relation"),
        ("subject,predicate,negated", "{h},{r},False", "no column is called tail"),
        ("drug,type,target,source", "{h},{r},{t},db", "provenance"),
        ("drug name,illness name,effect", "{h},{t},{r}", "whether this row is a header"),
        ("", "{h},{t},{r}", "column 3 looks like the relation"),
        ("", "{h},0.5,{t}", "column 2 holds numbers"),
        (":START_ID(Drug),:END_ID(Disease),:TYPE", "1,1,{r}", "both a Disease and a Drug"),
        ("source,source_type,target,target_type,relation", "1,drug,1,gene,{r}", "both a drug and"),
        ("head,relation,tail,negated", "{h},{r},{t},maybe", "line 2: negated must be true or"),
        ("head,relation,tail,score", "{h},{t},1", "line 2: 3 cell"),
        ("", "<http://x#{h}> <http://x#{r}> <http://x#{t}> .", "N-Triples"),
        ("@prefix x: <http://x#> .", "x:{h} x:{r} x:{t} .", "Turtle"),
        ("", "http://x#{h} http://x#{r} {t}", "1 column"),
    ],
)
def test_a_file_that_could_be_misread_is_refused(tmp_path, header, row, message):
    with pytest.raises(InputError, match=message):
        read_triples(written(tmp_path, header, row))


@pytest.mark.parametrize(
    ("column", "stated", "denied"),
    [("negated", "", "TRUE"), ("Qualifier", "enables", "NOT|enables"), ("label", "1", "-1")],
)
def test_a_denied_fact_is_left_out(tmp_path, column, stated, denied):
    rows = [("a", "r", "b", stated), ("a", "r", "c", denied)]
    path = table(tmp_path / "t.tsv", ("head", "relation", "tail", column), *rows)
    assert rows_of(path) == [("a", "r", "b")] and read_triples(path).negated == 1


formulas = st.text("'=+-@1e.a", min_size=1, max_size=4)


@given(st.lists(st.tuples(formulas, formulas, formulas), min_size=1, max_size=5))
def test_an_exported_table_reads_back_as_itself(tmp_path, rows):
    exported = pa.table(list(zip(*rows, strict=True)), ["head", "relation", "tail"])
    write_table(tmp_path / "t.tsv", exported.schema, [exported], header=True)
    assert rows_of(tmp_path / "t.tsv") == rows
