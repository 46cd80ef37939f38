"""`medkg db` and `medkg demo`."""

import os
import shlex
import shutil
import sys
from typing import Any

import typer

from medkg.cli.output import AsJson, graph, print_frame, print_json, say

db = typer.Typer(help="Start, stop or inspect the local Neo4j.")


@db.command()
def start(as_json: AsJson = False) -> None:
    """Start it. Other commands do that when they need it."""
    with graph() as kg:
        state = kg.db.start()
    _print_status(state, as_json)


@db.command()
def stop(as_json: AsJson = False) -> None:
    """Stop it. The graph is kept."""
    with graph() as kg:
        state = kg.db.stop()
    _print_status(state, as_json)


@db.command()
def status(as_json: AsJson = False) -> None:
    """Say whether it runs, and how to connect to it."""
    with graph() as kg:
        state = kg.db.status()
    _print_status(state, as_json)


def _print_status(state: Any, as_json: bool) -> None:
    if as_json:
        print_json(state)
    elif not state.running:
        say(f"Neo4j does not answer at {state.uri}." if state.uri else "Neo4j is stopped.")
    else:
        say(f"Neo4j is running at {state.uri}" + (f" (pid {state.pid})." if state.pid else "."))
        if state.password_file:
            say(f"Its user is {state.username}; the password is in {state.password_file}")


def demo(as_json: AsJson = False) -> None:
    """Load, embed and search the bundled sample, in a home of its own."""
    from medkg.demo import demo_home, run_demo

    with graph(home=demo_home(), uri="") as kg:
        result = run_demo(kg)
    if as_json:
        print_json(vars(result) | {"neighbours": result.neighbours.to_dict("records")})
        return
    say(f"Embedded {result.embedding.entities} entities and {result.embedding.facts} facts.")
    say("Glucose's nearest neighbours, from the Neo4j vector index:")
    say()
    print_frame(result.neighbours, as_json=False)
    say()
    say("The demo's Neo4j is still running. Try next:")
    say()
    if os.environ.get("NEO4J_URI"):
        say("  unset NEO4J_URI")
    say(f"  export MEDKG_HOME={shlex.quote(str(result.home))}")
    program = "medkg" if shutil.which("medkg") else shlex.quote(sys.argv[0])
    for command in (
        "similar leucine",
        "similar --smiles 'CCCCCCCCCCCC(=O)O'",
        "predict fructose has_disease",
        "cypher 'MATCH (m:Metabolite)-[:HAS_DISEASE]->(d) RETURN m.name, d.name LIMIT 10'",
        "db stop",
    ):
        say(f"  {program} {command}")
    say("  unset MEDKG_HOME")
