"""Who may be shown to whom, and the ways to ask. test_model.py draws the same rules at random."""
import time
from collections import Counter

import pytest

from graphs import two_sides
from harness import edge, edges, fails, fields_of, wait_until
from refusals import asking, changing, check_refusal, setting

LEARNED = dict(scorer="SCORER_LEARNED")
YEAR = 365 * 86_400
FAR_AHEAD = {"seconds": int(time.time()) + 10 * YEAR}
# Seconds. It leaves time to restart a server before a snooze ends.
SHORT_WHILE = 3


def label(node, **labels):
    return {"set_labels": {"node": str(node), "labels": labels}}


def snooze(source, target, until=FAR_AHEAD):
    return {"snooze": edge(source, target) | {"until": until}}


def words(count):
    return [f"w{number}" for number in range(count)]


def reasons(server, node, target, **fields):
    reply = server.ExplainSuggestion(request=dict(node=node, **fields), target=target)
    return [reason.removeprefix("REASON_") for reason in fields_of(reply)["reasons"]]


@pytest.fixture
def family(server):
    server.SetPolicy(policy={"must_match": ["age"]})
    server.Write(changes=[label("kid", age="minor"), label("cousin", age="minor"),
                          label("parent", age="adult"), label("colleague", age="adult")])
    server.add("kid-parent parent-colleague parent-cousin")
    return server


@pytest.mark.parametrize("fill", [False, True])
def test_no_adult_is_on_a_childs_page(family, fill):
    page = family.SuggestFriends(node="kid", max_named_mutuals=5, fill_with_popular=fill)
    assert [(each.node, each.mutuals) for each in page.suggestions] == [("cousin", ["parent"])]
    assert reasons(family, "kid", "colleague", fill_with_popular=fill) == ["POLICY"]


@pytest.mark.parametrize("fields", [
    dict(filters=[dict(key="age", any_of=["adult"])]), dict(similar_to="parent"),
    dict(candidates={"nodes": ["colleague", "stranger"]})])
def test_no_request_waives_the_policy(family, fields):
    assert family.suggested("kid", **fields) == []


@pytest.mark.parametrize("fill", [False, True])
def test_a_node_whose_label_has_not_arrived_is_matched_with_nobody(family, fill):
    family.add("parent-new parent-newer")
    assert family.suggested("new", fill_with_popular=fill) == []
    for viewer in ["kid", "cousin", "colleague", "newer"]:
        assert "new" not in family.suggested(viewer, fill_with_popular=fill)


def test_a_pending_request_hides_each_from_the_other_until_it_is_withdrawn(server):
    server.add("a-m m-b")
    server.Write(changes=[{"add_pending": edge("a", "b")}])
    assert server.suggested("a") == server.suggested("b") == []
    server.Write(changes=[{"remove_pending": edge("a", "b")}])
    assert (server.suggested("a"), server.suggested("b")) == (["b"], ["a"])


def test_similar_accounts_respect_the_viewer(serve):
    server = serve("--in-memory", "--follows")
    server.add("f>p f>y f>z")
    server.Write(changes=[{"block": edge("x", "y")}])
    only, = server.SuggestFriends(node="x", similar_to="p", max_named_mutuals=5).suggestions
    assert (only.node, only.mutual_count, only.mutuals) == ("z", 1, [])


def test_one_contact_does_not_give_away_a_friend_list(server):
    server.add("s-a s-b t-b")
    before = server.GetStats()
    assert server.suggested("stranger", seeds=["s"]) == []
    reply = server.SuggestFriends(node="stranger", seeds=["s", "t"], max_named_mutuals=5)
    only, = reply.suggestions
    assert (only.node, only.mutual_count, only.mutuals, reply.node_known) == ("b", 2, [], False)
    assert server.GetStats() == before


def test_rotation_varies_the_page_and_favours_the_best(server):
    server.add([("x", "m"), *(("m", f"{number:02}") for number in range(40))])
    ranked = server.suggested("x", limit=40)
    shown = Counter(node for day in range(1, 15)
                    for node in server.suggested("x", rotation=f"2027-01-{day:02}"))
    assert shown.total() == 140 and len(shown) >= 25
    assert shown[ranked[0]] > shown[ranked[-1]]
    assert sum(shown[node] for node in ranked[:10]) > sum(shown[node] for node in ranked[-10:])


def test_a_rank_past_a_thousand_is_zero_with_no_reason(server):
    server.add([("x", "m"), *(("m", f"{number:04}") for number in range(1, 1_002))])
    last, past = (server.ExplainSuggestion(request={"node": "x"}, target=target)
                  for target in ["1000", "1001"])
    assert (last.rank, last.suggestion.node) == (1_000, "1000")
    assert (past.rank, past.reasons, past.HasField("suggestion")) == (0, [], False)


def snoozes(server):
    return {(pair.source, pair.target): until.seconds * 10**9 + until.nanos
            for part in server.Export(relation="RELATION_SNOOZE")
            for pair, until in zip(part.pairs, part.until)}


def test_a_snooze_is_rounded_up_to_a_microsecond(server):
    server.Write(changes=[snooze("a", "b", FAR_AHEAD | {"nanos": 1})])
    assert snoozes(server) == {("a", "b"): FAR_AHEAD["seconds"] * 10**9 + 1_000}


def check_expiry(server, viewer, target, until):
    """Polls until `target` is offered, which must happen once `until` has passed and not before."""
    def is_offered():
        asked = time.time_ns()
        offered = target in server.suggested(viewer)
        assert time.time_ns() >= until if offered else asked <= until
        return offered

    wait_until(is_offered)


@pytest.mark.parametrize("reader", ["killed", "stopped", "replica"])
def test_a_snooze_and_a_cooldown_end_on_time(serve, request, reader):
    store = ["--postgres", request.getfixturevalue("database").url] if reader == "replica" else []
    server = serve(*store)
    other = serve(*store) if store else server
    server.add("a-b a-m m-b c-n n-d")
    server.SetPolicy(policy={"removal_cooldown": {"seconds": SHORT_WHILE}})
    began = time.time_ns()
    until = began // 10**9 + SHORT_WHILE + 1
    revision = server.Write(changes=[
        {"remove_edge": edge("a", "b")}, {"remove_edge": edge("c", "d")},
        snooze("c", "d", {"seconds": until})]).revision
    ended, ends = time.time_ns(), snoozes(server)
    assert ends == {("a", "b"): ends["a", "b"], ("b", "a"): ends["a", "b"],
                    ("c", "d"): until * 10**9}
    assert began - 1_000 <= ends["a", "b"] - SHORT_WHILE * 10**9 <= ended + 1_000

    if not store:
        server.restart(kill=reader == "killed")
    assert other.suggested("d", min_revision=revision) == ["c"]
    assert snoozes(other) == ends or time.time_ns() >= min(ends.values())
    for pair in sorted(ends, key=ends.get):
        check_expiry(other, *pair, ends[pair])
    wait_until(lambda: server.GetStats().snooze_count == other.GetStats().snooze_count == 0)
    assert snoozes(other) == {} and other.GetNode(node="a").snooze_count == 0

    # Replaying the removal must not start its cooldown again.
    assert other.restart(kill=True).suggested("a") == ["b"]
    wait_until(lambda: other.GetStats().snooze_count == 0)


def filtering(**fields):
    return asking(filters=[dict(key="age", same_as_viewer=True), fields])


# For each limit, its bound, the field that a refusal names, and a call of a given size.
LIMITS = {
    "keys of a node": (32, "labels",
                       lambda n: changing(label("a", **dict.fromkeys(words(n), "v")))),
    "label key": (256, "labels", lambda n: changing(label("a", **{"k" * n: "v"}))),
    "label value": (256, "labels", lambda n: changing(label("a", k="v" * n))),
    "labelled id": (256, "node", lambda n: changing(label("x" * n, k="v"))),
    "pending id": (256, "target", lambda n: changing({"add_pending": edge("a", "x" * n)})),
    "snoozed id": (256, "target", lambda n: changing(snooze("a", "x" * n))),
    "keys to match": (32, "must_match", lambda n: setting(must_match=words(n))),
    "key to match": (256, "must_match", lambda n: setting(must_match=["k" * n])),
    "filters": (16, "filters", lambda n: asking(filters=[dict(key="k", any_of=["v"])] * n)),
    "filter key": (256, "filters[1]: key", lambda n: filtering(key="k" * n, any_of=["v"])),
    "allowed values": (1_000, "filters[1]: any_of", lambda n: filtering(key="k", any_of=words(n))),
    "denied values": (1_000, "filters[1]: none_of", lambda n: filtering(key="k", none_of=words(n))),
    "allowed value": (256, "filters[1]: any_of", lambda n: filtering(key="k", any_of=["v" * n])),
    "seeds": (10_000, "seeds", lambda n: asking(seeds=words(n))),
    "seed": (256, "seeds", lambda n: asking(seeds=["x" * n])),
    "candidates": (10_000, "candidates", lambda n: asking(candidates={"nodes": words(n)})),
    "candidate": (256, "candidates", lambda n: asking(candidates={"nodes": ["x" * n]})),
    "similar id": (256, "similar_to", lambda n: asking(similar_to="x" * n)),
    "rotation": (256, "rotation", lambda n: asking(rotation="x" * n)),
    "explained id": (256, "target", lambda n: lambda server: server.ExplainSuggestion(
        request={"node": "a"}, target="x" * n)),
}
# For each mistake, the field that its refusal names, and the call.
MISTAKES = {
    "no condition": ("filters[1]", filtering(key="k")),
    "both lists": ("filters[1]", filtering(key="k", any_of=["v"], none_of=["w"])),
    "a list and the viewer": ("filters[1]", filtering(key="k", any_of=["v"], same_as_viewer=True)),
    "no filter key": ("filters[1]: key", filtering(any_of=["v"])),
    "empty allowed value": ("filters[1]: any_of", filtering(key="k", any_of=[""])),
    "empty denied value": ("filters[1]: none_of", filtering(key="k", none_of=[""])),
    "empty seed": ("seeds[1]", asking(seeds=["b", ""])),
    "empty candidate": ("candidates", asking(candidates={"nodes": [""]})),
    "similar with seeds": ("similar_to", asking(similar_to="p", seeds=["s"])),
    "similar and learned": ("similar_to", asking(similar_to="p", **LEARNED)),
    "candidates and fill": ("candidates",
                            asking(candidates={"nodes": ["b"]}, fill_with_popular=True)),
    "no candidates and fill": ("candidates",
                               asking(candidates={"nodes": []}, fill_with_popular=True)),
    "no labelled id": ("node", changing(label("", k="v"))),
    "empty label key": ("labels", changing(label("a", **{"": "v"}))),
    "request to oneself": ("changes[1]", changing({"add_pending": edge("a", "a")})),
    "request to nobody": ("target", changing({"remove_pending": edge("a", "")})),
    "snooze of oneself": ("changes[1]", changing(snooze("a", "a"))),
    "after the year 9999": ("until", changing(snooze("a", "b", {"seconds": 253_402_300_800}))),
    "before the year 1": ("until", changing(snooze("a", "b", {"seconds": -62_135_596_801}))),
    "negative nanos": ("until", changing(snooze("a", "b", FAR_AHEAD | {"nanos": -1}))),
    "too many nanos": ("until", changing(snooze("a", "b", FAR_AHEAD | {"nanos": 10**9}))),
    "empty key to match": ("must_match", setting(must_match=[""])),
    "negative cooldown": ("removal_cooldown", setting(removal_cooldown={"seconds": -1})),
    "slightly negative": ("removal_cooldown", setting(removal_cooldown={"nanos": -1})),
    "mixed signs": ("removal_cooldown", setting(removal_cooldown={"seconds": 1, "nanos": -1})),
    "a second of nanos": ("removal_cooldown", setting(removal_cooldown={"nanos": 10**9})),
    "101 years": ("removal_cooldown", setting(removal_cooldown={"seconds": 101 * YEAR})),
    "endless cooldown": ("removal_cooldown", setting(removal_cooldown={"seconds": 2**63 - 1})),
    "nothing to explain": ("target", lambda s: s.ExplainSuggestion(request={"node": "a"})),
    "nobody to explain to": ("request: node", lambda s: s.ExplainSuggestion(target="b")),
    "a bad request to explain": ("request: filters[0]", lambda s: s.ExplainSuggestion(
        request=dict(node="a", filters=[{"key": "k"}]), target="b")),
}


@pytest.fixture(scope="module")
def shared(serve_shared):
    return serve_shared("--in-memory")


@pytest.mark.parametrize("limit", LIMITS)
def test_bound_is_admitted_and_one_more_is_refused(shared, limit):
    bound, field, call_of = LIMITS[limit]
    shared.Write(changes=[{"delete_node": node} for node in ["a", "y", "x" * 256]])
    check_refusal(shared, field, call_of(bound + 1))
    call_of(bound)(shared)


@pytest.mark.parametrize("mistake", MISTAKES)
def test_bad_input_is_refused_by_name(shared, mistake):
    check_refusal(shared, *MISTAKES[mistake])


def test_the_longest_snooze_and_cooldown_survive_a_restart(serve):
    server = serve()
    server.add("a-b")
    server.SetPolicy(policy={"removal_cooldown": {"seconds": 100 * YEAR}})
    server.Write(changes=[{"remove_edge": edge("a", "b")},
                          snooze("c", "d", {"seconds": 253_402_300_799})])
    ends = snoozes(server)
    assert len(ends) == 3 and snoozes(server.restart()) == ends


def test_a_graph_has_32_keys_and_one_that_falls_out_of_use_makes_room(serve):
    server = serve()
    server.Write(changes=[label(key, **{key: "v"}) for key in words(31)])
    check_refusal(server, "labels", lambda s: s.Write(
        changes=[label("a", last="v"), label("b", extra="v")]))
    server.Write(changes=[label("a", last="v")])
    check_refusal(server.restart(kill=True), "labels", changing(label("a", extra="v")))
    assert server.Write(changes=[label("a", w0="other", extra="")]).changed_count == 1

    server.Write(changes=[label("w1", w1=""), {"delete_node": "w2"}])
    server.Write(changes=[label("a", extra="v", another="v")])
    assert len(server.restart(kill=True).GetStats().label_counts) == 32


def test_a_full_server_takes_labels_pending_requests_snoozes_and_a_policy(serve):
    server = serve()
    server.add("a-m m-b m-c m-d m-e m-f a-e")
    server.flags += ["--memory-limit", "1MiB"]
    server.restart()
    with fails("RESOURCE_EXHAUSTED", "memory"):
        server.AddEdges(edges=edges("y-z"))
    server.SetPolicy(policy={"must_match": ["age"], "removal_cooldown": {"seconds": YEAR}})
    assert server.Write(changes=[
        *(label(node, age="minor") for node in "abcef"), {"add_pending": edge("a", "b")},
        snooze("a", "c"), {"remove_edge": edge("a", "e")}]).changed_count == 8
    assert server.suggested("a") == ["f"]


def test_labels_cannot_outgrow_the_reserve_of_a_full_server(serve):
    server = serve("--in-memory", "--memory-limit", "1MiB")
    with fails("RESOURCE_EXHAUSTED", "reserve"):
        for step in range(60):
            server.Write(changes=[label(f"{step}-{i}".ljust(250), k=f"{step}-{i}".ljust(250))
                                  for i in range(2_000)])


@pytest.fixture(scope="module", params=[False, True], ids=["friends", "follows"])
def tuned(serve_shared, request):
    server = serve_shared("--in-memory", f"--follows={request.param}")
    server.add(two_sides() + [(b, a) for a, b in two_sides()[::2]])
    assert list(server.Tune())[-1].report.model.startswith("learned")
    server.Write(changes=[label(node, third=str(node % 3)) for node in range(400)])
    return server


def learned_page(server, node, **fields):
    reply = server.SuggestFriends(node=node, **LEARNED, **{"limit": 1_000} | fields)
    return [(each.node, each.score, each.mutual_count) for each in reply.suggestions]


def test_the_learned_scorer_obeys_every_rule_and_keeps_its_scores(tuned):
    everyone = learned_page(tuned, "0")
    alike = [each for each in everyone if int(each[0]) % 3 == 0]
    assert len(alike) > 12
    same = [dict(key="third", same_as_viewer=True)]
    assert learned_page(tuned, "0", filters=same, limit=10) == alike[:10]
    given = {"nodes": ["stranger", *(node for node, *_ in alike)]}
    assert learned_page(tuned, "0", candidates=given) == [*alike, ("stranger", 0, 0)]

    (asked, *_), (snoozed, *_), (best, *_) = alike[:3]
    tuned.Write(changes=[{"add_pending": edge(0, asked)}, snooze(0, snoozed)])
    tuned.SetPolicy(policy={"must_match": ["third"]})
    try:
        assert learned_page(tuned, "0", limit=10) == alike[2:12]
        rotated = learned_page(tuned, "0", limit=2, rotation="today")
        assert len(rotated) == 2 and rotated == [each for each in alike[2:10] if each in rotated]
        assert reasons(tuned, "0", asked, **LEARNED) == ["PENDING"]
        assert reasons(tuned, "0", snoozed, **LEARNED) == ["SNOOZED"]
        assert tuned.ExplainSuggestion(request=dict(node="0", **LEARNED), target=best).rank == 1
    finally:
        tuned.SetPolicy()


@pytest.mark.parametrize("viewer", ["newcomer", "100", "201"])
@pytest.mark.parametrize("min_mutuals", [0, 1])
def test_the_learned_scorer_ranks_seeds_as_it_would_edges(tuned, viewer, min_mutuals):
    seeds = ["unknown", *map(str, [*range(90, 100), *range(101, 130, 3), 210, 215])]
    seeded = learned_page(tuned, viewer, seeds=seeds, min_mutuals=min_mutuals)
    real = tuned.ListLinks(node=viewer).nodes
    new = edges((viewer, seed) for seed in seeds if seed not in real)
    tuned.AddEdges(edges=new)
    expected = learned_page(tuned, viewer, min_mutuals=min_mutuals or 2)
    tuned.RemoveEdges(edges=new)
    assert len(expected) > 10
    assert seeded == [(node, pytest.approx(score, 1e-6), count) for node, score, count in expected]
