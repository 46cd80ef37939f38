import hashlib
import json
import socket
import stat
import time

import psutil
import pytest

import medkg
from medkg.database import jars
from medkg.database.server import is_alive
from medkg.progress import silent
from medkg.settings import cache_folder
from tests.helpers import facts, medkg_process, table, write


def test_a_new_home_survives_a_race_a_kill_and_a_taken_port(own_home, tmp_path):
    assert not own_home.db.status().running
    local = {"MEDKG_HOME": own_home.home, "NEO4J_URI": ""}
    racers = [medkg_process("db", "start", "--json", **local) for _ in range(2)]
    first, second = (json.loads(racer.communicate()[0]) for racer in racers)
    assert first == second
    assert first["running"]

    status = own_home.db.status()
    server = psutil.Process(status.pid)
    listening = [c.laddr for c in server.net_connections() if c.status == psutil.CONN_LISTEN]
    assert [address.ip.removeprefix("::ffff:") for address in listening] == ["127.0.0.1"]
    assert stat.S_IMODE(status.password_file.stat().st_mode) == 0o600
    assert status.password_file.read_text() not in " ".join(server.cmdline())
    reporting = "SHOW SETTINGS 'dbms.usage_report.enabled', 'client.allow_telemetry' YIELD value"
    assert write(own_home, reporting) == [["false"], ["false"]]

    own_home.ingest.triples(table(tmp_path / "t.tsv", ("a", "r", "b")))
    server.kill()
    while is_alive(server):
        time.sleep(0.05)
    with socket.create_server(("127.0.0.1", listening[0].port), reuse_port=False):
        assert list(own_home.cypher("MATCH (n:Entity) RETURN n.id ORDER BY n.id")["n.id"]) == [
            "a",
            "b",
        ]
        assert own_home.db.status().uri != status.uri
    assert not own_home.db.stop().running


def test_an_interrupted_download_is_completed_and_a_wrong_one_refused(tmp_path):
    whole = jars.fetch_jars(cache_folder(), silent)
    pin = next(line for line in jars.PINS.read_text().splitlines() if "/neo4j/neo4j/" in line)
    pins = tmp_path / "pins"
    pins.write_text(pin)
    folder = jars.fetch_jars(tmp_path, silent, pins)
    (jar,) = folder.iterdir()
    jar.write_bytes(b"cut short")
    folder.rename(folder.with_name(folder.name + ".partial"))
    assert jars.fetch_jars(tmp_path, silent, pins) == folder
    assert jar.read_bytes() == (whole / jar.name).read_bytes()

    pins.write_text(f"{pin.split()[0]} {hashlib.sha256(b'other').hexdigest()}")
    with pytest.raises(medkg.DatabaseError, match="pinned SHA-256"):
        jars.fetch_jars(tmp_path, silent, pins)


@pytest.fixture
def own_server(kg, monkeypatch, tmp_path):
    """The test server, reached as a user's own."""
    status = kg.db.status()
    monkeypatch.setenv("MEDKG_HOME", str(tmp_path / "client"))
    monkeypatch.setenv("NEO4J_URI", status.uri)
    if status.password_file:
        monkeypatch.setenv("NEO4J_PASSWORD", status.password_file.read_text())
    with medkg.connect() as graph:
        yield graph


def test_a_users_server_keeps_what_it_had(own_server, tmp_path):
    write(own_server, "CREATE (:Disease {name: 'mine'})-[:R]->(:Person)")
    own_server.ingest.triples(table(tmp_path / "t.tsv", ("a", "r", "b")), replace=True)
    assert facts(own_server) == {("a", "R", "b"): ["t"]}
    assert write(own_server, "MATCH (d:Disease)-[:R]->(:Person) RETURN d {.*}") == [
        [{"name": "mine"}]
    ]
    assert own_server.db.status().running
    assert not (own_server.home / "neo4j").exists()
    with pytest.raises(medkg.InputError, match="does not manage"):
        own_server.db.stop()


def test_a_clash_of_labels_is_refused_before_any_write(own_server, tmp_path):
    write(own_server, "CREATE (:Entity {title: 'mine'})")
    with pytest.raises(medkg.DatabaseError, match=":Entity nodes that medkg did not create"):
        own_server.ingest.triples(table(tmp_path / "t.tsv", ("a", "r", "b")))
    assert write(own_server, "MATCH (n) RETURN count(n)") == [[1]]


def test_a_newer_schema_is_refused_on_connecting(own_server, kg):
    write(kg, "CREATE (:MedkgSchema {id: 'medkg', version: 99})")
    with pytest.raises(medkg.DatabaseError, match="schema version 99"):
        own_server.cypher("RETURN 1")


def test_bad_connection_settings_name_the_variable(own_server):
    with pytest.raises(medkg.DatabaseError, match="NEO4J_PASSWORD"):
        medkg.connect(password="wrong").cypher("RETURN 1")
    with pytest.raises(medkg.DatabaseError, match="NEO4J_URI"):
        medkg.connect(uri="not an address").cypher("RETURN 1")
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        silent_server = medkg.connect(uri=f"bolt://127.0.0.1:{unanswered.getsockname()[1]}")
        assert not silent_server.db.status().running
        with pytest.raises(medkg.DatabaseError, match="NEO4J_URI"):
            silent_server.cypher("RETURN 1")


def test_a_read_outlives_a_dropped_connection_and_cannot_write(own_server, kg):
    def connections():
        rows = write(kg, "CALL dbms.listConnections() YIELD connectionId RETURN connectionId")
        return {key for (key,) in rows}

    others, database = connections(), own_server._database
    database.read("RETURN 1")
    (own,) = connections() - others
    write(kg, "CALL dbms.killConnection($own)", own=own)
    assert database.read("RETURN 2")[0][0] == 2
    with pytest.raises(medkg.DatabaseError, match="read access mode"):
        database.read("CREATE (:Person)")


def test_a_closed_graph_says_so(own_server):
    own_server.close()
    with pytest.raises(medkg.DatabaseError, match="closed"):
        own_server.cypher("RETURN 1")


ENDLESS = """RETURN reduce(s = 0, x IN range(1, 2000000000) |
  s + reduce(t = 0, y IN range(1, 1000) | t + (x + y) % 2))"""


def test_a_query_that_never_yields_hangs_neither_its_caller_nor_a_backup(
    own_home, tmp_path, monkeypatch
):
    monkeypatch.setattr("medkg.database.server._STOP_SECONDS", 8, raising=False)
    own_home.ingest.triples(table(tmp_path / "t.tsv", ("a", "r", "b")))
    with pytest.raises(medkg.InputError, match="past its limit of 1 s"):
        own_home.cypher(ENDLESS, time_limit=1)
    stuck = own_home.db.status().pid
    assert own_home.db.backup(tmp_path / "backup.zip").graph
    assert not is_alive(stuck) and facts(own_home) == {("a", "R", "b"): ["t"]}


def test_an_entity_is_described_among_thousands_of_relations(kg, tmp_path, monkeypatch):
    rows = [("hub", f"r{i}", f"t{i % 40}") for i in range(300)]
    kg.ingest.triples(table(tmp_path / "t.tsv", *rows, ("t1", "r1", "hub"), ("hub", "r1", "hub")))
    queries, read = [], kg._database.read
    monkeypatch.setattr(kg._database, "read", lambda q, **p: queries.append(q) or read(q, **p))
    page = kg.describe("hub")
    counts = {(name, out): count for name, out, count in page.relations.to_numpy()}
    assert counts == {(f"R{i}", True): 1 for i in range(300)} | {("R1", True): 2, ("R1", False): 2}
    assert len(page.facts) == 302
    assert sum(map(len, queries)) < 3000, "the queries must not grow with the number of relations"


def test_the_home_and_its_models_are_the_owners_alone(tmp_path):
    (old := tmp_path / "old" / "models" / "cohort" / "m.safetensors").parent.mkdir(parents=True)
    old.touch()
    old.chmod(0o644), (tmp_path / "old").chmod(0o755)
    homes = [medkg.connect(tmp_path / name).home for name in ("old", "new")]
    assert [path.stat().st_mode & 0o777 for path in (*homes, old)] == [0o700, 0o700, 0o600]


def test_a_home_that_cannot_be_written_is_a_medkg_error(tmp_path):
    path = table(tmp_path / "t.tsv", ("a", "r", "b"))
    kg = medkg.connect(path / "home", uri="")  # no folder can be made there, even by root
    for call in (kg.db.start, kg.counts, lambda: kg.ingest.triples(path)):
        with pytest.raises(medkg.MedkgError, match=r"t\.tsv/home.*cannot be used"):
            call()
