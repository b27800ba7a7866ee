"""The ways in which following a database could harm the application, or lose a block."""
import signal
import threading
from contextlib import contextmanager

import psycopg2
import pytest

from harness import run, wait_until
from syncing import (BLOCKS, EDGES, EVERYTHING, NODES, SCHEMA, graph_for, graph_of,
                     on_each_version, pairs_of, section)

PAIRS = "CREATE TABLE pairs (id serial PRIMARY KEY, a int, b int)"
PAIR_BLOCKS = section("blocks", "pairs")
USERS = "INSERT INTO users (id) SELECT generate_series(1, 9)"
# A row takes a tenth of a second to read.
SLOW_EDGES = section("edges", "pairs", where="pg_sleep(0.1) IS NOT NULL")
# A reconcile stalls at the row whose id is 0, for as long as the test holds an advisory lock. The
# rows that name one user twice make a lookup go by the index, and so miss that row.
STALLING = """
CREATE FUNCTION stall(id int) RETURNS boolean LANGUAGE plpgsql AS $$ BEGIN
  WHILE id = 0 AND NOT pg_try_advisory_xact_lock_shared(1) LOOP PERFORM pg_sleep(0.01); END LOOP;
  RETURN true;
END $$;
INSERT INTO pairs SELECT n, n, n FROM generate_series(100, 5000) AS n; ANALYZE pairs"""


def refusal(app, server, *flags):
    """What sync says when it refuses to start. It must have changed nothing."""
    before = server.GetStats()
    done = server.cli("sync", app.config, *flags)
    assert (done.returncode, done.stdout, server.GetStats()) == (1, "", before), done.stderr
    return done.stderr


def sessions(app, condition):
    return app.sql(f"SELECT pid FROM pg_stat_activity WHERE usename = '{app.name}' AND {condition}")


@contextmanager
def stalled_follower(app, server):
    """Starts sync, whose first reconcile stalls as STALLING says until the block ends."""
    with app.connect() as connection, connection.cursor() as holder:
        holder.execute("SELECT pg_advisory_lock(1)")
        follower = app.launch(server)
        wait_until(lambda: sessions(app, "wait_event = 'PgSleep'"))
        yield follower


def slots(app):
    return app.sql("SELECT temporary FROM pg_replication_slots WHERE slot_name = %s", app.name)


@pytest.mark.parametrize("text, message", [
    ("", "lists no table"),
    ("[[edges]]\ntable = 't'\nsorce = 'a'\n", 'line 3: [[edges]] has no key "sorce"'),
    ("[[edges]]\ntable = 't'\nsource = 'a'\n", "[[edges]] needs target"),
    ("[edges]\n", "write [[edges]]"),
    ("[[nodes]]\n", "write [nodes]"),
    ("[[friends]]\n", 'no key "friends"'),
    (section("blocks", "t", time="at"), 'no key "time"'),
    (section("edges", "t", where=True), "where must be a string"),
    (section("edges", "t", where=""), "where is empty"),
    (section("edges", "t", target="a"), "the same column"),
    ("name = 'My App'\n" + EDGES, "name may have"),
    ("[policy]\nremoval_cooldown = 'a month'\n" + EDGES, "a span such as 30d"),
    ("[policy]\nmust_match = 'age'\n" + EDGES, "must be a list"),
    ("[nodes]\ntable = 't'\nid = 'i'\n[nodes.labels]\n"
     + "".join(f"k{n} = 'x'\n" for n in range(33)), "over 32 label keys"),
    ("[[edges]\n", "line 1: ")])
def test_a_mistake_in_the_config_is_named(tmp_path, text, message):
    (tmp_path / "sync.toml").write_text(text)
    done = run("sync", tmp_path / "sync.toml", "--once")
    assert done.returncode == 1 and message in done.stderr


@pytest.mark.parametrize("line", [
    'database = "postgresql://u:hunter2@/app?host={directory}"',
    'database = "postgresql://u:hun@hunter2/x@/app?host={directory}"',
    'database = "host={directory} password=hunter2 nonsense"',
    'database = postgresql://u:hunter2@/app',
    'database = "postgresql://u:a"hunter2@/app"'])
def test_no_message_has_the_password(app, line):
    app.config.write_text(line.format(directory=app.database.directory) + "\n" + EDGES)
    done = run("sync", app.config, "--print-setup")
    assert done.returncode == 1 and "hunter2" not in done.stdout + done.stderr
    assert "'h'" not in done.stderr


def test_a_config_as_an_editor_saves_it_and_libpqs_variables_work(app, server):
    app.create().sql("INSERT INTO friendships (requester, addressee) VALUES (1, 2)")
    app.config.write_bytes(b"\xef\xbb\xbf" + EDGES.replace("\n", "\r\n").encode())
    server.output("sync", app.config, "--once", env=dict(
        PGHOST=str(app.database.directory), PGPORT="5432", PGUSER=app.name, PGDATABASE=app.name))
    assert pairs_of(server) == {("1", "2")}


@pytest.mark.parametrize("sections, message", [
    (section("edges", "Friendships"), "no such table"),
    (section("edges", "friendships"), 'no column "a"; the columns are id, requester,'),
    (section("edges", "friendships", "requester", "accepted_at"), "is of type timestamptz"),
    (EDGES.replace("status", "state"), '`where` is wrong. PostgreSQL: column "state" does not'),
    (EDGES.replace("status = 'accepted'", "status"), "must be type boolean"),
    (EDGES.replace('"accepted_at"', '"status"'), "`time` is wrong"),
    (EDGES.replace("status = 'accepted'", "true); DELETE FROM users; --"), "`where` is wrong"),
    (NODES.replace('"age" }', '"max(age)" }'), "`labels.age` is wrong")])
def test_a_wrong_name_or_expression_is_refused(app, server, sections, message):
    app.create(sections='[policy]\nmust_match = ["age"]\n' + sections)
    assert message in refusal(app, server, "--once")


@on_each_version
def test_the_setup_mends_all_that_the_preflight_names_and_the_teardown_undoes_it(app, server):
    app.create().sql(f"REVOKE SELECT ON dismissals FROM {app.name}")
    url = app.url_for(app.database, user="test")
    before = app.database.dump("--schema-only", url=url)
    assert f"GRANT SELECT ON public.dismissals TO {app.name};" in refusal(app, server, "--once")
    problems = refusal(app, server)
    for fix in [f"ALTER ROLE {app.name} REPLICATION;",
                "ALTER TABLE public.friendships REPLICA IDENTITY FULL;",
                "ALTER TABLE public.blocks_0 REPLICA IDENTITY FULL;",
                'ON public.friendships ("addressee");', "CREATE PUBLICATION", "--print-setup"]:
        assert fix in problems
    assert "public.dismissals REPLICA" not in problems

    follower = app.follow(server)
    assert app.run_script("--print-setup") == "-- The database is ready for mutuals sync.\n"
    # A config that grows is set up again, and meanwhile the old one is still followed.
    app.sql(PAIRS)
    app.configure(EVERYTHING + PAIR_BLOCKS)
    app.run_script("--print-setup")
    app.sql(USERS + "; INSERT INTO blocks VALUES (1, 1, 2); INSERT INTO pairs VALUES (1, 3, 4)")
    follower.catch_up()
    assert pairs_of(server, "block") == {("1", "2")}
    follower.stop()
    app.follow(server).stop()
    assert pairs_of(server, "block") == {("1", "2"), ("3", "4")}
    app.run_script("--print-teardown")
    app.sql("DROP TABLE pairs")
    assert app.database.dump("--schema-only", url=url) == before
    assert app.sql("SELECT rolreplication FROM pg_roles WHERE rolname = %s", app.name) == [(False,)]


def test_a_setup_that_was_cut_short_can_be_run_again(app, server):
    app.create(PAIRS + "; INSERT INTO pairs VALUES (1, 1, 2), (2, 1, 3)", PAIR_BLOCKS)
    with pytest.raises(psycopg2.IntegrityError):
        app.sql("CREATE UNIQUE INDEX CONCURRENTLY mutuals_pairs_a ON pairs (a)")
    assert app.follow(server).summaries()[0]["blocks"]["added"] == 2


def test_a_teardown_that_cannot_drop_the_publication_leaves_the_identities(app):
    app.create("CREATE TABLE pairs (a int, b int)", PAIR_BLOCKS).run_script("--print-setup")
    app.sql(f"ALTER TABLE pairs OWNER TO {app.name}")
    script = run("sync", app.config, "--print-teardown").stdout
    app.database.load("\\set ON_ERROR_STOP off\n" + script, app.url)
    app.sql("DELETE FROM pairs")
    assert app.sql("SELECT pubname FROM pg_publication") == [(app.name,)]


def test_the_teardown_spares_what_another_sync_needs(app, server):
    app.create(PAIRS, PAIR_BLOCKS).run_script("--print-setup")
    first = app.config.read_text()
    second = first.replace(f'name = "{app.name}"', 'name = "second"')
    for config, flag in [(second, "--print-setup"), (first, "--print-teardown")]:
        app.config.write_text(config)
        app.run_script(flag)
    app.config.write_text(second)
    assert app.launch(server).await_reconcile()


def test_the_teardown_spares_what_another_publication_needs(app):
    app.create("CREATE TABLE pairs (a int, b int)", PAIR_BLOCKS).run_script("--print-setup")
    app.sql("CREATE PUBLICATION other FOR TABLE pairs")
    app.run_script("--print-teardown")
    app.sql("DELETE FROM pairs")
    assert app.sql("SELECT pubname FROM pg_publication") == [("other",)]


@on_each_version
@pytest.mark.parametrize("table, later", [
    ("CREATE TABLE pairs (a int, b int)", ""),
    ("CREATE TABLE pairs (a int, b int, c int GENERATED ALWAYS AS (a + b) STORED)", ""),
    ("CREATE TABLE pairs (a int, b int, PRIMARY KEY (a, b) DEFERRABLE)", ""),
    ("CREATE TABLE pairs (a int NOT NULL, b int NOT NULL); CREATE UNIQUE INDEX i ON pairs (a, b);"
     "ALTER TABLE pairs REPLICA IDENTITY USING INDEX i", "DROP INDEX i;"),
    ("CREATE TABLE pairs (a int, b int); CREATE TABLE more () INHERITS (pairs)",
     "INSERT INTO more VALUES (7, 8);")])
def test_the_applications_writes_work_after_the_setup(app, server, table, later):
    follower = app.create(table, PAIR_BLOCKS).follow(server)
    app.sql(f"{later} INSERT INTO pairs (a, b) VALUES (1, 2), (3, 4)")
    app.sql("UPDATE pairs SET b = 5 WHERE a = 1; DELETE FROM pairs WHERE a > 1")
    follower.catch_up()
    assert pairs_of(server, "block") == {("1", "5")}


@on_each_version
@pytest.mark.parametrize("schema, message", [
    ("CREATE TABLE pairs (a int, b int) PARTITION BY HASH (a)", "ADD PRIMARY KEY"),
    (PAIRS + "; CREATE PUBLICATION other FOR TABLE pairs (id, a)", "leaves a column out"),
    (PAIRS + "; ALTER TABLE pairs ENABLE ROW LEVEL SECURITY", "BYPASSRLS"),
    (PAIRS + "; ALTER TABLE pairs SET UNLOGGED", "SET LOGGED"),
    ("CREATE VIEW pairs (a, b) AS VALUES (1, 2)", "--once"),
    ("CREATE TABLE pairs (a int, b int GENERATED ALWAYS AS (a + 1) STORED)", "is generated"),
    (PAIRS + "; CREATE PUBLICATION NAME FOR TABLE pairs WHERE (id > 0)", "choose another `name`"),
    (PAIRS + "; CREATE PUBLICATION NAME FOR ALL TABLES", "choose another `name`")])
def test_what_no_script_should_mend_is_refused(app, server, schema, message):
    app.create(schema.replace("NAME", app.name), PAIR_BLOCKS)
    assert message in refusal(app, server, "--print-setup")
    assert message in refusal(app, server)


@pytest.mark.parametrize("version", ["newest"])
def test_a_virtual_column_is_refused_beside_a_full_identity(app, server):
    app.create(PAIRS + "; ALTER TABLE pairs ADD c int GENERATED ALWAYS AS (a + b) VIRTUAL",
               PAIR_BLOCKS)
    assert "virtual column" in refusal(app, server, "--print-setup")


def test_the_servers_own_settings_are_checked(lone_app, server):
    app = lone_app.create()
    app.run_script("--print-setup")
    app.sql("SELECT pg_create_physical_replication_slot(%s)", app.name)
    assert "pg_drop_replication_slot" in refusal(app, server)
    app.sql("SELECT pg_drop_replication_slot(%s)", app.name)
    with app.database.pooled() as _:
        app.config.write_text(app.config.read_text().replace("5432", "6432"))
        assert "pooler" in refusal(app, server)
        assert app.once(server)["edges"]["added"] == 0
    app.config.write_text(app.config.read_text().replace("6432", "5432"))
    for setting in ["wal_level = replica", "max_replication_slots = 0"]:
        app.sql(f"ALTER SYSTEM SET {setting}")
    app.database.crash()
    app.database.start()
    problems = refusal(app, server)
    assert "wal_level = logical" in problems and "max_replication_slots = 1" in problems


def test_row_security_cannot_hide_a_block(app, server):
    app.create(PAIRS + "; INSERT INTO pairs VALUES (1, 1, 2)", PAIR_BLOCKS)
    follower = app.follow(server)
    app.sql("ALTER TABLE pairs ENABLE ROW LEVEL SECURITY; INSERT INTO pairs VALUES (2, 3, 4)")
    follower.await_log("BYPASSRLS")
    assert "BYPASSRLS" in server.cli("sync", app.config, "--once").stderr
    assert pairs_of(server, "block") == {("1", "2")}
    app.sql(f"ALTER ROLE {app.name} BYPASSRLS")
    follower.catch_up()
    assert pairs_of(server, "block") == {("1", "2"), ("3", "4")}


def set_synchronous_standbys(app, names):
    app.sql(f"ALTER SYSTEM SET synchronous_standby_names = '{names}'")
    app.sql("SELECT pg_reload_conf()")
    wait_until(lambda: app.sql("SHOW synchronous_standby_names") == [(names,)])


def test_sync_never_stays_a_synchronous_standby(lone_app, server):
    follower = lone_app.create().follow(server)
    for names in ["*", 'ANY 1 (other, "Mutuals")']:
        set_synchronous_standbys(lone_app, names)
        assert "synchronous_standby_names" in refusal(lone_app, server)
    wait_until(lambda: not slots(lone_app))
    set_synchronous_standbys(lone_app, "FIRST 1 (mutuals2)")
    follower.catch_up()
    server.kill()
    follower.await_log("waiting for the server")
    set_synchronous_standbys(lone_app, "*")
    wait_until(lambda: not slots(lone_app))


def test_a_commit_that_streams_before_it_is_visible_is_not_lost(lone_app, server):
    app = lone_app.create(PAIRS, PAIR_BLOCKS)
    app.run_script("--print-setup")
    set_synchronous_standbys(app, "absent")
    follower = app.launch(server)
    follower.catch_up()
    writer = threading.Thread(target=app.sql, args=["INSERT INTO pairs VALUES (1, 1, 2)"])
    writer.start()
    (waiting,), = wait_until(lambda: app.sql(
        "SELECT pid FROM pg_stat_activity WHERE wait_event = 'SyncRep'"))
    follower.catch_up()
    assert pairs_of(server, "block") == set()
    app.sql("SELECT pg_cancel_backend(%s)", waiting)
    writer.join()
    follower.catch_up()
    assert pairs_of(server, "block") == {("1", "2")} and len(follower.summaries()) == 1


@on_each_version
def test_changes_that_emit_nothing_are_noticed(app, server):
    app.create().sql(USERS + "; INSERT INTO blocks VALUES (1, 1, 2)")
    follower = app.follow(server)
    for change in [
            "CREATE TABLE blocks_1 (LIKE blocks); INSERT INTO blocks_1 VALUES (1000000, 3, 4), "
            "(1000001, 5, 6); ALTER TABLE blocks ATTACH PARTITION blocks_1 "
            "FOR VALUES FROM (1000000) TO (2000000)",
            "ALTER TABLE blocks ALTER blocked TYPE bigint USING blocked + 1",
            "ALTER TABLE blocks DETACH PARTITION blocks_0",
            "ALTER TABLE users DROP age, ADD age text DEFAULT 'adult'",
            "TRUNCATE blocks_1"]:
        before = graph_of(server)
        app.sql(change)
        follower.catch_up()
        assert graph_of(server) == graph_for(app) != before, change


def test_a_new_partition_without_a_full_identity_is_still_followed(app, server):
    app.create().sql(USERS)
    app.follow(server).stop()
    app.sql("CREATE TABLE blocks_1 PARTITION OF blocks DEFAULT;"
            "INSERT INTO blocks VALUES (-1, 1, 2), (-2, 3, 4)")
    follower = app.launch(server)
    follower.await_log("ALTER TABLE public.blocks_1 REPLICA IDENTITY FULL;")
    follower.catch_up()
    app.sql("DELETE FROM blocks WHERE id = -1; UPDATE blocks SET blocked = 5")
    follower.catch_up()
    assert pairs_of(server, "block") == {("3", "5")}


def test_a_table_that_is_being_rewritten_is_not_read_as_empty(app, server):
    app.create(PAIRS + "; INSERT INTO pairs VALUES (1, 1, 2)", PAIR_BLOCKS).once(server)
    with app.connect() as connection, connection.cursor() as migration:
        migration.execute("BEGIN; ALTER TABLE pairs ALTER a TYPE bigint")
        with server.background("sync", app.config, "--once") as process:
            wait_until(lambda: sessions(app, "wait_event_type = 'Lock'"))
            migration.execute("COMMIT")
            assert process.wait() == 0
    assert pairs_of(server, "block") == {("1", "2")}


@pytest.mark.parametrize("hangs", [False, True])
def test_a_reconcile_gives_way_to_ddl(app, server, hangs):
    # Either way it would never end: for the sleep, or because nobody takes the rows.
    app.create(PAIRS + "; INSERT INTO pairs SELECT n, n, 0 FROM generate_series(1, 300000) AS n",
               section("edges", "pairs") if hangs else SLOW_EDGES)
    with server.background("sync", app.config, "--once") as process:
        def is_caught_reading():
            process.send_signal(signal.SIGSTOP if hangs else 0)
            if sessions(app, "query LIKE 'FETCH%'"):
                return True
            process.send_signal(signal.SIGCONT)

        wait_until(is_caught_reading)
        app.sql("SET lock_timeout = '60s'; ALTER TABLE pairs ADD c int")
        assert process.poll() is None


def test_a_reconcile_neither_delays_the_stream_nor_undoes_it(app, server):
    app.create(f"{SCHEMA}; {PAIRS}; {USERS};"
               "INSERT INTO pairs VALUES (1, 1, 2), (2, 3, 4), (0, 8, 9);"
               f"INSERT INTO blocks VALUES (1, 1, 3); {STALLING}",
               NODES + BLOCKS + section("edges", "pairs", where="stall(id)"))
    app.run_script("--print-setup")
    server.add("5-6")
    with stalled_follower(app, server) as follower:
        app.sql("DELETE FROM pairs WHERE id = 1; INSERT INTO pairs VALUES (3, 5, 6), (4, 6, 7);"
                "DELETE FROM users WHERE id = 4")
        wait_until(lambda: ("6", "7") in pairs_of(server))
        assert pairs_of(server, "block") == {("1", "3")} and not follower.summaries()
    follower.catch_up()
    assert pairs_of(server) == {("5", "6"), ("6", "7"), ("8", "9")}


def test_a_streamed_edge_waits_for_the_blocks_that_a_start_has_yet_to_load(app, server):
    app.create(f"{SCHEMA}; {PAIRS}; INSERT INTO pairs VALUES (0, 1, 2); {STALLING}",
               EDGES + section("blocks", "pairs", where="stall(id)"))
    app.run_script("--print-setup")
    with stalled_follower(app, server) as follower:
        app.sql("INSERT INTO friendships (requester, addressee) VALUES (1, 3);"
                "INSERT INTO pairs VALUES (1, 5, 6)")
        wait_until(lambda: pairs_of(server, "block"))
        assert pairs_of(server) == set()
    follower.catch_up()
    assert (pairs_of(server), len(pairs_of(server, "block"))) == ({("1", "3")}, 2)


def test_the_database_keeps_no_log_for_sync(app, server):
    follower = app.create().follow(server)
    assert slots(app) == [(True,)]
    # Not for other tables' writes, nor for what the server has yet to take.
    with server.frozen():
        app.sql(f"{USERS}; CREATE TABLE other AS SELECT generate_series(1, 100000)")
        (position,), = app.sql("SELECT pg_current_wal_lsn()")
        wait_until(lambda: app.sql("SELECT confirmed_flush_lsn >= %s FROM pg_replication_slots "
                                   "WHERE slot_name = %s", position, app.name) == [(True,)])
    follower.stop()
    wait_until(lambda: not slots(app))


def test_a_forgotten_transaction_neither_fills_the_disk_nor_stops_blocks(lone_app, server):
    app = lone_app.create(PAIRS, PAIR_BLOCKS)
    app.sql("ALTER SYSTEM SET max_wal_size = '256MB'")
    app.sql("SELECT pg_reload_conf()")
    follower = app.follow(server)
    with app.connect() as connection, connection.cursor() as forgotten:
        forgotten.execute("BEGIN; INSERT INTO pairs VALUES (1, 1, 2)")
        for _ in range(66):  # Each moves the log on by 16 MB.
            app.sql("SELECT pg_logical_emit_message(false, 'test', ''), pg_switch_wal()")
        follower.await_log("keeps too much of the log")
        app.sql("INSERT INTO pairs VALUES (2, 3, 4)")
        wait_until(lambda: pairs_of(server, "block") == {("3", "4")})
        forgotten.execute("COMMIT")
    follower.catch_up()
    assert len(pairs_of(server, "block")) == 2


def test_a_standby_replaces_a_copy_that_hangs_and_that_copy_cannot_write(lone_app, server):
    app = lone_app.create()
    app.sql("ALTER SYSTEM SET wal_sender_timeout = 0")
    app.sql("SELECT pg_reload_conf()")
    hung, standby = app.follow(server), app.launch(server)
    hung.process.send_signal(signal.SIGSTOP)
    app.sql(USERS + "; INSERT INTO blocks VALUES (1, 1, 2)")
    standby.catch_up()
    hung.process.send_signal(signal.SIGCONT)
    wait_until(lambda: hung.metric("mutuals_sync_leading") == 0)
    standby.catch_up()
    assert graph_of(server) == graph_for(app) and len(standby.summaries()) == 1
