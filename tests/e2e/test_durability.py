"""The embedded store keeps what it acknowledged, through crashes and disk trouble, and no more."""
import os
import random
import re
import resource
import shutil
import sqlite3
import subprocess
import time
from contextlib import closing, contextmanager
from pathlib import Path

import grpc
import pytest

import format_1
from harness import BINARY, edge, edges, fails, run, wait_until
from ledger import Ledger, pairs, whole_state

KILLS = int(os.environ.get("MUTUALS_TEST_KILLS", 24))
ZSTD_MAGIC = bytes.fromhex("28b52ffd")


def test_no_acknowledged_batch_is_lost_or_half_applied_by_sigkill(serve):
    dice = random.Random(1)
    server = serve("--snapshot-log-bytes", 1)
    # These make snapshots and start-up long enough for kills to land inside them.
    blocks = edges((f"{dice.random()}", f"{dice.random()}") for _ in range(30_000))
    for start in range(0, len(blocks), 10_000):
        server.Write(changes=[{"block": block} for block in blocks[start:start + 10_000]])
    ledger = Ledger()
    for _ in range(KILLS):
        with ledger.writing(lambda: server):
            ledger.await_progress(1)
            time.sleep(dice.uniform(0, 0.5))
            server.kill()
        if dice.random() < 0.25:
            server.launch()
            time.sleep(dice.uniform(0, 0.05))
            server.kill()
        ledger.check(server.start())
        assert server.GetStats().block_count == len(blocks)


@pytest.mark.parametrize("kill", [False, True])
def test_a_restart_keeps_the_state_and_the_revision(serve, kill):
    server = serve("--follows")
    format_1.write_snapshot_part(server)
    format_1.write_log_part(server)
    state, revision = whole_state(server), server.GetStats().revision
    server.restart(kill=kill)
    assert (whole_state(server), server.GetStats().revision) == (state, revision)


def ride_out(server, trouble, code, *fragments):
    """Writes must fail cleanly during `trouble`, and resume after it. Returns the edges stored."""
    dice = random.Random(1)
    stored = set()

    def write():
        batch = {(f"{dice.random()}", "~") for _ in range(500)}
        server.AddEdges(edges=edges(batch))
        stored.update(batch)

    def resumed():
        try:
            write()
        except grpc.RpcError:
            return False
        return True

    write()
    with trouble:
        with fails(code, *fragments):
            for _ in range(100):
                write()
        assert server.health() == "SERVING"
        assert pairs(server) == stored
    wait_until(resumed)
    assert pairs(server) == stored
    return stored


def test_a_full_disk_fails_writes_until_space_returns(serve, tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    mount = f"mount -t tmpfs -o size=2m none {disk}"
    if subprocess.run(["unshare", "-rm", "sh", "-c", mount]).returncode != 0:
        pytest.skip("mounting a small disk needs user namespaces")
    wrapper = tmp_path / "with-disk"
    wrapper.write_text(
        f"""#!/bin/sh\nexec unshare -rm sh -c '{mount} && exec "$0" "$@"' '{BINARY}' "$@"\n""")
    wrapper.chmod(0o700)
    server = serve("--data-dir", disk / "data", executable=wrapper)
    disk = Path(f"/proc/{server.process.pid}/root{disk}")

    @contextmanager
    def full():
        (disk / "filler").write_bytes(bytes(shutil.disk_usage(disk).free))
        yield
        (disk / "filler").unlink()

    stored = ride_out(server, full(), "RESOURCE_EXHAUSTED", "disk is full")
    shutil.copytree(disk / "data", tmp_path / "copy")
    assert pairs(serve("--data-dir", tmp_path / "copy")) == stored


def test_a_file_size_limit_fails_writes_until_it_is_lifted(serve):
    server = serve()

    @contextmanager
    def limited():
        before = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (100_000, before[1]))
        yield
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, before)

    stored = ride_out(server, limited(), "RESOURCE_EXHAUSTED", "disk is full")
    assert pairs(server.restart(kill=True)) == stored


def test_a_failed_sync_fails_the_write_for_good(serve, tmp_path):
    library = Path(BINARY).parent / "tests/server/store/libfailing_sync.so"
    assert library.exists(), "build the target failing_sync"
    trigger = tmp_path / "trigger"
    server = serve(env={"LD_PRELOAD": str(library), "FAIL_SYNCS_WHILE": str(trigger)})

    @contextmanager
    def failing():
        trigger.touch()
        yield
        trigger.unlink()

    stored = ride_out(server, failing(), "UNAVAILABLE")
    assert pairs(server.restart(kill=True)) == stored


def everything_in(directory, scratch):
    """The files' bytes, and those of every zstd frame in them, whether in a row or left behind."""
    copy = shutil.copytree(directory, scratch)
    found = [file.read_bytes() for file in copy.iterdir()]
    with closing(sqlite3.connect(copy / "mutuals.db")) as database:
        for table, in database.execute("SELECT name FROM sqlite_schema").fetchall():
            found += [value for row in database.execute(f"SELECT * FROM {table}") for value in row
                      if isinstance(value, bytes)]
    frames = [data[match.start():] for data in found for match in re.finditer(
        re.escape(ZSTD_MAGIC), data)]
    return b"".join(found + [subprocess.run(["zstd", "-d"], input=frame, capture_output=True).stdout
                             for frame in frames])


def test_a_deleted_id_leaves_the_directory_with_the_next_snapshot(serve, tmp_path):
    doomed, kept = "doomed-" * 20, "kept-" * 20
    server = serve()
    server.add([(doomed, kept), (kept, "other")])
    server.restart()
    server.Write(changes=[{"block": edge("other", doomed)}, {"dismiss": edge(kept, doomed)}])
    server.Write(changes=[{"delete_node": doomed}])
    server.kill()
    assert doomed.encode() in everything_in(server.data_dir, tmp_path / "before")

    server = serve("--data-dir", (directory := server.data_dir), "--snapshot-interval", 0.1)
    wait_until(lambda: server.metric("mutuals_snapshots_total") == 1)
    remains = everything_in(directory, tmp_path / "after")
    assert kept.encode() in remains
    assert b"doomed" not in remains


def test_a_clock_that_steps_back_does_not_delay_a_snapshot(serve):
    server = serve()
    server.add("a-b")
    server.kill()
    with closing(sqlite3.connect(server.data_dir / "mutuals.db", isolation_level=None)) as store:
        store.execute("UPDATE snapshot SET unix_ms = unix_ms + 86400000")
    server.flags += ["--snapshot-interval", "0.1"]
    server.start().await_snapshot()


def test_a_database_clock_that_steps_back_does_not_delay_a_snapshot(serve, database):
    server = serve("--postgres", database.url, "--snapshot-interval", 0.1)
    database.sql("UPDATE mutuals_snapshot SET written_at = written_at + interval '1 day'")
    server.add("a-b")
    server.await_snapshot()
    assert server.metric("mutuals_snapshot_age_seconds") >= 0


def test_a_backup_taken_under_writes_holds_one_revision(serve, tmp_path):
    server, ledger = serve(), Ledger()
    with ledger.writing(lambda: server):
        ledger.await_progress()
        before = dict(ledger.acknowledged)
        server.output("backup", tmp_path / "backup")
    assert run("restore", tmp_path / "backup", "--data-dir", tmp_path / "new").returncode == 0
    restored = serve("--data-dir", tmp_path / "new")
    for writer, position in restored.GetStats().feed_positions.items():
        assert int(position) >= before[writer]
        ledger.acknowledged[writer] = int(position)
    ledger.check(restored)
    with fails("FAILED_PRECONDITION", "another history"):
        restored.GetNode(node="a", min_revision=server.GetStats().revision)
