import json
import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import medkg
from medkg.cli import run
from tests.helpers import medkg_process, wipe

settings.register_profile(
    "quick",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def isolated(tmp_path_factory):
    """Tests wipe graphs, so they must never reach the user's own server or home."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("NEO4J_")]:
            patch.delenv(name)
        patch.setenv("MEDKG_HOME", str(tmp_path_factory.mktemp("default home")))
        yield


@pytest.fixture(scope="session")
def data():
    if "MEDKG_TEST_DATA" not in os.environ:
        pytest.skip("MEDKG_TEST_DATA does not name the folder of real data")
    return Path(os.environ["MEDKG_TEST_DATA"]).resolve(strict=True)


@pytest.fixture(scope="session")
def scratch_graph(isolated):
    """On the default home's server, or on the one that `MEDKG_TEST_NEO4J_URI` gives up to tests."""
    with pytest.MonkeyPatch.context() as patch:
        for name in ("NEO4J_URI", "NEO4J_PASSWORD"):
            patch.setenv(name, os.environ.get(f"MEDKG_TEST_{name}", ""))
        with medkg.connect() as graph:
            yield graph
            if not os.environ["NEO4J_URI"]:
                graph.db.stop()


@pytest.fixture
def local_kg(kg):
    if os.environ["NEO4J_URI"]:
        pytest.skip("it stops or replaces the server")
    return kg


@pytest.fixture
def kg(scratch_graph):
    """An empty graph in the default home."""
    wipe(scratch_graph)
    return scratch_graph


@pytest.fixture
def own_home(tmp_path):
    """A home whose server has never run."""
    with medkg.connect(tmp_path / "höme, with spaces", uri="") as graph:
        yield graph
        graph.db.stop()


@pytest.fixture(scope="session")
def demo_run(tmp_path_factory):
    home = tmp_path_factory.mktemp("demo")
    # The demo must not touch a server of the user's own, so this address is never dialled.
    process = medkg_process("demo", "--json", MEDKG_HOME=home, NEO4J_URI="bolt://127.0.0.1:1")
    output, errors = process.communicate()
    with medkg.connect(home / "demo", uri="") as graph:
        try:
            assert process.returncode == 0, errors
            yield graph, json.loads(output)
        finally:
            graph.db.stop()


@pytest.fixture
def demo(demo_run, monkeypatch):
    """The embedded sample, which tests only read; commands see it too."""
    monkeypatch.setenv("MEDKG_HOME", str(demo_run[0].home))
    monkeypatch.setenv("NEO4J_URI", "")
    return demo_run[0]


@pytest.fixture
def cli(capsys):
    def call(*arguments):
        status = run([str(argument) for argument in arguments])
        return status, *capsys.readouterr()

    return call


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Each worker starts its own servers, so only one of them gets the tests of the demo."""
    for item in items:
        group = "demo" if "demo_run" in item.fixturenames else item.path.stem
        item.add_marker(pytest.mark.xdist_group(group))
