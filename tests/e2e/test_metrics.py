"""What /metrics shows."""
import re

from harness import SERVICE, both_transports, edge, fails, methods, wait_until


def series(server):
    return set(re.findall(r"^([^#].*) \S+$", server.metrics_text(), re.MULTILINE))


def test_every_rpc_has_its_series_from_the_start(server):
    for rpc, method in methods().items():
        kind = ("client_stream" if method.client_streaming
                else "server_stream" if method.server_streaming else "unary")
        labels = dict(grpc_service=SERVICE, grpc_method=rpc, grpc_type=kind)
        assert server.metric("grpc_server_started_total", **labels) == 0
        assert server.metric("grpc_server_handling_seconds_count", **labels) == 0
        for code in ("OK", "InvalidArgument", "ResourceExhausted", "Unavailable"):
            assert server.metric("grpc_server_handled_total", grpc_code=code, **labels) == 0


@both_transports
def test_traffic_adds_no_series_and_shows_no_id(server):
    before = series(server)
    server.add("private1-private2 private2-private3")
    server.suggested("private1", scorer="SCORER_JACCARD")
    with fails("INVALID_ARGUMENT"):
        server.ScorePairs(pairs=[edge("private1", "private1")])
    assert series(server) == before
    assert "private" not in server.metrics_text()


@both_transports
def test_successes_and_failures_are_counted_and_timed(server):
    for _ in range(3):
        server.suggested("a")
    with fails("INVALID_ARGUMENT"):
        server.suggested("")

    def value(name, **labels):
        return server.metric(f"grpc_server_{name}", grpc_method="SuggestFriends", **labels)

    # A call may be recorded just after its reply has left.
    wait_until(lambda: value("handling_seconds_count") == value("handled_total") == 4)
    assert value("started_total") == 4
    assert value("handled_total", grpc_code="OK") == 3
    assert value("handled_total", grpc_code="InvalidArgument") == 1
    assert value("handling_seconds_bucket", le="+Inf") == 4
    assert value("handling_seconds_sum") > 0


def test_http_calls_have_series_of_their_own_and_only_when_http_is_on(serve):
    over_grpc, over_http = serve("--in-memory"), serve("--in-memory", transport="http")
    assert "transport=" not in over_grpc.metrics_text()
    assert series(over_grpc) < series(over_http)
    over_http.suggested("a")
    assert over_http.metric("grpc_server_started_total") == 1
    assert over_http.metric("grpc_server_started_total", transport="http") == 1


def test_gauges_follow_the_graph(server):
    server.add("a-b b-c")
    assert (server.metric("mutuals_nodes"), server.metric("mutuals_edges")) == (3, 2)
    server.Write(changes=[{"delete_node": "a"}])
    assert (server.metric("mutuals_nodes"), server.metric("mutuals_edges")) == (2, 1)
