import pytest
from hypothesis import given
from hypothesis import strategies as st

from medkg.graph_schema.identifiers import relation_type
from medkg.ingest.planning.accessions import primary_accessions
from medkg.ingest.stage import AccessionClaim
from medkg.io.text import name_key


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Crohn's disease", "Crohns  Disease\xa0"),
        ("Anti-fungal Agents", "antifungal agents"),
        ("3’-hydroxy", "3'-Hydroxy"),
        ("肺炎，", "肺炎"),
    ],
)
def test_spellings_of_one_concept_share_a_key(one, other):
    assert name_key(one) == name_key(other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("3'-hydroxyflavonoids", "3-hydroxyflavonoids"),
        ("1,2-diols", "12-diols"),
        ("Na+ transport", "Na transport"),
        ("(+)-camphor", "(-)-camphor"),
        ("1.5 cm", "15 cm"),
        ("?", "!"),
    ],
)
def test_symbols_that_carry_meaning_keep_names_apart(one, other):
    assert name_key(one) != name_key(other)


@given(st.text(st.characters(max_codepoint=127)))
def test_case_never_matters(name):
    assert name_key(name.upper()) == name_key(name.lower())
    assert relation_type(relation_type(name).lower()) == relation_type(name)


def test_relation_types():
    assert relation_type(" has-side effect ") == "HAS_SIDE_EFFECT"
    assert relation_type("binds+") != relation_type("binds-")


accessions = st.sampled_from("abcde")
dates = st.sampled_from([None, "2019", "2021"])


@given(
    st.lists(st.builds(AccessionClaim, accessions, accessions, dates)),
    st.dictionaries(accessions, dates),
)
def test_redirects_end_at_a_primary_whatever_the_order(claims, record_dates):
    found = primary_accessions(claims, record_dates)
    assert not found.keys() & set(found.values())
    assert found == primary_accessions(claims[::-1], record_dates)
