"""Write the small home and backup that tests/test_releases.py opens with later versions.

Run it with the released medkg, from the repository's root:
`python -m scripts.write_release_sample`. It writes `tests/releases/VERSION.tar.xz`.
"""

import json
import lzma
import shutil
import tarfile
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import medkg
from medkg.demo import SAMPLE
from tests.helpers import cohort_table
from tests.stored_results import stored_results
from tests.vqa.organs import write_organ_dataset

# Caches, logs and settings are written again at need, and would name this machine's folders.
LEFT_OUT = ("*.sqlite", "*.log", "*.lock", "logs", "conf", "run", "staging")


def write_sample(folder: Path) -> None:
    organs = write_organ_dataset(folder / "organs")
    cohort_table(0).to_csv(folder / "training.csv", index=False)
    cohort_table(1, size=10).to_csv(folder / "batch.csv", index=False)
    with medkg.connect(folder / "working", uri="") as kg:
        try:
            kg.ingest.hmdb(SAMPLE)
            kg.ingest.triples(organs / "facts.tsv")
            kg.embed(recipe=medkg.Recipe(dimension=16, modalities=("smiles",)))
            untied = medkg.Recipe("transh", dimension=16, reciprocal=False, epochs=5)
            kg.embed("transh", recipe=untied)
            small = medkg.VqaRecipe(width=32, depth=1, views=1, epochs=60, learning_rate=6e-3)
            kg.vqa.train(organs, recipe=small)
            kg.cohort.fit(folder / "training.csv", label="Group", control="Healthy")
            (folder / "results.json").write_text(json.dumps(stored_results(kg, folder), indent=1))
            kg.db.backup(folder / "backup.zip")
        finally:
            kg.db.stop()
    shutil.copytree(kg.home, folder / "home", ignore=shutil.ignore_patterns(*LEFT_OUT))
    shutil.rmtree(kg.home)


def anonymous(member: tarfile.TarInfo) -> tarfile.TarInfo:
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


if __name__ == "__main__":
    target = Path("tests", "releases", f"{version('medkg')}.tar.xz")
    with TemporaryDirectory() as name, patch("socket.gethostname", return_value="host"):
        write_sample(Path(name))
        # A long dictionary stores the files that the home and the backup share only once.
        filters = [{"id": lzma.FILTER_LZMA2, "preset": 6, "dict_size": 64 << 20}]
        with (
            lzma.open(target, "wb", filters=filters) as file,
            tarfile.open(fileobj=file, mode="w") as archive,
        ):
            archive.add(name, ".", filter=anonymous)
