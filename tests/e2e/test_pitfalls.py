"""Small inputs of the kinds that link predictors commonly get wrong."""
import json

import pytest

from harness import edge, edges, fails, fields_of


def score(server, source, target):
    return server.ScorePairs(pairs=[edge(source, target)]).scores[0]


def test_a_node_cannot_be_scored_against_itself(server):
    server.add("a-b")
    with fails("INVALID_ARGUMENT"):
        score(server, "a", "a")


def test_unknown_ids_score_zero(server):
    assert set(fields_of(score(server, "nobody", "no-one")).values()) == {0}


def test_an_unknown_viewer_is_a_new_user(server):
    server.add("a-b b-c")
    reply = server.SuggestFriends(node="newcomer")
    assert not reply.node_known and not reply.suggestions
    assert server.suggested("newcomer", fill_with_popular=True) == ["b", "a", "c"]


def test_a_self_loop_rejects_the_whole_write(server):
    with fails("INVALID_ARGUMENT", "[1]"):
        server.AddEdges(edges=edges("a-b b-b"))
    assert server.GetStats().edge_count == 0


def test_repeated_edges_count_once(server):
    assert server.AddEdges(edges=edges("a-b b-a a-b b-c")).changed_count == 2
    assert server.GetStats().edge_count == 2
    assert score(server, "a", "c").jaccard == 1
    assert score(server, "a", "c").resource_allocation == pytest.approx(0.5)


def test_the_logarithm_is_natural(server):
    server.add("a-b b-c")
    assert score(server, "a", "c").adamic_adar == pytest.approx(1.442695)
    assert server.SuggestFriends(node="a").suggestions[0].score == pytest.approx(1.442695)


def test_internal_numbers_do_not_leak(server):
    server.add("10-30 30-20")
    assert server.suggested("10") == ["20"]


@pytest.mark.parametrize("a, b", [("9007199254740993", "9007199254740992"), ("007", "7")])
def test_ids_are_not_numbers(server, a, b):
    server.add([(a, "m"), ("m", b)])
    for viewer, other in [(a, b), (b, a)]:
        assert server.suggested(viewer) == [other]
        printed = json.loads(server.output("suggest", viewer, "--json"))
        assert [suggestion["node"] for suggestion in printed["suggestions"]] == [other]


def test_follows_have_a_direction(serve):
    server = serve("--in-memory", "--follows")
    server.add("a>b b>c")
    assert server.suggested("a") == ["c"]
    assert server.suggested("c") == []


def test_a_block_works_both_ways(server):
    server.add("a-b b-c")
    server.Write(changes=[{"block": edge("a", "c")}])
    assert server.suggested("a", fill_with_popular=True) == []
    assert server.suggested("c", fill_with_popular=True) == []


def test_a_private_friend_list_does_not_leak(server):
    server.add("a-h h-c")
    server.Write(changes=[{"set_visibility": {"node": "h", "usable_as_mutual": False}}])
    assert server.suggested("a") == []
    assert score(server, "a", "c").common_neighbors == 0
    assert server.ListMutuals(source="a", target="c").total_count == 0


def test_exclusions_apply_before_the_limit(server):
    server.add("x-p x-q p-best q-best p-next")
    server.Write(changes=[{"dismiss": edge("x", "best")}])
    assert server.suggested("x", limit=1) == ["next"]


def test_a_popular_candidate_appears_once(server):
    server.add("x-p p-star star-a star-b")
    assert server.suggested("x", fill_with_popular=True) == ["star", "a", "b"]
