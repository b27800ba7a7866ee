"""Only what the first release could not read is stored as format 2."""
import time

import pytest

from harness import edge
from refusals import changing, setting
from stored import blobs


def stored_formats(server, query):
    return [blob[0] for blob in blobs(server, query)]


def use_format_1(server):
    """Makes two records out of what the first release had."""
    server.add("a-b b-c c-d")
    server.Write(feed={"name": "feed", "new_position": "1"}, changes=[
        {"block": edge("a", "c")}, {"dismiss": edge("b", "d")}, {"remove_edge": edge("c", "d")},
        {"set_visibility": {"node": "d", "suggestible": False}}, {"delete_node": "c"},
        {"add_edge": edge("b", "e") | {"time": {"seconds": 0}}}])


FEATURES = {
    "labels": changing({"set_labels": {"node": "a", "labels": {"age": "minor"}}}),
    "pending": changing({"add_pending": edge("a", "d")}),
    "snooze": changing({"snooze": edge("a", "d") | {"until": {"seconds": int(time.time()) * 2}}}),
    "must_match": setting(must_match=["age"]),
    "cooldown": setting(removal_cooldown={"seconds": 1}),
    "group": changing({"join": {"node": "a", "group": "club"}}),
    "withdrawn": changing({"set_visibility": {"node": "a", "withdrawn": True}}),
    "as_of": lambda server: server.Write(feed={"name": "app", "new_position": "1", "as_of": {}}),
}
# These leave nothing new in the graph.
REMOVALS = {
    "retract": changing({"retract_edge": edge("a", "b")}),
    "reinstate": changing({"set_visibility": {"node": "a", "withdrawn": False}}),
}
# A graph that has had a time keeps format 2.
TIMES = {
    "dated edge": changing({"add_edge": edge("a", "d") | {"time": {"seconds": 1}}}),
    "touch": changing({"touch": {"node": "a", "time": {"seconds": 1}}}),
}


@pytest.mark.parametrize("feature", FEATURES | TIMES | REMOVALS)
def test_only_a_record_that_uses_a_newer_feature_has_format_2(serve, feature):
    server = serve()
    use_format_1(server)
    (FEATURES | TIMES | REMOVALS)[feature](server)
    server.add("e-f")
    server.kill()
    assert stored_formats(server, "SELECT blob FROM log ORDER BY sequence") == [1, 1, 2, 1]
    assert stored_formats(server, "SELECT manifest FROM snapshot") == [1]


@pytest.mark.parametrize("feature", FEATURES | TIMES)
def test_only_a_snapshot_that_uses_a_newer_feature_has_format_2(serve, feature):
    def snapshot_formats():
        server.await_snapshot()
        assert server.stop() == 0
        manifest, = stored_formats(server, "SELECT manifest FROM snapshot")
        return manifest, set(stored_formats(server, "SELECT blob FROM chunks"))

    server = serve("--snapshot-log-bytes", 1)
    use_format_1(server)
    assert snapshot_formats() == (1, {1})
    (FEATURES | TIMES)[feature](server.start())
    assert snapshot_formats()[0] == 2
    if feature in FEATURES:
        server.start().SetPolicy()
        server.Write(changes=[{"delete_node": "a"}])
        server.Write(feed={"name": "app", "expected_position": "1"})
        assert snapshot_formats() == (1, {1})
