"""Defines `kg.cohort`, which diagnoses from tables of metabolite levels."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict, Unpack

from medkg.api.groups import Group
from medkg.cohort.design import RECIPES, StudyDesign
from medkg.cohort.results import CohortEvaluation, CohortFit, CohortPrediction
from medkg.embeddings.recipe import RunOptions
from medkg.errors import InputError
from medkg.io.model_files import ModelFile, model_names
from medkg.spaces.store.registry import find_space

if TYPE_CHECKING:
    from medkg.naming.compounds import CompoundMatcher

File = str | PathLike[str]
Files = File | Iterable[File]
Values = str | int | Iterable[str | int]


class TableOptions(TypedDict, total=False):
    """These are the table options of `predict`. `Cohort` documents them."""

    control: Values
    sample: str | None
    batch: str | None
    labels: Files
    mapping: Files


class TrainingTableOptions(TableOptions, total=False):
    """These are the table options of `evaluate` and `fit`. `Cohort` documents them."""

    case: Values
    subject: str | None


class Cohort(Group):
    """`kg.cohort` evaluates, fits and applies classifiers on tables of metabolite levels.

    A table is a CSV, TSV or xlsx file in a wide, transposed or long layout. `evaluate`, `fit` and
    `predict` share these table options, except that `predict` takes no `case` or `subject`.

    Keyword Args:
        control: The value or values of the `label` column that mark controls. `*` and `?` are
            wildcards.
        case: The value or values that mark cases. By default, all other labels do.
        sample: The column of sample names. By default, it is detected.
        subject: The column of subjects, whose samples are kept in one fold. By default, a column
            with a name such as "subject" or "patient" is used.
        batch: The column of batches, each of which gets its own reference ranges.
        labels: A separate table with the labels: one file for all tables, or one for each.
        mapping: A table of your compound names and their ids: one file for all tables, or one for
            each.
    """

    def models(self) -> list[str]:
        """List the saved cohort models.

        Returns:
            Their names, in alphabetical order.
        """
        return model_names(self._database.settings.medkg_home, "cohort")

    def columns(self, *tables: File) -> dict[str, list[str]]:
        """Preview the first 40 columns of each table, to help with choosing a label column.

        Args:
            *tables: The files to read.

        Returns:
            The distinct values of each column, by its name. The list is empty for a column with
            too many values to be labels.
        """
        from medkg.cohort.formats.layouts import read_frame

        column_values: dict[str, list[str]] = {}
        for table in tables:
            for name, cells in read_frame(Path(table), min_header_cells=3).iloc[:, :40].items():
                values = set(cells) - {""}
                labels = values if len(values) <= min(12, len(cells) / 2) else set()
                column_values[str(name)] = sorted(labels.union(column_values.get(str(name), ())))
        return column_values

    def evaluate(
        self,
        *tables: File,
        label: str,
        space: str = "default",
        recipe: str = "default",
        repeats: int = 5,
        seed: int = 42,
        report: File | None = None,
        **options: Unpack[TrainingTableOptions],
    ) -> CohortEvaluation:
        """Cross-validate a classifier, beside standard baselines and negative controls.

        Args:
            *tables: The tables of levels.
            label: The column that holds the diagnosis.
            space: The embedding space that supplies the compounds' vectors.
            recipe: "default" for the ridge classifier, or "paper" for KG-MRI's MLP.
            repeats: The number of times to repeat five-fold cross-validation, from 1 to 100.
            seed: The random seed for the folds and the models.
            report: An HTML file to write the report to.
            **options: The table options, which `Cohort` documents. `control` is required.

        Returns:
            The metrics and ROC curves, the leading compounds, and how the tables were read.
        """
        from medkg.cohort.evaluate import evaluate
        from medkg.cohort.report.html_report import check_report_path, report_html
        from medkg.cohort.study import read_study

        _check_keywords("evaluate", options, TrainingTableOptions)
        _check_training(label, recipe, seed)
        if not 1 <= repeats <= 100:
            raise InputError("repeats must be from 1 to 100")
        if report:
            check_report_path(Path(report))
        design = _design(tables, label, options)
        published, study = find_space(self._database, space), read_study(design, self._matcher())
        result = evaluate(self._database, published, study, recipe, repeats, seed, self._progress)
        if report:
            Path(report).write_text(report_html(result), encoding="utf-8")
        return result

    def fit(
        self,
        *tables: File,
        label: str,
        space: str = "default",
        recipe: str = "default",
        seed: int = 42,
        name: str = "default",
        **options: Unpack[TrainingTableOptions],
    ) -> CohortFit:
        """Fit a classifier on all cases and controls, and save it.

        Args:
            *tables: The tables of levels.
            label: The column that holds the diagnosis.
            space: The embedding space that supplies the compounds' vectors.
            recipe: "default" for the ridge classifier, or "paper" for KG-MRI's MLP.
            seed: The random seed for the model.
            name: The name to save the model under. An earlier model of that name is kept under
                the name in the result's `previous_model`.
            **options: The table options, which `Cohort` documents. `control` is required.

        Returns:
            The model's name, the leading compounds, and how the tables were read.
        """
        from medkg.cohort.fit import fit
        from medkg.cohort.study import read_study

        _check_keywords("fit", options, TrainingTableOptions)
        _check_training(label, recipe, seed)
        design = _design(tables, label, options)
        file, published = self._file(name), find_space(self._database, space)
        return fit(
            self._database, published, read_study(design, self._matcher()), file, recipe, seed
        )

    def predict(
        self,
        *tables: File,
        name: str = "default",
        reference: str = "auto",
        ranges: File | None = None,
        label: str | None = None,
        **options: Unpack[TableOptions],
    ) -> CohortPrediction:
        """Score each sample with a saved model.

        Give at most one of `reference`, `ranges` and `label` to choose the reference ranges.

        Args:
            *tables: The tables of levels. Their panel may differ from the model's.
            name: The name of the saved model.
            reference: "model" for the model's ranges, "batch" for ranges from each batch's own
                samples, or "auto" for the model's unless the batch is on another scale.
            ranges: A table of reference ranges, with columns for the compound, `low` and `high`.
            label: The column in which `control` marks the samples to take the ranges from.
            **options: The table options, which `Cohort` documents.

        Returns:
            Each sample's probability and leading compounds, and how the tables were read.
        """
        from medkg.cohort.predict import predict
        from medkg.cohort.statistics.batch_normalization import read_ranges
        from medkg.cohort.study import read_study

        _check_keywords("predict", options, TableOptions)
        if reference not in ("auto", "model", "batch"):
            raise InputError(f"unknown reference {reference!r}: use auto, model or batch")
        design = _design(tables, label, options)
        if design.controls and not label:
            raise InputError("say with --label which column names the controls")
        if (ranges is not None) + bool(label) + (reference != "auto") > 1:
            raise InputError("give only one of ranges, controls and a reference")
        file, matcher = self._file(name), self._matcher()
        given_ranges = None if ranges is None else read_ranges(Path(ranges), matcher)
        study = read_study(design, matcher, needs_cases=False)
        return predict(self._database, study, file, reference, given_ranges)

    def _matcher(self) -> CompoundMatcher:
        from medkg.naming.compounds import CompoundMatcher

        self._progress("Matching compounds")
        return CompoundMatcher(self._database)

    def _file(self, name: str) -> ModelFile:
        from medkg.cohort.model_file import model_file

        return model_file(self._database.settings.medkg_home, name)


def _check_keywords(method: str, options: Iterable[str], allowed: type) -> None:
    """Raise the `TypeError` that Python would, as it does not enforce a `TypedDict`."""
    for name in options:
        if name not in allowed.__annotations__:
            raise TypeError(f"Cohort.{method}() got an unexpected keyword argument {name!r}")


def _check_training(label: str, recipe: str, seed: int) -> None:
    RunOptions(seed)  # validates the seed
    if not label:
        raise InputError("say with --label which column holds the diagnosis")
    if recipe not in RECIPES:
        raise InputError(f"unknown recipe {recipe!r}: use {' or '.join(RECIPES)}")


def _design(tables: Files, label: str | None, options: Mapping[str, Any]) -> StudyDesign:
    return StudyDesign(
        tables=_as_tuple(tables, Path),
        label=label,
        controls=_as_tuple(options.get("control", ()), str),
        cases=_as_tuple(options.get("case", ()), str),
        sample=options.get("sample"),
        subject=options.get("subject"),
        batch=options.get("batch"),
        labels=_as_tuple(options.get("labels", ()), Path),
        mappings=_as_tuple(options.get("mapping", ()), Path),
    )


def _as_tuple(values: Any, item_type: type) -> tuple[Any, ...]:
    """Convert one value, or several, to a tuple of `item_type`."""
    return tuple(map(item_type, [values] if isinstance(values, str | int | PathLike) else values))
