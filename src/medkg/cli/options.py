"""Defines the options that several commands take."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Folder = Annotated[Path, Argument(metavar="DIR", help="The dataset's folder.")]
File = Annotated[Path, Argument(metavar="FILE", help="The path of the file.")]
Seed = Annotated[int, Option(help="The random seed. The same seed and data give the same result.")]
TimeLimit = Annotated[
    float | None, Option(metavar="SECONDS", help="The longest time to train for.")
]
Device = Annotated[str, Option(help="The device to compute on: auto, cpu, cuda or cuda:N.")]
Space = Annotated[str, Option(help="The name of the embedding space to use.")]
