"""The commands that read, write and back up a graph."""
import json
import re
import resource
import signal

import pytest

from harness import FORMULAS, PATIENCE, ROOT, edge, fields_of, scorer, wait_until


def table(text):
    return [re.split(r"  +", line) for line in text.splitlines()]


def as_json(server, *words):
    return json.loads(server.output(*words, "--json"))


def test_suggest_gives_reasons(server):
    server.add("me-ana me-bo me-cy me-di zoe-ana zoe-bo zoe-cy zoe-di yan-di far-away")
    assert table(server.output("suggest", "me", "--scorer", "common-neighbors", "--limit", 3,
                               "--fill-with-popular")) == [
        ["NODE", "SCORE", "REASON"],
        ["zoe", "4", "4 mutual friends: ana, bo, cy, …"],
        ["yan", "1", "1 mutual friend: di"],
        ["away", "0", "popular"],
    ]
    assert server.output("suggest", "me", "--max-named-mutuals", 0).endswith("1 mutual friend\n")
    assert server.output("suggest", "far") == "No suggestions for far.\n"
    assert "no edges" in server.output("suggest", "newcomer")


def test_a_follows_graph_has_its_own_words(serve):
    server = serve("--in-memory", "--follows")
    server.add("me>ana me>bo ana>zoe bo>zoe")
    assert "followed by 2 accounts that me follows: ana, bo\n" in server.output("suggest", "me")
    described = dict(table(server.output("inspect", "zoe")))
    assert (described["following"], described["followers"]) == ("0", "2")
    assert server.output("inspect", "ana", "--list", "followers") == "me\n"
    assert server.output("inspect", "ana", "--list", "following") == "zoe\n"
    assert as_json(server, "stats")["kind"] == "follows"


@pytest.mark.parametrize("formula", FORMULAS)
def test_suggest_passes_on_every_option(server, formula):
    server.output("import", ROOT / "docs/sample-graph.csv")
    revision, best = server.GetStats().revision, server.suggested("ana")[:2]
    printed = as_json(server, "suggest", "ana", "--scorer", formula.replace("_", "-"), "--limit", 4,
                      "--exclude", best[0], "--exclude", best[1], "--min-mutuals", 2,
                      "--max-named-mutuals", 1, "--min-revision", revision)
    assert printed["suggestions"]
    assert printed == fields_of(server.SuggestFriends(
        node="ana", scorer=scorer(formula), limit=4, exclude=best, min_mutuals=2,
        max_named_mutuals=1))


@pytest.mark.parametrize("node", ["\x1b[2J", "a\nb", "\u202eevil", "\x9b1m", "a\x7f"])
def test_ids_cannot_control_the_terminal(server, node):
    server.add([("a", node), (node, "b"), ("a", "c"), ("c", node + "2")])
    server.Write(feed={"name": node, "new_position": node})
    for words in (["suggest", "a"], ["mutuals", "a", "b"], ["inspect", "a", "--list", "friends"],
                  ["stats"]):
        for text in (server.output(*words), server.output(*words, "--json")):
            assert node not in text and text.replace("\n", "").isprintable()
    assert as_json(server, "mutuals", "a", "b")["mutuals"] == [node]
    assert node not in server.cli("add", node, node).stderr


def test_score(server):
    server.add("a-b b-c c-d")
    assert dict(table(server.output("score", "a", "c"))) == {
        "common neighbors": "1", "jaccard": "0.5", "resource allocation": "0.5",
        "adamic-adar": "1.4427", "preferential attachment": "2", "total neighbors": "2",
        "connected": "no"}
    assert as_json(server, "score", "a", "c") == fields_of(
        server.ScorePairs(pairs=[edge("a", "c")]).scores[0])


def test_lists_stop_at_their_limit_and_can_go_on(server):
    mutuals = sorted(map(str, range(10_050)))  # More than the largest page.
    server.add((end, mutual) for end in "ab" for mutual in mutuals)
    for words in (["mutuals", "a", "b"], ["inspect", "a", "--list", "friends"]):
        first = server.cli(*words)
        assert first.stdout.split() == mutuals[:100] and "100 of 10050" in first.stderr
        rest = server.cli(*words, "--limit", 0, first.stderr.split()[-1])
        assert (rest.stdout.split(), rest.stderr) == (mutuals[100:], "")
        assert server.output(*words, "--limit", 10_001).split() == mutuals[:10_001]
    whole = as_json(server, "mutuals", "a", "b", "--limit", 0)
    assert (whole["mutuals"], whole["next_page_token"]) == (mutuals, "")


@pytest.mark.parametrize("do, undo, outgoing, incoming", [
    ("add", "remove", "friends", "friends"),
    ("block", "unblock", "blocks", "blocked-by"),
    ("dismiss", "undismiss", "dismissals", "dismissed-by"),
    ("pending", "unpending", "pending", "requested-by")])
def test_links_are_made_listed_and_undone(server, do, undo, outgoing, incoming):
    assert as_json(server, do, "a", "b") == {"changed_count": 1,
                                             "revision": server.GetStats().revision}
    assert server.output(do, "a", "b").startswith("Nothing changed")
    assert server.output("inspect", "a", "--list", outgoing) == "b\n"
    assert server.output("inspect", "b", "--list", incoming) == "a\n"
    assert dict(table(server.output("inspect", "a")))[outgoing] == "1"
    assert not server.output(undo, "a", "b").startswith("Nothing changed")
    assert server.output("inspect", "a", "--list", outgoing) == ""


def test_visibility_changes_only_what_is_given_and_delete_erases_it(server):
    def settings():
        node = as_json(server, "inspect", "a")
        return node["node_known"], node["suggestible"], node["usable_as_mutual"]

    server.add("a-b")
    server.output("visibility", "a", "--suggestible", "false")
    assert settings() == (True, False, True)
    server.output("visibility", "a", "--usable-as-mutual", "false")
    assert settings() == (True, False, False)
    assert server.output("delete", "a").startswith("Deleted")
    assert settings() == (False, True, True)


def test_stats(server):
    server.add("a-b b-c")
    revision = server.Write(changes=[{"block": edge("a", "c")}],
                            feed={"name": "orders", "new_position": "17"}).revision
    assert as_json(server, "stats") == dict(
        kind="friends", node_count=3, edge_count=2, block_count=1, dismissal_count=0,
        pending_count=0, snooze_count=0, label_counts={}, policy={"must_match": []},
        group_count=0, membership_count=0, latest_edge_time=None, model_outdated=False,
        revision=revision, feed_positions={"orders": "17"}, feed_as_of={})
    assert dict(table(server.output("stats"))) == {
        "kind": "friends", "nodes": "3", "edges": "2", "blocks": "1", "dismissals": "0",
        "pending": "0", "snoozes": "0", "revision": revision, "feed orders": "17"}


def test_health(server):
    assert as_json(server, "health") == {"status": "SERVING"}
    server.stop()
    assert server.cli("health").returncode == 1


def test_backup_writes_a_private_file(server, tmp_path):
    revision = server.add("a-b").revision
    assert revision in server.output("backup", "graph.backup", cwd=tmp_path)
    backup, = tmp_path.iterdir()
    assert backup.read_bytes() == b"".join(part.data for part in server.Backup())
    assert backup.stat().st_mode & 0o777 == 0o600
    assert "not a regular file" in server.cli("backup", tmp_path).stderr


def test_a_failed_backup_leaves_the_last_one_alone(server, tmp_path):
    def fill_disk():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (8, 8))

    def assert_failed_harmlessly(done):
        assert done.returncode == 1
        assert list(tmp_path.iterdir()) == [backup] and backup.read_text() == "the last one"

    backup = tmp_path / "graph.backup"
    backup.write_text("the last one")
    server.add("a-b")
    assert_failed_harmlessly(server.cli("backup", backup, preexec_fn=fill_disk))
    server.stop()
    assert_failed_harmlessly(server.cli("backup", backup))


def test_an_interrupted_backup_leaves_nothing(server, tmp_path):
    server.process.send_signal(signal.SIGSTOP)
    with server.background("backup", tmp_path / "graph.backup") as process:
        wait_until(lambda: list(tmp_path.iterdir()))
        process.terminate()
        assert process.wait(PATIENCE) == -signal.SIGTERM
    assert not list(tmp_path.iterdir())
