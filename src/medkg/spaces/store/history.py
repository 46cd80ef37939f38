"""`(:MedkgRun)` nodes: what each `embed`, `refresh` and rollback did to a space."""

import json
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from typing import Any

import pandas as pd

from medkg.database.connection import Database
from medkg.database.lease import Lease
from medkg.embeddings.recipe import Recipe
from medkg.errors import MedkgError

KEPT = 500  # of each space
COLUMNS = [
    *("started", "space", "command", "outcome", "seconds", "mrr", "previous_mrr", "drift"),
    *("reason", "run", "fingerprint", "changes", "settings", "losses"),
]
_MOST_LOSSES = 200
# It counts as interrupted until it says otherwise, as a killed job says nothing.
_BEGIN = """
CREATE (:MedkgRun {id: $id, space: $space, command: $command, started: datetime(),
                   outcome: 'interrupted', holder: $holder})
WITH 1 AS one MATCH (old:MedkgRun {space: $space}) WITH old ORDER BY old.started DESC SKIP $kept
DELETE old
"""
_END = "MATCH (r:MedkgRun {id: $id}) SET r += $entry REMOVE r.holder"
_LIST = """
MATCH (r:MedkgRun) WHERE $space IS NULL OR r.space = $space
WITH r, EXISTS { (l:Lease) WHERE l.token = r.holder AND l.expires > datetime.realtime() } AS running
RETURN r {.*, outcome: CASE WHEN running THEN 'running' ELSE r.outcome END,
          started: toString(datetime.truncate('second', r.started))} AS entry
ORDER BY r.started DESC
"""


@contextmanager
def recorded(lease: Lease, space: str, command: str) -> Iterator[dict[str, Any]]:
    """The block fills in the entry. An error is recorded as a failure, and passed on."""
    key, started = uuid.uuid4().hex, time.perf_counter()
    lease.write(_BEGIN, id=key, space=space, command=command, holder=lease.token, kept=KEPT)
    entry: dict[str, Any] = {}
    try:
        yield entry
    except Exception as error:
        entry |= {"outcome": "failed", "reason": str(error) or type(error).__name__}
        raise
    finally:
        with suppress(MedkgError):  # the server may be the failure
            lease.write(
                _END, id=key, entry=entry | {"seconds": round(time.perf_counter() - started, 1)}
            )


def described(recipe: Recipe, notes: dict[str, Any], fingerprint: str) -> dict[str, Any]:
    losses = notes.get("schedule", {}).get("losses", [])
    return {
        "settings": json.dumps(asdict(recipe) | notes["options"]),
        "fingerprint": fingerprint,
        "mrr": notes["metrics"].get("mrr"),
        "losses": losses[:: len(losses) // _MOST_LOSSES + 1],
    }


def list_history(database: Database, space: str | None) -> pd.DataFrame:
    """The newest first."""
    entries = [
        entry | {name: json.loads(entry[name]) for name in {"changes", "settings"} & entry.keys()}
        for (entry,) in database.read(_LIST, space=space)
    ]
    rows = [[entry.get(column) for column in COLUMNS] for entry in entries]
    return pd.DataFrame(rows, columns=COLUMNS, dtype=object)
