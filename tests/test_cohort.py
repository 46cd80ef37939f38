import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import f1_score, roc_auc_score

import medkg
from medkg.cohort.design import Design
from medkg.cohort.evaluation import Samples, within_cohorts
from medkg.cohort.levels import parse_levels
from medkg.cohort.matching import Matcher
from medkg.cohort.metrics import resampled
from medkg.cohort.study import read_study
from tests.helpers import cohort_table, export, metabolite, table, tag

GROUPS = {"label": "Group", "control": "healthy"}


@pytest.fixture
def matcher(demo):
    return Matcher(demo._database)


def study_of(matcher, path, **options):
    return read_study(Design((path,), "group", ("Healthy",), **options), matcher)


def test_every_layout_gives_the_same_study(matcher, tmp_path):
    wide = cohort_table().astype({"L-Alanine": object})
    wide.loc[0, "L-Alanine"], wide.loc[1, "L-Alanine"] = "<LOD", None
    wide.to_csv(tmp_path / "wide.csv", index=False)
    expected = study_of(matcher, tmp_path / "wide.csv")
    assert expected.levels.shape == (60, 12)
    assert list(expected.levels[:2, expected.names.index("L-Alanine")].astype(str)) == [
        "-inf",
        "nan",
    ]
    notes, levels = wide[["Sample", "Group"]], wide.drop(columns=["Group", "Age", "ALT"])

    text = wide.to_csv(sep=";", index=False).replace(".", ",")
    (tmp_path / "german.csv").write_text(f"\ufeffStudy 7, plasma\n\n{text}\n")
    wide.to_excel(tmp_path / "book.xlsx", index=False, startrow=2, startcol=1)
    wide.set_index("Sample").T.to_csv(tmp_path / "turned.tsv", sep="\t")
    long = wide.melt(["Sample", "Group", "Age", "ALT"], var_name="Analyte", value_name="uM")
    long.assign(Glucose=long["Age"]).to_csv(tmp_path / "long.csv.gz", index=False)
    units = pd.DataFrame([dict.fromkeys(levels.columns[1:], "uM")])
    untidy = pd.concat(
        [
            units,
            wide.replace("Healthy", "HEALTHY."),
            pd.DataFrame({"Sample": ["Total"], "Glycine": [1]}),
        ]
    )
    untidy[wide.columns].to_csv(tmp_path / "untidy.csv", index=False)
    levels.to_csv(tmp_path / "levels.csv", index=False)
    notes[::-1].to_excel(tmp_path / "labels.xlsx", index=False)
    for name in (
        "german.csv",
        "book.xlsx",
        "turned.tsv",
        "long.csv.gz",
        "untidy.csv",
        "levels.csv",
    ):
        labels = (tmp_path / "labels.xlsx",) * (name == "levels.csv")
        study = study_of(matcher, tmp_path / name, labels=labels)
        np.testing.assert_allclose(study.levels, expected.levels, err_msg=name)
        assert study.samples[["sample", "case"]].equals(expected.samples[["sample", "case"]]), name


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda t: t, {"control": ()}, "which of these are the controls: Healthy, Ill"),
        (lambda t: t, {"control": "well"}, "no sample is labelled 'well'"),
        (lambda t: t, {"label": "Outcome"}, "no column is called 'Outcome'"),
        (lambda t: t.assign(Sample="x"), {}, "the sample 'x' occurs twice"),
        (
            lambda t: t.replace({t["Glycine"][4]: "1..2"}),
            {},
            "'Glycine' of the sample 'S4': '1..2'",
        ),
        (lambda t: t.head(8), {}, "needs 5 of each"),
        (lambda t: t[["Sample", "Group", "Age"]], {}, "names a compound"),
    ],
)
def test_bad_input_names_its_cause(demo, tmp_path, change, options, message):
    change(cohort_table()).to_csv(tmp_path / "t.csv", index=False)
    with pytest.raises(medkg.InputError, match=message):
        demo.cohort.evaluate(tmp_path / "t.csv", **GROUPS | options)


@given(
    st.lists(st.floats(-1e6, 1e6), min_size=1, max_size=8),
    st.sampled_from(["{:.4f}", "{:,.2f}", "{:.3e}"]),
    st.booleans(),
)
def test_numbers_read_back_however_they_are_written(numbers, form, commas):
    texts = [form.format(number) for number in numbers]
    written = [text.translate(str.maketrans(",.", ".,")) if commas else text for text in texts]
    assert list(parse_levels(pd.DataFrame([written]), str)[0]) == [
        float(t.replace(",", "")) for t in texts
    ]


def test_names_are_matched_and_never_guessed(kg, tmp_path):
    def synonyms(*names):
        return tag("synonyms", *(tag("synonym", name) for name in names))

    lipids = ["PC(16:0/16:0)", "PC(14:0/18:0)", "PC(16:0/16:1(9Z))", "PC(o-16:0/16:0)"]
    records = [
        metabolite(
            1, name="L-Lactic acid", secondary=[77], kegg_id="C00186", extra=synonyms("Lactate")
        ),
        metabolite(
            2,
            name="D-Lactic acid",
            inchikey="JVTAAEKCZFNVCJ-UWTATZPHSA-N",
            extra=synonyms("Lactate"),
        ),
        metabolite(3, name="D-Glucose", extra=synonyms("Sugar")),
        metabolite(4, name="Sucrose", extra=synonyms("Sugar")),
        metabolite(5, name="Ala-Gly-Glu", extra=synonyms("AGE")),
        *(metabolite(10 + i, name=name) for i, name in enumerate(lipids)),
    ]
    kg.ingest.hmdb(export(tmp_path / "m.xml", *records))
    matcher = Matcher(kg._database)
    names = ["lactate", "HMDB00077", "C00186_Lac", "L-LACTIC ACID*", "jvtaaekczfnvcj-uwtatzphsa-n"]
    assert [matcher.match(name).key[-1] for name in names] == list("11112")
    for name in ("PC(32:0)", "PC 32:0", "PC aa C32:0"):
        assert matcher.match(name).ids == ("HMDB0000010", "HMDB0000011")
    assert matcher.match("PC(16:0/16:0)").ids == ("HMDB0000010",)

    header = [
        "id",
        "Age",
        "Group",
        "Sugar",
        "lactate",
        "HMDB00001",
        "peak 7",
        "X1",
        "AST",
        "Glucose",
    ]
    path = table(tmp_path / "t.tsv", header, ["a", 1, "Healthy", *range(7)])
    mapping = table(tmp_path / "map.tsv", ("peak 7", "sucrose"), ("other", "HMDB0000002"))
    matches = study_of(matcher, path, mappings=(mapping,)).matches
    assert dict(matches[["column", "status"]].values) == {
        **dict.fromkeys(("id", "Age", "Group", "AST", "Glucose"), "clinical"),
        **{"Sugar": "ambiguous", "lactate": "matched", "HMDB00001": "repeated"},
        **{"peak 7": "matched", "X1": "unmatched"},
    }


@given(st.integers(0, 99))
def test_metrics_are_scikit_learns(seed):
    random = np.random.default_rng(seed)
    cases, logits = np.arange(30) % 3 == 0, random.integers(-3, 4, (2, 30)).astype(float)
    expected = [
        [np.mean((row > 0) == cases), f1_score(cases, row > 0), roc_auc_score(cases, row)]
        for row in logits
    ]
    np.testing.assert_allclose(resampled(logits, cases, np.arange(30))[:, 0], np.mean(expected, 0))


def test_folds_keep_subjects_whole_and_ranges_ignore_test_samples(matcher, tmp_path):
    cohort_table().assign(Patient=np.arange(60) // 4 * 2 + np.arange(60) % 2).to_csv(
        tmp_path / "t.csv", index=False
    )
    study = study_of(matcher, tmp_path / "t.csv").labelled()
    data = Samples.of(study)
    assert len(set(data.subjects)) == 30
    for _, _, training, test in within_cohorts(data, study.samples["table"], 1, 0):
        assert not set(data.subjects[training]) & set(data.subjects[test])
        other = Samples(
            data.levels * np.where(test, 9, 1)[:, None],
            data.cases ^ test,
            data.subjects,
            data.batches,
        )
        for recipe in ("default", "paper"):
            np.testing.assert_array_equal(
                *(d.scores(training, recipe)[training] for d in (data, other))
            )


def test_evaluation_across_platforms(demo, cli, tmp_path):
    cohort_table(0).replace("Ill", "<b>Ill").to_csv(tmp_path / "a.csv", index=False)
    cohort_table(1, np.log).iloc[:, :-3].to_csv(tmp_path / "b.csv", index=False)
    options = [
        "--label",
        "group",
        "--control",
        "Healthy",
        "--repeats",
        1,
        "--report",
        tmp_path / "r.html",
    ]
    result = json.loads(
        cli("cohort", "evaluate", tmp_path / "a.csv", tmp_path / "b.csv", *options, "--json")[1]
    )
    assert (result["compounds"], result["matched"], len(result["models"])) == (21, 21, 6)
    for ours in (result["models"][0], result["across"][0]):
        assert (
            ours["model"] == "default" and 0.8 < ours["auc_low"] < ours["auc"] <= ours["auc_high"]
        )
    assert abs(result["controls"][1]["auc"] - 0.5) < 0.2
    assert {row["name"] for row in result["leading"][:3]} == {
        "D-Glucose",
        "L-Lactic acid",
        "Glycine",
    }
    assert all(row["pathways"] for row in result["leading"][:3])
    report = (tmp_path / "r.html").read_text()
    assert "&lt;b&gt;Ill" in report and "<b>Ill" not in report and "<script src" not in report


@pytest.mark.parametrize("recipe", ["default", "paper"])
def test_a_fitted_model_scores_another_panel_and_scale(demo, cli, tmp_path, recipe):
    cohort_table(0, size=200).to_csv(tmp_path / "a.csv", index=False)
    status, output, _ = cli(
        "cohort",
        "fit",
        tmp_path / "a.csv",
        "--label",
        "Group",
        "--control",
        "Healthy",
        "--recipe",
        recipe,
        "--name",
        recipe,
    )
    assert status == 0 and "Matched 12 of 12" in output
    same, other = cohort_table(2), cohort_table(3, np.log10).drop(columns=["Glycine", "L-Serine"])

    def predict(frame, **options):
        frame.to_csv(tmp_path / "b.csv", index=False)
        return demo.cohort.predict(tmp_path / "b.csv", name=recipe, **options)

    limits = other[other["Group"] == "Healthy"].iloc[:, 4:].quantile([0.025, 0.975]).T
    limits.set_axis(["low", "high"], axis=1).to_csv(tmp_path / "ranges.csv", index_label="compound")
    for frame, options, whose in (
        (same, {}, "the model's, from a.csv"),
        (other, {}, "its own samples"),
        (other, GROUPS, "its controls"),
        (other, {"ranges": tmp_path / "ranges.csv"}, "the given ranges"),
    ):
        result = predict(frame, **options)
        assert result.reference == {"b.csv": whose}
        assert roc_auc_score(frame["Group"] == "Ill", result.predictions["probability"]) > 0.75
    alone, among = (predict(frame).predictions["probability"][0] for frame in (same.head(1), same))
    assert alone == pytest.approx(among)
    assert "D-Glucose" in cli("cohort", "predict", tmp_path / "b.csv", "--name", recipe)[1]
    with pytest.raises(medkg.InputError, match="needs ranges of its own"):
        predict(other.head(2))


def test_real_tables_are_read(matcher, data):
    path = data / "cohorts" / "YACHIDA_CRC_2019" / "mtb.tsv"
    study = read_study(Design((path,), "Study.Group", ("Healthy",), ("Stage_*",)), matcher)
    assert study.samples["case"].value_counts().to_dict() == {True: 150, False: 127}
    assert study.matches.set_index("column")["name"]["C00041_Ala"] == "L-Alanine"
