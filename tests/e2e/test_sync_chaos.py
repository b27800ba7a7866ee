"""Random traffic in an application's database, while everything around sync fails in turn."""
import itertools
import random
import shutil
import threading
import time
from contextlib import contextmanager, suppress

import grpc
import psycopg2

from harness import run, wait_until
from syncing import EVERYTHING, graph_for, graph_of, on_each_version, pairs_of

SEED = 7
USERS = 40
# Ids from here up are used once each. For each n, n blocks n + 1, and later befriends n + 2.
FIRST_WITNESS = 1000
# A user from here up is erased for good.
FIRST_ERASED = 1_000_000


class Traffic:
    """The application. Its transactions may fail, as they do while the database is away."""

    def __init__(self, app):
        self.app, self.random = app, random.Random(SEED)
        self.witnesses = itertools.count(FIRST_WITNESS, 3)
        self.leavers = itertools.count(FIRST_ERASED)
        self.erased, self.transactions = set(), 0

    def statement(self):
        pick = self.random.choice
        a, b = self.random.randrange(USERS), self.random.randrange(USERS)
        status = pick(["'accepted'"] * 4 + ["'pending'", "'declined'", "NULL"])
        flag = pick(["true", "false", "false", "NULL"])
        return pick([
            *[f"INSERT INTO friendships (requester, addressee, status) "
              f"VALUES ({a}, {b}, {status})"] * 4,
            f"UPDATE friendships SET status = {status} WHERE requester = {a} AND addressee < {b}",
            f"UPDATE friendships SET addressee = {b} WHERE requester = {a} AND id % 5 = 0",
            f"DELETE FROM friendships WHERE requester = {a} AND addressee <= {b}",
            f"INSERT INTO blocks (blocker, blocked) VALUES ({a}, {b})",
            f"DELETE FROM blocks WHERE blocker = {a} AND blocked <= {b}",
            f"INSERT INTO dismissals VALUES ({a}, {b}) ON CONFLICT DO NOTHING",
            f"DELETE FROM dismissals WHERE viewer = {a} AND candidate <= {b}",
            f"INSERT INTO memberships VALUES ({a}, '{b % 4}')",
            f"DELETE FROM memberships WHERE member = {a} AND school = '{b % 4}'",
            *[f"INSERT INTO users (id) VALUES ({a}) ON CONFLICT DO NOTHING"] * 3,
            f"DELETE FROM users WHERE id = {a}",
            *[f"UPDATE users SET {column} = {flag} WHERE id = {a}"
              for column in ("deactivated", "deleted", "discoverable", "hide_friends")],
            f"UPDATE users SET age = nullif('{b % 3}', '0'), seen = now() WHERE id = {a}"])

    def step(self, cursor):
        cursor.execute(";".join(self.statement() for _ in range(self.random.randint(1, 4))))
        # The request's key is in the stream before the block's, and a query of it sees the edge.
        n = next(self.witnesses)
        cursor.execute(f"INSERT INTO users (id) VALUES ({n}), ({n + 1}), ({n + 2});"
                       "INSERT INTO friendships (requester, addressee, status) "
                       f"VALUES ({n}, {n + 2}, 'pending')")
        cursor.execute(f"INSERT INTO blocks (blocker, blocked) VALUES ({n}, {n + 1})")
        cursor.execute(f"UPDATE friendships SET status = 'accepted' WHERE requester = {n}")
        if self.transactions % 10 == 0:
            leaver = next(self.leavers)
            cursor.execute(f"INSERT INTO users (id, age) VALUES ({leaver}, 'x');"
                           "INSERT INTO friendships (requester, addressee) "
                           f"VALUES ({leaver}, {n + 1})")
            time.sleep(0.01)
            cursor.execute(f"DELETE FROM users WHERE id = {leaver}")
            self.erased.add(str(leaver))
        self.transactions += 1

    def run(self, stopping):
        while not stopping.wait(0.01):
            try:
                with self.app.connect() as connection, connection.cursor() as cursor:
                    while not stopping.wait(0.002):
                        self.step(cursor)
            except psycopg2.Error as error:
                # A lost connection has no code.
                assert error.pgcode is None or isinstance(error, psycopg2.OperationalError), error

    def await_more(self):
        goal = self.transactions + 15
        wait_until(lambda: self.transactions >= goal)


class Reader:
    """Checks that an edge never shows before the block that was committed ahead of it."""

    def __init__(self, server):
        self.server, self.early, self.checked = server, [], 0

    def run(self, stopping):
        while not stopping.wait(0.002):
            # A killed server's channel is closed.
            with suppress(grpc.RpcError, ValueError):
                self.check(self.server.client)

    def check(self, client):
        def firsts(relation):
            return {min(int(source), int(target)) for source, target in pairs_of(client, relation)}

        # A lossy failover removes both, so an edge counts only if it outlasts the reading.
        before, blocks, after = firsts("edge"), firsts("block"), firsts("edge")
        witnesses = {n for n in before & after
                     if n >= FIRST_WITNESS and (n - FIRST_WITNESS) % 3 == 0}
        self.early += witnesses - blocks
        self.checked += len(witnesses)


@contextmanager
def in_background(*workers):
    stopping, errors = threading.Event(), []

    def work(worker):
        try:
            worker.run(stopping)
        except Exception as error:
            errors.append(error)

    threads = [threading.Thread(target=work, args=[worker]) for worker in workers]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        stopping.set()
        for thread in threads:
            thread.join()
        assert not errors


class Faults:
    """Each public method is one, and lets traffic flow while it lasts."""

    def __init__(self, app, server, follower, traffic, standby):
        self.app, self.server, self.follower = app, server, follower
        self.traffic, self.standby = traffic, standby
        self.backup = app.directory / "backup"

    def kill_sync(self):
        self.follower.stop()
        self.traffic.await_more()
        self.follower.start()

    def kill_server(self):
        self.server.kill()
        self.traffic.await_more()
        self.server.start()

    def kill_database(self):
        self.app.database.crash()
        self.app.database.start()

    def end_replication(self):
        self.app.sql("SELECT pg_terminate_backend(active_pid) FROM pg_replication_slots")

    def add_partition(self):
        self.app.sql("CREATE TABLE blocks_1 PARTITION OF blocks DEFAULT;"
                     "SELECT setval('blocks_id_seq', 1000000)")

    def alter_type(self):
        self.app.sql("ALTER TABLE blocks ALTER blocker TYPE bigint")
        self.app.sql("ALTER TABLE dismissals ALTER viewer TYPE numeric")

    def truncate(self):
        for table in ("friendships", "memberships"):
            self.app.sql(f"TRUNCATE {table}")
            self.traffic.await_more()

    def restore_old_backup(self):
        self.server.kill()
        shutil.rmtree(self.server.data_dir)
        assert run("restore", self.backup, "--data-dir", self.server.data_dir).returncode == 0
        self.server.start()

    def promote_standby(self):
        """The standby is cut off first, so it lacks rows that the server has."""
        self.standby.sql("ALTER SYSTEM SET primary_conninfo = ''")
        self.standby.sql("SELECT pg_reload_conf()")
        self.traffic.await_more()
        self.app.database.crash()
        self.standby.promote()
        self.app.database = self.standby


@on_each_version
def test_the_graph_equals_the_tables_after_every_failure(lone_app, postgres, serve):
    app, server = lone_app, serve()
    server.fixed_address = server.address
    standby = postgres(app.database, tools=app.database.tools)
    app.url = app.url_for(app.database, standby)
    app.create(sections='[policy]\nremoval_cooldown = "1d"\n' + EVERYTHING)
    follower, traffic, reader = app.follow(server), Traffic(app), Reader(server)
    faults = Faults(app, server, follower, traffic, standby)
    with in_background(traffic):
        traffic.await_more()
        server.output("backup", faults.backup)

    names = [name for name in vars(Faults) if not name.startswith("_") and "standby" not in name]
    random.Random(SEED).shuffle(names)
    for round in [*zip(names[::2], names[1::2]), ("promote_standby", "kill_sync")]:
        with in_background(traffic, reader):
            for name in round:
                traffic.await_more()
                if name == "promote_standby":
                    erased_for_certain = set(traffic.erased)
                    app.database.await_replay_on(standby)
                getattr(faults, name)()
            traffic.await_more()
        follower.catch_up()
        wait_until(lambda: graph_of(server) == graph_for(app))
        on_server = {state.node for part in server.ListNodes(with_state=True)
                     for state in part.states}
        assert not on_server & (erased_for_certain if app.database is standby else traffic.erased)
        assert reader.early == [], round
    assert reader.checked > 1000 and len(traffic.erased) > 10
