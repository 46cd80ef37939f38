"""This module downloads the pinned Neo4j. Neo4j is under the GPLv3, so medkg ships none of it."""

import hashlib
import shutil
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from filelock import FileLock

from medkg.errors import DatabaseError
from medkg.progress import Progress

NEO4J_VERSION = "5.26.30"
PINS = Path(__file__).with_name("neo4j.lock")


def fetch_jars(cache: Path, progress: Progress, pins: Path = PINS) -> Path:
    """Return the folder of Neo4j's jars, after downloading and verifying them if it is missing.

    The folder is put in place by a rename, so it is complete whenever it exists.
    """
    pinned = pins.read_text(encoding="utf-8")
    folder = cache / f"neo4j-{NEO4J_VERSION}-{hashlib.sha256(pinned.encode()).hexdigest()[:8]}"
    if folder.exists():
        return folder
    cache.mkdir(parents=True, exist_ok=True)
    with FileLock(cache / "download.lock"):
        if not folder.exists():
            unfinished = folder.with_name(folder.name + ".partial")
            unfinished.mkdir(exist_ok=True)
            lines = pinned.splitlines()
            pool = ThreadPoolExecutor(8)
            try:
                for done, _ in enumerate(pool.map(partial(_fetch, unfinished), lines), 1):
                    progress(f"Downloading Neo4j {NEO4J_VERSION}", done, len(lines))
            finally:
                pool.shutdown(cancel_futures=True)
            shutil.move(unfinished, folder)
    return folder


def _fetch(folder: Path, pin: str) -> None:
    import requests
    from jgo.constants import MAVEN_CENTRAL_URL
    from requests.adapters import HTTPAdapter, Retry

    path, checksum = pin.split()
    jar = folder / f"{checksum[:8]}-{Path(path).name}"  # two groups may use one file name
    if jar.exists() and hashlib.sha256(jar.read_bytes()).hexdigest() == checksum:
        return
    retry = Retry(total=3, backoff_factor=0.5, status_forcelist=(429, 500, 502, 503, 504))
    try:
        with requests.Session() as session:
            session.mount("https://", HTTPAdapter(max_retries=retry))
            response = session.get(f"{MAVEN_CENTRAL_URL}/{path}", timeout=120)
        response.raise_for_status()
    except requests.RequestException as error:
        raise DatabaseError(f"cannot download Neo4j's {Path(path).name}: {error}") from error
    if hashlib.sha256(response.content).hexdigest() != checksum:
        raise DatabaseError(f"the download of {Path(path).name} does not match its pinned SHA-256")
    jar.write_bytes(response.content)
