"""What a released version stored opens whole, and the revisions that it gave out still hold."""
import shutil

import pytest

import format_1
from graphs import two_sides
from harness import run
from ledger import pairs, whole_state


@pytest.fixture(scope="module")
def expected(serve_shared):
    return format_1.expected_state(serve_shared("--in-memory", "--follows"))


def test_a_directory_opens(serve, expected, tmp_path):
    directory = shutil.copytree(format_1.FILES / "directory", tmp_path / "data")
    server = serve("--data-dir", directory, "--follows")
    assert whole_state(server) == expected
    stats = server.GetStats()
    assert (stats.edge_count, stats.block_count, stats.dismissal_count) == (14, 2, 2)
    assert stats.feed_positions == {"kept": "1", "logged": "2"}


def test_a_backup_restores_but_only_into_an_empty_store(serve, expected, tmp_path):
    words = "restore", format_1.FILES / "backup", "--data-dir", tmp_path / "new"
    assert run(*words).returncode == 0
    again = run(*words)
    assert again.returncode != 0 and "already holds a graph" in again.stderr
    assert whole_state(serve("--data-dir", tmp_path / "new", "--follows")) == expected


def test_a_postgres_dump_opens_and_takes_writes(database, serve, expected):
    database.load((format_1.FILES / "postgres.sql").read_text())
    revision = format_1.facts("postgres")["revision"]
    server = serve("--postgres", database.url, "--follows", "--snapshot-log-bytes", 1)
    assert whole_state(server) == expected
    assert server.GetStats().revision == revision

    server.add("new>ann")
    server.await_snapshot()
    assert server.restart().GetNode(node="new", min_revision=revision).node_known


def check_tuned(server):
    """The model was fitted to older features, so a formula stands in."""
    assert pairs(server) == {tuple(sorted(map(str, pair))) for pair in two_sides()}
    stats = server.GetStats()
    assert (stats.model, stats.model_outdated) == ("adamic_adar", True)
    assert server.metric("mutuals_model_outdated") == 1
    reply = server.SuggestFriends(node="0", scorer="SCORER_LEARNED")
    assert reply.model == "adamic_adar" and len(reply.suggestions) == 10
    assert reply.suggestions == server.SuggestFriends(
        node="0", scorer="SCORER_ADAMIC_ADAR").suggestions


def test_a_tuned_directory_opens_and_takes_writes(serve, tmp_path):
    directory = shutil.copytree(format_1.FILES / "tuned-directory", tmp_path / "data")
    server = serve("--data-dir", directory)
    check_tuned(server)

    server.Write(feed={"name": "feed", "new_position": "1"})
    check_tuned(server.restart())
    assert server.GetNode(node="0", min_revision=format_1.facts("tuned")["revision"]).node_known


def test_a_tuned_backup_restores_and_tuning_again_replaces_its_model(serve, tmp_path):
    assert run("restore", format_1.FILES / "tuned-backup", "--data-dir", tmp_path).returncode == 0
    server = serve("--data-dir", tmp_path)
    check_tuned(server)

    model = list(server.Tune())[-1].report.model
    stats = server.GetStats()
    assert model.startswith("learned-") and (stats.model, stats.model_outdated) == (model, False)
    assert server.metric("mutuals_model_outdated") == 0
    assert server.SuggestFriends(node="0", scorer="SCORER_LEARNED").model == model
