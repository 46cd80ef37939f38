"""Defines the `medkg` command. Its modules import little, so that `--help` is quick."""

import atexit
import gc
import io
import os
import signal
import sys

import typer

from medkg.cli import cohort, data, embeddings, refresh, setup, vqa
from medkg.cli.output import printable
from medkg.errors import LockedError, MedkgError

EXIT_ERROR, EXIT_USAGE, EXIT_LOCKED = 1, 2, 3

app = typer.Typer(
    help="Biomedical knowledge graphs in Neo4j, with multimodal embeddings that Cypher can search.",
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for command in (
    setup.demo,
    setup.dashboard,
    embeddings.embed,
    refresh.refresh,
    embeddings.similar,
    embeddings.predict,
    data.cypher,
    embeddings.evaluate,
):
    app.command()(command)
app.add_typer(data.ingest, name="ingest")
app.add_typer(data.export, name="export")
app.add_typer(embeddings.spaces, name="spaces")
app.add_typer(vqa.vqa, name="vqa")
app.add_typer(cohort.cohort, name="cohort")
app.add_typer(setup.db, name="db")


def run(arguments: list[str]) -> int:
    """Run a command and return its exit status. A user's error is one line."""
    try:
        return app(arguments or ["--help"], prog_name="medkg", standalone_mode=False) or 0
    except typer.TyperException as error:
        message, status = f"{error.format_message()} See --help.", EXIT_USAGE
    except (MedkgError, OSError) as error:
        message, status = str(error), EXIT_LOCKED if isinstance(error, LockedError) else EXIT_ERROR
    print(f"Error: {printable(message)}", file=sys.stderr)
    return status


def main() -> None:
    gc.set_threshold(300_000)  # collecting while libraries load slows a short command
    outcome: list[int] = []
    atexit.register(_skip_teardown, outcome)  # before any library's, so it runs after them
    if isinstance(sys.stdout, io.TextIOWrapper):  # a name may not fit the terminal's encoding
        sys.stdout.reconfigure(errors="backslashreplace")
    # As Ctrl-C does, it lets a job release its lease and record that it was stopped.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if "TORCHELASTIC_RUN_ID" in os.environ:
        from medkg.embeddings.training.trainer import run_distributed

        sys.exit(run_distributed(lambda: run(sys.argv[1:])))
    outcome.append(run(sys.argv[1:]))
    sys.exit(outcome[0])


def _skip_teardown(outcome: list[int]) -> None:
    """Exit at once, as freeing the libraries' objects takes a quarter of a short command's time."""
    if outcome:
        for stream in filter(None, (sys.stdout, sys.stderr)):
            stream.flush()
        os._exit(outcome[0])
