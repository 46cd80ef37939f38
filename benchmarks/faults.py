"""Killing jobs and their server under a reader: `python -m benchmarks.faults [KILLS]`.

With `MEDKG_SMALL_DISK` naming a folder on a disk of about 400 MB, it also fills that disk.
"""

import multiprocessing
import os
import random
import signal
import sys
import tempfile
import threading
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import numpy as np

import medkg
from benchmarks.common import fresh_graph, kept_graph, report
from medkg.database.server import is_alive
from medkg.spaces.store.registry import entities_with_vector, find_space
from medkg.spaces.store.runs import Run
from tests.helpers import facts, grouped_triples, table, write

RECIPE = medkg.Recipe(model="rotate", dimension=32, epochs=10)
# The documented query, with what shows whether its rows are of one run.
NEIGHBOURS = """
MATCH (s:EmbeddingSpace {name: 'default'}), (n:Entity {id: $id})
CALL db.index.vector.queryNodes(s.index, 200, n[s.property]) YIELD node, score
RETURN node.id AS id, score, node[s.property] AS vector LIMIT 10
"""
JOBS = ("ingest", "embed", "refresh")


def work(home: Path, job: str, path: Path, seed: int, started) -> None:
    with medkg.connect(home) as kg, suppress(medkg.MedkgError):
        kg.counts()
        started.set()
        if job == "ingest":
            kg.ingest.triples(path)
        elif job == "embed":
            kg.embed(recipe=RECIPE, seed=seed)
        else:
            kg.refresh()


def read(kg, finished: threading.Event, faults: list[str], server_down: threading.Event) -> None:
    """Another seed gives unrelated vectors, so a mixed space would give unrelated neighbours."""
    while not finished.wait(0.02):
        was_down = server_down.is_set()
        try:
            rows = kg.cypher(NEIGHBOURS, {"id": "m0_0"})
        except medkg.MedkgError as error:
            if not (was_down or server_down.is_set()):
                faults.append(f"a reader failed: {error}")
        else:
            if len(rows) < 10 or sum(key.startswith("m0_") for key in rows["id"]) < 8:
                faults.append(f"a reader got {list(rows['id'])}")


def check_converged(kg, expected: set) -> list[str]:
    kg.refresh(force=True)
    space = find_space(kg._database, "default")
    run, faults = Run(kg.home, space), []
    stored = dict(write(kg, f"MATCH (n:Entity) RETURN n.id, n.{space.index}"))
    if facts(kg).keys() != expected:
        faults.append("facts were lost")
    if not all(
        vector and np.allclose(vector, run.vectors[run.rows[key]]) for key, vector in stored.items()
    ):
        faults.append("the stored vectors are not the served run's")
    if kg.refresh().outcome != "unchanged" or len(
        entities_with_vector(kg._database, space.index)
    ) != len(stored):
        faults.append("a rerun did not converge")
    if len(write(kg, "SHOW VECTOR INDEXES YIELD name")) > 2:
        faults.append("an old index was left")
    return faults


def survive_kills(kg, folder: Path, kills: int, server_every: int) -> list[str]:
    """Returns what went wrong. Each kill falls at a random share of the time that its job takes."""
    draw, triples, faults = random.Random(0), grouped_triples(), []
    kg.ingest.triples(table(folder / "first.tsv", *triples))
    kg.embed(recipe=RECIPE)
    context, took, landed = multiprocessing.get_context("forkserver"), {}, Counter()
    context.set_forkserver_preload(
        [
            "tests.helpers",
            "medkg.api",
            "medkg.spaces.embed",
            "medkg.spaces.refresh.reembedding",
            "medkg.ingest.loading",
            "medkg.embeddings.data.dgl_backend",
        ]
    )
    finished, server_down = threading.Event(), threading.Event()
    reader = threading.Thread(target=read, args=(kg, finished, faults, server_down))
    reader.start()
    try:
        for number in range(len(JOBS) + kills):
            job, started = JOBS[number % len(JOBS)], context.Event()
            added = [
                (f"n{number}", f"r{slot % 3}", f"t{1 + number % 11}_{slot}") for slot in range(5)
            ]
            path, triples = table(folder / f"more{number}.tsv", *added), triples + added
            if job != "ingest":
                kg.ingest.triples(path)
            process = context.Process(target=work, args=(kg.home, job, path, number, started))
            process.start()
            started.wait()
            began = time.perf_counter()
            # Each job runs whole once, to time it.
            process.join(draw.uniform(0, 0.9 * took[job]) if job in took else None)
            if job not in took:
                took[job] = time.perf_counter() - began
            elif (number - len(JOBS) + 1) % server_every:
                landed[f"{job}, client"] += process.is_alive()
                process.kill()
            else:
                landed[f"{job}, server"] += process.is_alive()
                server_down.set()
                os.kill(pid := kg.db.status().pid, signal.SIGKILL)
                while is_alive(pid):
                    time.sleep(0.01)
            process.join()
            if server_down.is_set():
                kg.db.start()
                kg.cypher("RETURN 1")
                server_down.clear()
            if job == "ingest":
                kg.ingest.triples(path)
            faults += check_converged(kg, {(h, r.upper(), t) for h, r, t in triples})
    finally:
        finished.set()
        reader.join()
    print("Kills that met a running job:", dict(landed))
    return faults


def survive_a_full_disk(disk: Path) -> list[str]:
    with tempfile.TemporaryDirectory(dir=disk) as home, kept_graph(home) as kg:
        triples, filler = grouped_triples(), Path(home, "filler")
        kg.ingest.triples(table(Path(home, "first.tsv"), *triples))
        kg.embed(recipe=RECIPE)
        more = table(Path(home, "more.tsv"), ("new", "r0", "t1_0"))
        with suppress(OSError), filler.open("wb", buffering=0) as file:
            while file.write(bytes(4096)):
                pass
        for job in (lambda: kg.ingest.triples(more), lambda: kg.embed(recipe=RECIPE), kg.refresh):
            try:
                print("With the disk full:", job())
            except (medkg.MedkgError, OSError) as error:
                print("With the disk full:", error)
        filler.unlink()
        kg.db.stop()
        kg.ingest.triples(more)
        return check_converged(
            kg, {(h, r.upper(), t) for h, r, t in [*triples, ("new", "r0", "t1_0")]}
        )


if __name__ == "__main__":
    found = []
    if count := int(sys.argv[1]) if sys.argv[1:] else 50:
        with fresh_graph() as graph:
            found += survive_kills(graph, graph.home, count, server_every=5)
        report("Faults under kills", len(found), at_most=0)
    if disk := os.environ.get("MEDKG_SMALL_DISK"):
        found += survive_a_full_disk(Path(disk))
    print(*found, sep="\n")
    report("Faults", len(found), at_most=0)
