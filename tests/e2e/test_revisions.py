"""A revision never vouches for a write that is gone, and goes on vouching for one that is not."""
import shutil

import grpc
import pytest

import format_1
from harness import edge, edges, eventually, fails, next_revision, wait_until
from postgres import url_of

BLOCK = [{"block": edge("a", "b")}]


def check(server, kept, lost):
    """After `server` has taken more writes than were lost."""
    later = [eventually(lambda: server.add([("hub", number)])).revision for number in range(3)]
    for revision in kept, *later:
        assert server.GetNode(node="hub", min_revision=revision).degree == 3
    assert lost not in later
    with fails("FAILED_PRECONDITION", "min_revision"):
        server.SuggestFriends(node="a", min_revision=lost)
    with fails("FAILED_PRECONDITION", "min_revision"):
        server.BatchSuggestFriends(
            requests=[dict(node="a", min_revision=each) for each in (kept, lost, later[-1])])
    server.BatchSuggestFriends(
        requests=[dict(node="a", min_revision=each) for each in (kept, *later)])


@pytest.mark.parametrize("earlier_writes", [0, 1])
@pytest.mark.parametrize("witness", ["survives", "is replaced", "saw nothing"])
def test_after_a_failover_that_lost_a_write(serve, postgres, witness, earlier_writes):
    primary = postgres()
    writer = serve("--postgres", primary.url)
    for _ in range(earlier_writes):
        writer.add("a-m m-b")
    kept = writer.GetStats().revision
    standby = postgres(primary)
    standby.crash()
    server = serve("--postgres", url_of(primary, standby), "--snapshot-log-bytes", 1)
    if witness == "saw nothing":
        with server.frozen():
            # Whatever it asked for just before it froze can hold no more than the first of these.
            primary.sql("SELECT pg_terminate_backend(pid) FROM pg_stat_activity "
                        "WHERE application_name = 'mutuals'")
            lost = eventually(lambda: writer.Write(changes=BLOCK)).revision
            primary.crash()
    else:
        lost = server.Write(changes=BLOCK).revision
        primary.crash()
    if witness == "is replaced":
        server.kill()
    standby.start().promote()
    if witness == "is replaced":
        server.start()
    check(server, kept, lost)
    server.await_snapshot()
    check(serve("--postgres", standby.url), kept, lost)


@pytest.mark.parametrize("rows_only", [False, True])
def test_after_a_dump_is_loaded_over_later_writes(serve, database, rows_only):
    server = serve("--postgres", database.url)
    kept = server.add("a-m m-b").revision
    dump = database.dump(*["--data-only"] * rows_only)
    lost = server.Write(changes=BLOCK).revision
    server.kill()
    if rows_only:
        database.empty_tables()
    else:
        database.sql("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
    database.load(dump)
    check(server.start(), kept, lost)


def test_after_a_data_directory_is_put_back_from_a_copy(serve, tmp_path):
    server = serve()
    kept = server.add("a-m m-b").revision
    server.stop()
    shutil.copytree(server.data_dir, tmp_path / "copy")
    lost = server.start().Write(changes=BLOCK).revision
    restored = serve("--data-dir", tmp_path / "copy")
    check(restored, kept, lost)
    check(restored.restart(), kept, lost)


def test_after_an_accepted_loss_in_a_released_directory(serve, tmp_path):
    directory = shutil.copytree(format_1.FILES / "directory", tmp_path / "data")
    (directory / "mutuals.db-wal").unlink()
    (directory / "accept-loss").touch()
    check(serve("--data-dir", directory, "--follows"), "6ce8bfe01a9f0d5b-3", "6ce8bfe01a9f0d5b-5")


def test_a_replica_that_lags_does_not_mistake_a_new_revision_for_a_lost_one(serve, database):
    writer, reader = serve("--postgres", database.url), serve("--postgres", database.url)
    for number in range(1, 4):
        with reader.frozen():
            database.crash()
            database.start()
            revision = eventually(lambda: writer.add([("hub", number)])).revision
            read = reader.GetNode(node="hub", min_revision=revision, future=True)
        assert read.result().degree == number


def test_falling_behind_a_trimmed_log_keeps_the_revisions_prefix(serve, database):
    """Replicas of 0.1.0 know only one prefix, so a rolling upgrade depends on this."""
    writer = serve("--postgres", database.url, "--snapshot-log-bytes", 1)
    laggard = serve("--postgres", database.url, "--snapshot-log-bytes", "1GB")
    with laggard.frozen():
        before = writer.add("a-b").revision
        wait_until(lambda: writer.add("c-d")
                   and database.sql("SELECT count(*) FROM mutuals_log WHERE sequence < 3") == "0")
    after = eventually(lambda: laggard.add("e-f")).revision
    assert laggard.metric("mutuals_reloads_total") == 1
    assert after.split("-")[0] == before.split("-")[0]


def test_a_queued_read_checks_its_revision_again_after_a_reload(serve, database):
    server = serve("--postgres", database.url, "--threads", 1, "--snapshot-log-bytes", "1GB")
    server.add(("hub", leaf) for leaf in range(200_000))
    sequence, stamp = database.sql("SELECT sequence, stamp FROM mutuals_tip").split("|")
    lost = server.Write(changes=BLOCK).revision

    costly = dict(node="0", scorer="SCORER_JACCARD")
    ahead = [server.BatchSuggestFriends(requests=[costly] * 1000, future=True) for _ in range(3)]
    started = "grpc_server_started_total"
    wait_until(lambda: server.metric(started, grpc_method="BatchSuggestFriends") == 3)
    queued = server.SuggestFriends(**costly, min_revision=lost, future=True)
    wait_until(lambda: server.metric(started, grpc_method="SuggestFriends") == 1)
    database.sql(f"""DELETE FROM mutuals_log WHERE sequence > {sequence};
                     UPDATE mutuals_tip SET sequence = {sequence}, stamp = {stamp}""")
    eventually(lambda: server.AddEdges(edges=edges("c-d")))
    assert server.metric("mutuals_reloads_total") == 1 and not queued.done()
    for call in ahead:
        call.cancel()
    assert queued.code() == grpc.StatusCode.FAILED_PRECONDITION


@pytest.mark.parametrize("ending", ["deadline", "cancel"])
def test_a_read_that_nobody_awaits_gives_up_its_place(server, ending):
    soon = next_revision(server)
    calls = [server.GetNode(node="a", min_revision=soon, future=True,
                            timeout=2 if ending == "deadline" else 60) for _ in range(1000)]
    for call in calls:
        call.code() if ending == "deadline" else call.cancel()
    wait_until(lambda: server.metric("grpc_server_started_total", grpc_method="GetNode")
               == server.metric("grpc_server_handled_total", grpc_method="GetNode"))
    # That is how they would have ended had they waited on.
    assert server.metric("grpc_server_handled_total", grpc_code="Unavailable") == 0
