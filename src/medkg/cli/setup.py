"""Defines `medkg db`, `dashboard` and `demo`."""

import os
import shlex
import shutil
import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import typer

import medkg
from medkg.cli.output import AsJson, graph, print_frame, print_json, say
from medkg.results import NOT_CLINICAL, BackupReport

db = typer.Typer(help="Start, stop, inspect, back up or restore the local Neo4j.")


@db.command()
def start(as_json: AsJson = False) -> None:
    """Start the local Neo4j. Other commands start it when they need it."""
    with graph() as kg:
        state = kg.db.start()
    _print_status(state, as_json)


@db.command()
def stop(as_json: AsJson = False) -> None:
    """Stop the local Neo4j. The graph is kept."""
    with graph() as kg:
        state = kg.db.stop()
    _print_status(state, as_json)


@db.command()
def status(as_json: AsJson = False) -> None:
    """Say whether Neo4j is running, and how to connect to it."""
    with graph() as kg:
        state = kg.db.status()
    _print_status(state, as_json)


@db.command()
def backup(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The zip file to create.")],
    as_json: AsJson = False,
) -> None:
    """Write the graph and its models to a new zip file. The server pauses for it."""
    with graph() as kg:
        report = kg.db.backup(file)
    _print_backup("Backed up", report, as_json)


@db.command()
def restore(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The backup's zip file.")],
    replace: Annotated[
        bool, typer.Option("--replace", help="Overwrite the graph, and models of the same name.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Put back the graph and the models of a backup."""
    with graph() as kg:
        report = kg.db.restore(file, replace=replace)
    _print_backup("Restored", report, as_json)


def _print_backup(done: str, report: BackupReport, as_json: bool) -> None:
    if as_json:
        print_json(report)
        return
    counts = f"{report.runs:,} runs, {report.models:,} models and {report.images:,} images"
    say(f"{done} {'the graph, ' * report.graph}{counts}: {report.path}")
    if not report.graph:
        say("The graph is not covered, as it is on a server of your own: use neo4j-admin there.")


def _print_status(state: Any, as_json: bool) -> None:
    if as_json:
        print_json(state)
    elif not state.running:
        say(f"Neo4j does not answer at {state.uri}." if state.uri else "Neo4j is stopped.")
    else:
        say(f"Neo4j is running at {state.uri}" + (f" (pid {state.pid})." if state.pid else "."))
        if state.password_file:
            say(f"Its user is {state.username}; the password is in {state.password_file}")


def dashboard(
    port: Annotated[int, typer.Option(min=1, max=65535, help="The port to listen on.")] = 8501,
    address: Annotated[
        str,
        typer.Option(
            help="The address to listen on. There is no login: change it only in a container."
        ),
    ] = "127.0.0.1",
) -> None:
    """Serve the web interface, until Ctrl-C."""
    from medkg.dashboard import serve

    with graph() as kg, suppress(medkg.DatabaseError):  # its pages say what is wrong
        kg.counts()
    serve(address, port)


def demo(as_json: AsJson = False) -> None:
    """Load, embed and search the bundled sample, in a home of its own."""
    from medkg.demo import NEW_COMPOUND, demo_home, run_demo

    with graph(home=demo_home(), uri="") as kg:
        result = run_demo(kg)
    if as_json:
        print_json(result)
        return
    say(f"Embedded {result.embedding.entities} entities and {result.embedding.facts} facts.")
    say("Glucose's nearest neighbours, from the Neo4j vector index:")
    say()
    print_frame(result.neighbours, as_json=False)
    say()
    say(f"Nearest to lauric acid, which is not in the graph, by its SMILES {NEW_COMPOUND}:")
    say()
    print_frame(result.new_compound, as_json=False)
    for question, answer in result.answers.items():
        say()
        say(question)
        say(f"  {answer.answer or answer.reason}")
    say()
    say(NOT_CLINICAL)
    say("The demo's Neo4j is still running. Try next:")
    say()
    if os.environ.get("NEO4J_URI"):
        say("  unset NEO4J_URI")
    say(f"  export MEDKG_HOME={shlex.quote(str(result.home))}")
    program = "medkg" if shutil.which("medkg") else shlex.quote(sys.argv[0])
    for command in (
        "dashboard",
        "similar leucine",
        "vqa ask 'Which pathways involve citric acid?'",
        "predict fructose has_disease",
        "cypher 'MATCH (m:Metabolite)-[:HAS_DISEASE]->(d) RETURN m.name, d.name LIMIT 10'",
        "db stop",
    ):
        say(f"  {program} {command}")
    say("  unset MEDKG_HOME")
