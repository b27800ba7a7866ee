"""`mutuals evaluate`, `mutuals tune` and the learned scorer."""
import json

import pytest

from graphs import dated_two_sides, two_sides
from harness import edge, fails, run, wait_until
from postgres import running

LEARNED = dict(scorer="SCORER_LEARNED")


def write_list(path, rows):
    path.write_text("".join(" ".join(map(str, row)) + "\n" for row in rows))
    return path


def evaluate(*words):
    done = run("evaluate", *words, "--json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def tune(server, **fields):
    return list(server.Tune(**fields))[-1].report


def answers(server):
    replies = server.BatchSuggestFriends(
        requests=[dict(node=str(node), **LEARNED) for node in range(50)])
    return [(reply.model, list(reply.suggestions)) for reply in replies.responses]


def test_evaluate_measures_every_scorer_and_names_the_best(tmp_path):
    path = write_list(tmp_path / "edges.txt", two_sides())
    report = evaluate(path, "--runs", 2)
    assert report["hidden_count"] == len(two_sides()) // 10
    assert report["recommended"] == "learned"
    assert len(report["scorers"]) == 6
    for figures in report["scorers"].values():
        assert figures["mrr"] <= figures["hit_rate"] >= figures["recall_at_k"]
        assert figures["auc_stddev"] > 0
        viewers = report["viewers_by_degree"]
        found = sum(recall * viewers[band] for band, recall in figures["recall_by_degree"].items())
        assert found / sum(viewers.values()) == pytest.approx(figures["recall_at_k"], rel=0.05)
    assert run("evaluate", path).stdout.splitlines()[-1].startswith("Use learned")


def test_evaluate_hides_the_edges_that_first_appeared_last(tmp_path):
    chain = [(node, node + 1, node) for node in range(18)]
    shortcuts, repeats = [(0, 2, 50), (5, 7, 51)], [(0, 1, 99), (9, 10, 99)]
    path = write_list(tmp_path / "edges.txt", shortcuts + repeats + chain)
    report = evaluate(path, "--follows", "--time-column", 3)
    assert (report["edge_count"], report["hidden_count"], report["within_two_hops"]) == (20, 2, 1)
    assert report["scorers"]["adamic_adar"]["mrr"] == 1


def test_evaluate_refuses_what_it_cannot_measure(tmp_path):
    for path, cause in [(write_list(tmp_path / "few.txt", [(1, 2), (2, 3)]), "at least 11"),
                        (tmp_path / "missing.txt", "No such file")]:
        done = run("evaluate", path)
        assert (done.returncode, done.stdout) == (1, "") and cause in done.stderr


def test_evaluate_draws_no_conclusion_from_too_little(tmp_path):
    path = write_list(tmp_path / "edges.txt", [(a, b, 7) for a, b in two_sides(30)[:40]])
    assert "No other beat it" in run("evaluate", path, "--columns", "1,2").stdout
    assert "share one time" in run("evaluate", path, "--columns", "1,2", "--time-column", 3).stderr


def test_a_model_reaches_every_replica(serve):
    with running() as database:
        first, second = (serve("--postgres", database.url) for _ in range(2))
        first.add(two_sides())
        second.GetNode(node="0", min_revision=tune(first).revision)
        assert answers(second) == answers(first)


def join_in_twenties(server):
    server.Write(changes=[{"join": dict(node=str(node), group=str(node // 20))}
                          for node in range(400)])


def test_replicas_and_a_restart_agree_on_a_graph_with_times_and_groups(serve):
    edges = dated_two_sides()
    with running() as database:
        flags = ("--postgres", database.url, "--snapshot-log-bytes", 1000)
        first, second = serve(*flags), serve(*flags)
        first.AddEdges(edges=edges[200:-200])
        join_in_twenties(second)
        report = tune(second)
        assert report.split == report.SPLIT_TIME and report.model.startswith("learned-")
        before = answers(second)

        first.AddEdges(edges=edges[-200:] + edges[:200])
        revision = first.Write(changes=[{"delete_node": "7"}, {"delete_group": "1"}]).revision
        second.GetNode(node="0", min_revision=revision)
        expected = answers(first)
        assert before != expected == answers(second)
        wait_until(lambda: sum(each.metric("mutuals_snapshots_total") for each in (first, second)))
        assert answers(first.restart()) == expected


def test_tuning_says_what_it_hid_and_reports_each_kind_of_viewer(server):
    server.add(two_sides())
    assert "randomly hidden edges" in server.output("tune", "--dry-run")
    join_in_twenties(server)
    report = tune(server)
    assert report.split == report.SPLIT_RANDOM
    kinds = report.viewer_kinds
    assert (kinds[0].min_degree, kinds[0].max_degree) == (0, 0)
    assert sum(kind.viewer_count for kind in kinds) == report.viewer_count
    for result in report.results:
        found = sum(recall * kind.viewer_count
                    for recall, kind in zip(result.recall_by_kind, kinds, strict=True))
        assert found / report.viewer_count == pytest.approx(result.recall_at_10)

    server.Write(changes=[{"join": dict(node="new", group="3")}])
    best = server.SuggestFriends(node="new", max_named_groups=1, **LEARNED).suggestions[0]
    assert best.score > 1 and best.mutual_count == 0 and best.groups == ["3"]


def test_the_learned_scorer_waits_for_a_tuning_that_is_not_a_dry_run(server):
    with fails("FAILED_PRECONDITION", "at least 11 edges"):
        tune(server)
    server.add(two_sides())
    before = server.GetStats()
    assert "dry run" in server.output("tune", "--dry-run")
    assert server.GetStats() == before
    with fails("FAILED_PRECONDITION", "mutuals tune"):
        server.SuggestFriends(node="0", **LEARNED)
    with fails("FAILED_PRECONDITION", "mutuals tune"):
        answers(server)

    report = json.loads(server.output("tune", "--json"))
    assert report["chosen"] == "SCORER_LEARNED"
    assert server.GetStats().edge_count == before.edge_count
    reply = json.loads(server.output("suggest", 0, "--scorer", "learned", "--json"))
    assert reply["model"] == report["model"] == server.GetStats().model
    assert server.SuggestFriends(node="0").model == ""

    first, *rest = server.suggested("0", **LEARNED)
    server.Write(changes=[{"dismiss": edge(0, first)}])
    assert server.suggested("0", limit=9, **LEARNED) == rest


def test_a_formula_that_is_not_beaten_takes_the_models_place(server):
    server.add((f"a{pair}", f"b{pair}") for pair in range(20))
    assert tune(server).model == "adamic_adar"
    server.add("x-y y-z")
    reply = server.SuggestFriends(node="x", **LEARNED)
    assert reply.model == "adamic_adar"
    assert reply.suggestions == server.SuggestFriends(node="x").suggestions


def test_the_model_survives_the_log_a_snapshot_and_a_backup(serve, tmp_path):
    server = serve()
    server.AddEdges(edges=dated_two_sides())
    join_in_twenties(server)
    assert tune(server).model.startswith("learned-")
    expected = answers(server)
    assert answers(server.restart(kill=True)) == expected
    assert answers(server.restart()) == expected

    server.output("backup", tmp_path / "backup")
    assert run("restore", tmp_path / "backup", "--data-dir", tmp_path / "restored").returncode == 0
    assert answers(serve("--data-dir", tmp_path / "restored")) == expected


def test_one_tuning_runs_at_a_time_until_its_caller_leaves(server):
    server.add(two_sides(20_000))
    first = server.Tune()
    next(first)
    with fails("ABORTED", "already"):
        tune(server)
    first.cancel()
    wait_until(lambda: server.metric("grpc_server_handled_total", grpc_method="Tune") == 2)
    assert server.GetStats().model == ""
    second = server.Tune()
    assert not next(second).HasField("report")
    second.cancel()


def test_tuning_respects_the_memory_limit(serve):
    server = serve()
    server.add(two_sides())
    server.flags += ["--memory-limit", "1MB"]
    with fails("RESOURCE_EXHAUSTED", "cannot tune", "--memory-limit"):
        tune(server.restart())
