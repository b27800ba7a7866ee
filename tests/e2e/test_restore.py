"""A restore that has not finished never passes for an empty graph, and can be run again."""
import os
import subprocess

import pytest

import format_1
from harness import BINARY, StartupError, eventually, run, wait_until

BACKUP = format_1.FILES / "backup"


@pytest.fixture(params=["directory", "postgres"])
def store(request, tmp_path):
    """The flags that name a new store."""
    if request.param == "directory":
        return "--data-dir", tmp_path / "data"
    return "--postgres", request.getfixturevalue("database").url


def check_refusal_and_second_try(serve, store):
    for _ in range(2):
        with pytest.raises(StartupError, match="restore.*has not finished"):
            serve(*store, "--follows")
    assert run("restore", BACKUP, *store).returncode == 0
    assert serve(*store, "--follows").restart().GetStats().edge_count == 14


@pytest.mark.parametrize("size", [None, 0, 100, -1])
def test_a_backup_that_is_missing_or_cut_short(serve, store, tmp_path, size):
    if size is not None:
        (tmp_path / "backup").write_bytes(BACKUP.read_bytes()[:size])
    assert run("restore", tmp_path / "backup", *store).returncode == 1
    check_refusal_and_second_try(serve, store)


def test_a_restore_that_is_under_way_and_then_killed(serve, database):
    store = "--postgres", database.url
    serve(*store).kill()
    # The restore hangs once it has stored some chunks.
    database.sql("""
        TRUNCATE mutuals_tip, mutuals_snapshot;
        CREATE FUNCTION hang() RETURNS trigger LANGUAGE plpgsql
        AS 'BEGIN PERFORM pg_sleep(100); RETURN NEW; END';
        CREATE TRIGGER hang BEFORE INSERT ON mutuals_chunks
        FOR EACH ROW WHEN (NEW.number = 3) EXECUTE FUNCTION hang()""")
    hanging = "FROM pg_stat_activity WHERE wait_event = 'PgSleep'"
    with subprocess.Popen([BINARY, "restore", BACKUP, *store]) as restore:
        try:
            wait_until(lambda: database.sql(f"SELECT count(*) {hanging}") == "1")
            with pytest.raises(StartupError, match="restore.*has not finished"):
                serve(*store, "--follows")
        finally:
            restore.kill()
    database.sql(f"SELECT pg_terminate_backend(pid) {hanging}")
    database.sql("DROP FUNCTION hang CASCADE")
    check_refusal_and_second_try(serve, store)


def test_a_restore_that_the_disk_cuts_short(serve, server, tmp_path):
    server.add((f"{number}-{hash(str(number))}", "~") for number in range(30_000))
    server.output("backup", tmp_path / "backup")
    store = "--data-dir", tmp_path / "data"
    done = subprocess.run(
        ["prlimit", "--fsize=100000", BINARY, "restore", tmp_path / "backup", *store])
    assert done.returncode != 0
    check_refusal_and_second_try(serve, store)


def test_a_refused_restore_leaves_a_graph_as_it_was(serve, store, tmp_path):
    server = serve(*store)
    server.add("a-b")
    server.stop()
    assert "already holds a graph" in run("restore", tmp_path / "missing", *store).stderr
    assert server.start().GetStats().edge_count == 1


def test_no_replica_begins_a_new_graph_while_others_await_a_restore(serve, database):
    store = "--postgres", database.url
    waiting = serve(*store, "--follows")
    database.sql("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
    wait_until(lambda: "has been emptied" in waiting.log())
    check_refusal_and_second_try(serve, store)
    assert eventually(waiting.GetStats).edge_count == 14


@pytest.mark.parametrize("next_step", [
    "CREATE TABLE public.mutuals_format", "COPY public.mutuals_chunks", "COPY public.mutuals_log",
    "COPY public.mutuals_tip"])
def test_a_replica_that_starts_while_a_dump_is_being_loaded(serve, database, next_step):
    dump = (format_1.FILES / "postgres.sql").read_text()
    database.load(dump[:dump.index(next_step)])
    with pytest.raises(StartupError, match="incomplete"):
        serve("--postgres", database.url, "--follows")
    database.load(dump[dump.index(next_step):])
    assert serve("--postgres", database.url, "--follows").GetStats().edge_count == 14


@pytest.mark.parametrize("next_table", ["mutuals_log", "mutuals_snapshot", "mutuals_tip"])
def test_a_replica_that_starts_while_only_the_rows_are_being_loaded(serve, database, next_table):
    database.load((format_1.FILES / "postgres.sql").read_text())
    dump = database.dump("--data-only")
    database.empty_tables()
    cut = dump.index(f"COPY public.{next_table}")
    database.load(dump[:cut])
    with pytest.raises(StartupError, match="restore.*has not finished"):
        serve("--postgres", database.url, "--follows")
    database.load(dump[cut:])
    assert serve("--postgres", database.url, "--follows").GetStats().edge_count == 14


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give files away")
def test_what_root_restores_belongs_to_the_owner_of_the_place(tmp_path):
    os.chown(tmp_path, 4321, 1234)
    assert run("restore", BACKUP, "--data-dir", tmp_path / "new/data").returncode == 0
    made = list(tmp_path.rglob("*"))
    assert len(made) >= 4
    assert {(path.stat().st_uid, path.stat().st_gid) for path in made} == {(4321, 1234)}
