"""Each limit admits its bound and refuses one more."""
import pytest

from harness import both_transports, edge, edges, fails

pytestmark = both_transports
MIB = 1 << 20


def long_id(name):
    return str(name).rjust(256, "x")


def pairs(count):
    return edges((f"a{i}", f"b{i}") for i in range(count))


def write_feed(server, name="feed", position="1"):
    return server.Write(feed={"name": name, "new_position": position})


# For each limit, its bound and a call of a given size.
LIMITS = {
    "id in a write": (256, lambda s, n: s.AddEdges(edges=[edge("a", "x" * n)])),
    "id in bytes": (128, lambda s, n: s.AddEdges(edges=[edge("a", "é" * n)])),
    "viewer's id": (256, lambda s, n: s.SuggestFriends(node="x" * n)),
    "excluded id": (256, lambda s, n: s.SuggestFriends(node="a", exclude=["x" * n])),
    "inspected id": (256, lambda s, n: s.GetNode(node="x" * n)),
    "edges added": (10_000, lambda s, n: s.AddEdges(edges=pairs(n))),
    "edges removed": (10_000, lambda s, n: s.RemoveEdges(edges=pairs(n))),
    "edges in an import message": (10_000, lambda s, n: s.ImportEdges([{"edges": pairs(n)}])),
    "changes": (10_000, lambda s, n: s.Write(changes=[{"block": pair} for pair in pairs(n)])),
    "pairs": (10_000, lambda s, n: s.ScorePairs(pairs=pairs(n))),
    "suggestions": (1_000, lambda s, n: s.SuggestFriends(node="a", limit=n)),
    "named mutuals": (100, lambda s, n: s.SuggestFriends(node="a", max_named_mutuals=n)),
    "excluded ids": (10_000, lambda s, n: s.SuggestFriends(node="a", exclude=map(str, range(n)))),
    "batch": (1_000, lambda s, n: s.BatchSuggestFriends(requests=[{"node": "a"}] * n)),
    "page of mutuals": (10_000, lambda s, n: s.ListMutuals(source="a", target="b", page_size=n)),
    "page of links": (10_000, lambda s, n: s.ListLinks(node="a", page_size=n)),
    "feed name": (256, lambda s, n: write_feed(s, name="x" * n)),
    "feed position": (1_024, lambda s, n: write_feed(s, position="x" * n)),
}


@pytest.mark.parametrize("limit", LIMITS)
def test_bound_is_admitted_and_one_more_is_refused(server, limit):
    bound, call = LIMITS[limit]
    before = server.GetStats()
    with fails("INVALID_ARGUMENT"):
        call(server, bound + 1)
    assert server.GetStats() == before
    call(server, bound)


def test_zero_means_the_default_size(server):
    server.add((end, middle) for end in range(20) for middle in range(1000, 1200))
    assert len(server.suggested("0")) == 10
    assert len(server.ListMutuals(source="0", target="1").mutuals) == 100
    assert len(server.ListLinks(node="0").nodes) == 100


def test_feeds_are_limited_and_forgetting_one_makes_room(server):
    for i in range(1_000):
        write_feed(server, long_id(i), "x" * 1_024)
    with fails("RESOURCE_EXHAUSTED", "feeds"):
        write_feed(server, "one more")
    assert len(server.GetStats().feed_positions) == 1_000
    server.Write(feed={"name": long_id(0), "expected_position": "x" * 1_024})
    write_feed(server, "one more")


def test_the_largest_valid_write_is_stored_and_can_be_read_back(serve):
    server = serve()
    changes = [{"add_edge": edge(long_id("hub"), long_id(i))} for i in range(10_000)]
    feed = {"name": long_id("feed"), "new_position": "x" * 1_024}
    assert server.Write(changes=changes, feed=feed).changed_count == 10_000
    server.restart(kill=True)
    assert len(server.ListLinks(node=long_id("hub"), page_size=10_000).nodes) == 10_000
    assert sum(len(part.pairs) for part in server.Export()) == 10_000
    assert sum(len(part.nodes) for part in server.ListNodes()) == 10_001


def test_a_request_is_at_most_16_mib(server):
    def batch(count):
        request = dict(node="a", exclude=[long_id(i) for i in range(4_000)])  # Just under 1 MiB.
        return server.BatchSuggestFriends(requests=[request] * count)

    assert len(batch(16).responses) == 16
    with fails("RESOURCE_EXHAUSTED"):
        batch(17)


def test_a_reply_is_at_most_4_mib_and_a_larger_one_is_never_built(server):
    # Each of 1,001 viewers shares the same 100 mutuals with every other.
    server.add((viewer, long_id(mutual)) for viewer in range(1_001) for mutual in range(100))
    client = server.connect(options=[("grpc.max_receive_message_length", -1)])
    request = dict(node="0", limit=1_000, max_named_mutuals=100)
    assert 3 * MIB < client.SuggestFriends(**request | dict(limit=150)).ByteSize() <= 4 * MIB

    peak_before = server.peak_resident_bytes()
    with fails("RESOURCE_EXHAUSTED", "limit", "max_named_mutuals"):
        client.SuggestFriends(**request)
    with fails("RESOURCE_EXHAUSTED", "limit", "max_named_mutuals"):
        client.BatchSuggestFriends(requests=[request] * 1_000)  # 26 GB, if it were built.
    assert server.peak_resident_bytes() - peak_before < 500 * MIB


@pytest.mark.parametrize("rpc, fields", [("ListMutuals", edge("a", "b")),
                                         ("ListLinks", dict(node="a", relation=99))])
def test_made_up_paging_arguments_are_refused(server, rpc, fields):
    with fails("INVALID_ARGUMENT"):
        server.call(rpc, page_token="?!", **fields)
