"""`mutuals bench` counts truly and leaves the graph as it found it."""
import json
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest

from harness import PATIENCE, SERVICE, messages, run, wait_until

LEAVES = 200


@pytest.fixture
def star(server):
    server.add(("hub", leaf) for leaf in range(LEAVES))
    return server


def bench(server, *flags):
    return json.loads(server.output("bench", "--warmup", 0, "--duration", 0.3, "--json", *flags))


def started(server, method):
    return server.metric("grpc_server_started_total", grpc_method=method)


def content(server):
    return sorted((pair.source, pair.target) for part in server.Export() for pair in part.pairs)


def first_batch_of_viewers(server, *flags):
    """Runs a benchmark against a stand-in that notes the reads and passes on the other calls."""
    batches = []

    def note(request, _):
        batches.append(messages()["mutuals.v1.BatchSuggestFriendsRequest"].FromString(request))
        return b""

    def forward(rpc):
        return grpc.unary_stream_rpc_method_handler(
            lambda request, _: server.channel.unary_stream(f"/{SERVICE}/{rpc}")(request))

    handlers = {rpc: forward(rpc) for rpc in ("GetStats", "ListNodes", "ScorePairs")}
    handlers["BatchSuggestFriends"] = grpc.unary_unary_rpc_method_handler(note)
    stand_in = grpc.server(ThreadPoolExecutor(),
                           [grpc.method_handlers_generic_handler(SERVICE, handlers)])
    port = stand_in.add_insecure_port("127.0.0.1:0")
    stand_in.start()
    done = run("bench", "--server", f"127.0.0.1:{port}", "--warmup", 0, "--duration", 0.01,
               "--concurrency", 1, "--batch-size", 1_000, *flags)
    stand_in.stop(None).wait()
    assert done.returncode == 0, done.stderr
    return [request.node for request in batches[0].requests]


def test_a_closed_loop_only_reads_and_counts_every_call(star):
    before = star.GetStats()
    report = bench(star, "--connections", 2, "--batch-size", 5)
    reads = report["reads"]["OK"]
    assert (list(report["reads"]), report["writes"]) == (["OK"], {})
    assert reads["calls"] == started(star, "BatchSuggestFriends")
    assert reads["items_per_second"] == pytest.approx(5 * reads["calls"] / report["seconds"], 0.01)
    latencies = list(reads["latency_us"].values())
    assert latencies[0] > 0 and latencies == sorted(latencies)
    assert star.GetStats() == before


def test_the_table_has_a_row_for_each_kind(star):
    lines = star.output("bench", "--warmup", 0.05, "--duration", 0.3, "--concurrency", 64,
                        "--write-fraction", 0.5).splitlines()
    assert "p99" in lines[0]
    assert [line.split()[:2] for line in lines[1:]] == [["reads", "OK"], ["writes", "OK"]]


def test_a_fixed_rate_counts_a_stall_in_every_call_that_it_delays(star):
    with star.background("bench", "--json", "--warmup", 0, "--duration", 3, "--rate", 200,
                         "--concurrency", 1) as process:
        wait_until(lambda: started(star, "SuggestFriends"))
        star.process.send_signal(signal.SIGSTOP)
        time.sleep(0.6)
        star.process.send_signal(signal.SIGCONT)
        report = json.loads(process.communicate(timeout=PATIENCE)[0])
    assert report["reads"]["OK"]["calls"] + report["unsent_calls"] == pytest.approx(600, abs=1)
    # Timed from when each was sent, only one call in 600 would have been slow.
    assert report["reads"]["OK"]["latency_us"]["p90"] > 100_000


@pytest.mark.parametrize("flags, hub_share", [
    (["--viewers", "uniform"], 0), (["--viewers", "degree"], 0.5),
    (["--viewers", "hubs", "--hubs", 1], 1), (["--viewer", "hub", "--viewer", "0"], 0.5)])
def test_viewers_are_drawn_as_asked(server, flags, hub_share):
    server.add(("hub", leaf) for leaf in range(25_000))  # Several messages of ListNodes.
    viewers = first_batch_of_viewers(server, *flags)
    assert viewers.count("hub") / len(viewers) == pytest.approx(hub_share, abs=0.1)
    if flags[1] in ("uniform", "degree"):
        leaves = [int(viewer) for viewer in viewers if viewer != "hub"]
        assert sum(leaves) / len(leaves) == pytest.approx(12_500, rel=0.15)


def test_writes_leave_no_trace(star):
    before = content(star)
    report = bench(star, "--write-fraction", 0.5, "--write-size", 100)
    assert report["writes"]["OK"]["calls"] == (started(star, "AddEdges")
                                               + started(star, "RemoveEdges"))
    assert content(star) == before


def test_an_interrupted_run_cleans_up_and_its_nodes_are_never_suggested(star):
    before = content(star)
    with star.background("bench", "--json", "--warmup", 0, "--duration", PATIENCE, "--rate", 500,
                         "--write-fraction", 1) as process:
        wait_until(lambda: star.GetStats().edge_count > LEAVES)
        assert len(star.suggested("newcomer", limit=1_000, fill_with_popular=True)) == LEAVES + 1
        own, _ = max(content(star))
        process.send_signal(signal.SIGINT)
        report = json.loads(process.communicate(timeout=PATIENCE)[0])
    assert process.returncode == 1 and report["writes"]["OK"]["calls"] > 0
    assert content(star) == before
    assert star.GetNode(node=own).suggestible


def test_real_nodes_are_written_only_on_request(star):
    bench(star, "--write-fraction", 1, "--write-real-nodes")
    stats = star.GetStats()
    assert stats.edge_count > LEAVES and stats.node_count <= LEAVES + 1


def test_a_run_that_measures_nothing_fails(server):
    assert "empty" in server.cli("bench").stderr
    done = server.cli("bench", "--warmup", 0, "--duration", 0.1, "--viewer", "x" * 257)
    assert done.returncode == 1
    assert "INVALID_ARGUMENT" in done.stdout and "every read failed" in done.stderr
