"""Keeps a `(:MedkgRun)` node for each embed, refresh and rollback of a space."""

import json
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING

import pandas as pd

from medkg.database.connection import Database
from medkg.database.lease import Lease
from medkg.embeddings.recipe import Recipe
from medkg.errors import MedkgError

if TYPE_CHECKING:
    from medkg.spaces.store.manifest import TrainingSummary

KEPT = 500  # the number of entries that each space keeps
COLUMNS = [
    *("started", "space", "command", "outcome", "seconds", "mrr", "previous_mrr", "drift"),
    *("reason", "run", "fingerprint", "changes", "settings", "losses"),
]
_MAX_LOSSES = 200
# An entry starts as interrupted, since a job that is killed cannot update it.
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


@dataclass
class HistoryEntry:
    """An entry records one job on a space, as the properties of a `(:MedkgRun)` node."""

    outcome: str = "interrupted"
    run: str | None = None  # the run that it published
    reason: str | None = None
    mrr: float | None = None
    previous_mrr: float | None = None
    drift: float | None = None
    fingerprint: str | None = None
    changes: str | None = None  # as JSON
    settings: str | None = None  # as JSON
    losses: list[float] | None = None

    def describe_training(
        self, recipe: Recipe, summary: "TrainingSummary", fingerprint: str
    ) -> None:
        losses = summary.schedule.losses if summary.schedule else []
        self.settings = json.dumps(asdict(recipe) | asdict(summary.options))
        self.fingerprint, self.mrr = fingerprint, summary.metrics.get("mrr")
        self.losses = losses[:: len(losses) // _MAX_LOSSES + 1]


@contextmanager
def history_entry(lease: Lease, space: str, command: str) -> Iterator[HistoryEntry]:
    """Give the block an entry to fill in. An error is saved as a failure, and raised again."""
    key, started, entry = uuid.uuid4().hex, time.perf_counter(), HistoryEntry()
    lease.write(_BEGIN, id=key, space=space, command=command, holder=lease.token, kept=KEPT)
    try:
        yield entry
    except Exception as error:
        entry.outcome, entry.reason = "failed", str(error) or type(error).__name__
        raise
    finally:
        seconds = round(time.perf_counter() - started, 1)
        with suppress(MedkgError):  # the failure may be the server's
            lease.write(_END, id=key, entry=asdict(entry) | {"seconds": seconds})


def list_history(database: Database, space: str | None) -> pd.DataFrame:
    """Return the history of one space or of all, the newest first."""
    entries = [
        entry | {name: json.loads(entry[name]) for name in {"changes", "settings"} & entry.keys()}
        for (entry,) in database.read(_LIST, space=space)
    ]
    rows = [[entry.get(column) for column in COLUMNS] for entry in entries]
    return pd.DataFrame(rows, columns=COLUMNS, dtype=object)
