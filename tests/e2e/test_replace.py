"""`mutuals import --replace` makes one kind of data equal to a file."""
import json

import pytest

from harness import edge
from syncing import pairs_of


def replace(server, text, *flags):
    return json.loads(server.output("import", "-", "--replace", "--json", *flags, input=text))


def chain(count):
    return "source,target\n" + "".join(f"{n},{n + 1}\n" for n in range(count))


@pytest.mark.parametrize("relation, flags, header", [
    ("edge", [], "source,target"), ("block", ["--blocks"], "blocker,blocked"),
    ("dismissal", ["--dismissals"], "dismisser,dismissed"),
    ("pending", ["--pending"], "requester,requested"),
    ("membership", ["--memberships"], "node,group")])
def test_pairs_are_replaced_and_other_kinds_are_left(server, relation, flags, header):
    other = "pending" if relation == "block" else "block"
    server.Write(changes=[{"add_pending" if other == "pending" else "block": edge("x", "y")}])
    server.output("import", "-", *flags, input=f"{header}\na,b\na,c\n")
    summary = replace(server, f"{header}\na,c\nb,d\nb,d\n", *flags)
    assert dict(before=2, added=1, changed=0, removed=1, withheld=0).items() <= summary.items()
    assert pairs_of(server, relation) == {("a", "c"), ("b", "d")}
    assert pairs_of(server, other) == {("x", "y")}


def test_a_friendship_has_no_direction_and_its_removal_starts_no_cooldown(server):
    server.SetPolicy(policy=dict(removal_cooldown=dict(seconds=3600)))
    server.add("a-b a-c")
    summary = replace(server, "source,target,created_at\nb,a,\nd,a,2020-01-01T00:00:00Z\n")
    assert (summary["added"], summary["removed"]) == (1, 1)
    stats = server.GetStats()
    assert stats.snooze_count == 0
    assert stats.latest_edge_time.ToJsonString() == "2020-01-01T00:00:00Z"


def test_a_snooze_takes_the_files_end(server):
    header = "snoozer,snoozed,until\n"
    server.output("import", "-", "--snoozes", input=header + "".join(
        f"a,{node},2100-01-01T00:00:00Z\n" for node in "bcde"))
    summary = replace(server, header + "a,b,2100-01-01T00:00:00Z\na,c,2101-01-01T00:00:00Z\n"
                      "a,d,2000-01-01T00:00:00Z\n", "--snoozes")
    assert (summary["changed"], summary["removed"]) == (1, 2)
    assert sorted(server.output("export", "--snoozes").split()[1:]) == [
        "a,b,2100-01-01T00:00:00Z", "a,c,2101-01-01T00:00:00Z"]


def test_labels_and_visibility_are_replaced_for_the_files_columns(server):
    server.output("import", "-", "--labels", input="node,age,city\na,1,Oslo\nb,2,Rome\n")
    replace(server, "node,age\nb,3\nc,4\nc,5\n", "--labels")
    assert [dict(server.GetNode(node=node).labels) for node in "abc"] == [
        dict(city="Oslo"), dict(age="3", city="Rome"), dict(age="5")]

    server.output("import", "-", "--visibility", input="node,suggestible,usable_as_mutual\na,f,f\n")
    replace(server, "node,suggestible\nb,false\n", "--visibility")
    assert [(node.suggestible, node.usable_as_mutual) for node in (
        server.GetNode(node="a"), server.GetNode(node="b"))] == [(True, False), (False, True)]


def test_a_file_that_was_cut_short_removes_nothing_unless_that_is_allowed(server):
    replace(server, chain(30_000))
    done = server.cli("import", "-", "--replace", input=chain(23_000) + "x,y\n")
    assert done.returncode == 1 and "7,000 of the server's 30,000 edges" in done.stderr
    assert server.GetStats().edge_count == 30_001
    assert replace(server, chain(23_000), "--allow-shrink")["removed"] == 7_001
    assert server.GetStats().edge_count == 23_000


def test_a_bad_file_changes_nothing(server):
    server.add("a-b")
    done = server.cli("import", "-", "--replace", input="source,target\nc,d\ne\n")
    assert done.returncode == 1 and pairs_of(server) == {("a", "b")}
    assert server.cli("import", "-", "--allow-shrink", input="").returncode == 2


def test_a_dump_that_wrote_nothing_is_not_an_empty_table(server):
    server.add("a-b")
    done = server.cli("import", "-", "--replace", input="")
    assert done.returncode == 1 and "--allow-shrink" in done.stderr and pairs_of(server)
    assert replace(server, "source,target\n")["removed"] == 1
