"""`mutuals import`, `export` and `suggest --all`. The reader's dialects have unit tests."""
import csv
import gzip
import io
import json
import os
import pty
import re
import signal
import subprocess

import pytest
from harness import BINARY, PATIENCE, edge, environment, run, wait_until

AWKWARD_IDS = ["#tag", "%rate", 'say "hi"', " padded ", "two\nlines", "cr\r", "nul\0", "source",
               "target", "'quoted", "'=x", "=1+1", "@ana", "-5", "1.0", "a,b;c", "é\x1b[31m"]
AWKWARD_PAIRS = set(zip(AWKWARD_IDS, AWKWARD_IDS[1:] + AWKWARD_IDS[:1]))


def imported(server, *words, **options):
    return json.loads(server.output("import", "--json", *words, **options))


def held(server, relation="RELATION_EDGE"):
    return {(pair.source, pair.target)
            for part in server.Export(relation=relation) for pair in part.pairs}


def spawn(server, command, *words, **options):
    return subprocess.Popen([BINARY, command, "--server", server.address, *map(str, words)],
                            env=environment(), **options)


def on_terminal(server, *words):
    """What a command that succeeds writes to a terminal."""
    ours, theirs = pty.openpty()
    assert server.cli(*words, stdout=theirs, stderr=theirs).returncode == 0
    os.write(theirs, b"END")
    shown = b""
    while not shown.endswith(b"END"):
        shown += os.read(ours, 4096)
    os.close(ours)
    os.close(theirs)
    return shown.decode()


@pytest.fixture(scope="module")
def five_million(tmp_path_factory):
    """A file of 5,000 nodes that each know the same 1,000 others."""
    path = tmp_path_factory.mktemp("large") / "edges.txt"
    block = "".join(f"@ {target}\n" for target in range(1_000))
    with path.open("w") as file:
        file.writelines(block.replace("@", str(source)) for source in range(1_000, 6_000))
    yield path
    path.unlink()


def test_summary_counts_added_repeats_and_self_loops(server, tmp_path):
    server.add("x-y")
    path = tmp_path / "edges.csv.gz"
    path.write_bytes(gzip.compress(b"from,to\na,b\nb,a\na,b\nb,b\nb,c\nx,y\n"))
    summary = imported(server, path)
    assert (summary["added"], summary["repeats"], summary["self_loops"]) == (2, 3, 1)
    assert summary["comment_lines"] == 0
    assert held(server) == {("a", "b"), ("b", "c"), ("x", "y")}
    assert re.search(r"Added edges +0\nRepeats or already present +5\n",
                     server.output("import", path))


def test_flags_settle_an_ambiguous_file(server):
    text = "shop;buyer;seller;year\n1;2;3;2024\n"
    refused = server.cli("import", "-", input=text)
    assert refused.returncode == 1 and "--columns" in refused.stderr
    imported(server, "-", "--columns", "buyer,seller", "--delimiter", ";", "--header", input=text)
    assert held(server) == {("2", "3")}


@pytest.mark.parametrize("flags", [["--blocks", "--dismissals"], ["--header", "--no-header"],
                                   ["--columns", "1"], ["--delimiter", "ab"],
                                   ["--where", "status"], ["--where", "=accepted"]])
def test_wrong_flags_are_usage_errors(server, flags):
    assert server.cli("import", "-", *flags, input="a,b\n").returncode == 2


REQUESTS = "user_id,friend_id,status\n1,2,accepted\n1,3,pending\n1,4,blocked\n"


def test_status_column_stops_an_import_until_the_rows_are_chosen(server):
    refused = server.cli("import", "-", input=REQUESTS)
    assert refused.returncode == 1 and not held(server)
    assert all(word in refused.stderr for word in ("status", "pending", "--where", "--all-rows"))
    assert imported(server, "-", "--where", "status=accepted", input=REQUESTS)["filtered_rows"] == 2
    imported(server, "-", "--blocks", "--where", "status=blocked", input=REQUESTS)
    assert (held(server), held(server, "RELATION_BLOCK")) == ({("1", "2")}, {("1", "4")})
    assert imported(server, "-", "--all-rows", input=REQUESTS)["added"] == 2


def test_where_that_matches_no_row_fails(server):
    done = server.cli("import", "-", "--where", "status=Accepted", input=REQUESTS)
    assert done.returncode == 1 and "no row matches" in done.stderr and '"accepted"' in done.stderr


def test_chosen_columns_of_blocks_become_edges_only_by_force(server):
    words, text = ["-", "--columns", "blocker_id,blocked_id"], "blocker_id,blocked_id\n1,2\n"
    refused = server.cli("import", *words, input=text)
    assert refused.returncode == 1 and "--blocks" in refused.stderr and not held(server)
    imported(server, *words, "--force-relation", input=text)
    assert held(server) == {("1", "2")}


def test_evaluate_chooses_rows_as_import_does():
    rows = (f"{node},{node + 1},{'2024-01-31' if node < 5 else ''}\n" for node in range(30))
    text = "user_id,friend_id,deleted_at\n" + "".join(rows)
    assert "deleted_at" in run("evaluate", "-", input=text).stderr
    done = run("evaluate", "-", "--where", "deleted_at=", "--json", input=text)
    assert json.loads(done.stdout)["edge_count"] == 25


def test_symmetric_matrix_gives_follows_both_ways(serve):
    server = serve("--in-memory", "--follows")
    imported(server, "-", input="%%MatrixMarket matrix coordinate pattern symmetric\n2 2 1\n2 1\n")
    assert held(server) == {("1", "2"), ("2", "1")}


GOOD_ROWS = b"".join(b"%d %d\n" % (node, node + 1) for node in range(200_000))


@pytest.mark.parametrize("content, cause", [
    pytest.param(GOOD_ROWS + b"7\n", "line 200001: column 2", id="short row"),
    pytest.param(GOOD_ROWS + b"Jos\xe9 7\n", "line 200001: the text is not UTF-8", id="Latin-1"),
    pytest.param(gzip.compress(GOOD_ROWS, 1)[:-20], "cut short", id="truncated gzip"),
    pytest.param(gzip.compress(GOOD_ROWS, 1) + b"?" + gzip.compress(b"7 9\n")[1:], "damaged",
                 id="damage between gzip members"),
    pytest.param(b"ana,bo\ncy,di\n1,2\n3,4\n5,6\n7,8\n", "--no-header", id="words above numbers"),
    pytest.param(b"mentor,pupil\nana,bo\ncy,di\n", "--header", id="unfamiliar header"),
    pytest.param(b"ana,bo\n1,2\n3,4\n5,6\n", "--no-header", id="one row of words above numbers"),
    pytest.param(b"1\t2\t\\N\n1\t3\t2024-01-31\n", "--where 3=", id="unnamed deletion time"),
    pytest.param(b"0,1\n5,6\n6,7\n", "--header", id="pandas header"),
    pytest.param(b"CORP\\\\ana\tbo\nbo\tcy\n", "backslash escapes", id="text COPY"),
])
def test_bad_file_changes_nothing(server, tmp_path, content, cause):
    before = server.GetStats()
    (tmp_path / "bad").write_bytes(content)
    done = server.cli("import", tmp_path / "bad")
    assert done.returncode == 1 and cause in done.stderr and "Nothing was imported" in done.stderr
    assert server.GetStats() == before


def test_unreadable_file_is_named(server, tmp_path):
    for path in tmp_path / "absent.csv", tmp_path:
        done = server.cli("import", path)
        assert done.returncode == 1 and f"{path}: " in done.stderr and "cannot read" in done.stderr


def test_five_million_edges_load_with_default_settings(server, five_million):
    assert imported(server, five_million)["added"] == 5_000_000
    assert server.GetStats().edge_count == 5_000_000


def import_under_way(server, path):
    process = spawn(server, "import", path, stderr=subprocess.PIPE, text=True)
    wait_until(lambda: server.GetStats().edge_count > 0)
    return process


def acknowledged_by_failed(process):
    message = process.communicate(timeout=PATIENCE)[1]
    assert process.returncode == 1 and "safe to run the import again" in message
    return int(re.search(r"acknowledged ([\d,]+) of 5,000,000", message)[1].replace(",", ""))


def test_interrupted_import_says_how_far_it_got(server, five_million):
    process = import_under_way(server, five_million)
    process.send_signal(signal.SIGINT)
    assert acknowledged_by_failed(process) == server.GetStats().edge_count


def test_import_resumes_after_the_server_dies(serve, five_million):
    server = serve()
    process = import_under_way(server, five_million)
    server.kill()
    acknowledged = acknowledged_by_failed(process)
    server.start()
    assert imported(server, five_million)["repeats"] >= acknowledged
    assert server.GetStats().edge_count == 5_000_000


@pytest.mark.parametrize("name", ["pairs.csv", "pairs.jsonl"])
@pytest.mark.parametrize("change, relation, flags", [
    ("add_edge", "RELATION_EDGE", []),
    ("block", "RELATION_BLOCK", ["--blocks"]),
    ("dismiss", "RELATION_DISMISSAL", ["--dismissals"]),
])
def test_export_then_import_gives_the_same_pairs(serve, tmp_path, name, change, relation, flags):
    origin, copy = serve("--in-memory", "--follows"), serve("--in-memory", "--follows")
    origin.Write(changes=[{change: edge(*pair)} for pair in AWKWARD_PAIRS])
    path = tmp_path / name
    origin.output("export", path, *flags)
    assert path.read_bytes().startswith(b"{") == name.endswith(".jsonl")
    if flags:
        assert flags[0] in copy.cli("import", path).stderr and not held(copy)
    imported(copy, path, *flags)
    assert held(copy, relation) == AWKWARD_PAIRS


def test_other_programs_can_read_an_export(server):
    server.add([("-5", "=1+1")])
    assert list(csv.reader(io.StringIO(server.output("export")))) == [
        ["source", "target"], ["-5", "'=1+1"]]
    assert json.loads(server.output("export", "--format", "jsonl")) == edge("-5", "=1+1")


def test_failed_export_keeps_the_old_file(server, tmp_path):
    path = tmp_path / "edges.csv"
    path.write_text("old")
    server.kill()
    assert server.cli("export", path).returncode == 1
    assert list(tmp_path.iterdir()) == [path] and path.read_text() == "old"


def test_export_that_breaks_off_cannot_be_imported(serve, five_million):
    origin, copy = serve("--in-memory"), serve("--in-memory")
    imported(origin, five_million)
    process = spawn(origin, "export", stdout=subprocess.PIPE, text=True)
    text = process.stdout.readline()  # The full pipe now holds the command back.
    origin.kill()
    text += process.stdout.read()
    assert process.wait(PATIENCE) == 1
    assert copy.cli("import", "-", input=text).returncode == 1 and not held(copy)


@pytest.fixture(scope="module")
def large(serve_shared, five_million):
    server = serve_shared("--in-memory")
    imported(server, five_million)
    return server


@pytest.mark.parametrize("form", ["csv", "jsonl"])
@pytest.mark.parametrize("how, mode", [(signal.SIGINT, "w"), (signal.SIGTERM, "w"),
                                       (signal.SIGKILL, "w"), (signal.SIGTERM, "a")])
def test_interrupted_export_to_a_file_cannot_be_imported(large, server, tmp_path, form, how, mode):
    path = tmp_path / "edges"
    with path.open(mode) as file:
        process = spawn(large, "export", "--format", form, stdout=file)
    wait_until(lambda: path.stat().st_size > 100)
    process.send_signal(how)
    assert process.wait(PATIENCE) == -how
    done = server.cli("import", path)
    assert done.returncode == 1 and not held(server)
    assert mode == "a" or "did not finish" in done.stderr


def test_interrupted_export_to_a_stalled_pipe_ends_and_cannot_be_imported(large, server):
    process = spawn(large, "export", stdout=subprocess.PIPE, text=True)
    text = process.stdout.readline()
    process.terminate()
    assert process.wait(PATIENCE) == -signal.SIGTERM
    done = server.cli("import", "-", input=text + process.stdout.read())
    assert done.returncode == 1 and not held(server)


@pytest.mark.parametrize("mode", ["w", "a"])
def test_finished_export_to_a_file_has_no_mark(server, tmp_path, mode):
    server.add("a-b")
    with (tmp_path / "edges").open(mode) as file:
        print("# friends", file=file, flush=True)
        assert server.cli("export", stdout=file).returncode == 0
    assert (tmp_path / "edges").read_text() == '# friends\nsource,"target"\na,b\n'


def test_terminal_shows_progress_and_no_raw_escapes(server, tmp_path):
    (tmp_path / "edges").write_text("from,to\nana,\x1b[31mred\n")
    assert "Sent 1 pair (100%)" in on_terminal(server, "import", tmp_path / "edges")
    shown = on_terminal(server, "export")
    assert "[31mred" in shown and "\x1b[31m" not in shown


def test_suggest_all_matches_single_calls(server):
    server.add([*AWKWARD_PAIRS, *((node, (node * 7 + 1) % 300) for node in range(300)), "xy"])
    text = server.output("suggest", "--all", "--format", "jsonl", "--limit", 2)
    lines = [json.loads(line) for line in text.split("\n")[:-1]]
    assert len({line["node"] for line in lines}) == len(lines) == server.GetStats().node_count
    for line in lines:
        single = server.SuggestFriends(node=line["node"], limit=2, max_named_mutuals=3)
        assert [(item["node"], item["score"], item["mutuals"]) for item in line["suggestions"]] == [
            (item.node, item.score, list(item.mutuals)) for item in single.suggestions]


def test_suggest_all_as_csv(server, tmp_path):
    server.add([("ana", "bo"), ("bo", "=cy")])
    server.output("suggest", "--all", "--scorer", "jaccard", "--output", tmp_path / "all.csv",
                  "--min-revision", server.GetStats().revision)
    header, *rows = csv.reader(io.StringIO((tmp_path / "all.csv").read_text()))
    assert header == ["node", "rank", "suggestion", "score", "mutual_count", "origin", "mutuals"]
    assert sorted(rows) == [["'=cy", "1", "ana", "1", "1", "ORIGIN_TWO_HOP", '["bo"]'],
                            ["ana", "1", "'=cy", "1", "1", "ORIGIN_TWO_HOP", '["bo"]']]


def test_suggest_all_splits_batches_whose_replies_are_too_large(server):
    # The lone pairs have empty answers, so batches grow before they reach the leaves' 50 kB ones.
    server.add((f"a{pair}", f"b{pair}") for pair in range(1_000))
    server.add(("hub", f"{leaf:0>250}") for leaf in range(200))
    lines = server.output("suggest", "--all", "--json", "--limit", 1_000).splitlines()
    counts = sorted(len(json.loads(line)["suggestions"]) for line in lines)
    assert counts == [0] * 2001 + [199] * 200


@pytest.mark.parametrize("words", [[], ["ana", "--all"], ["ana", "--format", "csv"]])
def test_suggest_needs_a_node_or_all(server, words):
    assert server.cli("suggest", *words).returncode == 2
