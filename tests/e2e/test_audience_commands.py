"""The commands, flags and files that say who may be suggested to whom."""
import gzip
import json
import re
import time

import pytest

from harness import edge, fields_of

UNTIL = "2100-01-31T09:30:00.000001Z"
AWKWARD = ["=1+1", "a,b", 'say "hi"', "two\nlines", " ", "NULL", "\\N", "node",
           "#x", "\ufeffé", "'"]


def table(text):
    return [re.split(r"  +", line) for line in text.splitlines()]


def as_json(server, *words, **options):
    return json.loads(server.output(*words, "--json", **options))


def offered(server, *words):
    return [item["node"] for item in as_json(server, "suggest", "me", *words)["suggestions"]]


def label(server, labels):
    server.Write(changes=[{"set_labels": {"node": node, "labels": values}}
                          for node, values in labels.items()])


def states(server):
    return {state.node: (dict(state.labels), state.suggestible, state.usable_as_mutual)
            for part in server.ListNodes(with_state=True) for state in part.states}


def assert_refused(server, words, status, *fragments, **options):
    revision = server.GetStats().revision
    done = server.cli(*words, **options)
    assert (done.returncode, done.stdout) == (status, ""), done.stderr
    assert all(fragment in done.stderr for fragment in fragments), done.stderr
    assert server.GetStats().revision == revision


@pytest.fixture
def star(server):
    """Each of a, b, c and d shares a friend with me."""
    server.add("me-hub a-hub b-hub c-hub d-hub far-away")
    label(server, {"me": {"age": "minor"}, "a": {"age": "minor"}, "b": {"age": "adult"},
                   "c": {"age": "x,y=z"}})
    return server


def test_labels_merge_and_show(server):
    server.output("label", "a", "age=minor", "motto=x=1, [y]", "city=Oslo")
    assert as_json(server, "label", "a", "city=")["changed_count"] == 1
    server.output("label", "--", "-b", "-k=v")
    server.output("delete", "--", "-b")
    assert dict(server.GetNode(node="a").labels) == {"age": "minor", "motto": "x=1, [y]"}
    assert dict(table(server.output("inspect", "a")))["label age"] == "minor"
    assert dict(table(server.output("stats")))["label age"] == "1 node"
    assert as_json(server, "stats")["label_counts"] == {"age": 1, "motto": 1}


def test_the_policy_keeps_the_part_that_is_not_named(server):
    assert server.output("policy").startswith("No policy")
    server.output("policy", "--must-match", "age", "--must-match", "tenant")
    shown = dict(table(server.output("policy", "--removal-cooldown", "30d12h")))
    assert (shown["must match"], shown["removal cooldown"]) == ("age, tenant", "30d12h")
    done = server.cli("policy", "--must-match", "age")
    assert "tenant no longer" in done.stderr
    policy = {"must_match": ["age"], "removal_cooldown": "2635200s"}
    assert as_json(server, "policy") == as_json(server, "stats")["policy"] == policy
    assert dict(table(server.output("stats")))["must match"] == "age"
    assert as_json(server, "policy", "--removal-cooldown", 0) == {"must_match": ["age"]}
    server.output("policy", "--clear")
    assert fields_of(server.GetStats().policy) == {"must_match": []}


def test_pending_requests_and_snoozes(star):
    star.output("pending", "me", "a")
    star.output("snooze", "me", "b", "--until", "2100-01-31T10:30:00.000001+01:00")
    star.output("snooze", "me", "c", "--for", "7d")
    assert offered(star) == ["d"]
    assert star.output("inspect", "a", "--list", "requested-by") == "me\n"
    assert table(star.output("inspect", "b", "--list", "snoozed-by")) == [["me", f"until {UNTIL}"]]
    until = star.ListLinks(node="me", relation="RELATION_SNOOZE").until[1]
    assert until.seconds == pytest.approx(time.time() + 7 * 86400, abs=600)
    for words in (["stats"], ["inspect", "me"]):
        shown = dict(table(star.output(*words)))
        assert (shown["pending"], shown["snoozes"]) == ("1", "2")
    star.output("unpending", "me", "a")
    star.output("unsnooze", "me", "b")
    assert offered(star) == ["a", "b", "d"]


@pytest.mark.parametrize("flags, expected", [
    ("--filter age=minor", "a"),
    ("--filter age=minor --filter age=adult", "a b"),
    ("--filter age!=minor --filter age!=adult", "c d"),
    ("--filter age=minor --filter age!=adult --filter age=adult", "a"),
    ("--filter age=x,y=z", "c"),
    ("--same age", "a"),
    ("--candidate far --candidate b", "b far"),
    ("--seed far --min-mutuals 1 --exclude a --exclude b --exclude c", "away d"),
    ("--similar-to a", "b c d"),
    ("--min-mutuals 2 --fill-with-popular --filter age=adult", "b")])
def test_request_flags_apply_to_one_and_to_all(star, flags, expected):
    assert sorted(offered(star, *flags.split())) == expected.split()
    lines = map(json.loads, star.output("suggest", "--all", "--json", *flags.split()).splitlines())
    mine = next(line for line in lines if line["node"] == "me")
    assert sorted(item["node"] for item in mine["suggestions"]) == expected.split()


def test_rotation_and_the_words_for_new_origins(star):
    for day in "123":
        assert offered(star, "--limit", 1, "--rotation", day) == star.suggested(
            "me", limit=1, rotation=day)
    assert table(star.output("suggest", "me", "--candidate", "new"))[1] == ["new", "0", "given"]
    assert "shares 1 friend with a" in star.output("suggest", "me", "--similar-to", "a")


def test_explain(star):
    star.output("block", "b", "me")
    lines = table(star.output("explain", "me", "b", "--same", "age"))
    assert [line[0] for line in lines[:3]] == ["b is not suggested to me.", "blocked", "filter"]
    shown = dict(table(star.output("explain", "me", "c"))[1:])
    assert (shown["rank"], shown["reason"]) == ("2", "1 mutual friend: hub")
    assert as_json(star, "explain", "me", "hub")["reasons"][0] == "REASON_CONNECTED"


def test_labels_cannot_control_the_terminal(server):
    text = "\x1b[2J\u202e\x9b"
    label(server, {"a": {text: text}})
    for words in (["policy", "--must-match", text], ["stats"], ["inspect", "a"],
                  ["explain", text, text]):
        for printed in (server.output(*words), server.output(*words, "--json")):
            assert printed.replace("\n", "").isprintable()


def test_usage_errors_name_the_flag(server):
    for words, fragment in [
            ("label a", "LABEL"), ("label a age", "KEY=VALUE"), ("label a k=1 k=2", "twice"),
            ("policy --removal-cooldown 30", "--removal-cooldown"),
            ("policy --removal-cooldown 99999d", "--removal-cooldown"),
            ("snooze a b", "--for"), ("snooze a b --for soon", "--for"),
            ("snooze a b --for 0", "--for"), ("snooze a b --until 2001-01-01T00:00:00Z", "--until"),
            ("snooze a b --until tomorrow", "--until"),
            ("suggest a --filter age", "--filter"), ("explain a b --filter age=", "--filter"),
            ("suggest a --seed b --similar-to c", "--seed"), ("suggest a --viewers -", "--all"),
            ("suggest a --candidate b --fill-with-popular", "--candidate"),
            ("export --labels --pending", "--labels")]:
        assert_refused(server, words.split(), 2, fragment)
    assert_refused(server, ["suggest", "--all", "--viewers", ""], 2, "--viewers")


def test_a_mailing_list(star, tmp_path):
    def viewers(*words, **options):
        text = star.output("suggest", "--all", "--json", "--viewers", *words, **options)
        return [json.loads(line)["node"] for line in text.splitlines()]

    path = tmp_path / "viewers.csv.gz"
    path.write_bytes(gzip.compress('\ufeffuser_id\r\nme\r\n\r\n"Lee, Jo"\r\n#a|b\r\n'.encode()))
    assert viewers(path) == ["me", "Lee, Jo", "#a|b"]
    many = [str(number) for number in range(10_001)]
    assert viewers("-", input="\n".join(many)) == many
    assert viewers("-", "--viewers-header", "false", input="user\nme\n") == ["user", "me"]
    assert viewers("-", input="") == []
    assert_refused(star, ["suggest", "--all", "--viewers", "-"], 1, "line 2", input="a\nb,c\n")


@pytest.mark.parametrize("form", ["csv", "jsonl"])
def test_exports_round_trip(server, serve, form, tmp_path):
    label(server, {node: {key: value for key, value in zip(AWKWARD, AWKWARD[shift:])}
                   for shift, node in enumerate(AWKWARD)})
    server.Write(changes=[
        {"set_visibility": {"node": "=hidden", "suggestible": False}},
        {"set_visibility": {"node": "node", "usable_as_mutual": False}},
        {"add_pending": edge("=1+1", "a,b")},
        {"snooze": edge("#x", "NULL") | {"until": {"seconds": 253_000_000_000, "nanos": 1000}}}])
    copy = serve("--in-memory")
    for flag in ("--labels", "--visibility", "--pending", "--snoozes"):
        path = tmp_path / f"list.{form}"
        copy.output("import", flag, "-", input=copy.output("export", flag, "--format", form))
        server.output("export", flag, path)
        assert_refused(copy, ["import", path], 1, flag if form == "csv" else "Nothing was")
        copy.output("import", flag, path)
    assert states(copy) == states(server)
    for relation in ("RELATION_PENDING", "RELATION_SNOOZE"):
        ours, theirs = (next(one.Export(relation=relation)) for one in (server, copy))
        assert ours.pairs and (ours.pairs, ours.until) == (theirs.pairs, theirs.until)


def test_an_export_of_no_labels_is_whole_in_a_redirected_file(server, tmp_path):
    with (tmp_path / "labels.csv").open("w") as out:
        server.cli("export", "--labels", stdout=out)
    assert (tmp_path / "labels.csv").read_text() == "node\n"


def test_empty_cells_and_nulls_remove_labels(server):
    label(server, {node: {"age": "adult", "kept": "yes"} for node in "abcd"})
    text = 'user_id\tage\tcountry\na\t\tNA\nb\t\\N\t\nc\tNULL\t\nd\t"NULL"\t\n'
    assert as_json(server, "import", "--labels", "-", input=text)["changed"] == 4
    assert [dict(server.GetNode(node=node).labels) for node in "abcd"] == [
        {"kept": "yes", "country": "NA"}, {"kept": "yes"}, {"kept": "yes"},
        {"kept": "yes", "age": "NULL"}]
    server.output("import", "--labels", "-", input='{"country":null,"id":"a"}\n{"id":"d","n":7}')
    assert dict(server.GetNode(node="a").labels) == {"kept": "yes"}
    assert dict(server.GetNode(node="d").labels) == {"kept": "yes", "age": "NULL", "n": "7"}


def test_a_null_is_judged_by_its_own_quotes(server):
    text = 'node,note,age,last\na,"NULL",NULL,\nb, "x,""y""\r\nz" ,"NULL","two\nlines"\n'
    server.output("import", "--labels", "-", input=text)
    assert [server.GetNode(node=node).labels.get("age") for node in "ab"] == [None, "NULL"]


@pytest.mark.parametrize("value", ["1.23457E+11", "#REF!", "#DIV/0!", "#NAME?"])
def test_a_spoiled_value_stops_the_import(server, value):
    text = f"node,tenant\na,{value}\n"
    refused = server.cli("import", "--labels", "-", input=text)
    assert refused.returncode == 1 and "--verbatim" in refused.stderr
    server.output("import", "--labels", "-", "--verbatim", input=text)
    assert server.GetNode(node="a").labels["tenant"] == value


def test_ids_that_were_all_turned_into_fractions_hide_nobody_else(server):
    refused = server.cli("import", "--visibility", "-", input="id,suggestible\n7.0,no\n8.0,no\n")
    assert refused.returncode == 1 and "reformatted" in refused.stderr


def test_a_policy_key_that_nobody_has_gets_a_warning(server):
    label(server, {"a": {"age": "minor"}})
    assert "agee" in server.cli("policy", "--must-match", "agee").stderr
    assert "nobody" not in server.cli("policy", "--must-match", "age").stderr


def test_rows_and_columns_can_be_chosen(server):
    users = "email,id,age,status\na@x,1,minor,active\nb@x,2,adult,gone\n"
    server.output("import", "--labels", "-", "--columns", "id,age", "--where", "status=active",
                  input=users)
    server.output("import", "--visibility", "-", "--where", "shard=1",
                  input="node;suggestible;shard\n1;F;1\n2;no;2\n")
    assert states(server) == {"1": ({"age": "minor"}, False, True)}


def test_large_files_go_in_several_writes_and_the_last_row_wins(server):
    rows = [f"{number},{number % 2}" for number in range(25_000)] + ["0,last"]
    server.output("import", "--labels", "-", input="\n".join(["node,k0", *rows]))
    assert server.GetNode(node="0").labels["k0"] == "last"
    wide = [",".join(["node", *(f"k{key}" for key in range(32))])]
    wide += [",".join([str(number), *["v" * 256] * 32]) for number in range(2_200)]  # Over 16 MiB.
    server.output("import", "--labels", "-", input="\n".join(wide))
    counts = server.GetStats().label_counts
    assert (counts["k0"], counts["k31"]) == (25_000, 2_200)
    assert_refused(server, ["import", "--labels", "-"], 1, "line 3", "32",
                   input="node,k0,extra\na,1,\nb,1,1\n")


def test_a_bad_file_changes_nothing(server):
    good = "".join(f"{number},true\n" for number in range(10_001))
    for flag, text, fragment in [
            ("--visibility", f"node,suggestible\n{good}a,maybe\n", "line 10003"),
            ("--visibility", "node,suggestible\na,\n", "line 2"),
            ("--visibility", "node,suggestable\na,false\n", "suggestable"),
            ("--labels", f"node,age\n{good}a,{'x' * 257}\n", "line 10003"),
            ("--labels", "node,age,city\na,minor\n", "line 2"),
            ("--labels", "node,age\na,minor,Oslo\n", "line 2"),
            ("--labels", "node,age\n,minor\n", "line 2"),
            ("--labels", "node,age\n#a,minor\n", "--no-comments"),
            ("--labels", "node,age,age\na,1,2\n", "line 1"),
            ("--labels", "ana,minor\nbo,adult\n", "header"),
            ("--labels", "user_id,friend_id\n1,2\n", "pairs"),
            ("--labels", "node,suggestible\na,false\n", "--visibility"),
            ("--snoozes", "snoozer,snoozed\na,b\n", "until"),
            ("--snoozes", f"snoozer,snoozed,until\na,b,{UNTIL}\na,c,7\n", "line 3")]:
        assert_refused(server, ["import", flag, "-"], 1, fragment, input=text)


def test_tables_of_nodes_do_not_become_edges(server):
    for text, flag in [("node,shoe\n1,42\n2,43\n", "--labels"),
                       ("user_id,age\n1,17\n2,40\n", "--labels"),
                       ("id,tenant_id\n1,7\n2,7\n", "--labels"),
                       ("user_id,suggestible\n1,0\n2,1\n", "--visibility")]:
        assert_refused(server, ["import", "-"], 1, flag, input=text)


def test_a_table_of_requests_loads_as_edges_or_as_pending(server):
    for number, names in enumerate(["requester_id,addressee_id", "requester_id,requested_id",
                                    "user_id,requester_id", "buyer_id,seller_id"]):
        text = f"{names},created_at\n{number}1,{number}2,2024-01-31\n"
        for flags in ([], ["--columns", "1,2"], ["--pending"]):
            server.output("import", "-", *flags, input=text)
    assert (server.GetStats().edge_count, server.GetStats().pending_count) == (4, 4)
