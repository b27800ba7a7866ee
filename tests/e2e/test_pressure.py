"""The server stays up under dense nodes, overload and stalled streams."""
import math
import threading

import grpc
import pytest

from harness import PATIENCE, both_transports, edges, wait_until

LEAVES = 1_000_000
# For Jaccard every leaf ties with every other, so nothing can be pruned.
COSTLY = dict(node="0", scorer="SCORER_JACCARD")


@pytest.fixture(scope="module")
def star(serve_shared, tmp_path_factory):
    path = tmp_path_factory.mktemp("star") / "edges.txt"
    path.write_text("".join(f"hub {leaf}\n" for leaf in range(LEAVES)))
    server = serve_shared("--in-memory", "--threads", 2, "--queue-limit", 4,
                          "--stream-stall-timeout", 3)
    server.output("import", path)
    return server


def handled(server, method, **labels):
    return server.metric("grpc_server_handled_total", grpc_method=method, **labels)


def wait_until_idle(server, method):
    wait_until(lambda: server.metric("grpc_server_started_total", grpc_method=method)
               == handled(server, method))


def test_a_leaf_of_a_huge_star_gets_an_exact_answer(star):
    first = sorted(map(str, range(1, LEAVES)))[:10]
    for scorer, score in [("SCORER_ADAMIC_ADAR", 1 / math.log(LEAVES)), ("SCORER_JACCARD", 1),
                          ("SCORER_RESOURCE_ALLOCATION", 1 / LEAVES)]:
        found = star.SuggestFriends(node="0", scorer=scorer).suggestions
        assert [item.node for item in found] == first
        assert [item.score for item in found] == pytest.approx([score] * 10, rel=1e-6, abs=0)


@both_transports
def test_other_calls_flow_past_costly_ones(star):
    batches = [star.BatchSuggestFriends(requests=[COSTLY] * 1_000, future=True) for _ in range(3)]
    for _ in range(5):
        star.AddEdges(edges=edges("x-y y-z"))
        assert star.suggested("x") == ["z"]
        star.RemoveEdges(edges=edges("x-y y-z"))
    assert all(batch.cancel() for batch in batches), "the cheap calls waited for a costly one"
    wait_until_idle(star, "BatchSuggestFriends")


@pytest.mark.parametrize("ending", ["deadline", "cancel"])
@both_transports
def test_a_deadline_or_cancellation_stops_the_work(star, ending):
    start = star.cpu_seconds()
    star.BatchSuggestFriends(requests=[COSTLY] * 10)
    whole_batch = (star.cpu_seconds() - start) * 100

    start = star.cpu_seconds()
    call = star.BatchSuggestFriends(requests=[COSTLY] * 1_000, future=True,
                                    timeout=whole_batch / 50 if ending == "deadline" else PATIENCE)
    if ending == "cancel":
        wait_until(lambda: star.cpu_seconds() - start > whole_batch / 50)
        assert call.cancel()
    else:
        assert call.code() == grpc.StatusCode.DEADLINE_EXCEEDED
    wait_until_idle(star, "BatchSuggestFriends")
    assert star.cpu_seconds() - start < whole_batch / 2


@both_transports
def test_overload_is_shed_while_health_and_metrics_answer(star):
    calls = [star.BatchSuggestFriends(requests=[COSTLY] * 1_000, future=True) for _ in range(30)]
    refused = wait_until(lambda: [call for call in calls if call.done()])
    assert {call.code() for call in refused} == {grpc.StatusCode.RESOURCE_EXHAUSTED}
    assert star.health() == "SERVING"
    wait_until(lambda: handled(star, "BatchSuggestFriends", grpc_code="ResourceExhausted") > 0)
    assert any([call.cancel() for call in calls]), "some calls should still have been at work"
    wait_until_idle(star, "BatchSuggestFriends")
    assert len(star.suggested(**COSTLY)) == 10


def test_a_stalled_reader_is_cut_off_and_holds_up_no_write(star):
    # Without this option the client's window grows until it holds the whole export.
    reader = star.connect(options=[("grpc.http2.bdp_probe", 0)])
    stream = reader.Export()
    next(stream)
    assert star.AddEdges(edges=edges("p-q")).changed_count == 1
    wait_until(lambda: handled(star, "Export") == 1)
    with pytest.raises(grpc.RpcError):
        list(stream)


def test_a_stalled_import_is_cut_off_and_keeps_what_it_sent(serve):
    server, released = serve("--in-memory", "--stream-stall-timeout", 1), threading.Event()

    def stall():
        yield {"edges": edges("a-b")}
        released.wait(PATIENCE)

    call = server.ImportEdges(stall(), future=True)
    code = call.code()
    released.set()
    assert code == grpc.StatusCode.CANCELLED
    assert server.GetStats().edge_count == 1


def test_stalled_streams_of_one_kind_leave_room_for_a_backup(serve, tmp_path):
    server = serve("--in-memory")
    server.add(("hub", f"{leaf:x>250}") for leaf in range(50_000))
    reader = server.connect(options=[("grpc.http2.bdp_probe", 0)])
    streams = [reader.ListNodes() for _ in range(17)]
    wait_until(lambda: server.metric("mutuals_shed_total", reason="streams") == 1)
    server.output("backup", tmp_path / "backup")
    assert sum(stream.cancel() for stream in streams) >= 16
