"""The `(:EmbeddingSpace)` nodes."""

import re
from dataclasses import dataclass
from typing import Any

from medkg.database.connection import Database
from medkg.errors import InputError, NotFoundError
from medkg.graph_schema import EMBEDDING_PREFIX
from medkg.spaces.selection import Selection

_RUN_ID = re.compile(r"\d{8}_\d{6}_[0-9a-f]{8}")


@dataclass(frozen=True)
class Space:
    name: str
    run: str
    checksum: str
    selection: Selection
    stored: dict[str, Any]

    @property
    def dimension(self) -> int:
        return int(self.stored["dimension"])

    @property
    def model(self) -> str:
        return str(self.stored["model"])

    @property
    def index(self) -> str:
        """Also the node property. It names the full run that began this generation."""
        return generation_name(self.stored["index"])


def is_run_id(text: str) -> bool:
    return bool(_RUN_ID.fullmatch(text))


def generation_name(run: str) -> str:
    """Of the node property and of its index. It goes into Cypher, so its form is checked."""
    run = run.removeprefix(EMBEDDING_PREFIX)
    if not is_run_id(run):
        raise InputError(f"{run!r} is not the id of a run")
    return EMBEDDING_PREFIX + run


def list_spaces(database: Database) -> dict[str, Space]:
    rows = database.read("MATCH (s:EmbeddingSpace) RETURN properties(s) ORDER BY s.name")
    return {
        s["name"]: Space(s["name"], s["run"], s["checksum"], Selection.from_json(s["selection"]), s)
        for (s,) in rows
    }


def find_space(database: Database, name: str) -> Space:
    spaces = list_spaces(database)
    if name not in spaces:
        remedy = f"there are: {', '.join(spaces)}" if spaces else "run `medkg embed` first"
        raise NotFoundError(f"no embedding space is called {name!r}; {remedy}")
    return spaces[name]


def claim_name(database: Database, name: str | None, selection: Selection) -> tuple[str, Selection]:
    """The space to publish to, and what it covers. A named space keeps its selection."""
    name = selection.default_name if name is None else name
    if not name.strip() or len(name) > 100:
        raise InputError("a space's name must have 1 to 100 characters")
    existing = list_spaces(database).get(name)
    covered = existing.selection if existing else Selection() if name == "default" else selection
    if not selection.is_whole and selection != covered:
        what = "the whole graph" if covered.is_whole else f"another part, {covered.to_json()}"
        raise InputError(f"the space {name!r} is for {what}: give this part a name of its own")
    return name, covered


def holders(database: Database, name: str) -> list[str]:
    """The entities that have a vector of this generation."""
    query = f"MATCH (n:Entity) WHERE n.{name} IS NOT NULL RETURN collect(n.id)"
    return list(database.read(query)[0][0])
