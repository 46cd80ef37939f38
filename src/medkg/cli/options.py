"""Options that several commands take."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Folder = Annotated[Path, Argument(metavar="DIR")]
File = Annotated[Path, Argument(metavar="FILE")]
Encoder = Annotated[str | None, Option(help="A Hugging Face model's name, or its folder.")]
Seed = Annotated[int, Option(help="The same seed and data give the same result.")]
TimeLimit = Annotated[float | None, Option(metavar="SECONDS", help="The longest to train for.")]
Device = Annotated[str, Option(help="auto, cpu, cuda or cuda:N.")]
Space = Annotated[str, Option(help="The embedding space.")]
