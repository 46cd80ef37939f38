"""Reads a selection of the graph into arrays. Its queries collect lists, as rows cost far more."""

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from medkg.database.connection import Database, Transaction
from medkg.database.entities import KIND_OF_N
from medkg.embeddings.data.subgraph import Subgraph
from medkg.embeddings.data.triples import Ints
from medkg.errors import InputError
from medkg.graph_schema import MODALITIES
from medkg.spaces.selection import COMPOUND_FILTER, Selection

_PAGE = 20_000
_ENTITIES = f"""
MATCH (n:Entity) WHERE n.id IS :: STRING NOT NULL AND (NOT n:Metabolite OR ({COMPOUND_FILTER}))
RETURN {KIND_OF_N}, collect(n.id), collect(id(n))
"""
_TWINS = """
UNWIND $ids AS id MATCH (:Entity {id: id})-[:THE_SAME_AS*0..3]-(n:Entity) RETURN DISTINCT n.id
"""
# Tails that are not entities are dropped afterwards, as checking their label here would cost a read
# for each fact.
_FACTS = """
UNWIND $nodes AS node MATCH (h)-[r]->(t) WHERE id(h) = node {conditions}
RETURN type(r), collect(node), collect(id(t))
"""
# A user's own `image` property, such as a web address, is not an image in the home.
_CONTENT = """
UNWIND $nodes AS node MATCH (n) WHERE id(n) = node
RETURN collect([m IN $modalities |
  CASE WHEN n[m] IS :: STRING
    AND (m <> 'image' OR coalesce(m IN n.has_modality, true) OR n[m] =~ '[0-9a-f]{64}')
  THEN n[m] END])
"""


@dataclass(frozen=True)
class GraphSnapshot:
    """The selected facts and content at one moment.

    The first `linked_count` entities occur in facts, and the rest have only content.
    """

    subgraph: Subgraph
    linked_count: int
    kinds: list[str]
    contents: dict[str, list[str | None]]
    capped_hubs: int  # entities of which `around` followed only some neighbours

    @cached_property
    def content_hashes(self) -> dict[str, list[bytes | None]]:
        return {
            name: [hashlib.sha256(text.encode()).digest()[:16] if text else None for text in column]
            for name, column in self.contents.items()
        }

    @cached_property
    def fingerprint(self) -> str:
        """A hash that changes with anything that a run learns from."""
        graph = self.subgraph
        digest = hashlib.sha256(json.dumps([graph.ids, graph.relations, self.kinds]).encode())
        digest.update(np.ascontiguousarray(graph.triples).data)
        for hashes in self.content_hashes.values():
            digest.update(b"".join(found or bytes(16) for found in hashes))
        return digest.hexdigest()[:32]


def take_snapshot(
    database: Database, selection: Selection, modalities: tuple[str, ...] = MODALITIES
) -> GraphSnapshot:
    """Read the selection, in an order that depends only on its content so that seeds repeat."""

    # Everything is read in one transaction, as internal ids hold only within one.
    def work(tx: Transaction) -> GraphSnapshot:
        entities = {
            identity: (kind, node)
            for kind, ids, nodes in tx.run(_ENTITIES, selection.filter_parameters)
            for identity, node in zip(ids, nodes, strict=True)
        }
        ids = sorted(entities.keys() - tx.run(_TWINS, ids=list(selection.without)).value())
        whole = Subgraph(ids, *_facts(tx, [entities[key][1] for key in ids], selection))
        part, capped = whole, 0
        if selection.around:
            if missing := set(selection.around) - set(ids):
                raise InputError(f"{missing.pop()} is not in the selected part of the graph")
            part, capped = whole.around(
                [ids.index(key) for key in selection.around], selection.hops
            )
        linked = part.linked
        if not linked.any():
            cause = "the selection holds no facts" if ids else "the graph is empty"
            raise InputError(f"{cause}: there is nothing to embed")
        # Filters on facts say nothing of an entity that has none, so those are left out.
        loose = np.zeros_like(linked) if selection.sources or selection.relations else ~linked
        if not selection.is_whole:
            loose &= np.array([entities[key][0] == "Metabolite" for key in part.ids])
        order = np.concatenate([np.flatnonzero(linked), np.flatnonzero(loose)])
        rows = _content(tx, modalities, [entities[part.ids[i]][1] for i in order.tolist()])
        count = int(linked.sum())
        kept = [i for i, row in enumerate(rows) if i < count or any(row)]
        part = part.induced(order[kept])
        contents = {name: [rows[i][column] for i in kept] for column, name in enumerate(modalities)}
        return GraphSnapshot(part, count, [entities[key][0] for key in part.ids], contents, capped)

    return database.reading(work)


def _facts(tx: Transaction, nodes: list[int], selection: Selection) -> tuple[list[str], Ints]:
    conditions = "AND type(r) IN $relations" if selection.relations else ""
    if selection.sources:
        conditions += " AND any(source IN r.sources WHERE source IN $sources)"
    query, index = _FACTS.format(conditions=conditions), pd.Index(nodes)
    filters = {"relations": list(selection.relations), "sources": list(selection.sources)}
    pairs: dict[str, list[Ints]] = {}
    for start in range(0, len(nodes), _PAGE):
        for relation, *ends in tx.run(query, filters, nodes=nodes[start : start + _PAGE]):
            heads, tails = (index.get_indexer(pd.Index(np.array(end, np.int64))) for end in ends)
            pairs.setdefault(relation, []).append((heads * len(nodes) + tails)[tails >= 0])
    relations = sorted(pairs)
    triples = [np.empty((0, 3), np.int64)]
    for number, relation in enumerate(relations):
        keys = np.sort(np.concatenate(pairs[relation]))
        heads, tails = np.divmod(keys[np.diff(keys, prepend=-1) > 0], len(nodes))
        triples.append(np.stack([heads, np.full_like(heads, number), tails], 1))
    return relations, np.concatenate(triples)


def _content(
    tx: Transaction, modalities: tuple[str, ...], nodes: list[int]
) -> list[list[str | None]]:
    """Return a row for each node, in order, with a cell for each modality."""
    rows = []
    for start in range(0, len(nodes), _PAGE):
        page = tx.run(_CONTENT, nodes=nodes[start : start + _PAGE], modalities=list(modalities))
        rows += page.value()[0]
    return rows
