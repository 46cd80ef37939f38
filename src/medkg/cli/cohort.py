"""`medkg cohort`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from medkg.cli.options import Seed, Space
from medkg.cli.output import AsJson, graph, print_frame, print_json, say, say_replaced
from medkg.results import NOT_CLINICAL

if TYPE_CHECKING:
    from medkg.cohort.results import Matched

cohort = typer.Typer(help="Diagnose from tables of metabolite levels.")

Tables = Annotated[list[Path], Argument(metavar="TABLE...")]
Label = Annotated[str, Option(metavar="COLUMN", help="The column that holds the diagnosis.")]
Control = Annotated[list[str] | None, Option(metavar="VALUE", help="A label of controls.")]
Case = Annotated[
    list[str] | None, Option(metavar="VALUE", help="A label of cases; by default, all others.")
]
Sample = Annotated[str | None, Option(metavar="COLUMN", help="The column that names samples.")]
Subject = Annotated[
    str | None, Option(metavar="COLUMN", help="Keeps one subject's samples together.")
]
Batch = Annotated[str | None, Option(metavar="COLUMN", help="Each batch gets its own ranges.")]
Labels = Annotated[
    list[Path] | None, Option(metavar="FILE", help="A second table, with the labels.")
]
Mapping = Annotated[list[Path] | None, Option(metavar="FILE", help="Your names, and their ids.")]
Recipe = Annotated[str, Option(help="default, or paper for KG-MRI as published.")]
Name = Annotated[str, Option(help="The model's name.")]

_SHOWN = 6


def _call(method: str, tables: list[Path], as_json: bool, **options: Any) -> Any:
    """Prints the JSON, or else the matches."""
    with graph() as kg:
        given = {name: value for name, value in options.items() if value is not None}
        result = getattr(kg.cohort, method)(*tables, **given)
    if as_json:
        print_json({k: v for k, v in vars(result).items() if k not in ("curves", "projection")})
        raise typer.Exit
    _print_matches(result)
    return result


def evaluate(
    tables: Tables,
    label: Label,
    control: Control = None,
    case: Case = None,
    sample: Sample = None,
    subject: Subject = None,
    batch: Batch = None,
    labels: Labels = None,
    mapping: Mapping = None,
    space: Space = "default",
    recipe: Recipe = "default",
    repeats: Annotated[int, Option(help="Of the five folds.")] = 5,
    seed: Seed = 42,
    report: Annotated[Path | None, Option(metavar="FILE", help="Write an HTML report.")] = None,
    as_json: AsJson = False,
) -> None:
    """Cross-validate beside the usual classifiers. Values and files may be repeated."""
    result = _call("evaluate", **locals())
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


def fit(
    tables: Tables,
    label: Label,
    control: Control = None,
    case: Case = None,
    sample: Sample = None,
    subject: Subject = None,
    batch: Batch = None,
    labels: Labels = None,
    mapping: Mapping = None,
    space: Space = "default",
    recipe: Recipe = "default",
    seed: Seed = 42,
    name: Name = "default",
    as_json: AsJson = False,
) -> None:
    """Fit a model on every labelled sample, and keep it."""
    result = _call("fit", **locals())
    print_frame(result.groups, as_json=False)
    _print_leading(result.leading)
    say(f"Saved the model {result.model!r}.")
    say_replaced(result.previous_model)


def predict(
    tables: Tables,
    name: Name = "default",
    reference: Annotated[str, Option(help="Whose ranges to use: auto, model or batch.")] = "auto",
    ranges: Annotated[
        Path | None, Option(metavar="FILE", help="A table of compound, low and high.")
    ] = None,
    label: Annotated[str | None, Option(metavar="COLUMN", help="With --control.")] = None,
    control: Annotated[
        list[str] | None, Option(metavar="VALUE", help="Take ranges from these samples.")
    ] = None,
    sample: Sample = None,
    batch: Batch = None,
    labels: Labels = None,
    mapping: Mapping = None,
    as_json: AsJson = False,
) -> None:
    """Score each sample, on any panel, and name the compounds behind each score."""
    result = _call("predict", **locals())
    say(f"The model {result.model!r} was fitted on {result.known:,} of them.")
    for title, whose in result.reference.items():
        say(f"Ranges for {title}: {whose}.")
    found = result.explanations
    parts = found["name"] + found["contribution"].map(" {:+.2f}".format)
    leading = parts.groupby([found["table"], found["sample"]]).agg("; ".join).rename("leading")
    print_frame(result.predictions.join(leading, ["table", "sample"]), as_json=False)
    say(NOT_CLINICAL)


for command in (evaluate, fit, predict):
    cohort.command()(command)


def _print_matches(result: Matched) -> None:
    say(f"Matched {result.matched:,} of {result.compounds:,} compounds to the graph.")
    for status, rows in result.matches.groupby("status", sort=False):
        if status == "matched":
            say("  By " + ", ".join(f"{by}: {n:,}" for by, n in rows["by"].value_counts().items()))
        else:
            say(f"  Left out as {status}: {_listed(rows['column'])}")
    for reason, rows in result.left_out.groupby("reason", sort=False):
        say(f"Not used as samples ({reason}): {_listed(rows['name'])}")


def _listed(names: Any) -> str:
    more = " and others (see --json)" * (len(names) > _SHOWN)
    return f"{len(names):,}: {'; '.join(names[:_SHOWN])}{more}"


def _print_leading(leading: Any) -> None:
    say()
    say("Leading compounds:")
    shown = leading.head(10)
    linked = {
        name: ["; ".join(row[:2]) for row in shown[name]] for name in ("pathways", "diseases")
    }
    print_frame(shown.assign(**linked), as_json=False)
    say(NOT_CLINICAL)
