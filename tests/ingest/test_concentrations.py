from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree

from medkg.ingest.readers.hmdb.concentrations import read_concentrations
from medkg.ingest.readers.hmdb.elements import Fields
from medkg.ingest.readers.hmdb.quantities import Amount, parse_amount, standard_unit
from medkg.ingest.readers.hmdb.regulation import infer_regulations
from tests.helpers import escape, tag


@pytest.mark.parametrize(
    ("text", "amount"),
    [
        ("0.0005 +/- 0.0003", Amount(0.0005, spread=0.0003)),
        ("1470\xa0±\xa0620", Amount(1470, spread=620)),
        ("2-4", Amount(3, 2, 4)),
        ("0.014 (0.0052 – 0.028)", Amount(0.014, 0.0052, 0.028)),
        ("29.7 (19.1)", Amount(29.7, spread=19.1)),
        ("<109.33", Amount(high=109.33)),
        ("> 25", Amount(low=25)),
        ("8 (<1-46)", Amount(8, 0, 46)),
        ("37 +/- 21 (10 - 76)", Amount(37, 10, 76, 21)),
        ("1.5E-05", Amount(1.5e-5)),
        ("0", Amount(0)),
    ],
)
def test_values(text, amount):
    assert parse_amount(text) == amount


@pytest.mark.parametrize(
    "text",
    ["trace", "13-Feb", "0.31 +/- 0.0.03", "15,80 +/- 11.61", "1,234", "20 (23-24)", "9-3", "-4"],
)
def test_damaged_values(text):
    assert parse_amount(text) is None


@given(st.text("0123456789.,+/-()<> e", max_size=20))
def test_a_parsed_value_lies_within_its_range(text):
    amount = parse_amount(text)
    if amount and None not in amount[:3]:
        assert 0 <= amount.low <= amount.value <= amount.high


@pytest.mark.parametrize(
    ("written", "unit", "factor"),
    [
        ("uM", "uM", 1),
        ("µmol/L", "uM", 1),
        ("mM", "uM", 1000),
        ("nmol/mmol creatinine", "umol/mmol creatinine", 0.001),
        ("umol/g wet feces", "nmol/g wet feces", 1000),
        ("mg/dL", "uM", 50),
        ("mg/100 mL", "uM", 50),
        ("umol/g creatinine", "umol/mmol creatinine", 0.11312),
    ],
)
def test_units(written, unit, factor):
    assert standard_unit(written, 200) == (unit, pytest.approx(factor))


@pytest.mark.parametrize("written", ["", "umol/day", "%", "2**2**99", "IU/L", "mg/dL", "uM/", "(("])
def test_units_that_cannot_be_converted(written):
    assert standard_unit(written, None) is None


def measurement(value, unit="uM", where="Blood", age="Adult (>18 years old)", condition="Normal"):
    fields = {
        "biospecimen": where,
        "concentration_value": str(value),
        "concentration_units": unit,
        "subject_age": age,
        "subject_condition": condition,
    }
    return tag("concentration", *(tag(name, escape(text)) for name, text in fields.items()))


def read(normal, abnormal=()):
    xml = tag("m", tag("normal_concentrations", *normal), tag("abnormal_concentrations", *abnormal))
    skipped = Counter()
    kept = read_concentrations(Fields(etree.fromstring(xml)), None, skipped)
    return kept, list(infer_regulations(kept, skipped)), +skipped


def test_only_normal_values_can_be_outliers():
    normal = [measurement(value) for value in (9, 10, 10, 11, 12, 10_000, "", "trace")]
    kept, edges, skipped = read(normal, [measurement(10_000, condition="Gout")])
    assert [concentration["value"] for concentration in kept] == [9, 10, 10, 11, 12, 10_000]
    assert len({concentration["key"] for concentration in kept}) == 6
    assert set(skipped.values()) == {1}
    assert len(skipped) == 3
    ((relation, disease, details),) = edges
    assert (relation, disease, details["fold_change"]) == ("UPREGULATED_IN", "Gout", 1000)
    assert "10000 uM against a normal median of 10 uM (n=5)" in details["evidence"][0]


@pytest.mark.parametrize(
    ("patient", "expected"),
    [
        ({"value": 30}, ["UPREGULATED_IN"]),
        ({"value": 0.03, "unit": "mM"}, ["UPREGULATED_IN"]),
        ({"value": 30, "age": "Not Specified"}, ["UPREGULATED_IN"]),
        ({"value": 2}, ["DOWNREGULATED_IN"]),
        ({"value": "<2"}, ["DOWNREGULATED_IN"]),
        ({"value": "<300"}, []),
        ({"value": 17}, []),  # 1.7-fold, but within the normal range
        ({"value": 30, "where": "Urine"}, []),
        ({"value": 30, "age": "Infant (0-1 year old)"}, []),
        ({"value": 30, "unit": "umol/mmol creatinine"}, []),
    ],
)
def test_regulation_needs_comparable_measurements(patient, expected):
    _, edges, _ = read([measurement("10 (5-20)")], [measurement(**patient, condition="Gout")])
    assert [relation for relation, _, _ in edges] == expected


def test_studies_that_disagree_give_no_edge():
    patients = [measurement(100, condition="Gout"), measurement(1, condition="gout")]
    _, edges, skipped = read([measurement(10)], patients)
    assert edges == []
    assert skipped == {"regulations on which studies disagree": 1}
