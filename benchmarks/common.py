"""What the benchmarks share: real data, scratch homes, timed commands and the table of targets."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import psutil

import medkg

WORK = Path(os.environ.get("MEDKG_BENCHMARK_WORK", Path(__file__).with_name("work")))


def data_folder() -> Path:
    if "MEDKG_TEST_DATA" not in os.environ:
        sys.exit("Set MEDKG_TEST_DATA to the folder of real data: see docs/development.md")
    WORK.mkdir(exist_ok=True)
    return Path(os.environ["MEDKG_TEST_DATA"])


@contextmanager
def fresh_graph() -> Iterator[medkg.KnowledgeGraph]:
    """An empty home, with its server just started."""
    with tempfile.TemporaryDirectory(dir=WORK) as home, kept_graph(home) as kg:
        yield kg


@contextmanager
def kept_graph(name: str) -> Iterator[medkg.KnowledgeGraph]:
    """A home that later runs find as this one left it."""
    with medkg.connect(WORK / name, uri="") as kg:
        try:
            kg.db.start()
            yield kg
        finally:
            kg.db.stop()


@contextmanager
def hmdb25k_graph() -> Iterator[medkg.KnowledgeGraph]:
    with kept_graph("hmdb25k") as kg:
        if kg.cypher("MATCH (n:Metabolite) RETURN 1 LIMIT 1").empty:
            kg.ingest.hmdb(data_folder() / "hmdb25k" / "hmdb25k_metabolites.xml.gz")
        yield kg


@dataclass
class Command:
    seconds: float
    peak_gb: float  # of the Python process, without Neo4j's
    output: str

    @property
    def result(self):
        return json.loads(self.output)


def command(home: Path, *arguments: object, **environment: str) -> Command:
    """Run `medkg` as a user would, start-up included."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("NEO4J_")}
    with tempfile.TemporaryFile("w+") as output:
        started, peak = time.perf_counter(), 0
        process = psutil.Popen(
            [sys.executable, "-m", "medkg", *map(str, arguments)],
            env=inherited | {"MEDKG_HOME": str(home)} | environment,
            stdout=output,
        )
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, process.memory_info().rss)
            time.sleep(0.005 if time.perf_counter() - started < 2 else 0.05)
        seconds = time.perf_counter() - started
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, arguments)
        output.seek(0)
        return Command(seconds, peak / 1e9, output.read())


def report(what: str, value: float, at_most: float | None = None, at_least: float | None = None):
    verdict = ""
    if at_most is not None:
        verdict = f"target <= {at_most:g}: {'met' if value <= at_most else 'MISSED'}"
    if at_least is not None:
        verdict = f"target >= {at_least:g}: {'met' if value >= at_least else 'MISSED'}"
    print(f"{what:<62}{value:>10.4g}  {verdict}", flush=True)


def recall_at_10(scores, cosines) -> float:
    """Return the share of ten results that are as near as the exact tenth, so that ties count."""
    tenth = (1 + np.partition(cosines, -10)[-10]) / 2
    return float((scores >= tenth - 1e-6).sum() / 10)
