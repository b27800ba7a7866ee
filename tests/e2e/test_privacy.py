"""No call gives away what a block hides, and no request loses a rule in silence."""
import pytest

from harness import SERVICE, edge, fails, messages, methods

# Field 1000, with the number 1 for its value.
UNKNOWN_FIELD = bytes([0xc0, 0x3e, 0x01])


@pytest.mark.parametrize("viewer, other", ["ab", "ba"])
def test_a_pair_with_a_block_looks_like_one_without_mutuals(server, viewer, other):
    server.add("a-m m-b c-p q-d")
    server.Write(changes=[{"block": edge("b", "a")}])
    assert (server.ListMutuals(source=viewer, target=other)
            == server.ListMutuals(source="c", target="d"))
    blocked, strangers = server.ScorePairs(pairs=[edge(viewer, other), edge("c", "d")]).scores
    assert blocked == strangers and blocked.common_neighbors == 0

    server.Write(changes=[{"unblock": edge("b", "a")}])
    assert server.ListMutuals(source=viewer, target=other).mutuals == ["m"]


def send(server, rpc, request):
    return list(server.channel.stream_stream(f"/{SERVICE}/{rpc}")(iter([request])))


@pytest.mark.parametrize("rpc", methods())
def test_every_rpc_refuses_a_field_that_it_does_not_know(server, rpc):
    with fails("INVALID_ARGUMENT", "field 1000"):
        send(server, rpc, UNKNOWN_FIELD)


def test_an_unknown_field_is_refused_at_any_depth(server):
    write = messages()["mutuals.v1.WriteRequest"](
        changes=[{"add_edge": edge("a", "b")}, {"block": edge("a", "c")}])
    write.changes[1].block.MergeFromString(UNKNOWN_FIELD)
    with fails("INVALID_ARGUMENT", "changes[1].block: field 1000"):
        send(server, "Write", write.SerializeToString())
    assert server.GetStats().edge_count == 0

    batch = messages()["mutuals.v1.BatchSuggestFriendsRequest"](requests=[{"node": "a"}] * 3)
    batch.requests[2].MergeFromString(UNKNOWN_FIELD)
    with fails("INVALID_ARGUMENT", "requests[2]: field 1000"):
        send(server, "BatchSuggestFriends", batch.SerializeToString())
