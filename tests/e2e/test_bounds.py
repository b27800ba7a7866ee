"""One careless client cannot take the memory or the threads that others need."""
import resource
import signal
import threading

import grpc

from harness import both_transports, edges, fails, messages, next_revision, run, wait_until


@both_transports
def test_a_compressed_request_is_refused_before_it_inflates(serve):
    server = serve("--in-memory")
    with fails("UNIMPLEMENTED", "ompress"):
        server.send("GetStats", bytes(200 << 20), compressed=True).result()
    assert server.peak_resident_bytes() < 150 << 20


def batch_excluding(count, **fields):
    one = messages()["mutuals.v1.BatchSuggestFriendsRequest"](
        requests=[dict(node="a", exclude=["b"] * count, **fields)])
    return one.SerializeToString() * 1000


@both_transports
def test_millions_of_tiny_values_are_refused_before_they_are_parsed(serve):
    server = serve("--in-memory")
    with fails("INVALID_ARGUMENT", "more than 1000000"):
        server.send("BatchSuggestFriends", batch_excluding(5000)).result()
    assert server.peak_resident_bytes() < 150 << 20


@both_transports
def test_waiting_requests_count_as_what_they_take_once_parsed(serve):
    server = serve("--in-memory", "--threads", 1)
    # Each is 3 MB on the wire, and over ten times that in memory.
    request = batch_excluding(990, min_revision=next_revision(server))
    calls = [server.send("BatchSuggestFriends", request) for _ in range(10)]
    wait_until(lambda: server.metric("mutuals_shed_total", reason="bytes_in_flight") > 0)
    server.AddEdges(edges=edges("a-b"))
    assert any("large requests" in (call.details() or "") for call in calls)


def test_a_frozen_client_does_not_keep_others_from_large_replies(serve):
    server = serve("--in-memory")
    hub_page = dict(node="hub", page_size=10_000)
    server.add(("hub", f"{leaf:x>250}") for leaf in range(10_000))
    server.add("fan-hub")
    # Its calls wait for the next write, by which time it has stopped reading.
    with server.background("bench", "--viewer", "fan", "--limit", 1000, "--batch-size", 10,
                           "--concurrency", 64, "--duration", 100,
                           "--min-revision", next_revision(server)) as client:
        wait_until(lambda: server.metric("grpc_server_started_total",
                                         grpc_method="BatchSuggestFriends") >= 64)
        client.send_signal(signal.SIGSTOP)
        server.add("a-b")
        wait_until(lambda: server.metric("mutuals_shed_total", reason="stalled_reply") > 0)
        wait_until(lambda: server.ListLinks(**hub_page, future=True).code() == grpc.StatusCode.OK)


def test_idle_reflection_streams_hold_no_threads(server):
    over = threading.Event()

    def ask_then_idle():
        yield dict(list_services="")
        over.wait()

    try:
        streams = [server.call("ServerReflectionInfo", ask_then_idle(),
                               of="grpc.reflection.v1alpha.ServerReflection") for _ in range(100)]
        assert all(next(stream).list_services_response.service for stream in streams)
        assert server.health() == "SERVING"
        assert server.metric("process_threads") < 100
    finally:
        over.set()


def test_an_import_learns_of_a_refusal_without_sending_more(serve):
    server, over = serve("--in-memory", "--memory-limit", "1MiB"), threading.Event()

    def one_message_then_silence():
        yield dict(edges=edges("a-b"))
        over.wait()

    with fails("RESOURCE_EXHAUSTED", "message 0"):
        server.ImportEdges(one_message_then_silence())
    over.set()


def test_a_limit_on_address_space_is_explained():
    done = run("serve", "--in-memory", "--listen", "127.0.0.1:0",
               preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (16 << 30, 16 << 30)))
    assert done.returncode == 1 and "ulimit -v" in done.stderr


def test_health_can_wait_for_a_server_that_is_starting(serve):
    server = serve("--in-memory")
    server.kill()
    server.launch()
    assert server.output("health", "--wait", "--timeout", 60) == "SERVING\n"
