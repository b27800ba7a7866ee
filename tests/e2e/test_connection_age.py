"""Connections end after a while, so that clients find new replicas, but no call ends with them."""
import json
import threading

from harness import PATIENCE, both_transports, edges, next_revision, wait_until
from load import Balancer, steady_calls

SHORT_LIVED = ("--in-memory", "--max-connection-age", 0.2)


def calls_to(server):
    return server.metric("grpc_server_started_total", grpc_method="SuggestFriends")


def outlive_connections(server):
    """Waits until a connection that opened before this must be past its age."""
    with Balancer(server.client_address) as balancer:
        client = server.connect(through=balancer.address)
        wait_until(lambda: client.GetStats() and balancer.connections >= 3)


@both_transports
def test_a_new_replica_gets_its_share_of_the_calls(serve):
    old, new = serve(*SHORT_LIVED), serve(*SHORT_LIVED)
    with Balancer(old.client_address) as balancer:
        clients = [old.connect(through=balancer.address) for _ in range(8)]
        with steady_calls(clients):
            before = calls_to(old)
            balancer.backends.append(new.client_address)
            wait_until(lambda: calls_to(new) > 0.8 * (calls_to(old) - before) > 500)


@both_transports
def test_a_call_outlasts_its_connections_age(serve):
    server = serve(*SHORT_LIVED)
    waiting = server.GetNode(node="a", min_revision=next_revision(server), future=True)
    outlive_connections(server)
    server.add("a-b")
    assert waiting.result().degree == 1


def test_streams_outlast_their_connections_age(serve):
    server, aged = serve(*SHORT_LIVED), threading.Event()
    server.add(("hub", f"{leaf:x>250}") for leaf in range(20_000))

    def slowly():
        yield {"edges": edges("a-b")}
        aged.wait(PATIENCE)
        yield {"edges": edges("b-c")}

    # Without this option the client's window grows until it holds the whole export.
    client = server.connect(options=[("grpc.http2.bdp_probe", 0)])
    export = client.Export()
    exported = len(next(export).pairs)
    importing = client.ImportEdges(slowly(), future=True)
    outlive_connections(server)
    aged.set()
    assert importing.result().changed_count == 2
    assert exported + sum(len(part.pairs) for part in export) == 20_000


@both_transports
def test_an_age_of_zero_keeps_a_connection(serve):
    server = serve("--in-memory", "--max-connection-age", 0)
    with Balancer(server.client_address) as balancer:
        with steady_calls([server.connect(through=balancer.address)]) as await_calls:
            await_calls(100)
        assert balancer.connections == 1


def test_the_commands_outlast_many_connections(serve):
    server = serve("--in-memory", "--max-connection-age", 0.01)
    pairs = "source,target\n" + "".join(f"{n:x>40},{n + 1:x>40}\n" for n in range(500_000))
    server.output("import", "-", input=pairs)
    assert json.loads(server.output("stats", "--json"))["edge_count"] == 500_000
