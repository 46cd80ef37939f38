"""Saves a training in progress, so that the same command can resume it."""

import json
import time
from dataclasses import asdict
from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor

from medkg.embeddings.training.schedule import Schedule
from medkg.errors import writing
from medkg.io.files import atomic_write

INTERVAL_SECONDS = 30.0
_KEPT_SECONDS = 14 * 24 * 3600


def save(path: Path, tensors: dict[str, Tensor], schedule: Schedule) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with writing(path, SafetensorError), atomic_write(path) as unfinished:
        save_file(tensors, unfinished, {"schedule": json.dumps(asdict(schedule))})


def load(path: Path) -> tuple[dict[str, Tensor], Schedule] | None:
    if not path.exists():
        return None
    with safe_open(path, "pt") as file:
        tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        return tensors, Schedule(**json.loads(file.metadata()["schedule"]))


def discard(path: Path) -> None:
    """Delete this checkpoint, and any others that have not been resumed for two weeks."""
    path.unlink(missing_ok=True)
    for other in path.parent.glob("*"):
        if other.stat().st_mtime < time.time() - _KEPT_SECONDS:
            other.unlink(missing_ok=True)
