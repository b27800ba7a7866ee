"""Scores and rankings equal NetworkX's, and depend only on the graph's content."""
import random

import networkx as nx
import pytest

from harness import FORMULAS, edges, fields_of, scorer

GRAPH = nx.relabel_nodes(nx.powerlaw_cluster_graph(600, 4, 0.3, seed=1), str)
VIEWERS = list(GRAPH)[::20]
NETWORKX = {
    "common_neighbors": lambda graph, pairs: [
        (a, b, len(list(nx.common_neighbors(graph, a, b)))) for a, b in pairs],
    "jaccard": nx.jaccard_coefficient,
    "resource_allocation": nx.resource_allocation_index,
    "adamic_adar": nx.adamic_adar_index,
    "preferential_attachment": nx.preferential_attachment,
}


@pytest.fixture(scope="module")
def loaded(serve_shared):
    server = serve_shared("--in-memory", "--threads", 1)
    server.add(GRAPH.edges)
    return server


def all_answers(server):
    requests = [dict(node=node, scorer=scorer(formula), limit=20, max_named_mutuals=5)
                for node in VIEWERS for formula in FORMULAS]
    return [list(reply.suggestions)
            for reply in server.BatchSuggestFriends(requests=requests).responses]


@pytest.mark.parametrize("formula", FORMULAS)
def test_pair_scores_equal_networkx(loaded, formula):
    rng = random.Random(1)
    pairs = [rng.sample(list(GRAPH), 2) for _ in range(1000)] + list(GRAPH.edges)[:200]
    scores = [fields_of(score)[formula] for score in loaded.ScorePairs(pairs=edges(pairs)).scores]
    assert scores == pytest.approx([score for *_, score in NETWORKX[formula](GRAPH, pairs)], 1e-6)


@pytest.mark.parametrize("formula", FORMULAS)
def test_suggestions_are_networkx_top_ten(loaded, formula):
    for viewer in VIEWERS:
        pairs = [(viewer, node) for node in nx.descendants_at_distance(GRAPH, viewer, 2)]
        expected = {node: score for _, node, score in NETWORKX[formula](GRAPH, pairs)}
        found = loaded.SuggestFriends(node=viewer, scorer=scorer(formula)).suggestions
        scores = pytest.approx([suggestion.score for suggestion in found], 1e-6)
        assert [expected[suggestion.node] for suggestion in found] == scores
        assert sorted(expected.values(), reverse=True)[:10] == scores


def test_thread_count_and_insertion_order_change_nothing(loaded, serve):
    other = serve("--in-memory", "--threads", 8)
    other.add(random.Random(1).sample(list(GRAPH.edges), len(GRAPH.edges)))
    assert all_answers(other) == all_answers(loaded)


def test_returned_follows_score_as_friendships(loaded, serve):
    follows = serve("--in-memory", "--follows")
    follows.add(GRAPH.to_directed().edges)
    assert all_answers(follows) == all_answers(loaded)
