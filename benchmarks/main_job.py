"""Ingest, embed and search on default settings: `python -m benchmarks.main_job [NAME...]`."""

import statistics
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import medkg
from benchmarks.common import WORK, command, data_folder, fresh_graph, recall_at_10, report
from benchmarks.xml_counts import count_graph, count_xml
from tests.helpers import wipe

FILES = {
    "sweat": "hmdb_xml/sweat_metabolites.zip",
    "hmdb25k": "hmdb25k/hmdb25k_metabolites.xml.gz",
}
NEIGHBOURS = """
MATCH (s:EmbeddingSpace {name: 'default'}), (n:Entity {id: $id})
CALL db.index.vector.queryNodes(s.index, 200, n[s.property]) YIELD node, score
RETURN node.name, score LIMIT 10
"""


def time_searches(kg: medkg.KnowledgeGraph, queries: int = 500) -> None:
    kg.export.vectors(kg.home / "vectors.parquet")
    table = pd.read_parquet(kg.home / "vectors.parquet")
    vectors = np.stack(table["vector"]).astype(np.float64)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    right, cypher_times, python_times = [], [], []
    for row in np.random.default_rng(0).choice(len(table), queries, replace=False):
        started = time.perf_counter()
        found = kg.cypher(NEIGHBOURS, {"id": table["id"][row]})
        between = time.perf_counter()
        kg.similar(table["id"][row])
        python_times.append(time.perf_counter() - between)
        cypher_times.append(between - started)
        right.append(recall_at_10(found["score"], vectors @ vectors[row]))
    report("  Recall@10 against exact search", np.mean(right), at_least=0.98)
    report("  The Cypher query, ms (median)", 1000 * statistics.median(cypher_times))
    report("  kg.similar, ms (median)", 1000 * statistics.median(python_times))


def main_job(name: str) -> None:
    path = data_folder() / FILES[name]

    def target(limit: float) -> float | None:
        return limit if name == "hmdb25k" else None

    with fresh_graph() as kg:
        ingest = command(kg.home, "ingest", "hmdb", path, "--json")
        report(f"{name}: ingest, s", ingest.seconds, at_most=target(25))
        stored, expected = count_graph(kg), count_xml(path)
        wrong = (stored - expected).total() + (expected - stored).total()
        report(f"  Differences from {expected.total():,} counted in the XML", wrong, at_most=0)
        for title, limit in (("cold", 600), ("cached", 300))[: 2 if name == "hmdb25k" else 1]:
            embed = command(kg.home, "embed", "--json")
            result = embed.result
            print(*(f"{key}={result[key]}" for key in ("entities", "facts", "steps", "seconds")))
            report(f"  Embed with {title} encodings, s", embed.seconds, at_most=target(limit))
            report("    Pull, s", result["seconds"]["pull"], at_most=target(2))
            report(
                "    Publish with its index, s", result["seconds"]["publish"], at_most=target(20)
            )
            report("    Held-out MRR", result["mrr"], at_least=target(0.75))
        time_searches(kg)
        similar = command(kg.home, "similar", "D-Glucose")
        report("  medkg similar, s", similar.seconds)
        print(similar.output, flush=True)


def ingest_on_a_used_server() -> None:
    """A JVM that has just started spends half of a load compiling itself."""
    path = data_folder() / FILES["hmdb25k"]
    with fresh_graph() as kg:
        report(
            "hmdb25k: ingest on a new server, s",
            command(kg.home, "ingest", "hmdb", path).seconds,
            25,
        )
        report("  The same file again, s", command(kg.home, "ingest", "hmdb", path).seconds)
        wipe(kg)
        report(
            "  Into that server, emptied, s", command(kg.home, "ingest", "hmdb", path).seconds, 25
        )


def start_up() -> None:
    data_folder()
    with tempfile.TemporaryDirectory(dir=WORK) as folder:
        home = Path(folder)
        times = [command(home, "--help").seconds for _ in range(9)]
        report("medkg --help, s (median)", statistics.median(times), at_most=0.4)
        try:
            report("medkg demo in a new home, s", command(home, "demo").seconds, at_most=90)
        finally:
            command(home / "demo", "db", "stop")


if __name__ == "__main__":
    others = {"demo": start_up, "ingest": ingest_on_a_used_server}
    for part in sys.argv[1:] or [*others, *FILES]:
        main_job(part) if part in FILES else others[part]()
