"""Replicas are as safe behind a pooler in transaction mode as on connections of their own."""
import random

import pytest

from harness import edges, wait_until
from ledger import Ledger, converge, pairs


@pytest.fixture
def url(database):
    with database.pooled() as url:
        yield url


def test_racing_snapshots_lose_nothing(serve, url):
    servers = [serve("--postgres", url, "--snapshot-log-bytes", 20_000) for _ in range(3)]
    dice, ledger = random.Random(1), Ledger()
    # These give a snapshot many chunks, between which another replica can come.
    for _ in range(4):
        blocks = edges((dice.randbytes(60).hex(), "~") for _ in range(10_000))
        servers[0].Write(changes=[{"block": block} for block in blocks])
    with ledger.writing(lambda: dice.choice(servers)):
        for _ in range(3):
            wanted = sum(server.metric("mutuals_snapshots_total") for server in servers) + 2
            wait_until(lambda: ledger.await_progress() or wanted <= sum(
                server.metric("mutuals_snapshots_total") for server in servers))
            newcomer = serve("--postgres", url)
            assert newcomer.GetStats().block_count == 40_000
            newcomer.kill()
    converge(servers)
    for server in servers:
        ledger.check(server)
        assert server.metric("mutuals_snapshot_failures_total") == 0


def test_a_replica_follows_without_notifications(serve, url):
    writer, reader = serve("--postgres", url), serve("--postgres", url)
    for number in range(1, 20):
        revision = writer.AddEdges(edges=edges([("hub", number)])).revision
        assert reader.GetNode(node="hub", min_revision=revision).degree == number
    writer.add("a-b")
    wait_until(lambda: ("a", "b") in pairs(reader))


def test_nothing_is_left_in_the_session_for_other_users_of_the_pool(serve, database, url):
    server = serve("--postgres", url, "--snapshot-log-bytes", 1)
    server.add("a-b")
    server.await_snapshot()
    assert database.sql("""
        SELECT name FROM pg_settings WHERE source = 'session' AND name <> 'application_name'
        UNION ALL SELECT pg_listening_channels()
        UNION ALL SELECT locktype FROM pg_locks WHERE locktype = 'advisory'""", url) == ""


def test_another_users_session_settings_do_not_move_the_graph(serve, database, url):
    serve("--postgres", url).add("a-b")
    database.sql("CREATE SCHEMA theirs; SET search_path = theirs", url)
    assert pairs(serve("--postgres", url)) == {("a", "b")}
