"""What a program that mirrors a database relies on. test_model.py has retraction and withdrawal."""
import json
import time

import pytest

from harness import edges, fails, next_revision, run, wait_until
from refusals import changing, check_refusal

AGE = "mutuals_feed_age_seconds"
DAY = 86_400
MOMENT = {"seconds": 1_700_000_000, "nanos": 123_456_789}
KEPT = "2023-11-14T22:13:20.123456Z"


def move(server, name, old, new, **fields):
    return server.Write(feed={"name": name, "expected_position": old, "new_position": new} | fields)


def as_of(server):
    return {name: moment.ToJsonString() for name, moment in server.GetStats().feed_as_of.items()}


def test_as_of_stays_until_it_is_replaced_or_its_feed_is_forgotten(server):
    move(server, "app", "", "1")
    assert as_of(server) == {}
    move(server, "app", "1", "2", as_of=MOMENT)
    move(server, "app", "2", "3")
    move(server, "app", "2", "3", as_of={"seconds": 5})  # A retry.
    with fails("ABORTED"):
        move(server, "app", "1", "4", as_of={"seconds": 5})
    assert as_of(server) == {"app": KEPT}
    move(server, "app", "3", "4", as_of={})
    assert as_of(server) == {"app": "1970-01-01T00:00:00Z"}
    move(server, "app", "4", "", as_of=MOMENT)
    move(server, "app", "", "1")
    assert as_of(server) == {}


def test_as_of_is_in_the_log_the_snapshot_and_the_backup(serve, tmp_path):
    server = serve()
    move(server, "app", "", "1", as_of=MOMENT)
    move(server, "app", "1", "2")
    move(server, "undated", "", "1")
    assert as_of(server.restart(kill=True)) == {"app": KEPT}
    server.flags += ["--snapshot-log-bytes", "1"]
    move(server.restart(kill=True), "app", "2", "3")
    server.await_snapshot()
    assert as_of(server.restart()) == {"app": KEPT}
    server.output("backup", tmp_path / "backup")
    assert run("restore", tmp_path / "backup", "--data-dir", tmp_path / "data").returncode == 0
    assert as_of(serve("--data-dir", tmp_path / "data")) == {"app": KEPT}


def test_as_of_reaches_a_replica(serve, database):
    first, second = (serve("--postgres", database.url) for _ in range(2))
    second.GetNode(node="a", min_revision=move(first, "app", "", "1", as_of=MOMENT).revision)
    assert as_of(second) == {"app": KEPT}


def test_each_feed_with_an_as_of_has_an_age(server):
    move(server, "undated", "", "1")
    move(server, "app", "", "1", as_of={"seconds": MOMENT["seconds"]})
    move(server, 'a "quoted"\nname', "", "1", as_of={"seconds": int(time.time()) + DAY // 2})
    before, age, after = time.time(), server.metric(AGE, feed="app"), time.time()
    assert before - 1 <= MOMENT["seconds"] + age <= after + 1
    move(server, "app", "1", "")
    assert [line for line in server.metrics_text().splitlines() if line.startswith(AGE)] == [
        AGE + r'{feed="a \"quoted\"\nname"} 0']


def test_stats_shows_as_of(server):
    move(server, "app", "", "17", as_of=MOMENT)
    assert f"17, as of {KEPT}" in server.output("stats")
    assert json.loads(server.output("stats", "--json"))["feed_as_of"] == {"app": KEPT}


def test_the_commands_set_and_show_withdrawn(server):
    def shown():
        lines = server.output("inspect", "ana").splitlines()
        table = dict(line.rsplit(maxsplit=1) for line in lines)
        return table.get("withdrawn"), table["suggestible"], table["usable as mutual"]

    server.output("visibility", "ana", "--withdrawn", "true", "--suggestible", "false")
    assert shown() == ("yes", "no", "no")
    server.output("visibility", "ana", "--withdrawn", "false")
    assert shown() == (None, "no", "yes")


def test_the_most_ids_that_can_be_listed_span_several_messages(server):
    server.add((2 * i, 2 * i + 1) for i in range(6_000))
    ids = [str(i) for i in range(10_000)]
    parts = list(server.ListNodes(with_state=True, nodes=ids))
    assert len(parts) > 1
    assert sorted(state.node for part in parts for state in part.states) == sorted(ids)


@pytest.mark.parametrize("rpc, field, count", [("ListNodes", "nodes", 2), ("Export", "pairs", 1)])
def test_a_stream_waits_for_min_revision(server, rpc, field, count):
    parts = server.call(rpc, min_revision=next_revision(server))
    wait_until(lambda: server.metric("grpc_server_started_total", grpc_method=rpc))
    revision = server.AddEdges(edges=edges("a-b")).revision
    part, = parts
    assert (part.revision, len(getattr(part, field))) == (revision, count)


def listing(**request):
    return lambda server: list(server.ListNodes(**request))


REFUSALS = {
    "feed: as_of is more than a day ahead": lambda server: move(
        server, "app", "", "1", as_of={"seconds": int(time.time()) + 2 * DAY}),
    "feed: as_of is not a time": lambda server: move(server, "app", "", "1", as_of={"nanos": -1}),
    "self-pair": changing({"retract_edge": {"source": "a", "target": "a"}}),
    "nodes needs with_state": listing(nodes=["a"]),
    "nodes[1]": listing(with_state=True, nodes=["a", ""]),
    "nodes: 10001 items": listing(with_state=True, nodes=["a"] * 10_001),
    "min_revision": listing(min_revision="soon"),
}


@pytest.mark.parametrize("cause", REFUSALS)
def test_bad_input_is_refused_with_its_cause(server, cause):
    check_refusal(server, cause, REFUSALS[cause])
