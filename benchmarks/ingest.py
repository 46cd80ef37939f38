"""Loads at full-release scale: `python -m benchmarks.ingest [reading] [local] [peer] [uri]`."""

import statistics
import sys
import time
import zipfile

from benchmarks.common import WORK, command, data_folder, fresh_graph, report
from benchmarks.release import write_release
from benchmarks.usual_loader import load_the_usual_way
from medkg.ingest.loading import read_stages
from medkg.ingest.readers.hmdb import read_hmdb
from medkg.progress import silent


def reading_speed(path) -> float:
    times = []
    for _ in range(5):
        started = time.perf_counter()
        read_stages(lambda stage_for: read_hmdb([path], stage_for, silent), WORK)
        times.append(time.perf_counter() - started)
    for staged in WORK.glob("*.arrow"):
        staged.unlink()
    with zipfile.ZipFile(path) as archive:
        return archive.infolist()[0].file_size / 1e6 / statistics.median(times)


def first_load(path, through_uri: bool = False):
    with fresh_graph() as kg:
        status = kg.db.status()
        own = {"NEO4J_URI": status.uri, "NEO4J_PASSWORD": status.password_file.read_text()}
        run = command(kg.home, "ingest", "hmdb", path, "--json", **(own if through_uri else {}))
    print(path.name, *(run.result[key] for key in ("method", "added", "seconds")))
    return run


def main(parts: list[str]) -> None:
    data = data_folder()
    release = write_release(data, WORK / "release.xml", copies=10)
    if "reading" in parts:
        speed = reading_speed(data / "hmdb_xml" / "sweat_metabolites.zip")
        report("Reading the sweat export, MB/s (median of five)", speed, at_least=30)
    if "local" in parts:
        whole = first_load(release)
        tenth = first_load(write_release(data, WORK / "tenth.xml", copies=1, with_sweat=False))
        report("The release into the local database, s", whole.seconds, at_most=100)
        report("  Python's peak memory, GB", whole.peak_gb, at_most=1.5)
        report("  A tenth of it, s", tenth.seconds)
        report("  Times as slow as a tenth", whole.seconds / tenth.seconds, at_most=12)
    if "peer" in parts:
        with fresh_graph() as kg:
            status, started = kg.db.status(), time.perf_counter()
            facts = load_the_usual_way(
                release, status.uri, ("neo4j", status.password_file.read_text())
            )
            seconds = time.perf_counter() - started
        report(f"Whole-file parse and UNWIND ... MERGE ({facts:,} facts), s", seconds)
        if "local" in parts:
            report("  medkg is this many times as fast", seconds / whole.seconds, at_least=3)
    if "uri" in parts:
        run = first_load(release, through_uri=True)
        report("The release through NEO4J_URI, s", run.seconds)
        report("  Python's peak memory, GB", run.peak_gb, at_most=1.5)


if __name__ == "__main__":
    main(sys.argv[1:] or ["reading", "local", "peer", "uri"])
