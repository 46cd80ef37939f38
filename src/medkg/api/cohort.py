"""`kg.cohort`."""

from __future__ import annotations

from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from medkg.api.groups import Group
from medkg.cohort.design import RECIPES, Design
from medkg.cohort.results import CohortEvaluation, CohortFit, CohortPrediction
from medkg.embeddings.recipe import RunOptions
from medkg.errors import InputError
from medkg.io.model_files import ModelFile, model_names
from medkg.spaces.store.registry import find_space

if TYPE_CHECKING:
    from medkg.naming.compounds import Matcher

FORMAT_VERSION = 1
File = str | PathLike[str]
Files = File | Iterable[File]
Values = str | int | Iterable[str | int]


class Cohort(Group):
    """`control` and `case` are values of the `label` column, and take `*` as a wildcard."""

    def models(self) -> list[str]:
        return model_names(self._database.settings.medkg_home, "cohort")

    def columns(self, *tables: File) -> dict[str, list[str]]:
        """The first columns of these tables, each with its values if they are as few as labels."""
        from medkg.cohort.formats.layouts import read_frame

        found: dict[str, list[str]] = {}
        for table in tables:
            for name, cells in read_frame(Path(table), least=3).iloc[:, :40].items():
                values = set(cells) - {""}
                few = values if len(values) <= min(12, len(cells) / 2) else set()
                found[str(name)] = sorted(few.union(found.get(str(name), ())))
        return found

    def evaluate(
        self,
        *tables: File,
        label: str,
        control: Values = (),
        case: Values = (),
        sample: str | None = None,
        subject: str | None = None,
        batch: str | None = None,
        labels: Files = (),
        mapping: Files = (),
        space: str = "default",
        recipe: str = "default",
        repeats: int = 5,
        seed: int = 42,
        report: File | None = None,
    ) -> CohortEvaluation:
        """Cross-validate beside the usual classifiers. `report` names an HTML file to write."""
        from medkg.cohort.evaluate import assess
        from medkg.cohort.report.html_report import check_report_path, report_html
        from medkg.cohort.study import read_study

        _check(label, recipe, seed)
        if not 1 <= repeats <= 100:
            raise InputError("repeats must be from 1 to 100")
        if report:
            check_report_path(Path(report))
        design = _design(tables, label, control, case, sample, subject, batch, labels, mapping)
        published, study = find_space(self._database, space), read_study(design, self._matcher())
        result = assess(self._database, published, study, recipe, repeats, seed, self._progress)
        if report:
            Path(report).write_text(report_html(result), encoding="utf-8")
        return result

    def fit(
        self,
        *tables: File,
        label: str,
        control: Values = (),
        case: Values = (),
        sample: str | None = None,
        subject: str | None = None,
        batch: str | None = None,
        labels: Files = (),
        mapping: Files = (),
        space: str = "default",
        recipe: str = "default",
        seed: int = 42,
        name: str = "default",
    ) -> CohortFit:
        """Fit on every labelled sample, and keep the model under `name`.

        An earlier model of that name is kept too, under the name in `previous_model`.
        """
        from medkg.cohort.fit import fit
        from medkg.cohort.study import read_study

        _check(label, recipe, seed)
        design = _design(tables, label, control, case, sample, subject, batch, labels, mapping)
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
        control: Values = (),
        sample: str | None = None,
        batch: str | None = None,
        labels: Files = (),
        mapping: Files = (),
    ) -> CohortPrediction:
        """Score each sample, against `ranges`, or the batch's controls, or as `reference` says."""
        from medkg.cohort.predict import predict
        from medkg.cohort.statistics.batch_normalization import read_ranges
        from medkg.cohort.study import read_study

        if reference not in ("auto", "model", "batch"):
            raise InputError(f"unknown reference {reference!r}: use auto, model or batch")
        design = _design(tables, label, control, (), sample, None, batch, labels, mapping)
        if design.controls and not label:
            raise InputError("say with --label which column names the controls")
        if (ranges is not None) + bool(label) + (reference != "auto") > 1:
            raise InputError("give only one of ranges, controls and a reference")
        file, matcher = self._file(name), self._matcher()
        given = None if ranges is None else read_ranges(Path(ranges), matcher)
        study = read_study(design, matcher, needs_cases=False)
        return predict(self._database, study, file, reference, given)

    def _matcher(self) -> Matcher:
        from medkg.naming.compounds import Matcher

        self._progress("Matching compounds")
        return Matcher(self._database)

    def _file(self, name: str) -> ModelFile:
        home = self._database.settings.medkg_home
        return ModelFile(home, "cohort", name, FORMAT_VERSION, "medkg cohort fit")


def _check(label: str, recipe: str, seed: int) -> None:
    RunOptions(seed)
    if not label:
        raise InputError("say with --label which column holds the diagnosis")
    if recipe not in RECIPES:
        raise InputError(f"unknown recipe {recipe!r}: use {' or '.join(RECIPES)}")


def _design(
    tables: Files,
    label: str | None,
    control: Values,
    case: Values,
    sample: str | None,
    subject: str | None,
    batch: str | None,
    labels: Files,
    mapping: Files,
) -> Design:
    def each(given: Any, kind: type) -> tuple[Any, ...]:
        return tuple(map(kind, [given] if isinstance(given, str | int | PathLike) else given))

    groups = (each(control, str), each(case, str))
    files = (each(labels, Path), each(mapping, Path))
    return Design(each(tables, Path), label, *groups, sample, subject, batch, *files)
