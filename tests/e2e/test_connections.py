"""No number of connections or half-made calls stops the server, or takes its memory."""
import resource
import struct
from contextlib import suppress

import grpc
import pytest

from harness import HEALTH, ROOT, SERVICE, Client, both_transports, edges, eventually, wait_until

MIB = 1 << 20


def with_descriptors(soft, hard):
    return dict(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard)))


def test_the_soft_limit_on_descriptors_is_raised(serve):
    assert serve("--in-memory", **with_descriptors(256, 1024)).metric("process_max_fds") == 1024


@both_transports
def test_too_many_connections_are_refused_until_some_close(serve, dial):
    server = serve("--snapshot-log-bytes", 1, **with_descriptors(256, 256))
    for _ in range(300):
        last = dial(server.client_address)
    last.settimeout(5)
    assert last.recv(1) == b""
    assert server.metric("mutuals_shed_total", reason="connections") > 0
    server.AddEdges(edges=edges("a-b"))
    server.await_snapshot()

    dial.hang_up()
    assert eventually(lambda: server.connect().GetStats()).edge_count == 1


@both_transports
def test_accepting_resumes_after_descriptors_have_run_out(server, dial):
    before = resource.prlimit(server.process.pid, resource.RLIMIT_NOFILE)
    resource.prlimit(server.process.pid, resource.RLIMIT_NOFILE, (64, before[1]))
    for _ in range(100):
        dial(server.client_address), dial(server.metrics_address)
    dial.hang_up()
    assert eventually(lambda: server.connect().health()) == "SERVING"
    resource.prlimit(server.process.pid, resource.RLIMIT_NOFILE, before)
    assert server.metric("mutuals_serving") == 1


@pytest.mark.parametrize("sent", [b"", b"GET /metrics HTTP/1.1\r\nHost"])
def test_silent_connections_do_not_hold_up_a_scrape(server, dial, sent):
    # Were each to get its turn, this would outlast the test's patience.
    for _ in range(300):
        dial(server.metrics_address).sendall(sent)
    assert server.metric("mutuals_serving") == 1


DATA, HEADERS, RST_STREAM, SETTINGS, GOAWAY, WINDOW_UPDATE = 0, 1, 3, 4, 7, 8


def frame(kind, stream, payload=b"", flags=0):
    return struct.pack(">I", len(payload))[1:] + struct.pack(">BBI", kind, flags, stream) + payload


def half_send(connection, path):
    """Sends all but the end of a request of 4 MiB over HTTP/2, unless the server ends the call."""
    headers = {":method": "POST", ":scheme": "http", ":path": path, ":authority": "test",
               "content-type": "application/grpc", "te": "trailers"}
    block = b"".join(bytes([0, len(name)]) + name.encode() + bytes([len(value)]) + value.encode()
                     for name, value in headers.items())
    connection.sendall(b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" + frame(SETTINGS, 0)
                       + frame(HEADERS, 1, block, flags=4)
                       + frame(DATA, 1, struct.pack(">BI", 0, 4 * MIB)))
    windows, initial_window, left = {0: 65_530, 1: 65_530}, 65_535, 4 * MIB - 1
    with suppress(ConnectionError), connection.makefile("rb") as replies:
        while left and (header := replies.read(9)):
            kind, flags, stream = struct.unpack(">BBI", header[3:])
            payload = replies.read(int.from_bytes(header[:3], "big"))
            if kind in (HEADERS, RST_STREAM, GOAWAY):
                return
            if kind == WINDOW_UPDATE:
                windows[stream] += int.from_bytes(payload, "big")
            if kind == SETTINGS and not flags:
                offered = dict(struct.iter_unpack(">HI", payload)).get(4, initial_window)
                windows[1], initial_window = windows[1] + offered - initial_window, offered
                connection.sendall(frame(SETTINGS, 0, flags=1))
            while (size := min(left, 16_384, *windows.values())) > 0:
                connection.sendall(frame(DATA, 1, bytes(size)))
                windows, left = {key: room - size for key, room in windows.items()}, left - size


@pytest.mark.parametrize("path, most", [(f"/{SERVICE}/Write", 32 * MIB),
                                        (f"/{HEALTH}/Check", 128 * MIB)])
def test_half_sent_requests_with_no_token_keep_little_memory(serve, dial, path, most):
    server = serve("--in-memory", "--write-tokens", "secret", token="secret")
    before = server.resident_bytes()
    for _ in range(100):
        half_send(dial(server.address), path)
    wait_until(lambda: server.resident_bytes() < before + most)
    dial.hang_up()
    assert eventually(lambda: server.connect(token="secret").add("a-b")).changed_count == 1


def test_a_thousand_clients_may_watch_the_servers_health(server):
    watches = [server.call("Watch", of=HEALTH) for _ in range(1000)]
    assert all(reply.status == reply.SERVING for reply in map(next, watches))
    assert server.metric("process_threads") < 100


def test_health_watches_are_bounded_and_leave_room_for_a_new_client(server):
    def connect():
        return Client(server.address, options=[("grpc.use_local_subchannel_pool", 1)])

    clients = [connect() for _ in range(3)]
    watches = [client.call("Watch", of=HEALTH) for client in clients for _ in range(1000)]
    refused = len(watches) - 2048 - 2 * len(clients)
    wait_until(lambda: server.metric("mutuals_shed_total", reason="anonymous_calls") == refused)
    assert next(connect().call("Watch", of=HEALTH)).status == 1
    for watch in watches:
        watch.cancel()
    eventually(lambda: next(clients[0].call("Watch", of=HEALTH)))


def test_the_example_configuration_avoids_a_replica_that_is_not_serving(serve, database):
    with database.pooled() as url:
        cut_off = serve("--postgres", url, "--max-staleness", 0.5)
    replicas = [cut_off, serve("--postgres", database.url), serve("--postgres", database.url)]
    wait_until(lambda: cut_off.health() == "NOT_SERVING")
    client = Client("ipv4:" + ",".join(replica.address for replica in replicas), options=[
        ("grpc.service_config", (ROOT / "docs/examples/service_config.json").read_text())])
    codes = {client.SuggestFriends(node="a", future=True).code() for _ in range(300)}
    assert codes == {grpc.StatusCode.OK}
    assert cut_off.metric("grpc_server_started_total") == 0
