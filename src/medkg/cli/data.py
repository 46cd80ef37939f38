"""This module implements `medkg ingest`, `medkg export` and `medkg cypher`."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from medkg.cli.output import AsJson, graph, print_frame, print_json, say
from medkg.results import LoadReport

ingest = typer.Typer(help="Load a dataset into the graph, or update one that is already loaded.")
export = typer.Typer(help="Write facts or vectors to a .parquet or .tsv file.")

Replace = Annotated[
    bool, Option("--replace", help="Also remove earlier data of this source that these files lack.")
]
ExportFile = Annotated[Path, Argument(metavar="FILE", help="The .parquet or .tsv file to write.")]


@ingest.command()
def hmdb(
    files: Annotated[
        list[Path],
        Argument(metavar="FILE...", help="HMDB's .xml, .zip or .gz files, or folders of them."),
    ],
    replace: Replace = False,
    as_json: AsJson = False,
) -> None:
    """Load HMDB's XML exports of metabolites or proteins."""
    with graph() as kg:
        report = kg.ingest.hmdb(*files, replace=replace)
    _print_report(report, as_json)


@ingest.command()
def slake(
    folder: Annotated[
        Path, Argument(metavar="DIR", help="SLAKE's folder, with KG, imgs and train.json.")
    ],
    language: Annotated[
        str, Option(help="The language whose training images are loaded: en or zh.")
    ] = "en",
    replace: Replace = False,
    as_json: AsJson = False,
) -> None:
    """Load SLAKE's knowledge graphs and training images."""
    with graph() as kg:
        report = kg.ingest.slake(folder, language=language, replace=replace)
    _print_report(report, as_json)


@ingest.command()
def pvqa(
    folder: Annotated[
        Path, Argument(metavar="DIR", help="P-VQA's folder, which holds knowledge_graph.")
    ],
    replace: Replace = False,
    as_json: AsJson = False,
) -> None:
    """Load P-VQA's knowledge graph."""
    with graph() as kg:
        report = kg.ingest.pvqa(folder, replace=replace)
    _print_report(report, as_json)


@ingest.command()
def triples(
    file: Annotated[
        Path, Argument(metavar="FILE", help="The triples, as TSV, CSV, Parquet or a workbook.")
    ],
    entities: Annotated[
        Path | None,
        Option(
            help="A table that describes the entities, with an id column and any of name, kind, "
            "smiles, text, image and aliases."
        ),
    ] = None,
    source: Annotated[
        str | None,
        Option(help="The name to store this dataset under. By default it is the file's name."),
    ] = None,
    header: Annotated[
        bool | None,
        Option(
            "--header/--no-header",
            help="Whether the first row names the columns. By default this is detected.",
        ),
    ] = None,
    columns: Annotated[
        str | None,
        Option(
            metavar="HEAD,RELATION,TAIL",
            help="The head, relation and tail columns, by name or by number from 1.",
        ),
    ] = None,
    prefix: Annotated[
        str | None,
        Option(help="Text to put before each id, to keep it apart from other datasets' ids."),
    ] = None,
    shared_ids: Annotated[
        bool,
        Option(
            "--shared-ids",
            help="Treat an id that the graph has as the same entity, even if its name differs.",
        ),
    ] = False,
    replace: Replace = False,
    as_json: AsJson = False,
) -> None:
    """Load any table of head, relation and tail triples."""
    with graph() as kg:
        report = kg.ingest.triples(
            file,
            entities=entities,
            source=source,
            header=header,
            columns=columns or (),
            prefix=prefix,
            shared_ids=shared_ids,
            replace=replace,
        )
    _print_report(report, as_json)


def _print_report(report: LoadReport, as_json: bool) -> None:
    if as_json:
        print_json(report)
        return
    say(f"Loaded {' and '.join(report.sources)} in {sum(report.seconds.values()):.1f} s.")
    for title in ("added", "changed", "removed"):
        counts = [f"{count:,} {what}" for what, count in sorted(getattr(report, title).items())]
        say(f"{title.capitalize()}: {', '.join(counts) or 'nothing'}")
    for reason, count in report.skipped.most_common():
        say(f"Skipped: {count:,} {reason}")
    for note in report.notes:
        say(note)


@export.command("triples")
def export_triples(file: ExportFile, as_json: AsJson = False) -> None:
    """Write every fact of the graph as a row of head, relation and tail."""
    with graph() as kg:
        rows = kg.export.triples(file)
    _print_export(file, rows, as_json)


@export.command("vectors")
def export_vectors(
    file: ExportFile,
    space: Annotated[
        str, Option(help="The embedding space whose vectors are written.")
    ] = "default",
    as_json: AsJson = False,
) -> None:
    """Write the vectors of an embedding space, with each entity's id, name and kind."""
    with graph() as kg:
        rows = kg.export.vectors(file, space=space)
    _print_export(file, rows, as_json)


def _print_export(file: Path, rows: int, as_json: bool) -> None:
    if as_json:
        print_json({"path": file, "rows": rows})
    else:
        say(f"Wrote {rows:,} rows to {file}")


def cypher(
    query: Annotated[str, Argument(help="The Cypher query, which must not write to the graph.")],
    param: Annotated[
        list[str] | None,
        Option(
            metavar="NAME=VALUE",
            help="Set the query's parameter $NAME to text, or with NAME:=VALUE to a JSON value. "
            "Repeat the option for each parameter.",
        ),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Run a read-only Cypher query and print its rows."""
    parameters = dict(map(_parse_parameter, param or []))
    with graph() as kg:
        rows = kg.cypher(query, parameters)
    print_frame(rows, as_json)


def _parse_parameter(text: str) -> tuple[str, Any]:
    name, equals, value = text.partition("=")
    if not equals:
        raise typer.BadParameter(f"{text!r} is not NAME=VALUE.")
    try:
        return (name[:-1], json.loads(value)) if name.endswith(":") else (name, value)
    except ValueError as error:
        raise typer.BadParameter(f"{value!r} is not JSON.") from error
