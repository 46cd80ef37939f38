"""A question on the graph is answered about exactly what it names, or not at all."""

import pytest

from tests.helpers import export, metabolite, table, tag, wipe


def compound(number, name, diseases, *synonyms):
    listed = tag("synonyms", *(tag("synonym", synonym) for synonym in synonyms))
    return metabolite(number, name=name, diseases=diseases, extra=listed)


@pytest.fixture(scope="module")
def ask(scratch_graph, tmp_path_factory):
    folder = tmp_path_factory.mktemp("questions")
    records = [
        compound(1, "Ethanol", ["Hypertension", "Crohn's disease"], "Spirit"),
        compound(2, "Lipoic acid", ["Bartter syndrome, type 2"], "Spirit", "Glycine"),
        compound(3, "D-Glucose", ["Diabetes", "Non-alcoholic fatty liver disease"]),
        compound(4, "Glycine", []),
        compound(5, "Chlorine", ["Asthma"]),
        compound(6, "NAD", ["Pellagra"]),
        compound(7, "Nitric oxide", ["Sepsis"], "NO"),
    ]
    wipe(scratch_graph)
    scratch_graph.ingest.hmdb(export(folder / "x.xml", *records))
    scratch_graph.ingest.triples(table(folder / "t.tsv", ("folic_acid", "treats", "anaemia")))
    return scratch_graph.vqa.ask


@pytest.mark.parametrize(
    ("question", "reason"),
    [
        ("Which metabolites are linked to hypotension?", "'hypotension'. Near names: Hypertension"),
        ("Which diseases are linked to ethanal?", "'ethanal'. Near names: Ethanol"),
        ("Which diseases are linked to valproic_acid?", "nothing called 'valproic_acid'"),
        ("Which metabolites are linked to type 2 diabetes?", "nothing called 'type 2 diabetes'"),
        ("Which metabolites are linked to portal hypertension?", "'portal hypertension'"),
        ("Which diseases are linked to glucose oxidase?", "'glucose oxidase'"),
        ("Which diseases involve methyl glucose?", "'methyl glucose'"),
        ("Which diseases are linked to chlorin?", "Near names: Chlorine"),
        ("Which diseases are linked to NAD+?", "nothing called 'NAD+'"),
        ("Which diseases are linked to glycine?", "no 'disease' fact about 'glycine'"),
        ("Which diseases are linked to spirit?", "synonym of several: Ethanol, Lipoic acid"),
        ("Which metabolites are linked to hypertension in pregnancy?", "and 'pregnancy'"),
        ("Which diseases are linked to ethanol and glucose?", "about one entity"),
        ("Is glucose linked to asthma?", "about one entity"),
        ("Which diseases are not linked to glucose?", "Negation is not supported"),
        ("Which diseases aren't linked to glucose?", "Negation is not supported"),
        ("Which diseases are unrelated to glucose?", "Negation is not supported"),
        ("Which diseases have no link to glucose?", "Negation is not supported"),
        ("Which metabolites other than ethanol are linked to hypertension?", "Negation"),
    ],
)
def test_a_question_that_would_be_misread_is_declined(ask, question, reason):
    answer = ask(question)
    assert (answer.answer, answer.facts, answer.confidence) == (None, [], 0)
    assert reason in answer.reason


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("Which metabolites are linked to HYPERTENSION?", "Ethanol"),
        ("Which metabolites are linked to Crohns disease?", "Ethanol"),
        ("Which metabolites are linked to Bartter syndrome type 2?", "Lipoic acid"),
        ("Which compounds are linked to non-alcoholic fatty liver disease?", "D-Glucose"),
        ("Which diseases are linked to NO?", "Sepsis"),
        ("Which diseases feature lipoic_acid?", "Bartter syndrome, type 2"),
        ("What does folic acid treat?", "anaemia"),
        ("chlorine diseases", "Asthma"),
    ],
)
def test_an_exact_name_is_answered_however_it_is_typed(ask, question, expected):
    assert ask(question).items == [expected]


def test_only_the_likely_relations_of_very_many_are_compared(ask, monkeypatch):
    monkeypatch.setattr("medkg.vqa.text.answering._MAX_LINKS", 2)
    assert ask("Which diseases are linked to chlorine?").items == ["Asthma"]
    assert ask("What does folic acid treat?").items == ["anaemia"]
