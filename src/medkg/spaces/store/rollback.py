"""Serving a space's previous run again."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd

from medkg.database.lease import Lease
from medkg.errors import NotFoundError
from medkg.spaces.store.history import recorded
from medkg.spaces.store.publish import publish_in_place
from medkg.spaces.store.registry import find_space
from medkg.spaces.store.runs import Run


def roll_back(lease: Lease, name: str) -> str:
    """Returns the run that is now served. Rolling back again undoes it."""
    space, home = find_space(lease.database, name), lease.database.settings.medkg_home
    if "previous" not in space.stored:
        raise NotFoundError(f"the space {name!r} has no earlier run to go back to")
    facts = json.loads(space.stored["previous"])
    with recorded(lease, name, "rollback") as entry:
        run = Run(home, replace(space, run=facts["run"], checksum=facts["checksum"]))
        changed = np.zeros(len(run.ids), bool)  # the generation before was left as it stood
        if facts["index"] == space.index:
            served = Run(home, space)
            rows = pd.Index(served.ids).get_indexer(pd.Index(run.ids))
            changed = (rows < 0) | (served.vectors[rows] != run.vectors).any(1).numpy()
        publish_in_place(lease, space, run.ids, run.vectors.numpy(), changed, facts)
        entry |= {key: facts[key] for key in ("run", "mrr", "fingerprint")}
        entry["outcome"] = "rolled back"
    return str(facts["run"])
