"""Dated edges, touches and groups. test_model.py draws the same changes at random."""
import itertools
import time

import pytest

import stored
from harness import edge, fails, fields_of
from refusals import asking, changing, check_refusal

DAY = 86_400
# The average year, which limits are counted in.
YEAR = 31_556_952


def days_ago(days):
    return {"seconds": int(time.time() - days * DAY)}


def dated(source, target, when):
    return edge(source, target) | {"time": when}


def touch(node, when):
    return {"touch": {"node": node, "time": when}}


def join(node, group, kind="join"):
    return {kind: {"node": node, "group": group}}


def test_an_abandoned_account_is_left_out(server):
    server.add("a-m m-old m-live")
    server.Write(changes=[touch("old", days_ago(730)), touch("live", days_ago(0))])
    request = dict(node="a", active_within={"seconds": 30 * DAY})
    assert server.suggested("a") == ["live", "old"]
    assert server.suggested(**request) == ["live"]
    why = server.ExplainSuggestion(request=request, target="old")
    assert fields_of(why)["reasons"] == ["REASON_INACTIVE"]


def test_every_way_to_add_an_edge_takes_its_time(server):
    server.AddEdges(edges=[dated("a", "b", {"seconds": 1})])
    server.ImportEdges([{"edges": [edge("x", "y"), dated("c", "d", {"seconds": 2})]}])
    server.Write(changes=[{"add_edge": dated("e", "f", {"seconds": 3})}])
    assert [server.GetNode(node=node).last_active.seconds for node in "xbdf"] == [0, 1, 2, 3]


def test_a_time_may_be_almost_a_day_ahead_and_is_ignored_unless_an_edge_is_added(server):
    soon, later = days_ago(-0.99), days_ago(-2)
    assert server.Write(changes=[
        {"add_edge": dated("a", "b", soon)}, touch("c", soon), {"block": dated("a", "d", later)},
        {"remove_edge": dated("a", "b", later)}]).changed_count == 4
    assert server.GetStats().latest_edge_time.seconds == soon["seconds"]


# For each limit, its bound, the field that a refusal names, and a call of a given size.
LIMITS = {
    "touched id": (256, "touch: node", lambda n: changing(touch("x" * n, days_ago(1)))),
    "joining id": (256, "join: node", lambda n: changing(join("x" * n, "club"))),
    "joined group": (256, "join: group", lambda n: changing(join("a", "x" * n))),
    "left group": (256, "leave: group", lambda n: changing(join("a", "x" * n, "leave"))),
    "deleted group": (256, "delete_group", lambda n: changing({"delete_group": "x" * n})),
    "named groups": (100, "max_named_groups", lambda n: asking(max_named_groups=n)),
    "window": (100 * YEAR, "active_within", lambda n: asking(active_within={"seconds": n})),
}
AHEAD = days_ago(-1.5)
# For each mistake, the field that its refusal names, and the call.
MISTAKES = {
    "a change ahead": ("changes[1]: time", changing({"add_edge": dated("a", "b", AHEAD)})),
    "an edge ahead": ("edges[1]: time",
                      lambda s: s.AddEdges(edges=[edge("y", "z"), dated("a", "b", AHEAD)])),
    "an import ahead": ("edges[1]: time", lambda s: s.ImportEdges(
        [{"edges": [edge("y", "z"), dated("a", "b", AHEAD)]}])),
    "a touch ahead": ("touch: time", changing(touch("a", AHEAD))),
    "milliseconds": ("touch: time", changing(touch("a", {"seconds": int(time.time() * 1000)}))),
    "before the year 1": ("touch: time", changing(touch("a", {"seconds": -62_135_596_801}))),
    "negative nanos": ("time", changing({"add_edge": dated("a", "b", {"nanos": -1})})),
    "a touch with no time": ("touch: time", changing({"touch": {"node": "a"}})),
    "a touch of nobody": ("touch: node", changing(touch("", days_ago(1)))),
    "nobody joins": ("join: node", changing(join("", "club"))),
    "nothing to join": ("join: group", changing(join("a", ""))),
    "nobody leaves": ("leave: node", changing(join("", "club", "leave"))),
    "nothing to delete": ("delete_group", changing({"delete_group": ""})),
    "negative window": ("active_within", asking(active_within={"seconds": -1})),
    "endless window": ("active_within", asking(active_within={"seconds": 2**63 - 1})),
    "a bad window in a batch": ("requests[1]: active_within", lambda s: s.BatchSuggestFriends(
        requests=[dict(node="a"), dict(node="a", active_within={"nanos": -1})])),
}


@pytest.fixture(scope="module")
def shared(serve_shared):
    return serve_shared("--in-memory")


@pytest.mark.parametrize("limit", LIMITS)
def test_bound_is_admitted_and_one_more_is_refused(shared, limit):
    bound, field, call_of = LIMITS[limit]
    check_refusal(shared, field, call_of(bound + 1))
    call_of(bound)(shared)


@pytest.mark.parametrize("mistake", MISTAKES)
def test_bad_input_is_refused_by_name(shared, mistake):
    check_refusal(shared, *MISTAKES[mistake])


def test_named_groups_count_towards_the_size_of_a_reply(server):
    groups = [str(number).rjust(256, "x") for number in range(100)]
    for node in range(200):
        server.Write(changes=[join(str(node), group) for group in groups])
    assert len(server.suggested("0", limit=1_000)) == 199
    with fails("RESOURCE_EXHAUSTED", "max_named_groups"):
        server.SuggestFriends(node="0", limit=1_000, max_named_groups=100)


def contents(blobs):
    """The ids, the last activities and the journal in a snapshot's chunks."""
    ids, last_actives, journal = {}, {}, []
    for chunk in map(stored.decode_chunk, blobs):
        nodes, activities, entries = chunk.nodes, chunk.activities, chunk.journal
        spans = itertools.pairwise(itertools.accumulate(nodes.id_lengths, initial=0))
        ids |= {number: nodes.ids[start:end].decode()
                for number, (start, end) in zip(nodes.numbers, spans)}
        last_actives |= zip(map(ids.get, activities.nodes), activities.last_actives)
        journal += zip(map(ids.get, entries.sources), map(ids.get, entries.targets), entries.times)
    return sorted(ids.values()), last_actives, journal


def test_a_deleted_node_or_group_is_in_no_later_snapshot_or_backup(serve, tmp_path):
    def check_stored(*expected):
        server.output("backup", tmp_path / "backup")
        assert contents(stored.blobs_of_backup((tmp_path / "backup").read_bytes())[:-1]) == expected
        assert server.stop() == 0
        assert contents(stored.blobs(server, "SELECT blob FROM chunks")) == expected

    server = serve()
    server.Write(changes=[
        {"add_edge": dated("gone", "a", {"seconds": 10})}, touch("gone", {"seconds": 40}),
        {"add_edge": dated("a", "b", {"seconds": 20})}, touch("lurker", {"seconds": 50}),
        {"add_edge": dated("b", "gone", {"seconds": 30})}, join("gone", "alone"),
        join("gone", "club"), join("a", "club"), join("a", "cult"), join("member", "cult")])
    check_stored(["a", "alone", "b", "club", "cult", "gone", "lurker", "member"],
                 {"a": 20, "b": 30, "gone": 40, "lurker": 50},
                 [("gone", "a", 10), ("a", "b", 20), ("b", "gone", 30)])

    server.start().Write(
        changes=[{"delete_node": "gone"}, {"delete_node": "lurker"}, {"delete_group": "cult"}])
    check_stored(["a", "b", "club"], {"a": 20, "b": 30}, [("a", "b", 20)])


def test_a_full_server_refuses_joins_and_touches_and_takes_leaves(serve):
    server = serve()
    server.Write(changes=[join(node, "club") for node in "abc"])
    server.flags += ["--memory-limit", "1MiB"]
    server.restart()
    for change in join("d", "club"), touch("a", days_ago(0)):
        with fails("RESOURCE_EXHAUSTED", "memory"):
            server.Write(changes=[change])
    assert server.Write(changes=[join("b", "club", "leave")]).changed_count == 1
    assert server.suggested("a") == ["c"]
    assert server.Write(changes=[{"delete_group": "club"}]).changed_count == 1
    assert server.GetStats().membership_count == 0
