"""Prints results to stdout and progress to stderr. Names are always printed as plain text."""

from __future__ import annotations

import json
import math
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import is_dataclass
from typing import TYPE_CHECKING, Annotated, Any

import typer

import medkg

if TYPE_CHECKING:
    import pandas as pd

    from medkg.progress import Progress

AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]

_LOG_SECONDS = 10
_CELL_CHARACTERS = 400


@contextmanager
def graph(live: bool = True, **settings: Any) -> Iterator[medkg.KnowledgeGraph]:
    """Open the graph, with its progress shown on stderr."""
    with _progress(live) as progress, medkg.connect(progress=progress, **settings) as kg:
        yield kg


@contextmanager
def _progress(live: bool) -> Iterator[Progress]:
    """Show a live bar on a terminal, and elsewhere a line for each step and every ten seconds."""
    if not (live and sys.stderr.isatty()):
        last_step, last_time = "", 0.0

        def log(step: str, done: float = 0, total: float | None = None, /) -> None:
            nonlocal last_step, last_time
            if step != last_step or time.monotonic() - last_time > _LOG_SECONDS:
                last_step, last_time = step, time.monotonic()
                print(step, _amount(done, total), file=sys.stderr, flush=True)

        yield log
        return
    from rich import console, progress

    columns = (
        progress.SpinnerColumn(),
        progress.TextColumn("{task.description} {task.fields[amount]}", markup=False),
        progress.BarColumn(),
        progress.TimeElapsedColumn(),
    )
    with progress.Progress(*columns, console=console.Console(stderr=True), transient=True) as bar:

        def show(step: str, done: float = 0, total: float | None = None, /) -> None:
            if not bar.tasks or bar.tasks[0].description != step:
                for task in bar.task_ids:
                    bar.remove_task(task)
                bar.add_task(step, total=total, amount="")
            bar.update(bar.task_ids[0], completed=done, total=total, amount=_amount(done, total))

        yield show


def _amount(done: float, total: float | None) -> str:
    return f"{done / total:.0%}" if total else f"{done:,.0f}" if done else ""


def printable(text: str) -> str:
    """Return the text on one line, without any character that a terminal would act on."""
    return "".join(c if c.isprintable() else " " if c.isspace() else "\ufffd" for c in text)


def say(text: str = "") -> None:
    print(printable(text))


def say_replaced(previous_model: str | None) -> None:
    if previous_model:
        say(f"It replaces an earlier model of that name, which is kept as {previous_model!r}.")


def print_json(value: Any) -> None:
    print(json.dumps(_jsonable(value), default=str, indent=1))


def _jsonable(value: Any) -> Any:
    if hasattr(value, "to_records"):  # a data frame, known without loading pandas
        value = value.to_dict("records")
    elif is_dataclass(value):
        value = vars(value)
    if isinstance(value, Mapping):
        return {key: _jsonable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_jsonable(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def print_frame(frame: pd.DataFrame, as_json: bool) -> None:
    if as_json:
        print_json(frame)
    else:
        print_table(list(frame.columns), list(frame.itertuples(index=False, name=None)))


def print_table(columns: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    """Print plain aligned columns, which stay quick for long results and are not cut to fit."""
    from rich.cells import cell_len

    lines = [[_cell(value) for value in row] for row in (columns, *rows)]
    widths = [min(max(map(cell_len, column)), 60) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    for line in lines:
        padded = (cell + " " * (w - cell_len(cell)) for cell, w in zip(line, widths, strict=True))
        print("  ".join(padded).rstrip())


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.4f}" if 0.01 <= abs(value) < 1e6 else f"{value:.4g}"
    text = "" if value is None else printable(str(value))
    return text if len(text) <= _CELL_CHARACTERS else text[:_CELL_CHARACTERS] + "..."
