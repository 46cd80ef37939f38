"""Defines the `medkg cohort` commands."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from medkg.cli.option_groups import with_options
from medkg.cli.options import Seed, Space
from medkg.cli.output import AsJson, graph, print_frame, print_json, say, say_replaced
from medkg.results import NOT_CLINICAL

if TYPE_CHECKING:
    from medkg.cohort.results import MatchReport

cohort = typer.Typer(help="Diagnose from tables of metabolite levels.")

Tables = Annotated[
    list[Path],
    Argument(metavar="TABLE...", help="CSV, TSV or xlsx files of metabolite levels."),
]
Recipe = Annotated[
    str, Option(help="Classifier to use: default (ridge), or paper (KG-MRI's MLP as published).")
]

_MAX_LISTED = 6


def _group_options(
    label: Annotated[str, Option(metavar="COLUMN", help="Column that holds the diagnosis.")],
    control: Annotated[
        list[str] | None,
        Option(metavar="VALUE", help="Label that marks controls. Repeatable; * is a wildcard."),
    ] = None,
    case: Annotated[
        list[str] | None,
        Option(
            metavar="VALUE",
            help="Label that marks cases. Repeatable; by default, all labels but the controls'.",
        ),
    ] = None,
    subject: Annotated[
        str | None,
        Option(metavar="COLUMN", help="Column of subjects, whose samples are kept in one fold."),
    ] = None,
) -> dict[str, Any]:
    """Collect the options that define the groups to train on."""
    return {"label": label, "control": control, "case": case, "subject": subject}


def _table_options(
    sample: Annotated[
        str | None, Option(metavar="COLUMN", help="Column of sample names; by default, detected.")
    ] = None,
    batch: Annotated[
        str | None,
        Option(metavar="COLUMN", help="Column of batches, which get their own reference ranges."),
    ] = None,
    labels: Annotated[
        list[Path] | None,
        Option(
            metavar="FILE",
            help="Separate table of the samples' labels. Give one, or one for each table.",
        ),
    ] = None,
    mapping: Annotated[
        list[Path] | None,
        Option(
            metavar="FILE",
            help="Table of your compound names and their ids. Give one, or one for each table.",
        ),
    ] = None,
) -> dict[str, Any]:
    """Collect the options that say how to read the tables."""
    return {"sample": sample, "batch": batch, "labels": labels, "mapping": mapping}


def _call(method: str, tables: list[Path], as_json: bool, **options: Any) -> Any:
    """Call a method of `kg.cohort`. Print its JSON and exit, or else print the matches."""
    with graph() as kg:
        given = {name: value for name, value in options.items() if value is not None}
        result = getattr(kg.cohort, method)(*tables, **given)
    if as_json:
        print_json({k: v for k, v in vars(result).items() if k not in ("curves", "projection")})
        raise typer.Exit
    _print_matches(result)
    return result


@cohort.command()
@with_options(groups=_group_options, reading=_table_options)
def evaluate(
    tables: Tables,
    groups: dict[str, Any],
    reading: dict[str, Any],
    space: Space = "default",
    recipe: Recipe = "default",
    repeats: Annotated[
        int, Option(help="Number of times to repeat five-fold cross-validation.")
    ] = 5,
    seed: Seed = 42,
    report: Annotated[
        Path | None, Option(metavar="FILE", help="HTML file to write a report to.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Cross-validate a classifier, beside standard baselines and negative controls."""
    options = {"space": space, "recipe": recipe, "repeats": repeats, "seed": seed, "report": report}
    result = _call("evaluate", tables, as_json, **groups, **reading, **options)
    from medkg.cohort.report.html_report import with_intervals

    print_frame(result.groups, as_json=False)
    for (test, name), rows in result.cohorts.groupby(["test", "cohort"], sort=False):
        say()
        say(f"{name}, tested {test}, with 95% intervals:")
        print_frame(with_intervals(rows).iloc[:, 2:], as_json=False)
    if len(result.across):
        say()
        say("The mean of leaving each out:")
        print_frame(with_intervals(result.across), as_json=False)
    _print_leading(result.leading)


@cohort.command()
@with_options(groups=_group_options, reading=_table_options)
def fit(
    tables: Tables,
    groups: dict[str, Any],
    reading: dict[str, Any],
    space: Space = "default",
    recipe: Recipe = "default",
    seed: Seed = 42,
    name: Annotated[str, Option(help="Name to save the model under.")] = "default",
    as_json: AsJson = False,
) -> None:
    """Fit a classifier on all cases and controls, and save it."""
    options = {"space": space, "recipe": recipe, "seed": seed, "name": name}
    result = _call("fit", tables, as_json, **groups, **reading, **options)
    print_frame(result.groups, as_json=False)
    _print_leading(result.leading)
    say(f"Saved the model {result.model!r}.")
    say_replaced(result.previous_model)


@cohort.command()
@with_options(reading=_table_options)
def predict(
    tables: Tables,
    *,
    name: Annotated[str, Option(help="Name of the saved model to use.")] = "default",
    reference: Annotated[
        str,
        Option(
            help="Source of the reference ranges: model, batch (its own samples), or auto (the "
            "model's unless the batch is on another scale)."
        ),
    ] = "auto",
    ranges: Annotated[
        Path | None,
        Option(metavar="FILE", help="Table of reference ranges, with columns compound, low, high."),
    ] = None,
    label: Annotated[
        str | None, Option(metavar="COLUMN", help="Column in which --control marks the controls.")
    ] = None,
    control: Annotated[
        list[str] | None,
        Option(metavar="VALUE", help="Label of the controls to take reference ranges from."),
    ] = None,
    reading: dict[str, Any],
    as_json: AsJson = False,
) -> None:
    """Score each sample, on any panel, and name the compounds behind each score."""
    options = {"reference": reference, "ranges": ranges, "label": label, "control": control}
    result = _call("predict", tables, as_json, name=name, **reading, **options)
    say(f"The model {result.model!r} was fitted on {result.known:,} of them.")
    for batch, source in result.reference.items():
        say(f"Ranges for {batch}: {source}.")
    explanations = result.explanations
    contributions = explanations["name"] + explanations["contribution"].map(" {:+.2f}".format)
    leading = (
        contributions.groupby([explanations["table"], explanations["sample"]])
        .agg("; ".join)
        .rename("leading")
    )
    print_frame(result.predictions.join(leading, ["table", "sample"]), as_json=False)
    say(NOT_CLINICAL)


def _print_matches(result: MatchReport) -> None:
    say(f"Matched {result.matched:,} of {result.compounds:,} compounds to the graph.")
    for status, rows in result.matches.groupby("status", sort=False):
        if status == "matched":
            say("  By " + ", ".join(f"{by}: {n:,}" for by, n in rows["by"].value_counts().items()))
        else:
            say(f"  Left out as {status}: {_listed(rows['column'])}")
    for reason, rows in result.left_out.groupby("reason", sort=False):
        say(f"Not used as samples ({reason}): {_listed(rows['name'])}")


def _listed(names: Any) -> str:
    more = " and others (see --json)" * (len(names) > _MAX_LISTED)
    return f"{len(names):,}: {'; '.join(names[:_MAX_LISTED])}{more}"


def _print_leading(leading: Any) -> None:
    say()
    say("Leading compounds:")
    shown = leading.head(10)
    linked = {
        name: ["; ".join(row[:2]) for row in shown[name]] for name in ("pathways", "diseases")
    }
    print_frame(shown.assign(**linked), as_json=False)
    say(NOT_CLINICAL)
