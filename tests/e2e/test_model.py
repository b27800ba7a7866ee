"""Random writes and reads agree with the naive model, across restarts, backups and replicas."""
import random
import time
from collections import Counter

import pytest

from harness import FORMULAS, PATIENCE, edge, fields_of, messages, run, scorer
from model import Model, Question

# Python orders strings by code point, which is also the order of their UTF-8 bytes.
IDS = [*map(str, range(18)), "007", "é", "e\u0301", "日本", "😀", "a b", "a\0", "a", "x" * 256]
ANYONE = [*IDS, "newcomer"]
# Most have the id of a node.
GROUPS = ["0", "0", "0", "1", "2", "3", "é", "a", "a\0", "x" * 256, "club"]
LABELS = {"age": ["adult"] * 3 + ["minor"], "国": ["a"] * 4 + ["a\0", "v" * 256], "k" * 256: ["a"]}
KINDS = {"add_edge": 36, "remove_edge": 7, "block": 2, "unblock": 2, "dismiss": 3, "undismiss": 2,
         "set_visibility": 5, "delete_node": 1, "set_labels": 14, "add_pending": 3,
         "remove_pending": 2, "snooze": 6, "touch": 4, "join": 16, "leave": 3, "delete_group": 0.5,
         "retract_edge": 3}
UNDOES = {"remove_edge": "RELATION_EDGE", "unblock": "RELATION_BLOCK", "snooze": "RELATION_SNOOZE",
          "undismiss": "RELATION_DISMISSAL", "remove_pending": "RELATION_PENDING",
          "leave": "RELATION_MEMBERSHIP", "retract_edge": "RELATION_EDGE"}
DAY = 86_400
YEAR = 365 * DAY
# Long past or far ahead, and on both sides of where each cooldown ends.
UNTILS = [int(time.time()) + years * YEAR for years in (-20, 2, 10)]
COOLDOWNS = [YEAR, 5 * YEAR]
# No time, the first that counts, and some that are at least half a day from any window's edge.
TIMES = [-1, 0, 1, *(int(time.time() - days * DAY) for days in (1000, 900, 100, 90, 10, 0.5, -0.5))]
WINDOWS = [0, DAY, 30 * DAY, YEAR, 100 * YEAR]
TOLERANCE = 1e-6


def random_time(rng):
    return {"time": {"seconds": rng.choice(TIMES), "nanos": rng.choice([0, 999_999_999])}}


def random_change(rng, model):
    kind, = rng.choices(list(KINDS), list(KINDS.values()))
    if kind == "delete_node":
        return {kind: rng.choice(IDS)}
    if kind == "delete_group":
        return {kind: rng.choice(GROUPS)}
    if kind == "touch":
        return {kind: {"node": rng.choice(IDS)} | random_time(rng)}
    if kind == "set_visibility":
        settings = rng.sample(list(model.switched_off), rng.randint(0, 2))
        # Half go to a withdrawn node, whose own settings show only once it has come back.
        node = rng.choice(rng.choice([IDS, sorted(model.withdrawn) or IDS]))
        return {kind: {"node": node} | {name: rng.random() < 0.7 for name in settings}
                | rng.choice([{}, {"withdrawn": False}, {"withdrawn": True}])}
    if kind == "set_labels":
        labels = {key: rng.choice(LABELS[key]) if rng.random() < 0.85 else ""
                  for key in rng.sample(list(LABELS), rng.randint(1, 3))}
        return {kind: {"node": rng.choice(IDS), "labels": labels}}
    existing = sorted(model.links[UNDOES[kind]]) if kind in UNDOES else []
    known = existing and rng.random() < 0.7 and rng.choice(existing)
    if kind in ("join", "leave"):
        node, group = known or (rng.choice(ANYONE), rng.choice(GROUPS))
        return {kind: {"node": node, "group": group}}
    pair = known or rng.sample(IDS, 2)
    if kind == "snooze" and rng.random() < 0.8:
        return {kind: edge(*pair) | {"until": {"seconds": rng.choice(UNTILS)}}}
    # Any pair may have a time, which counts only when an edge is added.
    return {kind: edge(*pair) | (random_time(rng) if kind != "snooze" and rng.random() < 0.5
                                 else {})}


def random_policy(rng):
    policy = {}
    if rng.random() < 0.4:
        policy["must_match"] = sorted(rng.sample(list(LABELS), rng.choice([1, 1, 2])))
    if rng.random() < 0.5:
        policy["removal_cooldown"] = {"seconds": rng.choice(COOLDOWNS)}
    return policy


def write(rng, server, model):
    """Makes one random write, and returns its revision."""
    if rng.random() < 0.15:
        policy = random_policy(rng)
        reply, changed = server.SetPolicy(policy=policy), model.set_policy(policy)
    else:
        changes, changed = [], 0
        for _ in range(rng.randint(1, 20)):
            changes.append(random_change(rng, model))
            changed += model.apply(changes[-1])
        reply = server.Write(changes=changes)
    assert reply.changed_count == changed
    return reply.revision


def random_filter(rng):
    key = rng.choice([*LABELS, *LABELS, "unused"])
    values = rng.choices([*LABELS.get(key, []), "unused"], k=rng.randint(1, 3))
    return {"key": key} | rng.choice(
        [{"any_of": values}, {"none_of": values}, {"same_as_viewer": True}])


def random_request(rng):
    request = dict(node=rng.choice(ANYONE), limit=rng.choice([1, 3, 10, 50]),
                   max_named_mutuals=rng.choice([0, 2, 100]), min_mutuals=rng.choice([0, 0, 1, 2]),
                   max_named_groups=rng.choice([0, 1, 100]),
                   exclude=rng.sample(ANYONE, rng.randint(0, 3)),
                   filters=[random_filter(rng) for _ in range(rng.choice([0, 0, 0, 1, 1, 2]))])
    if rng.random() < 0.25:
        request["active_within"] = {"seconds": rng.choice(WINDOWS)}
    seeds = rng.choices([*ANYONE, request["node"]], k=rng.randint(1, 8))
    request |= rng.choices([{}, {"seeds": seeds}, {"seeds": [request["node"]]},
                            {"similar_to": rng.choice(ANYONE)}], [8, 5, 1, 5])[0]
    given = rng.choices([*ANYONE, "stranger"], k=rng.choice([0, 3, 15, 40]))
    return request | rng.choice([{}, {"fill_with_popular": True}, {"candidates": {"nodes": given}}])


def must_precede(a, b, formula):
    """Sums of different terms that differ only by rounding may come in either order."""
    if a.score != pytest.approx(b.score, rel=TOLERANCE):
        return a.score > b.score
    is_sum = formula in ("adamic_adar", "resource_allocation")
    is_tie = a.degrees == b.degrees or not is_sum
    return is_tie and (-a.followers, a.node) < (-b.followers, b.node)


def check_page(server, question, formula, limit):
    """Compares a page with the model's, and returns its suggestions."""
    def groups_of(node):
        groups = question.shared_groups(node)
        return dict(shared_group_count=len(groups), groups=groups[:request["max_named_groups"]])

    request = question.request | {"limit": limit}
    reply = server.SuggestFriends(**request)
    remaining, rest = question.answer(formula)
    two_hop_count = min(limit, len(remaining))
    suggestions = [fields_of(suggestion) for suggestion in reply.suggestions]
    assert len(suggestions) >= two_hop_count, request
    for suggestion in suggestions[:two_hop_count]:
        assert suggestion["node"] in remaining, request
        best = remaining.pop(suggestion["node"])
        assert not [other for other in remaining.values() if must_precede(other, best, formula)]
        named = [z for z in best.mutuals if z in question.nameable][:request["max_named_mutuals"]]
        assert suggestion == dict(
            node=best.node, score=pytest.approx(best.score, rel=TOLERANCE), origin="ORIGIN_TWO_HOP",
            mutual_count=len(best.mutuals), mutuals=named, **groups_of(best.node)), request
    assert suggestions[two_hop_count:] == [
        dict(node=node, score=0, origin=origin, mutual_count=0, mutuals=[], **groups_of(node))
        for node, origin in rest[:limit - two_hop_count]], request
    return suggestions


def check_rotation(server, request, everyone):
    reply = server.SuggestFriends(**request)
    assert server.SuggestFriends(**request) == reply
    page = [fields_of(suggestion) for suggestion in reply.suggestions]
    assert len(page) == min(request["limit"], len(everyone)), request
    assert page == [each for each in everyone[:4 * request["limit"]] if each in page], request


def check_explanation(server, question, request, target, everyone):
    found = fields_of(server.ExplainSuggestion(request=request, target=target))
    assert found["reasons"] == question.reasons(target), (request, target)
    places = {each["node"]: (rank, each) for rank, each in enumerate(everyone, 1)}
    assert (found["rank"], found.get("suggestion")) == places.get(target, (0, None))
    assert bool(found["reasons"]) != (target in places)


def check_suggestions(rng, server, model):
    formula = rng.choice(FORMULAS)
    request = random_request(rng) | {"scorer": scorer(formula)}
    question = Question(model, request)
    check_page(server, question, formula, request["limit"])
    everyone = check_page(server, question, formula, 1_000)
    if rng.random() < 0.4:
        request = request | {"rotation": f"day {rng.randrange(100)}"}
        check_rotation(server, request, everyone)

    reply = server.SuggestFriends(**request)
    assert list(server.BatchSuggestFriends(requests=[request]).responses) == [reply]
    assert reply.node_known == (request["node"] in model.nodes())
    offered = [each["node"] for each in everyone]
    for target in [*rng.sample(ANYONE, 3), rng.choice(offered or ["stranger"]),
                   rng.choice([request["node"], request.get("similar_to", "stranger")])]:
        check_explanation(server, question, request, target, everyone)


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


def check_untils(pairs, untils, model):
    """The model knows only roughly when the server logged a removal."""
    assert [until.seconds for until in untils] == pytest.approx(
        [model.snoozes[pair] for pair in pairs], abs=PATIENCE, rel=0)


def listed_states(server, **request):
    parts = server.ListNodes(with_state=True, **request)
    states = [fields_of(state) for part in parts for state in part.states]
    return sorted(states, key=lambda state: state["node"])


def check_node(rng, server, model):
    node, relation, incoming = rng.choice(IDS), rng.choice(list(model.links)), rng.random() < 0.5
    found = fields_of(server.GetNode(node=node))
    assert found == model.describe(node) | {"revision": found["revision"]}
    ids = rng.choices([*ANYONE, *GROUPS], k=rng.randint(1, 8))
    assert listed_states(server, nodes=ids) == [
        state for state in model.states() if state["node"] in ids]
    check_pages(server.ListLinks, "nodes", sorted(model.linked(node, relation, incoming)),
                rng.randint(1, 5), node=node, relation=relation, incoming=incoming)
    page = server.ListLinks(node=node, relation="RELATION_SNOOZE", incoming=incoming)
    check_untils([(other, node) if incoming else (node, other) for other in page.nodes],
                 page.until, model)


def exported_snoozes(server):
    return {(pair.source, pair.target): until for part in server.Export(relation="RELATION_SNOOZE")
            for pair, until in zip(part.pairs, part.until, strict=True)}


def check_whole_graph(server, model):
    nodes = [node for part in server.ListNodes() for node in part.nodes]
    assert sorted(nodes) == sorted(model.nodes())
    for relation in model.links:
        parts = server.Export(relation=relation)
        pairs = [(pair.source, pair.target) for part in parts for pair in part.pairs]
        assert sorted(pairs) == model.exported(relation)
    snoozes = exported_snoozes(server)
    check_untils(snoozes, snoozes.values(), model)

    label_counts = Counter(key for _, key in model.labels)
    assert listed_states(server) == model.states()
    parts = list(server.ListNodes(with_state=True))
    assert parts[0].label_keys == sorted(label_counts) and not any(part.nodes for part in parts)

    stats = server.GetStats()
    assert stats.node_count == len(nodes)
    assert [stats.edge_count, stats.block_count, stats.dismissal_count, stats.pending_count,
            stats.snooze_count, stats.membership_count
            ] == [len(model.exported(relation)) for relation in model.links]
    assert stats.group_count == len({group for _, group in model.memberships})
    assert stats.latest_edge_time.seconds == model.latest_edge_time
    assert dict(stats.label_counts) == label_counts
    assert stats.policy == messages()["mutuals.v1.Policy"](**model.policy)


def exercise(rng, servers, model, steps):
    """Writes through any of the servers, and checks the answers of any."""
    for _ in range(steps):
        revision = write(rng, rng.choice(servers), model)
        for server in servers:
            server.GetNode(node="a", min_revision=revision)
        for check in (check_suggestions, check_suggestions, check_pair, check_node):
            check(rng, rng.choice(servers), model)
    for server in servers:
        check_whole_graph(server, model)


def restore_elsewhere(serve, server, flags, directory):
    server.output("backup", directory / "backup")
    assert run("restore", directory / "backup", "--data-dir", directory / "data").returncode == 0
    restored = serve("--data-dir", directory / "data", *flags)
    assert exported_snoozes(restored) == exported_snoozes(server)
    return restored


@pytest.fixture(params=[False, True], ids=["friends", "follows"])
def model(request):
    return Model(follows=request.param)


@pytest.fixture
def flags(model):
    """So small a log that restarts meet snapshots as well."""
    return f"--follows={model.follows}", "--snapshot-log-bytes", 4096


@pytest.mark.parametrize("seed", range(2))
def test_server_agrees_with_model(serve, model, flags, seed, tmp_path):
    rng, server = random.Random(seed), serve(*flags)
    for kill in [True, False, True]:
        exercise(rng, [server], model, 25)
        snoozes = exported_snoozes(server)
        check_whole_graph(server.restart(kill), model)
        assert exported_snoozes(server) == snoozes
    restored = restore_elsewhere(serve, server, flags, tmp_path)
    check_whole_graph(restored, model)
    # Only on their return do the withdrawn show the settings that they have kept.
    for node in sorted(model.withdrawn):
        change = {"set_visibility": {"node": node, "withdrawn": False}}
        assert restored.Write(changes=[change]).changed_count == model.apply(change)
    check_whole_graph(restored, model)
    exercise(rng, [restored], model, 15)


def test_replicas_agree_with_model(serve, database, model, flags, tmp_path):
    rng, servers = random.Random(2), [serve("--postgres", database.url, *flags) for _ in range(2)]
    for server in servers:
        exercise(rng, servers, model, 25)
        check_whole_graph(server.restart(kill=True), model)
        assert exported_snoozes(servers[0]) == exported_snoozes(servers[1])
    check_whole_graph(restore_elsewhere(serve, servers[0], flags, tmp_path), model)
