"""Replicas on one real PostgreSQL agree, whatever happens to them or to it."""
import random
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest

import format_1
from harness import StartupError, edges, eventually, fails, run, wait_until
from ledger import Ledger, converge, pairs, whole_state
from postgres import url_of


@pytest.fixture
def replica(database, serve):
    return lambda *flags: serve("--postgres", database.url, *flags)


def test_no_write_is_lost_to_kills_a_restart_or_a_failover(postgres, serve):
    primary = postgres()
    standby = postgres(primary)
    primary.wait_for_standbys(True)
    # The standby comes first, so the replicas have to find the writable host.
    servers = [serve("--postgres", url_of(standby, primary), "--snapshot-log-bytes", 1)
               for _ in range(3)]
    dice, ledger = random.Random(1), Ledger()

    def kill_replicas():
        for server in servers:
            ledger.await_progress()
            server.restart(kill=True)

    with ledger.writing(lambda: dice.choice(servers)):
        kill_replicas()
        primary.crash()
        primary.start()
        kill_replicas()
        ledger.await_progress()
        primary.crash()
        standby.promote()
        ledger.await_progress()
        kill_replicas()
    converge(servers)
    for server in servers:
        ledger.check(server)
        assert server.GetStats() == servers[0].GetStats()


def test_replicas_that_start_at_once_share_one_history(replica, database):
    servers = [replica() for _ in range(3)]
    for server in servers:
        server.kill()
    database.sql("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
    with ThreadPoolExecutor(len(servers)) as pool:
        revisions = set(pool.map(lambda server: server.start().GetStats().revision, servers))
    assert len(revisions) == 1


def test_racing_replicas_count_each_change_once(replica):
    servers = [replica() for _ in range(3)]
    with ThreadPoolExecutor(len(servers)) as pool:
        for number in range(30):
            batch = edges((number, f"friend{friend}") for friend in range(10))
            counts = pool.map(lambda server: server.AddEdges(edges=batch).changed_count, servers)
            assert sorted(counts) == [0, 0, 10]


def test_one_of_racing_replicas_moves_a_feed(replica):
    servers = [replica() for _ in range(3)]
    winners = []

    def move(index):
        position = f"{len(winners)}/{index}"
        try:
            servers[index].Write(changes=[{"add_edge": edges([(position, "~")])[0]}], feed={
                "name": "feed", "expected_position": "".join(winners[-1:]),
                "new_position": position})
        except grpc.RpcError as error:
            assert error.code().name == "ABORTED"
            return None
        return position

    with ThreadPoolExecutor(len(servers)) as pool:
        for _ in range(30):
            [winner] = filter(None, list(pool.map(move, range(len(servers)))))
            winners.append(winner)
    converge(servers)
    assert pairs(servers[1]) == {(winner, "~") for winner in winners}


def test_min_revision_reads_a_write_made_through_another_replica(replica):
    writer, reader = replica(), replica()
    for number in range(1, 50):
        revision = writer.AddEdges(edges=edges([("hub", number)])).revision
        assert reader.GetNode(node="hub", min_revision=revision).degree == number


def test_a_replica_that_fell_behind_the_trim_reloads(replica, database):
    writer, sleeper = replica("--snapshot-log-bytes", 1), replica()
    with sleeper.frozen():
        # Whatever it asked for just before it froze can hold no more than the first of these.
        writer.add("c-d")
        wait_until(lambda: database.sql("SELECT count(*) FROM mutuals_log") == "0")
        writer.add("e-f")
        wait_until(lambda: database.sql("SELECT count(*) FROM mutuals_log") == "0")
    converge([writer, sleeper])
    assert pairs(sleeper) == {("c", "d"), ("e", "f")}
    assert sleeper.metric("mutuals_reloads_total") >= 1


def test_a_trim_that_was_interrupted_is_finished(replica, database):
    server = replica("--snapshot-log-bytes", 1)
    database.sql("CREATE RULE keep AS ON DELETE TO mutuals_log DO INSTEAD NOTHING")
    server.add("a-b")
    wait_until(lambda: database.sql("SELECT sequence FROM mutuals_snapshot") == "1")
    server.kill()
    database.sql("DROP RULE keep ON mutuals_log")
    assert database.sql("SELECT count(*) FROM mutuals_log") == "1"
    server.start()
    wait_until(lambda: database.sql("SELECT count(*) FROM mutuals_log") == "0")


def test_an_outage_stops_writes_at_once_and_reads_after_max_staleness(replica, database):
    patient, strict = replica(), replica("--max-staleness", 0.5)
    patient.add("a-b")
    database.crash()
    with fails("UNAVAILABLE"):
        patient.AddEdges(edges=edges("c-d"))
    wait_until(lambda: strict.health() == "NOT_SERVING" and
               patient.metric("mutuals_replica_lag_seconds") > 0.5)
    with fails("UNAVAILABLE", "--max-staleness"):
        strict.GetNode(node="a")
    assert patient.health() == "SERVING"
    assert pairs(patient) == {("a", "b")}

    database.start()
    revision = eventually(lambda: patient.AddEdges(edges=edges("e-f"))).revision
    assert eventually(lambda: strict.GetNode(node="e", min_revision=revision)).node_known
    wait_until(lambda: strict.health() == "SERVING")


@pytest.mark.parametrize("replacements", [0, 1, 2])
def test_a_replica_reloads_when_the_log_has_lost_or_replaced_records(
        postgres, serve, replacements):
    primary = postgres()
    serve("--postgres", primary.url).add("kept-~")
    standby = postgres(primary)
    standby.crash()
    server = serve("--postgres", url_of(primary, standby))
    server.add("lost-~")
    with server.frozen():
        primary.crash()
        standby.start().promote()
        other = serve("--postgres", standby.url)
        for number in range(replacements):
            other.add([(number, "~")])
    wait_until(lambda: server.metric("mutuals_reloads_total") == 1)
    assert eventually(lambda: pairs(server)) == pairs(other)
    assert ("lost", "~") not in pairs(server) and ("kept", "~") in pairs(server)


@pytest.mark.parametrize("blob, message", [("01fe00", "damaged"), ("03fc00", "newer Mutuals")])
def test_a_record_that_cannot_be_applied_stops_a_replica_serving(replica, database, blob, message):
    server = replica()
    database.sql(f"""
        INSERT INTO mutuals_log (sequence, stamp, bytes_before, blob) VALUES (1, 1, 0, '\\x{blob}');
        UPDATE mutuals_tip SET sequence = 1, stamp = 1, log_bytes = 3""")
    wait_until(lambda: server.health() == "NOT_SERVING")
    with fails("UNAVAILABLE", message):
        server.GetNode(node="a")
    with pytest.raises(StartupError, match=message):
        replica()


def test_a_backup_moves_a_graph_between_the_stores(replica, serve, database, tmp_path):
    assert run("restore", format_1.FILES / "backup", "--postgres", database.url).returncode == 0
    with pytest.raises(StartupError, match="start with --follows"):
        replica()
    shared = replica("--follows")
    assert shared.GetStats().edge_count == 14
    shared.add("new>ann")
    shared.output("backup", tmp_path / "backup")
    assert run("restore", tmp_path / "backup", "--data-dir", tmp_path / "data").returncode == 0
    assert whole_state(serve("--data-dir", tmp_path / "data", "--follows")) == whole_state(shared)


def test_an_emptied_store_stops_a_replica_until_a_backup_is_restored(replica, database, tmp_path):
    server = replica()
    server.add("a-b b-c")
    server.output("backup", tmp_path / "backup")
    database.sql("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
    wait_until(lambda: server.health() == "NOT_SERVING")
    assert run("restore", tmp_path / "backup", "--postgres", database.url).returncode == 0
    assert eventually(server.GetStats).edge_count == 2


def test_no_password_reaches_the_log(serve, database):
    server = serve("--postgres", database.url.replace("test@", "test:hunter2@"))
    database.crash()
    wait_until(lambda: "PostgreSQL: " in server.log())
    with pytest.raises(StartupError, match="malformed") as refusal:
        serve("--postgres", database.url.replace("test@", "test:hunter2%zz@"))
    assert "hunter2" not in server.log() + str(refusal.value)
