import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from safetensors.numpy import load_file
from sklearn.metrics import f1_score, roc_auc_score

import medkg
from medkg.cohort.design import StudyDesign
from medkg.cohort.formats.levels import parse_levels
from medkg.cohort.models.cross_validation import LabelledData, within_cohorts
from medkg.cohort.statistics.metrics import bootstrap_metrics
from medkg.cohort.statistics.reference_ranges import ReferenceRanges
from medkg.cohort.study import read_study
from medkg.naming.compounds import CompoundMatcher
from tests.helpers import REPORTED, cohort_table, export, metabolite, table, tag

GROUPS = {"label": "Group", "control": "healthy"}


@pytest.fixture
def matcher(demo):
    return CompoundMatcher(demo._database)


def study_of(matcher, path, **options):
    return read_study(StudyDesign((path,), "group", ("Healthy",), **options), matcher)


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
    matcher = CompoundMatcher(kg._database)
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
    np.testing.assert_allclose(
        bootstrap_metrics(logits, cases, np.arange(30))[:, 0], np.mean(expected, 0)
    )


def test_folds_keep_subjects_whole_and_ranges_ignore_test_samples(matcher, tmp_path):
    cohort_table().assign(Patient=np.arange(60) // 4 * 2 + np.arange(60) % 2).to_csv(
        tmp_path / "t.csv", index=False
    )
    study = study_of(matcher, tmp_path / "t.csv").labelled()
    data = LabelledData.from_study(study)
    assert len(set(data.subjects)) == 30
    for _, _, training, test in within_cohorts(data, study.samples["table"], 1, 0):
        assert not set(data.subjects[training]) & set(data.subjects[test])
        other = LabelledData(
            data.levels * np.where(test, 9, 1)[:, None],
            data.cases ^ test,
            data.subjects,
            data.batches,
        )
        for recipe in ("default", "paper"):
            np.testing.assert_array_equal(
                *(d.normal_scores(training, recipe)[training] for d in (data, other))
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
    for frame, options, source in (
        (same, {}, "the model's, from a.csv"),
        (other, {}, "its own samples"),
        (other, GROUPS, "its controls"),
        (other, {"ranges": tmp_path / "ranges.csv"}, "the given ranges"),
    ):
        result = predict(frame, **options)
        assert result.reference == {"b.csv": source}
        assert roc_auc_score(frame["Group"] == "Ill", result.predictions["probability"]) > 0.75
    alone, among = (predict(frame).predictions["probability"][0] for frame in (same.head(1), same))
    assert alone == pytest.approx(among)
    assert "D-Glucose" in cli("cohort", "predict", tmp_path / "b.csv", "--name", recipe)[1]
    with pytest.raises(medkg.InputError, match="needs ranges of its own"):
        predict(other.head(2))


def test_real_tables_are_read(matcher, data):
    path = data / "cohorts" / "YACHIDA_CRC_2019" / "mtb.tsv"
    study = read_study(StudyDesign((path,), "Study.Group", ("Healthy",), ("Stage_*",)), matcher)
    assert study.samples["case"].value_counts().to_dict() == {True: 150, False: 127}
    assert study.matches.set_index("column")["name"]["C00041_Ala"] == "L-Alanine"


def test_annotations_and_detection_limits_are_not_diagnosed(demo, cli):
    folder, kit = REPORTED / "annotation-columns-as-samples", REPORTED / "kit-rows-below-header"
    fit = demo.cohort.fit(kit / "kit.csv", name="kit", **GROUPS)
    assert list(fit.groups["samples"]) == [12, 12]
    assert list(fit.left_out["name"]) == ["line 2 Class", "line 3 LOD", "line 4 OP plate 1"]
    assert len(demo.cohort.predict(kit / "lod_only.csv", name="kit").predictions) == 24
    result = demo.cohort.predict(folder / "batch.csv", name="kit")
    assert list(result.predictions["sample"]) == ["S01", "S02", "S03", "S04"]
    output = cli("cohort", "predict", folder / "batch.csv", "--name", "kit")[1]
    assert "Not used as samples (annotation): 6: Calc. MW; RT [min]; PubChem CID" in output


@pytest.mark.parametrize("layout", ["wide", "transposed", "long"])
def test_only_patients_are_samples_in_every_layout(matcher, tmp_path, layout):
    others = ["LLOQ (uM)", "Mean", "QC_01", "Blank", "PooledQC2"]
    others += ["XLogP", "Kovats", "Exact mass", "log2FC"] * (layout == "transposed")
    frame = cohort_table(size=4 + len(others)).drop(columns=["Group", "Age", "ALT"])
    frame["Sample"] = [*others, "ID_1", "ID_2", "ID_3", "ID_4"]
    shaped = {
        "wide": frame,
        "transposed": frame.set_index("Sample").T.reset_index(names="Name"),
        "long": frame.melt("Sample"),
    }
    shaped[layout].to_csv(tmp_path / "t.csv", index=False)
    study = read_study(StudyDesign((tmp_path / "t.csv",)), matcher)
    assert list(study.samples["sample"]) == ["ID_1", "ID_2", "ID_3", "ID_4"]
    assert len(study.left_out) == len(others) and study.levels.shape == (4, 12)


@pytest.mark.parametrize("ending", ["", ","])
def test_a_row_that_lacks_a_cell_is_refused(matcher, tmp_path, ending):
    lines = [line + ending for line in cohort_table().to_csv(index=False).splitlines()]
    cells = lines[30].split(",")
    lines[30] = ",".join(cells[:6] + cells[7:])
    (tmp_path / "t.csv").write_text("\n".join(lines))
    with pytest.raises(medkg.InputError, match=r"line 31: \d+ cell"):
        study_of(matcher, tmp_path / "t.csv")


@pytest.mark.parametrize(
    ("label", "count", "message"),
    [
        ("Helthy", 5, "'Helthy' of 5 sample.*misspelt control"),
        ("Healthy donor", 5, "another name for the controls"),
        ("ctrl", 5, "another name for the controls"),
        ("Unknown", 5, "no diagnosis"),
        ("xx", 1, "too rare"),
        ("QC", 5, None),
        ("pooled plasma", 5, None),
    ],
)
def test_a_doubtful_label_never_becomes_a_case(matcher, tmp_path, label, count, message):
    frame = cohort_table()
    frame.loc[: count - 1, "Group"] = label
    frame.to_csv(path := tmp_path / "t.csv", index=False)
    if message:
        with pytest.raises(medkg.InputError, match=message):
            study_of(matcher, path)
    study = study_of(matcher, path, cases=("Ill",) * bool(message)).labelled()
    assert set(study.samples["label"]) == {"Healthy", "Ill"}


def test_several_diagnoses_are_all_cases(matcher, tmp_path):
    frame = cohort_table()
    frame.loc[:9, "Group"], frame.loc[10:19, "Group"] = "Unhealthy", "Stage 2"
    frame.to_csv(tmp_path / "t.csv", index=False)
    assert study_of(matcher, tmp_path / "t.csv").samples["case"].sum() == 40


def test_labels_find_their_samples_in_any_spelling(matcher, tmp_path):
    frame = cohort_table()
    frame.drop(columns="Group").to_csv(tmp_path / "t.csv", index=False)
    labels = frame[["Sample", "Group"]].replace({"S1": "s1", "S2": "S-02", "S3": "another"})
    labels.to_csv(tmp_path / "labels.csv", index=False)
    study = study_of(matcher, tmp_path / "t.csv", labels=(tmp_path / "labels.csv",)).labelled()
    assert list(study.samples["label"]) == list(frame["Group"].drop(3))
    assert study.left_out.to_numpy().tolist() == [["t.csv", "S3", "no label"]]


def test_a_model_holds_no_patients_level_and_keeps_the_one_it_replaces(demo, cli, tmp_path):
    fit = ["cohort", "fit", tmp_path / "t.csv", "--label", "Group", "--control", "Healthy"]
    (frame := cohort_table(size=40)).to_csv(tmp_path / "t.csv", index=False)
    assert "replaces" not in cli(*fit, "--name", "twice")[1]
    path = demo.home / "models" / "cohort" / "twice.safetensors"
    stored = np.concatenate([array.ravel() for array in load_file(path).values()])
    assert not np.isin(frame.iloc[:, 4:].to_numpy(), stored).any()
    assert path.stat().st_mode & 0o077 == 0

    first = path.read_bytes()
    cohort_table(1).to_csv(tmp_path / "t.csv", index=False)
    assert "kept as 'twice.1'" in cli(*fit, "--name", "twice")[1]
    assert path.with_name("twice.1.safetensors").read_bytes() == first != path.read_bytes()


@given(st.integers(0, 99), st.sampled_from([np.exp, np.negative]), st.sampled_from([0.0, -np.inf]))
def test_smoothed_ranges_score_as_the_ranks_do(seed, scale, undetected):
    levels = scale(np.random.default_rng(seed).normal(size=(60, 3)))
    levels[:, 2] = np.where(np.arange(60) < 20, undetected, abs(levels[:, 2]))
    exact, smooth = ReferenceRanges.from_levels(levels), ReferenceRanges.smoothed(levels)
    assert (smooth.quantiles[1:] >= smooth.quantiles[:-1]).all()
    assert np.abs(exact.normal_scores(levels) - smooth.normal_scores(levels)).mean() < 0.12


@pytest.mark.parametrize(
    ("method", "option"),
    [("evaluate", "controls"), ("fit", "repeats"), ("predict", "case"), ("predict", "subject")],
)
def test_an_unknown_or_inapplicable_option_is_a_type_error(demo, method, option):
    with pytest.raises(TypeError, match=f"{method}.*unexpected keyword argument '{option}'"):
        getattr(demo.cohort, method)("t.csv", **GROUPS, **{option: "x"})
