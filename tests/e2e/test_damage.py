"""Stored data opens whole or not at all, and a refusal says what to do."""
import random
import shutil
import sqlite3
from contextlib import closing

import pytest

import format_1
from harness import StartupError, run
from ledger import whole_state

FILES = ["mutuals.db", "mutuals.db-wal", "progress"]
# Of one cut and two flipped bits.
ROUNDS = 6


@pytest.fixture(scope="module")
def expected(serve_shared):
    return format_1.expected_state(serve_shared("--in-memory", "--follows"))


@pytest.fixture
def directory(tmp_path):
    """A data directory as a crash left it, with a snapshot in the database and a log in the WAL."""
    return shutil.copytree(format_1.FILES / "directory", tmp_path / "data")


@pytest.fixture
def start(serve, directory):
    return lambda: serve("--data-dir", directory, "--follows")


def edit(directory, statement):
    with closing(sqlite3.connect(directory / "mutuals.db", isolation_level=None)) as database:
        database.execute(statement)


def variants(data):
    """Damaged copies of `data`. Most of a page is zeros that nothing reads, so flips avoid them."""
    dice = random.Random(1)
    used = [offset for offset, byte in enumerate(data) if byte]
    for _ in range(ROUNDS):
        yield data[:dice.randrange(len(data))]
        for _ in range(2):
            flipped = bytearray(data)
            flipped[dice.choice(used)] ^= 1 << dice.randrange(8)
            yield bytes(flipped)


@pytest.mark.parametrize("name", FILES)
def test_a_cut_or_flipped_file_never_yields_another_graph(start, directory, expected, name):
    refusals = 0
    for damaged in variants((directory / name).read_bytes()):
        shutil.rmtree(directory)
        shutil.copytree(format_1.FILES / "directory", directory)
        (directory / name).write_bytes(damaged)
        try:
            server = start()
        except StartupError as error:
            assert "a backup" in str(error) or "newer Mutuals" in str(error)
            refusals += 1
        else:
            assert whole_state(server) == expected
            server.kill()
    assert refusals >= ROUNDS


@pytest.mark.parametrize("name", FILES)
def test_a_missing_file_stops_start_up(start, directory, name):
    (directory / name).unlink()
    with pytest.raises(StartupError, match="restore a backup.*accept-loss"):
        start()


@pytest.mark.parametrize("statement", [
    "DELETE FROM chunks WHERE number = 2",
    "DELETE FROM log WHERE sequence = (SELECT min(sequence) FROM log)",
    "UPDATE log SET blob = substr(blob, 1, length(blob) - 1)",
    "UPDATE snapshot SET manifest = substr(manifest, 1, 20)",
    "DELETE FROM snapshot"])
def test_a_missing_or_damaged_row_stops_start_up(start, directory, statement):
    edit(directory, statement)
    with pytest.raises(StartupError, match="restore a backup"):
        start()


def test_an_accepted_loss_serves_what_is_left(start, directory):
    (directory / "mutuals.db-wal").unlink()
    (directory / "accept-loss").touch()
    assert start().GetStats().feed_positions == {"kept": "1", "forgotten": "1"}
    assert not (directory / "accept-loss").exists()


@pytest.mark.parametrize("statement, version", [
    ("PRAGMA user_version = 2", 2),
    ("UPDATE log SET blob = x'03fc00'", 3),
    ("UPDATE snapshot SET manifest = x'03fc00'", 3)])
def test_a_newer_format_stops_start_up(start, directory, statement, version):
    edit(directory, statement)
    with pytest.raises(StartupError, match=f"format {version}.*newer Mutuals"):
        start()


def test_the_wrong_kind_of_graph_stops_start_up(serve, directory):
    with pytest.raises(StartupError, match="start with --follows"):
        serve("--data-dir", directory)
    friends = serve()
    friends.stop()
    with pytest.raises(StartupError, match="start without --follows"):
        serve("--data-dir", friends.data_dir, "--follows")


def test_a_directory_in_use_is_refused(start, directory, expected):
    server = start()
    with pytest.raises(StartupError, match="another server"):
        start()
    assert "another server" in run("restore", format_1.FILES / "backup",
                                   "--data-dir", directory).stderr
    assert whole_state(server) == expected


def test_a_cut_or_flipped_backup_never_yields_another_graph(serve, expected, tmp_path):
    refusals = 0
    for number, damaged in enumerate(variants((format_1.FILES / "backup").read_bytes())):
        (tmp_path / "backup").write_bytes(damaged)
        done = run("restore", tmp_path / "backup", "--data-dir", tmp_path / str(number))
        if done.returncode == 0:
            assert whole_state(serve("--data-dir", tmp_path / str(number), "--follows")) == expected
        else:
            assert done.returncode > 0 and str(tmp_path / "backup") in done.stderr
            refusals += 1
    assert refusals >= ROUNDS
