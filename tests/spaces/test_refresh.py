import json
import resource
import signal
import zipfile
from dataclasses import replace
from datetime import datetime
from itertools import pairwise
from unittest.mock import Mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from safetensors.torch import load_file, save_file

import medkg
from benchmarks.faults import survive_kills
from medkg.database.lease import hold_lease
from medkg.io.images import content_hash
from medkg.jobs import schedule
from medkg.spaces.store.registry import find_space
from medkg.spaces.store.runs import Run
from tests.helpers import grouped_triples, medkg_process, node, table, write

PLAIN = medkg.Recipe(model="rotate", dimension=32, epochs=15)
JOINT = medkg.Recipe(dimension=32, epochs=12, fusion="joint")
ADD = """
CREATE (n:Entity {id: $id, smiles: $smiles}) WITH n UNWIND range(0, 4) AS slot
MATCH (t:Entity {id: 't3_' + slot}) CREATE (n)-[:$('R' + slot % 3)]->(t)
"""
SMILES = ["C" * (1 + group % 4) + "NOS"[group % 3] + "C" * (group // 4) for group in range(12)]


def load(kg, tmp_path):
    triples = grouped_triples()
    members = sorted({head for head, _, _ in triples})
    rows = [(name, SMILES[int(name[1:].split("_")[0])]) for name in members]
    entities = table(tmp_path / "e.tsv", ("id", "smiles"), *rows)
    kg.ingest.triples(table(tmp_path / "t.tsv", *triples), entities=entities)


def served(kg):
    """What the index holds, which must be exactly the served run."""
    space = find_space(kg._database, "default")
    query = f"MATCH (n:Entity) WHERE n.{space.index} IS NOT NULL RETURN n.id, n.{space.index}"
    stored, run = dict(write(kg, query)), Run(kg.home, space)
    assert all(np.allclose(vector, run.vectors[run.rows[key]]) for key, vector in stored.items())
    return stored


@pytest.mark.parametrize(
    "recipe",
    [PLAIN, JOINT, replace(JOINT, fusion="split"), replace(PLAIN, model="mri-transr")],
    ids=lambda r: f"{r.model} {r.fusion}",
)
def test_edits_in_plain_cypher_move_only_what_they_touch(kg, tmp_path, recipe):
    load(kg, tmp_path)
    first, before = kg.embed(recipe=recipe), served(kg)
    assert kg.refresh().spaces == [medkg.SpaceRefresh("default", "unchanged", first.run)]

    write(kg, ADD, id="new", smiles=SMILES[3])
    write(kg, "MATCH (n:Entity {id: 'm7_0'}) DETACH DELETE n")
    write(kg, "MATCH (n:Entity {id: 'm9_0'}) SET n.smiles = 'c1ccccc1'")
    (result,) = kg.refresh().spaces
    fused, after = recipe.model.startswith("mri"), served(kg)
    assert result.outcome == "updated"
    assert [result.changes[f"{what}_entities"] for what in ("new", "deleted", "changed")] == [
        1,
        1,
        fused,
    ]
    assert after.keys() == before.keys() - {"m7_0"} | {"new"}
    moved = {key for key in before if key in after and after[key] != before[key]}
    assert ("m9_0" in moved) == fused and all(key[:2] in ("t3", "t7") for key in moved - {"m9_0"})
    assert kg.predict("new", "r2", top=1)["id"][0] == "t3_5"
    assert {key[:2] for key in kg.similar("new", top=5)["id"]} <= {"m3", "t3"}
    assert kg.refresh().outcome == "unchanged"

    assert kg.spaces.rollback() == first.run
    assert served(kg) == {key: before[key] for key in before.keys() - {"m7_0"}}
    assert list(kg.spaces.history()["outcome"]) == ["rolled back", "updated", "published"]


def test_much_change_retrains_and_a_worse_run_is_rejected(kg, cli, tmp_path):
    load(kg, tmp_path)
    first = kg.embed(recipe=PLAIN).run
    # An entity that is made again has the same facts, and no vector.
    write(kg, f"MATCH (n:Entity {{id: 'm0_0'}}) REMOVE n.medkg_embedding_{first}")
    assert kg.refresh().outcome == "updated" and "m0_0" in served(kg)

    write(kg, "MATCH (a:Entity {id: 'm0_0'}), (b:Entity {id: 'm0_1'}) CREATE (a)-[:LIKES]->(b)")
    (result,) = kg.refresh().spaces
    assert (result.outcome, result.reason) == ("retrained", "the graph has a new relation")
    assert result.drift < 0.3, "a fresh start would give about 1"
    good = served(kg)

    pairs = np.random.default_rng(0).integers(0, (12, 25, 12, 6), (9000, 4))
    noise = {
        (f"m{g}_{m}", f"r{s % 3}", f"t{other}_{s}")
        for g, m, other, s in pairs
        if other != g and m > 1
    }
    kg.ingest.triples(table(tmp_path / "noise.tsv", *sorted(noise)))
    status, output, _ = cli("refresh", "--json", "--time-limit", 0.01)
    assert (status, json.loads(output)["outcome"], served(kg)) == (4, "rejected", good)
    assert kg.refresh(force=True, time_limit=0.01).outcome == "retrained"
    assert served(kg) != good
    kg.spaces.rollback()
    assert served(kg) == good


def test_a_change_of_encoder_starts_a_generation_that_refresh_keeps_to(kg, tmp_path):
    load(kg, tmp_path)
    brief = replace(JOINT, epochs=1)
    kg.embed(recipe=brief)
    second = kg.embed(recipe=replace(brief, smiles_encoder=brief.text_encoder))
    write(kg, ADD, id="new", smiles="CCCCCCO")
    assert kg.refresh().outcome == "updated" and "new" in served(kg)
    space = find_space(kg._database, "default")
    assert space.index.endswith(second.run)
    assert Run(kg.home, space).manifest.widths == {"smiles": 384}


def test_a_run_of_format_1_and_its_graph_still_open(kg, tmp_path):
    load(kg, tmp_path)
    folder = kg.home / "runs" / kg.embed(recipe=replace(JOINT, fusion="learned")).run
    expected = kg.predict("m0_0", "r0")
    tensors = {name: x.clone() for name, x in load_file(folder / "weights.safetensors").items()}
    del tensors["triples"]
    save_file(tensors, folder / "weights.safetensors")
    manifest = json.loads((folder / "run.json").read_text())
    manifest["files"]["weights.safetensors"] = content_hash(folder / "weights.safetensors")
    manifest["recipe"]["frequency_power"], manifest["format_version"] = 0.75, 1
    del manifest["changed_share"]
    (folder / "run.json").write_text(json.dumps(manifest))
    old = "MATCH (s:EmbeddingSpace), (m:MedkgSchema), (r:MedkgRun) SET m.version = 1, s.checksum = $sum REMOVE s.fingerprint, s.modalities DELETE r"
    write(kg, old, sum=content_hash(folder / "run.json"))
    with medkg.connect() as later:
        assert later.predict("m0_0", "r0").equals(expected)
        assert [later.refresh().outcome for _ in range(2)] == ["retrained", "unchanged"]
    assert write(kg, "MATCH (m:MedkgSchema) RETURN m.version") == [[2]]


def test_a_query_in_flight_keeps_its_generation(kg, tmp_path, monkeypatch):
    monkeypatch.setattr("medkg.spaces.store.cleanup._PATIENCE_SECONDS", 0.2)
    load(kg, tmp_path)
    brief = replace(PLAIN, epochs=1)
    kg.embed(recipe=brief)
    with kg._database.session() as session, session.begin_transaction() as tx:
        (index,) = tx.run("MATCH (s:EmbeddingSpace) RETURN s.index").value()
        kg.embed(recipe=brief), kg.embed(recipe=brief)
        late = "MATCH (n:Entity {id: 'm0_0'}) CALL db.index.vector.queryNodes($i, 5, n[$i]) YIELD node RETURN node.id"
        assert len(tx.run(late, i=index).value()) == 5
    kg.refresh()
    assert [index] not in write(kg, "SHOW VECTOR INDEXES YIELD name")


def test_a_failed_or_locked_run_does_not_end_the_schedule(kg, cli, tmp_path, monkeypatch):
    monkeypatch.setattr(schedule, "_wait_until", lambda *_: None)
    load(kg, tmp_path)
    manifest = kg.home / "runs" / kg.embed(recipe=replace(PLAIN, epochs=1)).run / "run.json"
    write(kg, ADD, id="new", smiles=None)
    reports = kg.refresh_on("@daily")
    with hold_lease(kg._database, "another host"):
        assert (next(reports).outcome, cli("refresh")[0]) == ("locked", 3)
    manifest.rename(tmp_path / "away")
    assert (next(reports).outcome, cli("refresh")[0]) == ("failed", 1)
    assert "is missing" in kg.spaces.history()["reason"][0]
    (tmp_path / "away").rename(manifest)

    # No file may grow, as on a full disk.
    limit = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2000, limit[1]))
    try:
        full = next(reports)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limit)
    assert "cannot be written" in full.spaces[0].reason
    assert next(reports).outcome == "updated" and "new" in served(kg)

    process = medkg_process("refresh", "--schedule", "0 3 1 1 *")
    assert "The next refresh is at" in process.stderr.readline()
    process.send_signal(signal.SIGTERM)
    assert (process.communicate()[1], process.returncode) == ("", 0)


@given(st.sets(st.integers(0, 7), min_size=1), st.none() | st.integers(1, 28), st.integers(1, 28))
def test_days_are_read_as_cron_reads_them(weekdays, day, today):
    cron = f"30 2 {day or '*'} * {','.join(map(str, weekdays))}"
    now = datetime(2030, 1, today, 12).astimezone()
    later = [datetime.fromordinal(now.toordinal() + i) for i in range(1, 9)]
    due = next(d for d in later if d.day == day or {d.isoweekday(), d.isoweekday() % 7} & weekdays)
    assert schedule.next_time(cron, now).replace(tzinfo=None) == due.replace(hour=2, minute=30)


@pytest.mark.parametrize(
    "cron", ["", "* * *", "61 * * * *", "* * * * 8", "0 0 31 2 *", "@reboot", "* * * * * *"]
)
def test_a_bad_schedule_is_refused(cron):
    with pytest.raises(medkg.InputError, match="not a usable cron expression"):
        schedule.next_time(cron, datetime.now().astimezone())


def test_a_backup_restores_the_same_searches(local_kg, tmp_path, monkeypatch):
    kg = local_kg
    load(kg, tmp_path)
    backed_up = kg.embed(recipe=replace(JOINT, epochs=2)).run
    searches = [
        lambda g: g.similar("m0_0"),
        lambda g: g.similar(smiles="CCO"),
        lambda g: g.predict("m1_1", "r1"),
    ]
    expected, path = [search(kg) for search in searches], tmp_path / "backup.zip"
    assert kg.db.backup(path).graph and path.stat().st_mode & 0o077 == 0
    write(kg, "MATCH (n:Entity {id: 'm0_0'}) DETACH DELETE n")
    with pytest.raises(medkg.InputError, match="exists already"):
        kg.db.backup(path)
    (cut := tmp_path / "cut.zip").write_bytes(path.read_bytes()[:-99])
    with zipfile.ZipFile(newer := tmp_path / "newer.zip", "w") as archive:
        archive.writestr("medkg-backup.json", '{"format_version": 99}')
    for file, message in ((cut, "not a whole"), (newer, "newer medkg"), (path, "pass --replace")):
        with pytest.raises(medkg.InputError, match=message):
            kg.db.restore(file)

    # The job after a killed restore deletes the runs that it left, and no others.
    kg.spaces.drop("default")
    current = kg.embed(recipe=replace(PLAIN, epochs=1)).run
    folders = [kg.home / "runs" / run for run in (backed_up, current)]
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(kg._database.server, "replace_database", Mock(side_effect=KeyboardInterrupt))
        kg.db.restore(path, replace=True)
    assert [folder.exists() for folder in folders] == [True, True]
    assert kg.refresh().outcome == "unchanged"
    assert [folder.exists() for folder in folders] == [False, True]

    kg.db.restore(path, replace=True)
    assert [folder.exists() for folder in folders] == [True, False]
    assert all(search(kg).equals(rows) for search, rows in zip(searches, expected, strict=True))

    status = kg.db.status()
    with medkg.connect(
        tmp_path / "host", uri=status.uri, password=status.password_file.read_text()
    ) as other:
        with pytest.raises(medkg.DatabaseError, match="is missing"):
            searches[2](other)
        assert not other.db.restore(path).graph
        assert searches[2](other).equals(expected[2])


def test_killed_jobs_leave_a_whole_space(local_kg, tmp_path):
    assert survive_kills(local_kg, tmp_path, kills=3, server_every=3) == []


@pytest.mark.parametrize(
    ("cron", "due"),
    [
        ("0 */24 * * *", "2030-01-02 00:00"),
        ("@midnight", "2030-01-02 00:00"),
        ("*/60 * * * *", "2030-01-01 13:00"),
        ("@annually", "2031-01-01 00:00"),
        ("0 3 * * SAT-SUN", "2030-01-05 03:00"),
        ("0 3 * * 0-0", "2030-01-06 03:00"),
    ],
)
def test_what_cron_accepts_is_accepted(cron, due):
    assert f"{schedule.next_time(cron, datetime(2030, 1, 1, 12).astimezone()):%F %R}" == due


def test_small_edits_add_up_until_the_vector_moves(kg, tmp_path):
    load(kg, tmp_path)
    members = [f"m{group}_{member}" for group in range(6) for member in range(12)]
    kg.ingest.triples(table(tmp_path / "hub.tsv", *((m, "r0", "hub") for m in members[:50])))
    kg.embed(recipe=PLAIN)
    add = "MATCH (m:Entity {id: $id}), (t:Entity {id: 'hub'}) CREATE (m)-[:R0]->(t)"
    vectors = [served(kg)["hub"]]
    for member in members[50:56]:  # each is 2% of the hub's facts
        write(kg, add, id=member)
        assert kg.refresh().outcome == "updated"
        vectors.append(served(kg)["hub"])
    assert [after != before for before, after in pairwise(vectors)] == [False, False, True] * 2


def test_content_set_in_cypher_is_learned(kg, tmp_path):
    load(kg, tmp_path)
    kg.embed(recipe=replace(JOINT, epochs=2, fusion="learned"))
    before = served(kg)["t0_0"]
    write(kg, "MATCH (n:Entity {id: 't0_0'}) SET n.smiles = 'CCO', n.image = 'my scan.png'")
    (result,) = kg.refresh(force=True).spaces
    assert result.changes["changed_entities"] == 1 and served(kg)["t0_0"] != before
    assert node(kg, "t0_0")["has_modality"] == ["smiles"]


def test_a_warm_retraining_validates_only_on_facts_that_are_new(kg, tmp_path, monkeypatch):
    from medkg.spaces import training

    runs, real = [], training.train

    def train(data, *arguments):
        runs.append((data, real(data, *arguments)))
        return runs[-1][1]

    monkeypatch.setattr(training, "train", train)
    triples = grouped_triples(groups=28)
    old = [triple for triple in triples if int(triple[2][1:].split("_")[0]) < 14]
    kg.ingest.triples(table(tmp_path / "t.tsv", *old))
    kg.embed(recipe=medkg.Recipe("rotate", dimension=16))
    kg.refresh(full=True)
    (first, cold), (second, warm) = runs
    assert len(first.valid) >= 50 and not len(second.valid)
    assert warm.schedule.step == cold.schedule.step

    kg.ingest.triples(table(tmp_path / "t.tsv", *triples))
    assert kg.refresh().outcome == "retrained"
    ids = Run(kg.home, find_space(kg._database, "default")).ids
    valid = {ids[head] for head in runs[2][0].valid[:, 0]}
    assert len(valid) >= 40 and not valid & {head for head, _, _ in old}


def test_a_lagging_read_does_not_delete_the_new_run(kg, tmp_path, monkeypatch):
    """A cluster's follower answers reads from before the space pointed at its new run."""
    from medkg.database.connection import Database

    load(kg, tmp_path)
    real = Database.read

    def lagging(database, query, /, **parameters):
        if "schema.generations" in query:
            query = "MATCH (schema:MedkgSchema) UNWIND schema.generations AS run RETURN run"
        return real(database, query, **parameters)

    monkeypatch.setattr(Database, "read", lagging)
    run = kg.embed(recipe=replace(PLAIN, epochs=1)).run
    assert (kg.home / "runs" / run).exists() and "m0_0" in served(kg)
    with kg._database.session("READ") as session:
        assert session._config.bookmark_manager.get_bookmarks()
