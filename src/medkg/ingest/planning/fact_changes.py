"""This module works out which facts a load creates, updates and withdraws."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import orjson
import pandas as pd

from medkg.graph_schema.relations import HIERARCHY
from medkg.ingest.planning.stored_graph import StoredGraph
from medkg.ingest.stage import Numbering, Stage, details_json
from medkg.results import LoadReport

_KEY = ["head", "relation", "tail"]


@dataclass(frozen=True)
class FactChanges:
    """These are the changes that a load makes to facts.

    Each frame has the columns `head`, `relation`, `tail` and `details`, in the stage's numbers.
    """

    created: pd.DataFrame
    updated: pd.DataFrame  # stored facts that gain the source, or new properties
    withdrawn: pd.DataFrame  # stored facts that lose the source


def compare_facts(
    stage: Stage,
    graph: StoredGraph,
    staged: pd.DataFrame,
    owners: Sequence[int],
    replace: bool,
    report: LoadReport,
) -> FactChanges:
    """Compare the staged facts with the stored ones, and count the changes in `report`.

    `owners` are the entities whose records the load replaces. The source's stored facts at those
    entities are withdrawn unless they are staged again.
    """
    staged = _distinct(staged, len(stage.ids), len(stage.relations))
    if not graph.has_entities:
        report.added["facts"] += len(staged)
        return FactChanges(staged, staged[:0], staged[:0])
    stored, source_lists = _stored_facts(stage, graph, pd.unique(staged["head"]).tolist(), owners)
    both = staged.merge(stored, how="outer", on=_KEY, suffixes=("", "_stored"), indicator=True)
    created = both[both["_merge"] == "left_only"]
    both = both[both["_merge"] != "left_only"]
    lists = [orjson.loads(text) for text in source_lists.texts]
    list_numbers = both["sources"].to_numpy(int)
    is_user_created = np.array([not sources for sources in lists], bool)[list_numbers]
    has_source = np.array([stage.source in sources for sources in lists], bool)[list_numbers]
    has_only_source = np.array([sources == [stage.source] for sources in lists], bool)[list_numbers]
    is_staged = both["_merge"] == "both"
    owned = both["head"].isin(owners) | both["tail"].isin(owners)
    if not replace:
        owned &= ~both["relation"].isin([stage.relations.get(name) for name in HIERARCHY])
    has_details, had_details = both["details"] > 0, both["details_stored"] > 0
    rewritten = (has_details & ~had_details) | (owned & (has_details | has_only_source))
    details = both["details"].where(rewritten, both["details_stored"])
    is_updated = is_staged & ~is_user_created & (~has_source | (details != both["details_stored"]))
    withdrawn = ~is_staged & has_source & owned
    report.added["facts"] += len(created)
    report.changed["facts"] += int(is_updated.sum() + (withdrawn & ~has_only_source).sum())
    report.removed["facts"] += int((withdrawn & has_only_source).sum())
    report.skipped["facts that you already hold as your own"] += int(
        (is_staged & is_user_created).sum()
    )
    return FactChanges(
        created[[*_KEY, "details"]].astype(np.int32),
        both.assign(details=details).loc[is_updated, [*_KEY, "details"]].astype(np.int32),
        both.loc[withdrawn, _KEY].assign(details=0),
    )


def _distinct(facts: pd.DataFrame, entity_count: int, relation_count: int) -> pd.DataFrame:
    """Return one row for each fact, ordered by head, preferring a repeat that has details."""
    if entity_count**2 * relation_count >= 1 << 63:
        return facts.sort_values([*_KEY, "details"]).drop_duplicates(_KEY, keep="last")
    # One packed key sorts several times faster than three columns, in less memory.
    key = facts["head"].to_numpy(np.int64) * relation_count + facts["relation"].to_numpy()
    key *= entity_count
    key += facts["tail"].to_numpy()
    order = np.argsort(key, kind="stable")
    key = key[order]
    starts = np.flatnonzero(np.diff(key, prepend=-1))
    details = np.maximum.reduceat(facts["details"].to_numpy()[order], starts)
    first = order[starts]
    columns = {name: facts[name].to_numpy()[first] for name in _KEY}
    return pd.DataFrame({**columns, "details": details}, copy=False)


def _stored_facts(
    stage: Stage, graph: StoredGraph, heads: Sequence[int], owners: Sequence[int]
) -> tuple[pd.DataFrame, Numbering]:
    ids, source_lists = stage.ids, Numbering()
    columns: dict[str, list[int]] = {name: [] for name in (*_KEY, "details", "sources")}
    for entities, outgoing in (({*heads, *owners}, True), (owners, False)):
        for facts in graph.facts([ids.texts[entity] for entity in entities], outgoing):
            count = len(facts.heads)
            columns["head"] += map(ids.__getitem__, facts.heads)
            columns["tail"] += map(ids.__getitem__, facts.tails)
            columns["relation"] += [stage.relations[facts.relation]] * count
            columns["details"] += [stage.details[details_json(facts.details)]] * count
            columns["sources"] += [source_lists[orjson.dumps(facts.sources or []).decode()]] * count
    frame = pd.DataFrame({name: np.array(columns.pop(name), np.int32) for name in list(columns)})
    return frame.drop_duplicates(_KEY), source_lists
