"""The commands, flags and files for times and groups."""
import csv
import json
import time

import pytest

from graphs import two_sides
from harness import PATIENCE, run
from test_audience_commands import AWKWARD, as_json, assert_refused, offered, table
from test_tuning import evaluate, write_list

MORNING = "2024-01-31T09:30:00Z"
MORNING_SECONDS = 1_706_693_400
DATED = "from,to,created_at\na,b,2024-01-31 10:30:00+01\nc,d,\ne,f,soon\ng,h,2999-01-01\n"


def last_active(server, node):
    return server.GetNode(node=node).last_active.seconds


def join(server, memberships):
    server.Write(changes=[{"join": {"node": node, "group": group}} for node, group in memberships])


def memberships(server):
    return {(pair.source, pair.target)
            for part in server.Export(relation="RELATION_MEMBERSHIP") for pair in part.pairs}


@pytest.fixture
def campus(server):
    """I share a friend and a group with a, a friend with b, and only groups with c."""
    server.add("me-hub a-hub b-hub")
    join(server, [("me", "cornell"), ("a", "cornell"), ("c", "cornell"),
                  ("me", "chess\x1b club"), ("c", "chess\x1b club")])
    return server


def test_import_finds_the_times_and_never_fails_over_them(server):
    done = server.cli("import", "-", input=DATED)
    summary = dict(table(done.stdout))
    assert (summary["Times from"], summary["Rows left undated"]) == ("column created_at", "3")
    assert 'warning: line 4: the time "soon"' in done.stderr
    assert [last_active(server, node) for node in "bceg"] == [MORNING_SECONDS, 0, 0, 0]
    summary = as_json(server, "import", "-", input=DATED)
    assert (summary["time_column"], summary["undated_rows"]) == ("created_at", 3)


def test_import_takes_no_times_when_told(server):
    assert "time_column" not in as_json(server, "import", "-", "--undated", input=DATED)
    assert not server.GetStats().HasField("latest_edge_time")


def test_a_bad_time_in_a_chosen_column_changes_nothing(server):
    chosen = ["import", "-", "--time-column", "created_at"]
    assert_refused(server, chosen, 1, "line 4", "soon", input=DATED)
    for flag in ["--undated", "--blocks", "--labels"]:
        assert_refused(server, [*chosen, flag], 2, flag, input=DATED)


def test_a_repeated_pair_keeps_the_time_of_its_first_row(server):
    rows = "".join(f"{row % 10_000},hub,{MORNING_SECONDS + row}\n" for row in range(200_000))
    server.output("import", "-", input="from,to,time\n" + rows)
    assert server.GetStats().latest_edge_time.seconds == MORNING_SECONDS + 9_999


def test_add_and_touch_pass_a_time(server):
    server.output("add", "a", "b")
    server.output("add", "c", "d", "--time", MORNING)
    server.output("add", "e", "f", "--undated")
    server.output("touch", "g")
    server.output("touch", "h", "--time", MORNING)
    now = pytest.approx(time.time(), abs=PATIENCE)
    assert [last_active(server, node) for node in "acegh"] == [
        now, MORNING_SECONDS, 0, now, MORNING_SECONDS]
    assert dict(table(server.output("inspect", "c")))["last active"] == MORNING
    assert_refused(server, ["add", "x", "y", "--time", ""], 2, "--time must be")
    assert_refused(server, ["add", "x", "y", "--time", MORNING, "--undated"], 2, "--undated")
    assert_refused(server, ["touch", "x", "--time", "2999-01-01T00:00:00Z"], 1, "a day ahead")


def test_active_within_leaves_out_the_idle(campus):
    campus.output("touch", "b")
    campus.output("touch", "a", "--time", MORNING)
    assert offered(campus, "--active-within", "30d") == ["b"]
    assert "inactive" in campus.output("explain", "me", "a", "--active-within", "30d")
    for flag in ["--active-within", "--similar-to"]:
        assert_refused(campus, ["suggest", "me", flag, ""], 2, flag)


def test_memberships_change_and_show(server):
    for node, group in ["55", "65", "67", "77"]:
        server.output("join", node, group)
    assert server.output("inspect", "6", "--list", "groups").split() == ["5", "7"]
    assert server.output("inspect", "5", "--list", "members").split() == ["5", "6"]
    assert dict(table(server.output("inspect", "6")))["groups"] == "2"
    assert dict(table(server.output("stats")))["memberships"] == "4"
    assert as_json(server, "stats")["group_count"] == 2
    server.output("leave", "6", "5")
    server.output("delete-group", "7")
    assert memberships(server) == {("5", "5")}


def test_suggestions_give_groups_as_reasons(campus):
    assert {node: reason for node, _, reason in table(campus.output("suggest", "me"))[1:]} == {
        "a": "1 mutual friend: hub; 1 shared group: cornell",
        "b": "1 mutual friend: hub",
        "c": r'2 shared groups: "chess\x1b club", cornell'}
    assert r'2 shared groups: "chess\x1b club", …' in campus.output(
        "explain", "me", "c", "--max-named-groups", 1)


def test_everyones_suggestions_list_groups(campus):
    viewer = ["suggest", "--all", "--viewers", "-"]
    row = list(csv.DictReader(campus.output(*viewer, input="me\n").splitlines()))[-1]
    item = as_json(campus, *viewer, input="me\n")["suggestions"][-1]
    assert row["origin"] == item["origin"] == "ORIGIN_GROUP"
    assert int(row["shared_group_count"]) == item["shared_group_count"] == 2
    assert json.loads(row["groups"]) == item["groups"] == ["chess\x1b club", "cornell"]


@pytest.mark.parametrize("name", ["groups.csv", "groups.jsonl"])
def test_memberships_survive_an_export_and_never_become_edges(serve, server, tmp_path, name):
    join(server, [(text, text) for text in AWKWARD] + [("node", "group")])
    server.output("export", "--memberships", tmp_path / name)
    copy = serve("--in-memory")
    assert_refused(copy, ["import", tmp_path / name], 1, "--memberships")
    copy.output("import", "--memberships", tmp_path / name)
    assert memberships(copy) == memberships(server)


def test_evaluate_reads_times_as_import_does(tmp_path):
    def report(time_of, *flags):
        rows = [(*pair, time_of(row)) for row, pair in enumerate(two_sides(60))]
        path = write_list(tmp_path / "edges.txt", [("from", "to", "time"), *rows])
        figures = evaluate(path, *flags)["scorers"]["adamic_adar"]
        return figures["recall_at_k"], figures["auc"]

    def hourly(row):
        return MORNING_SECONDS + 3_600 * row

    by_time, at_random = report(hourly), report(hourly, "--undated")
    assert by_time != at_random
    assert report(lambda row: 1_000 * hourly(row), "--time-column", "time") == by_time
    assert report(lambda row: row / 8 - 5, "--time-column", "time") == by_time
    assert report(lambda row: MORNING) == report(lambda row: "NULL") == at_random


def test_evaluate_takes_groups(tmp_path):
    edges = write_list(tmp_path / "edges.txt", two_sides(60))
    groups = write_list(tmp_path / "groups.txt",
                        [("club", "user"), *((node // 10, node) for node in range(70))])
    assert evaluate(edges, "--groups", groups)["node_count"] == 70
    done = run("evaluate", edges, "--groups", tmp_path / "missing.txt")
    assert done.returncode == 1 and "missing.txt" in done.stderr
