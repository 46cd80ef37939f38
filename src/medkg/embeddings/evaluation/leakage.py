"""Counts the test triples that leak from the training split, or that it has no part of."""

from typing import Any

import numpy as np
import pandas as pd

from medkg.embeddings.data.triples import Ints

_COLUMNS = ["head", "relation", "tail"]
_DUPLICATE_SHARE = 0.8  # of a relation's pairs must have the other relation too


def count_overlap(training: Ints, test: Ints) -> dict[str, Any]:
    """Return the fields of `Evaluation` that count unseen, leaked and reversed triples.

    A test triple has leaked if training has it, has its two entities in reverse under any relation,
    or has them in the same order under a relation that nearly always comes with its own.
    """
    seen = np.isin(test[:, ::2], training[:, ::2]).all(1) & np.isin(test[:, 1], training[:, 1])
    known = pd.DataFrame(training, columns=_COLUMNS)
    asked = pd.DataFrame(test, columns=_COLUMNS).reset_index(names="row")
    reverse = asked.merge(known, left_on=["head", "tail"], right_on=["tail", "head"])
    forward = asked.merge(known, on=["head", "tail"], suffixes=("", "_known"))
    keys = ["relation", "relation_known"]
    pairs = known[known["relation"].isin(forward["relation_known"])].merge(
        known, on=["head", "tail"], suffixes=("_known", "")
    )
    together = pairs.groupby(keys).size().reset_index(name="pairs")
    sizes = together["relation_known"].map(known["relation"].value_counts())
    implied = forward.merge(together[together["pairs"] >= _DUPLICATE_SHARE * sizes], on=keys)
    return {
        "unseen_triples": int((~seen).sum()),
        "leaked_triples": len({*implied["row"], *reverse["row"]}),
        "reversed_triples": reverse["row"].nunique(),
    }
