"""Defines `medkg refresh`."""

import sys
from contextlib import suppress
from typing import Annotated, Any

import typer
from typer import Option

from medkg.cli.options import Device, TimeLimit
from medkg.cli.output import AsJson, graph, print_json, say
from medkg.results import RefreshReport

_EXIT = {"failed": 1, "rejected": 4}


def refresh(
    space: Annotated[
        str | None, Option(help="Refresh only this space, and not all of them.")
    ] = None,
    full: Annotated[bool, Option("--full", help="Retrain, however little has changed.")] = False,
    force: Annotated[bool, Option("--force", help="Publish a run even if it is worse.")] = False,
    schedule: Annotated[
        str | None,
        Option(
            metavar="CRON", help="Keep running, and refresh at the times of this cron expression."
        ),
    ] = None,
    seed: Annotated[
        int | None, Option(help="The random seed. By default, the served run's.")
    ] = None,
    time_limit: TimeLimit = None,
    device: Device = "auto",
    as_json: AsJson = False,
) -> None:
    """Re-embed what has changed. Exits with 4 if a run was rejected, and 3 if locked out."""
    options: dict[str, Any] = {"full": full, "force": force, "seed": seed}
    options |= {"time_limit": time_limit, "device": device}
    with graph(live=schedule is None) as kg:
        if schedule is not None:
            with suppress(KeyboardInterrupt):
                for report in kg.refresh_on(schedule, space, **options):
                    _print_report(report, as_json)
            return
        report = kg.refresh(space, **options)
    _print_report(report, as_json)
    raise typer.Exit(_EXIT.get(report.outcome, 0))


def _print_report(report: RefreshReport, as_json: bool) -> None:
    if as_json:
        print_json(report)
    elif not report.spaces:
        say(f"{report.outcome.capitalize()}: {report.reason}.")
    for result in [] if as_json else report.spaces:
        say(
            f"{result.space}: {result.outcome}"
            + (f", as {result.reason}." if result.reason else ".")
        )
        if counts := [f"{n:,} {what.replace('_', ' ')}" for what, n in result.changes.items() if n]:
            say(f"  Found {', '.join(counts)}.")
        if result.mrr is not None:
            say(f"  Held-out MRR {result.mrr:.3f}, against {result.previous_mrr:.3f} before.")
    sys.stdout.flush()
