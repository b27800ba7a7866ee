"""Starting, health, reflection and stopping."""
import json
import signal

import grpc
import pytest

from harness import (HEALTH, PATIENCE, SERVICE, both_transports, edges, fails, free_address, run,
                     wait_until)


def test_health_knows_the_service_by_name(server):
    assert server.health() == server.health(SERVICE) == "SERVING"
    with fails("NOT_FOUND"):
        server.health("no.such.Service")


def test_reflection_describes_the_api(server):
    listing, source = server.call(
        "ServerReflectionInfo", [dict(list_services=""), dict(file_containing_symbol=SERVICE)],
        of="grpc.reflection.v1alpha.ServerReflection")
    assert {SERVICE, HEALTH} <= {item.name for item in listing.list_services_response.service}
    assert b"SuggestFriends" in source.file_descriptor_response.file_descriptor_proto[0]


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGINT], ids=lambda how: how.name)
@both_transports
def test_a_signal_stops_the_server_cleanly(serve, how):
    server = serve()
    client = server.connect()
    calls = [client.AddEdges(edges=edges([("a", i)]), future=True) for i in range(200)]
    calls[0].result()
    server.process.send_signal(how)
    acknowledged = {str(i) for i, call in enumerate(calls) if call.code() == grpc.StatusCode.OK}
    client.channel.close()
    assert server.process.wait(PATIENCE) == 0
    assert acknowledged <= set(server.start().ListLinks(node="a", page_size=200).nodes)


@pytest.mark.parametrize("sent", [signal.SIGHUP, signal.SIGUSR1, signal.SIGUSR2])
def test_a_signal_from_log_rotation_does_not_stop_the_server(server, sent):
    server.process.send_signal(sent)
    wait_until(lambda: sent.name in server.log() or server.process.poll() is not None)
    assert server.add("a-b").changed_count == 1


@pytest.mark.parametrize("host", ["localhost", "unix"])
def test_the_server_listens_on_a_name_or_a_unix_socket(serve, tmp_path_factory, host):
    server = serve("--in-memory")
    server.kill()
    address = (f"unix:{tmp_path_factory.mktemp('s')}/socket" if host == "unix"
               else free_address().replace("127.0.0.1", host))
    server.flags += ["--listen", address]
    for _ in range(2):  # The second start finds the socket that the first one left.
        server.launch()
        assert run("health", "--wait", "--timeout", 60, "--server", address).returncode == 0
        server.kill()


def test_a_method_that_the_server_lacks_is_unimplemented(server):
    with fails("UNIMPLEMENTED"):
        server.channel.unary_unary(f"/{SERVICE}/Befriend")(b"")


def test_a_health_watch_sees_the_shutdown_and_does_not_block_it(server):
    watcher = server.connect()
    watch = watcher.call("Watch", of=HEALTH)
    first = next(watch)
    assert first.status == first.SERVING
    server.process.terminate()
    assert next(watch).status == first.NOT_SERVING
    assert server.process.wait(PATIENCE) == 0


@pytest.mark.parametrize("flag", ["--listen", "--http-listen", "--metrics-listen"])
def test_a_port_in_use_is_an_error(server, flag):
    taken = server.metrics_address if flag == "--metrics-listen" else server.address
    addresses = {"--listen": free_address(), "--metrics-listen": free_address(), flag: taken}
    done = run("serve", "--in-memory", *(f"{name}={value}" for name, value in addresses.items()))
    assert done.returncode == 1 and taken in done.stderr
    assert server.health() == "SERVING"


def test_the_log_can_be_json(serve):
    server = serve("--log-format", "json")
    server.stop()
    records = [json.loads(line) for line in server.log().splitlines()]
    assert any(server.address in str(record) for record in records)


def test_in_memory_false_in_the_environment_keeps_the_data(serve):
    server = serve(env={"MUTUALS_IN_MEMORY": "false"})
    server.add("a-b")
    assert server.restart(kill=True).GetStats().edge_count == 1
