import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import medkg
from medkg.database.lease import Lease, hold_lease
from tests.helpers import table, write


def test_a_second_writer_is_locked_out_while_the_first_lives(kg, cli, tmp_path):
    triples = table(tmp_path / "t.tsv", ("a", "r", "b"))
    with hold_lease(kg._database, "the first job", seconds=1.5):
        time.sleep(2)  # past its first expiry
        status, _, errors = cli("ingest", "triples", triples)
        assert status == 3
        assert "the first job is writing" in errors
    assert cli("ingest", "triples", triples)[0] == 0


def test_an_expired_holder_cannot_commit(kg):
    late = Lease(kg._database, "late", seconds=0.05)
    late.take()
    time.sleep(0.1)
    with hold_lease(kg._database, "next"), pytest.raises(medkg.LockedError, match="expired"):
        late.write("CREATE (:Late)")
    assert write(kg, "MATCH (n:Late) RETURN n") == []


def test_one_of_many_contenders_wins(kg):
    def contend(_):
        try:
            Lease(kg._database, "contender").take()
        except medkg.LockedError:
            return False
        return True

    with ThreadPoolExecutor(6) as pool:
        assert sum(pool.map(contend, range(6))) == 1
