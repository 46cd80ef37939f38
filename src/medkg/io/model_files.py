"""This module stores each named model as a safetensors file, with JSON in its metadata."""

import json
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import Any

from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from medkg.errors import InputError, NotFoundError
from medkg.io.files import atomic_write

Arrays = dict[str, NDArray[Any]]


@dataclass(frozen=True)
class ModelFile:
    """A model file is the place in the home where one named model is, or will be, saved."""

    home: Path
    kind: str  # "vqa" or "cohort", which names both its folder and its group of commands
    name: str
    version: int  # the format version that this release writes
    made_by: str  # the command that trains such a model, for error messages

    def __post_init__(self) -> None:
        if not re.fullmatch(r"\w[\w.-]{0,79}", self.name):
            raise InputError(
                f"{self.name!r} cannot name a model: use up to 80 letters, digits, '_', '-' and '.'"
            )

    @property
    def path(self) -> Path:
        return self.home / "models" / self.kind / f"{self.name}.safetensors"

    @property
    def stamp(self) -> tuple[int, int] | None:
        """Return a value that changes with each save, or None if the model does not exist."""
        return (status.st_ino, status.st_mtime_ns) if (status := self._status()) else None

    def save(self, arrays: Arrays, description: dict[str, Any]) -> None:
        """Write the model atomically, in a file that only its owner can read."""
        text = json.dumps({"format_version": self.version, **description})
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_write(self.path, private=True) as unfinished:
            unfinished.write_bytes(save(arrays, {"medkg": text}))

    def keep_copy(self) -> str | None:
        """Copy the model that has this name, if there is one, and return the copy's name."""
        if not self.stamp:
            return None
        copies = (replace(self, name=f"{self.name[:72]}.{number}") for number in count(1))
        copy = next(copy for copy in copies if not copy.stamp)
        with atomic_write(copy.path, private=True) as unfinished:
            shutil.copyfile(self.path, unfinished)
        return copy.name

    def description(self) -> dict[str, Any]:
        """Read the model's description without loading its arrays."""
        with self._open() as (_, description):
            return description

    def load(self) -> tuple[Arrays, dict[str, Any]]:
        """Read the model's arrays and its description."""
        with self._open() as (file, description):
            return {key: file.get_tensor(key) for key in file.keys()}, description  # noqa: SIM118

    @contextmanager
    def _open(self) -> Iterator[tuple[Any, dict[str, Any]]]:
        if not self.stamp:
            others = ", ".join(model_names(self.home, self.kind))
            raise NotFoundError(
                f"no {self.kind} model is called {self.name!r}; "
                + (f"there are: {others}" if others else f"run `{self.made_by}` first")
            )
        try:
            with safe_open(self.path, "numpy") as file:
                description = json.loads(file.metadata()["medkg"])
                if description.pop("format_version") > self.version:
                    raise InputError(f"{self.path} was written by a newer medkg: upgrade medkg")
                yield file, description
        except (SafetensorError, KeyError, TypeError, ValueError) as error:
            raise InputError(f"{self.path} is damaged: run `{self.made_by}` again") from error

    def _status(self) -> os.stat_result | None:
        return self.path.stat() if self.path.exists() else None


def model_names(home: Path, kind: str) -> list[str]:
    """Return the names of the home's saved models of one kind, in sorted order."""
    return sorted(path.stem for path in (home / "models" / kind).glob("*.safetensors"))
