"""Atomic writes, feeds and revisions."""
import shutil
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest

from harness import edge, edges, fails

ADD, REMOVE = [{"add_edge": edge("a", "b")}], [{"remove_edge": edge("a", "b")}]
READS = {
    "SuggestFriends": dict(node="a"),
    "ScorePairs": dict(pairs=edges("a-b")),
    "ListMutuals": edge("a", "b"),
    "GetNode": dict(node="a"),
    "ListLinks": dict(node="a"),
}


def feed(expected, new, name="orders"):
    return {"name": name, "expected_position": expected, "new_position": new}


@pytest.mark.parametrize("bad", [
    {}, {"add_edge": edge("", "b")}, {"block": edge("a", "a")}, {"delete_node": ""},
    {"set_visibility": {"suggestible": False}}])
def test_one_bad_change_rejects_the_write(server, bad):
    before = server.GetStats()
    with fails("INVALID_ARGUMENT", "[1]"):
        server.Write(changes=[*ADD, bad], feed=feed("", "1"))
    assert server.GetStats() == before


@pytest.mark.parametrize("bad", [
    dict(node=""), dict(node="a", scorer=99), dict(node="a", exclude=[""]),
    dict(node="a", candidates={}, fill_with_popular=True)])
def test_one_bad_request_rejects_the_batch(server, bad):
    with fails("INVALID_ARGUMENT", "[1]"):
        server.BatchSuggestFriends(requests=[dict(node="a"), bad])


def test_an_import_keeps_the_messages_before_a_bad_one(server):
    with fails("INVALID_ARGUMENT"):
        server.ImportEdges({"edges": edges(text)} for text in ["a-b", "b-c", "c-d d-d", "e-f"])
    assert server.GetStats().edge_count == 2


def test_readers_never_see_half_a_write(server):
    star = edges(("hub", leaf) for leaf in range(500))

    def flip():
        for _ in range(50):
            server.AddEdges(edges=star)
            server.RemoveEdges(edges=star)

    with ThreadPoolExecutor() as pool:
        writer = pool.submit(flip)
        while not writer.done():
            batch = server.BatchSuggestFriends(
                requests=[dict(node=node, limit=1000) for node in ("0", "499")])
            seen = {(len(reply.suggestions), reply.revision) for reply in batch.responses}
            assert len(seen) == 1 and seen.pop()[0] in (0, 499)
        writer.result()


def test_a_late_duplicate_cannot_undo_a_newer_write(server):
    server.Write(changes=ADD, feed=feed("", "1"))
    server.Write(changes=REMOVE, feed=feed("1", "position-2"))
    with fails("ABORTED", "position-2"):
        server.Write(changes=ADD, feed=feed("", "1"))
    assert server.GetStats().edge_count == 0


def test_a_retry_on_a_feed_succeeds_and_changes_nothing(server):
    server.Write(changes=ADD, feed=feed("", "1"))
    server.Write(changes=REMOVE)
    assert server.Write(changes=ADD, feed=feed("", "1")).changed_count == 0
    assert server.GetStats().edge_count == 0


def test_one_of_several_racing_writers_wins_a_feed(serve):
    server = serve()
    calls = [server.Write(changes=[{"add_edge": edge("a", i)}], feed=feed("", str(i)), future=True)
             for i in range(20)]
    codes = [call.code() for call in calls]
    assert codes.count(grpc.StatusCode.ABORTED) == 19
    assert server.ListLinks(node="a").nodes == [str(codes.index(grpc.StatusCode.OK))]


@pytest.mark.parametrize("kill", [False, True])
def test_feed_positions_and_revisions_survive_a_restart(serve, kill):
    server = serve()
    server.Write(feed=feed("", "7", "kept"))
    server.Write(feed=feed("", "1", "forgotten"))
    revision = server.Write(changes=ADD, feed=feed("1", "", "forgotten")).revision
    server.restart(kill)
    assert dict(server.GetStats().feed_positions) == {"kept": "7"}
    assert server.GetNode(node="a", min_revision=revision).node_known


def test_every_read_honours_min_revision(server):
    foreign = server.add("a-b").revision
    server.restart()  # In memory, that begins a new history.
    earlier, latest = server.add("a-b").revision, server.add("b-c").revision
    assert len({foreign, earlier, latest}) == 3
    for rpc, request in READS.items():
        for revision in (earlier, latest):
            assert server.call(rpc, min_revision=revision, **request).revision == latest
        with fails("FAILED_PRECONDITION"):
            server.call(rpc, min_revision=foreign, **request)
        with fails("INVALID_ARGUMENT", "min_revision"):
            server.call(rpc, min_revision="not a revision", **request)
    with fails("FAILED_PRECONDITION"):
        server.BatchSuggestFriends(requests=[dict(node="a"), dict(node="a", min_revision=foreign)])


@pytest.fixture
def lagging(serve, tmp_path):
    """A server on a copy of a store, and a revision that is one write ahead of the copy."""
    leader = serve()
    leader.add("a-b")
    leader.stop()
    shutil.copytree(leader.data_dir, tmp_path / "copy")
    return serve("--data-dir", tmp_path / "copy"), leader.start().add("b-c").revision


def test_min_revision_waits_and_then_gives_up(lagging):
    server, ahead = lagging
    with fails("DEADLINE_EXCEEDED"):
        server.GetNode(node="a", min_revision=ahead, timeout=0.1)
    waiting = [server.GetNode(node="a", min_revision=ahead, future=True) for _ in range(50)]
    assert server.GetNode(node="a").node_known, "waiting reads must not hold up others"
    assert {call.code() for call in waiting} == {grpc.StatusCode.UNAVAILABLE}
