"""Makes a space serve its previous run again."""

from dataclasses import replace

import numpy as np
import pandas as pd

from medkg.database.lease import Lease
from medkg.errors import NotFoundError
from medkg.spaces.store.history import history_entry
from medkg.spaces.store.publish import publish_in_place
from medkg.spaces.store.registry import find_space
from medkg.spaces.store.runs import Run


def roll_back(lease: Lease, name: str) -> str:
    """Return the id of the run that is now served. A second rollback undoes the first."""
    space, home = find_space(lease.database, name), lease.database.settings.medkg_home
    if (previous := space.previous) is None:
        raise NotFoundError(f"the space {name!r} has no earlier run to go back to")
    with history_entry(lease, name, "rollback") as entry:
        run = Run(home, replace(space, served=previous))
        changed = np.zeros(len(run.ids), bool)  # an earlier generation still has its own vectors
        if previous.index == space.index:
            served = Run(home, space)
            rows = pd.Index(served.ids).get_indexer(pd.Index(run.ids))
            changed = (rows < 0) | (served.vectors[rows] != run.vectors).any(1).numpy()
        publish_in_place(lease, space, run.ids, run.vectors.numpy(), changed, previous)
        entry.outcome, entry.run = "rolled back", previous.run
        entry.mrr, entry.fingerprint = previous.mrr, previous.fingerprint
    return previous.run
