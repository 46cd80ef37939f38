"""A home and a backup that a released medkg wrote give the same results with this one."""

import json
import shutil
import tarfile
from pathlib import Path

import pytest

import medkg
from tests.helpers import write
from tests.stored_results import stored_results

SAMPLES = sorted(Path(__file__).with_name("releases").glob("*.tar.xz"))


@pytest.fixture(params=SAMPLES, ids=lambda path: path.name.removesuffix(".tar.xz"))
def released(request, tmp_path):
    with tarfile.open(request.param) as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path


def assert_as_stored(kg, folder, names=None):
    """A CPU with no bfloat16 encodes a little differently, hence the tolerance."""
    stored, found = json.loads((folder / "results.json").read_text()), stored_results(kg, folder)
    for name in names or stored:
        assert [label for label, _ in found[name]] == [label for label, _ in stored[name]], name
        assert dict(found[name]) == pytest.approx(dict(stored[name]), abs=0.02), name


def test_a_home_opens_and_its_models_outlive_retraining(released):
    with medkg.connect(released / "home", uri="") as kg:
        try:
            assert_as_stored(kg, released)
            assert kg.refresh().outcome == "unchanged"
            write(kg, "MATCH (n:Entity {id: 'HMDB0000122'}) SET n.smiles = 'OCC1OC(O)CCC1'")
            assert kg.refresh("default").outcome == "updated"
            for _ in range(2):
                assert kg.refresh("mkgm", full=True, force=True).outcome == "retrained"
            assert_as_stored(kg, released, ["answers", "diagnoses"])
        finally:
            kg.db.stop()


def test_a_backup_restores(local_kg, released):
    shutil.rmtree(local_kg.home / "models", ignore_errors=True)
    try:
        assert local_kg.db.restore(released / "backup.zip", replace=True).models == 2
        assert_as_stored(local_kg, released)
    finally:
        shutil.rmtree(local_kg.home / "models", ignore_errors=True)
