"""Random writes and reads agree with the naive model, across clean and killed restarts."""
import random

import pytest

from harness import FORMULAS, edge, fields_of, scorer
from model import Model

# Python orders strings by code point, which is also the order of their UTF-8 bytes.
IDS = [*map(str, range(18)), "007", "é", "e\u0301", "日本", "😀", "a b", "a\0", "a", "x" * 256]
KINDS = {"add_edge": 30, "remove_edge": 10, "block": 2, "unblock": 2, "dismiss": 3, "undismiss": 2,
         "set_visibility": 3, "delete_node": 1}
UNDOES = {"remove_edge": "RELATION_EDGE", "unblock": "RELATION_BLOCK",
          "undismiss": "RELATION_DISMISSAL"}
TOLERANCE = 1e-6


def random_change(rng, model):
    kind, = rng.choices(list(KINDS), list(KINDS.values()))
    if kind == "delete_node":
        return {kind: rng.choice(IDS)}
    if kind == "set_visibility":
        settings = rng.sample(list(model.switched_off), rng.randint(1, 2))
        return {kind: {"node": rng.choice(IDS)} | {name: rng.random() < 0.7 for name in settings}}
    existing = sorted(model.links[UNDOES[kind]]) if kind in UNDOES else []
    pair = rng.choice(existing) if existing and rng.random() < 0.7 else rng.sample(IDS, 2)
    return {kind: edge(*pair)}


def write(rng, server, model):
    changes, changed = [], 0
    for _ in range(rng.randint(1, 12)):
        changes.append(random_change(rng, model))
        changed += model.apply(changes[-1])
    assert server.Write(changes=changes).changed_count == changed


def must_precede(a, b, formula):
    """Sums of different terms that differ only by rounding may come in either order."""
    if a.score != pytest.approx(b.score, rel=TOLERANCE):
        return a.score > b.score
    is_sum = formula in ("adamic_adar", "resource_allocation")
    is_tie = a.degrees == b.degrees or not is_sum
    return is_tie and (-a.followers, a.node) < (-b.followers, b.node)


def check_suggestions(rng, server, model):
    viewer, formula = rng.choice([*IDS, "newcomer"]), rng.choice(FORMULAS)
    limit, named, fill = rng.choice([1, 3, 10, 50]), rng.choice([0, 2, 100]), rng.random() < 0.4
    exclude, min_mutuals = rng.sample(IDS, rng.randint(0, 3)), 0 if fill else rng.randint(0, 2)
    request = dict(node=viewer, scorer=scorer(formula), limit=limit, max_named_mutuals=named,
                   fill_with_popular=fill, exclude=exclude, min_mutuals=min_mutuals)
    reply = server.SuggestFriends(**request)
    assert list(server.BatchSuggestFriends(requests=[request]).responses) == [reply]
    assert reply.node_known == (viewer in model.nodes())

    remaining = model.candidates(viewer, formula, exclude, min_mutuals)
    popular = [node for node in model.popular(viewer, exclude) if fill and node not in remaining]
    two_hop_count = min(limit, len(remaining))
    suggestions = [fields_of(suggestion) for suggestion in reply.suggestions]
    assert len(suggestions) >= two_hop_count
    for suggestion in suggestions[:two_hop_count]:
        best = remaining.pop(suggestion["node"])
        assert not [other for other in remaining.values() if must_precede(other, best, formula)]
        assert suggestion == dict(
            node=best.node, score=pytest.approx(best.score, rel=TOLERANCE), origin="ORIGIN_TWO_HOP",
            mutual_count=len(best.mutuals), mutuals=best.mutuals[:named])
    assert suggestions[two_hop_count:] == [
        dict(node=node, score=0, origin="ORIGIN_POPULAR", mutual_count=0, mutuals=[])
        for node in popular[:limit - two_hop_count]]


def check_pages(rpc, field, expected, page_size, **request):
    token = ""
    for start in range(0, max(len(expected), 1), page_size):
        page = rpc(page_size=page_size, page_token=token, **request)
        token = page.next_page_token
        assert getattr(page, field) == expected[start:start + page_size]
        assert page.total_count == len(expected)
        assert bool(token) == (start + page_size < len(expected))


def check_pair(rng, server, model):
    x, y = rng.sample(IDS, 2)
    score, = server.ScorePairs(pairs=[edge(x, y)]).scores
    assert fields_of(score) == pytest.approx(model.scores(x, y), rel=TOLERANCE)
    check_pages(server.ListMutuals, "mutuals", model.mutuals(x, y), rng.randint(1, 3), **edge(x, y))


def check_node(rng, server, model):
    node, relation, incoming = rng.choice(IDS), rng.choice(list(model.links)), rng.random() < 0.5
    assert model.describe(node).items() <= fields_of(server.GetNode(node=node)).items()
    check_pages(server.ListLinks, "nodes", sorted(model.linked(node, relation, incoming)),
                rng.randint(1, 5), node=node, relation=relation, incoming=incoming)


def check_whole_graph(server, model):
    nodes = [node for part in server.ListNodes() for node in part.nodes]
    assert sorted(nodes) == sorted(model.nodes())
    for relation in model.links:
        parts = server.Export(relation=relation)
        pairs = [(pair.source, pair.target) for part in parts for pair in part.pairs]
        assert sorted(pairs) == model.exported(relation)
    stats = server.GetStats()
    assert stats.node_count == len(nodes)
    assert [stats.edge_count, stats.block_count, stats.dismissal_count] == [
        len(model.exported(relation)) for relation in model.links]


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("follows", [False, True], ids=["friends", "follows"])
def test_server_agrees_with_model(serve, follows, seed):
    rng, model = random.Random(seed), Model(follows)
    # So small a log that restarts meet snapshots as well.
    server = serve(f"--follows={follows}", "--snapshot-log-bytes", 4096)
    for kill in [True, False, True, True]:
        for _ in range(30):
            write(rng, server, model)
            for check in (check_suggestions, check_suggestions, check_pair, check_node):
                check(rng, server, model)
        server.restart(kill)
        check_whole_graph(server, model)
