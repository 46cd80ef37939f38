"""`medkg ingest`, `medkg export` and `medkg cypher`."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from medkg.cli.options import File, Folder
from medkg.cli.output import AsJson, graph, print_frame, print_json, say
from medkg.results import LoadReport

ingest = typer.Typer(help="Load or update a source.")
export = typer.Typer(help="Write facts or vectors to a .parquet or .tsv file.")

Replace = Annotated[
    bool, Option("--replace", help="Also remove what the source holds and these files do not.")
]


@ingest.command()
def hmdb(
    files: Annotated[list[Path], Argument(metavar="FILE...")],
    replace: Replace = False,
    as_json: AsJson = False,
) -> None:
    """HMDB metabolites or proteins: .xml, .zip or .gz files, or folders."""
    with graph() as kg:
        report = kg.ingest.hmdb(*files, replace=replace)
    _print_report(report, as_json)


@ingest.command()
def slake(
    folder: Folder,
    language: Annotated[str, Option(help="Whose training images to load: en or zh.")] = "en",
    replace: Replace = False,
    as_json: AsJson = False,
) -> None:
    """SLAKE's knowledge graphs and training images."""
    with graph() as kg:
        report = kg.ingest.slake(folder, language=language, replace=replace)
    _print_report(report, as_json)


@ingest.command()
def pvqa(folder: Folder, replace: Replace = False, as_json: AsJson = False) -> None:
    """P-VQA's knowledge graph."""
    with graph() as kg:
        report = kg.ingest.pvqa(folder, replace=replace)
    _print_report(report, as_json)


@ingest.command()
def triples(
    file: File,
    entities: Annotated[
        Path | None,
        Option(help="A table of id and any of name, kind, smiles, text, image, aliases."),
    ] = None,
    source: Annotated[str | None, Option(help="The source's name; by default, the file's.")] = None,
    header: Annotated[
        bool | None, Option("--header/--no-header", help="Whether the first row names the columns.")
    ] = None,
    columns: Annotated[
        str | None,
        Option(metavar="HEAD,RELATION,TAIL", help="The three columns, by name or by number."),
    ] = None,
    prefix: Annotated[
        str | None, Option(help="Put this before each id, to keep it apart from other datasets'.")
    ] = None,
    shared_ids: Annotated[
        bool,
        Option("--shared-ids", help="Take an id as the graph's entity, even under another name."),
    ] = False,
    replace: Replace = False,
    as_json: AsJson = False,
) -> None:
    """Any head, relation, tail table: TSV, CSV or Parquet."""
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
def export_triples(file: File, as_json: AsJson = False) -> None:
    """Every fact, as head, relation and tail."""
    with graph() as kg:
        rows = kg.export.triples(file)
    _print_export(file, rows, as_json)


@export.command("vectors")
def export_vectors(file: File, space: str = "default", as_json: AsJson = False) -> None:
    """A space's vectors, with each entity's id, name and kind."""
    with graph() as kg:
        rows = kg.export.vectors(file, space=space)
    _print_export(file, rows, as_json)


def _print_export(file: Path, rows: int, as_json: bool) -> None:
    if as_json:
        print_json({"path": file, "rows": rows})
    else:
        say(f"Wrote {rows:,} rows to {file}")


def cypher(
    query: str,
    param: Annotated[
        list[str] | None,
        Option(metavar="NAME=VALUE", help="A text parameter; NAME:=VALUE gives a JSON one."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Run read-only Cypher."""
    parameters = dict(map(_parameter, param or []))
    with graph() as kg:
        rows = kg.cypher(query, parameters)
    print_frame(rows, as_json)


def _parameter(text: str) -> tuple[str, Any]:
    name, equals, value = text.partition("=")
    if not equals:
        raise typer.BadParameter(f"{text!r} is not NAME=VALUE.")
    try:
        return (name[:-1], json.loads(value)) if name.endswith(":") else (name, value)
    except ValueError as error:
        raise typer.BadParameter(f"{value!r} is not JSON.") from error
