"""Refresh against a full run, on hmdb25k: `python -m benchmarks.refresh [MODEL]`.

A fifth of the new compounds' facts are kept from both runs, and then ranked by both.
"""

import gzip
import shutil
import sys

import numpy as np
import pandas as pd
import torch

from benchmarks.common import WORK, command, data_folder, fresh_graph, report
from medkg.embeddings.data.triples import AnswerIndex, both_directions
from medkg.embeddings.evaluation.ranking import rank_tails
from medkg.spaces.store.registry import find_space
from medkg.spaces.store.runs import Run
from tests.helpers import write

HIDE = """
MATCH (n:Metabolite)-[r]->(t:Entity) WHERE n.id IN $ids AND COUNT { (t)--() } > 10
  AND COUNT { (n)--() } > 2
WITH n, r, t ORDER BY n.id, type(r), t.id WITH collect([n, r, t]) AS facts
UNWIND range(0, size(facts) - 1, 5) AS i WITH facts[i][0] AS n, facts[i][1] AS r, facts[i][2] AS t
WITH r, [n.id, type(r), t.id] AS fact DELETE r RETURN fact
"""
SOME = "MATCH (n:Metabolite) WITH n ORDER BY n.id WITH collect(n) AS every "
SOME += "UNWIND range($first, size(every) - 1, 100) AS i WITH every[i] AS n "


def served(kg) -> Run:
    return Run(kg.home, find_space(kg._database, "default"))


def named(run: Run, triples: np.ndarray) -> set[tuple[str, str, str]]:
    relations = list(run.relations)
    return {(run.ids[h], relations[r], run.ids[t]) for h, r, t in triples.tolist()}


def mrr(run: Run, facts, hidden=()) -> float:
    def numbered(rows):
        return np.array(
            [(run.rows[h], list(run.relations).index(r), run.rows[t]) for h, r, t in rows]
        )

    count, model = run.manifest.trained_entities, run.embedder.model
    known = np.concatenate([run.triples, numbered([*facts, *hidden])])
    index = AnswerIndex(np.unique(known, axis=0), count, model.relation_count)
    queries = both_directions(numbered(facts), model.relation_count)
    return float(np.mean(1 / rank_tails(model, run.vectors, count, queries, index)))


def kept_neighbours(before: Run, after: Run) -> float:
    ids = np.random.default_rng(0).choice(sorted(before.rows.keys() & after.rows.keys()), 1000)
    found = []
    for run in (before, after):
        vectors = torch.nn.functional.normalize(run.vectors)
        nearest = (vectors[[run.rows[key] for key in ids]] @ vectors.T).topk(11).indices[:, 1:]
        found.append([{run.ids[row] for row in rows} for rows in nearest.tolist()])
    return float(np.mean([len(old & new) / 10 for old, new in zip(*found, strict=True)]))


def timed_refresh(kg, title: str, limit: float) -> None:
    before, done = served(kg), command(kg.home, "refresh", "--json")
    (result,) = done.result["spaces"]
    report(f"{title}: {result['outcome']}, s", done.seconds, at_most=limit)
    if result["mrr"]:
        print(" ", result["changes"])
        report("  Gate MRR, less that before", result["mrr"] - result["previous_mrr"])
        report("  Neighbours kept", kept_neighbours(before, served(kg)), at_least=0.9)


def main(model: str) -> None:
    text = gzip.decompress((data_folder() / "hmdb25k/hmdb25k_metabolites.xml.gz").read_bytes())
    head, *records = text.removesuffix(b"\n").removesuffix(b"</hmdb>").split(b"<metabolite>")
    is_new = np.random.default_rng(0).random(len(records)) < 0.01
    with fresh_graph() as kg:

        def load(chosen: np.ndarray) -> None:
            body = b"<metabolite>".join([head, *pd.Series(records)[chosen]])
            (kg.home / "part.xml").write_bytes(body + b"</hmdb>")
            kg.ingest.hmdb(kg.home / "part.xml")

        def embed() -> float:
            """A refresh must find nothing in the cache, so it is there for full runs only."""
            if (earlier := WORK / "hmdb25k" / "encodings.sqlite").exists():
                shutil.copy(earlier, kg.home)
            seconds = command(kg.home, "embed", "--model", model).seconds
            (kg.home / earlier.name).unlink(missing_ok=True)
            return seconds

        load(~is_new)
        embed()
        timed_refresh(kg, "No change", 5)
        load(is_new)
        new = set(kg.cypher("MATCH (n:Metabolite) RETURN n.id AS id")["id"]) - set(served(kg).ids)
        hidden = [tuple(fact) for (fact,) in write(kg, HIDE, ids=list(new))]
        timed_refresh(kg, f"{len(new)} new compounds", 25)
        updated = served(kg)
        report("A full embed, with any encodings of earlier benchmarks, s", embed())
        full = served(kg)
        gate = sorted(named(updated, updated.gate) & named(full, full.gate))
        for title, facts in (("gate", gate), ("new compounds'", hidden)):
            ours, theirs = (mrr(run, facts, hidden) for run in (updated, full))
            report(f"  Its MRR on {len(facts):,} {title} facts", theirs)
            report("    The refresh's, less that", ours - theirs, at_least=-0.01)
        write(kg, SOME + "DETACH DELETE n", first=37)
        timed_refresh(kg, "1% deleted", 25)
        write(kg, SOME + "SET n.text = 'Revised in a later release. ' + n.text", first=71)
        timed_refresh(kg, "1% described anew", 25)


if __name__ == "__main__":
    main(sys.argv[1] if sys.argv[1:] else "mri-rotate")
