"""What is particular to HTTP. The suites that use `both_transports` check the rest."""
import http.client
import json
import select
import socket
import ssl
from contextlib import suppress

import pytest
from google.protobuf import json_format

from harness import PATIENCE, SERVICE, Client, edges, messages, methods, next_revision, wait_until

MIB = 1 << 20
JSON = {"Content-Type": "application/json"}


@pytest.fixture(scope="module")
def transport():
    return "http"


@pytest.fixture(scope="module")
def friends(serve_shared):
    server = serve_shared("--in-memory", "--http-hosts", "mutuals,Friends.internal")
    server.add("ana-bo bo-cy")
    return server


def ask(server, body=b"{}", rpc="GetStats", headers=JSON, method="POST", path=None):
    connection = http.client.HTTPConnection(server.http_address, timeout=PATIENCE)
    connection.request(method, path or f"/{SERVICE}/{rpc}", body, headers)
    reply = connection.getresponse()
    reply.body = reply.read()
    connection.close()
    return reply


def head(rpc="GetStats", length=2, *lines, version="1.1"):
    sized = [] if length is None else [f"Content-Length: {length}"]
    return "\r\n".join([f"POST /{SERVICE}/{rpc} HTTP/{version}", "Host: localhost",
                        "Content-Type: application/json", *sized, *lines, "", ""]).encode()


def request(rpc, **fields):
    body = json.dumps(fields).encode()
    return head(rpc, len(body)) + body


def receive(connection):
    reply = http.client.HTTPResponse(connection)
    reply.begin()
    reply.body = reply.read()
    return reply


def read_to_end(connection):
    return b"".join(iter(lambda: connection.recv(MIB), b""))


def check_error(reply, status, code, fragment):
    error = json.loads(reply.body)
    assert (reply.status, error["code"]) == (status, code), error
    assert error.keys() == {"code", "message"} and fragment in error["message"]
    assert reply.getheader("Content-Type") == "application/json"


def test_http_is_off_by_default(serve):
    assert "HTTP" not in serve("--in-memory", transport="grpc").log()


@pytest.mark.parametrize("body", [b'{"node": "ana", "max_named_mutuals": 1, "scorer": 1}',
                                  b'{"node": "ana", "maxNamedMutuals": "1", "limit": null,'
                                  b' "scorer": "SCORER_COMMON_NEIGHBORS"}'])
def test_a_request_has_either_spelling_and_a_reply_the_protos(friends, body):
    reply = ask(friends, body, "SuggestFriends")
    assert (reply.status, reply.getheader("Content-Type")) == (200, "application/json")
    assert json.loads(reply.body) == {
        "suggestions": [dict(node="cy", score=1, mutual_count=1, mutuals=["bo"],
                             origin="ORIGIN_TWO_HOP")],
        "node_known": True, "revision": friends.GetStats().revision}


def test_json_binary_and_grpc_agree_on_awkward_text_and_times(server):
    odd = 'a"\\/\n\x00\x7f<é\u2028😀'
    server.Write(changes=[{"add_edge": dict(source=odd, target="b", time=dict(seconds=10**9))},
                          {"set_labels": dict(node=odd, labels={odd: odd})}])
    server.SetPolicy(policy=dict(must_match=[odd], removal_cooldown=dict(seconds=90)))
    expected = Client(server.address).GetStats()
    assert json.loads(ask(server).body) == json_format.MessageToDict(
        expected, preserving_proto_field_name=True)
    binary = ask(server, b"", headers={"Content-Type": "application/proto"})
    assert binary.getheader("Content-Type") == "application/proto"
    assert messages()["mutuals.v1.GetStatsResponse"].FromString(binary.body) == expected
    assert server.GetNode(node=odd).labels == {odd: odd}


@pytest.mark.parametrize("body, fragment", [
    (b"", "send {}"),
    (b'{"node": "a"', "not valid JSON, at byte 13"),
    (b"{node: 'a'}", "not valid JSON"),
    (b'{"node": "a",}', "not valid JSON"),
    (b'{"node": "a"} {}', "not valid JSON"),
    (b'{"node": "\\ud800"}', "not valid JSON"),
    (b'{"node": "\xff"}', "not UTF-8"),
    (b"[]", "does not fit SuggestFriendsRequest"),
    (b'{"node": "a", "colour": null}', "colour"),
    (b'{"node": "a", "filters": [{"key": "k", "all_of": ["v"]}]}', "all_of"),
    (b'{"' + "é".encode() * 100_000 + b'": 1}', "éé"),
    (b'{"node": 7}', "node"),
    (b'{"node": "a", "limit": -1}', "limit"),
    (b'{"node": "a", "scorer": "BEST"}', "scorer"),
    (b'{"node": "a", "active_within": "30d"}', "active_within"),
    (b'{"node": "a", "filters": [null]}', "null inside a list"),
    (b'{"node": "a", "exclude": [["b"]]}', "a list inside a list"),
    (b'{"a":' * 1_000_000, "nested more than 32"),
    (b'{"node": ""}', "node is empty"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_a_bad_request_is_refused_with_its_cause(friends, body, fragment):
    reply = ask(friends, body, "SuggestFriends")
    check_error(reply, 400, "invalid_argument", fragment)
    assert len(reply.body) < 500


def test_a_null_label_is_not_taken_for_a_removal(friends):
    body = b'{"changes": [{"set_labels": {"node": "ana", "labels": {"age": null}}}]}'
    check_error(ask(friends, body, "Write"), 400, "invalid_argument", "a label is null")


def test_a_byte_order_mark_is_skipped(friends):
    body = b'\xef\xbb\xbf{"node": "ana", "exclude": ["x"]}'
    assert ask(friends, body, "SuggestFriends").status == 200


def test_millions_of_tiny_json_values_are_refused_in_little_memory(server):
    body = b'{"exclude":[' + b'"",' * 5_000_000 + b'""]}'
    check_error(ask(server, body, "SuggestFriends"), 400, "invalid_argument", "more than 1000000")
    assert server.peak_resident_bytes() < 150 * MIB


@pytest.mark.parametrize("headers", [{"Content-Type": "Application/JSON; charset=utf-8"},
                                     {"Connect-Protocol-Version": "1"},
                                     {"Connect-Timeout-Ms": "9999999999"},
                                     {"Content-Encoding": "identity", "Accept-Encoding": "gzip"},
                                     {"Host": "LocalHost"}, {"Host": "[::1]:8080"},
                                     {"Host": "10.1.2.3"}, {"Host": "friends.internal:80"}],
                         ids=str)
def test_headers_that_are_accepted(friends, headers):
    assert json.loads(ask(friends, headers=JSON | headers).body)["edge_count"] == "2"


@pytest.mark.parametrize("headers, status, code, fragment", [
    ({"Connect-Protocol-Version": "2"}, 400, "invalid_argument", "Connect-Protocol-Version"),
    ({"Connect-Timeout-Ms": "-1"}, 400, "invalid_argument", "Connect-Timeout-Ms"),
    ({"Connect-Timeout-Ms": "1" * 11}, 400, "invalid_argument", "Connect-Timeout-Ms"),
    ({"Connect-Timeout-Ms": "0"}, 504, "deadline_exceeded", "deadline"),
    ({"Content-Encoding": "br"}, 501, "unimplemented", "identity"),
    ({"Cookie": "x" * 17_000}, 400, "invalid_argument", "16 KiB"),
    ({"Transfer-Encoding": "gzip"}, 400, "invalid_argument", "Transfer-Encoding"),
    ({"Transfer-Encoding": "chunked", "Content-Length": "2"}, 400, "invalid_argument", "HTTP")])
def test_headers_that_are_refused(friends, headers, status, code, fragment):
    check_error(ask(friends, headers=JSON | headers), status, code, fragment)


def test_paths_and_methods_that_are_refused(friends):
    for path in ("/", "/metrics", f"/{SERVICE}/Befriend"):
        check_error(ask(friends, path=path), 404, "unimplemented", "no such method")
    reply = ask(friends, None, method="GET")
    check_error(reply, 405, "unimplemented", "POST")
    assert reply.getheader("Allow") == "POST"
    for rpc, method in methods().items():
        if method.client_streaming or method.server_streaming:
            check_error(ask(friends, rpc=rpc), 501, "unimplemented", "gRPC")


def test_a_web_page_cannot_reach_a_server_with_no_token(friends):
    write, page = b'{"edges": [{"source": "x", "target": "y"}]}', {"Origin": "http://page.test"}
    # What a page may send without asking first.
    replies = [ask(friends, write, "AddEdges", page | headers) for headers in [
        {}, *({"Content-Type": kind} for kind in [
            "text/plain", "text/plain; application/json", "application/x-www-form-urlencoded",
            "multipart/form-data"])]]
    for reply in replies:
        check_error(reply, 415, "invalid_argument", "application/json")
    replies.append(ask(friends, None, "AddEdges", page | {"Access-Control-Request-Method": "POST"},
                       method="OPTIONS"))
    assert replies[-1].status == 405
    replies.append(ask(friends, headers=JSON | page))
    assert not [name for reply in replies for name in reply.headers if "access" in name.lower()]

    for host in ("page.test:8080", "localhost.page.test", "127.0.0.1.page.test", "mutuals.", ""):
        check_error(ask(friends, write, "AddEdges", JSON | {"Host": host}),
                    403, "permission_denied", "--http-hosts")
    assert friends.GetStats().edge_count == 2


def test_tls_alone_checks_the_host_and_offers_only_strong_ciphers(serve, pki, dial):
    server = serve("--in-memory", *pki.flags(), credentials=pki.client())
    context = pki.client().for_http()
    connection = http.client.HTTPSConnection(server.http_address, context=context)
    connection.request("POST", f"/{SERVICE}/GetStats", b"{}", JSON | {"Host": "page.test"})
    assert connection.getresponse().status == 403
    context.maximum_version = ssl.TLSVersion.TLSv1_2
    context.set_ciphers("ECDHE-ECDSA-AES128-SHA")
    with pytest.raises(ssl.SSLError):
        context.wrap_socket(dial(server.http_address), server_hostname="mutuals.test")


def test_with_tokens_any_host_will_do(serve):
    server = serve("--in-memory", "--read-tokens", "secret")
    headers = JSON | {"Host": "mutuals.test"}
    assert ask(server, headers=headers | {"Authorization": "Bearer secret"}).status == 200
    refused = ask(server, headers=headers)
    check_error(refused, 401, "unauthenticated", "Bearer")
    assert refused.getheader("WWW-Authenticate") == "Bearer"


def test_healthz_follows_the_server(serve, database):
    with database.pooled() as url:
        server = serve("--postgres", url, "--max-staleness", 0.5)
        probe = ask(server, None, headers={"Host": "probe.test"}, method="HEAD", path="/healthz?x")
        assert (probe.status, probe.body) == (200, b"")
    wait_until(lambda: server.health() == "NOT_SERVING")
    check_error(ask(server), 503, "unavailable", "")


def test_one_connection_takes_requests_in_turn_and_survives_refusals(friends, dial):
    connection = dial(friends.http_address)
    asked = [request("GetNode", node="bo"), request("Befriend"), request("GetNode"),
             request("SuggestFriends", node="ana", exclude=["x" * 200] * 200)]
    connection.sendall(b"".join(asked * 20) + head("GetStats", 2, "Connection: close") + b"{}")
    replies = read_to_end(connection).split(b"HTTP/1.1 ")[1:]
    assert [reply[:3] for reply in replies] == [b"200", b"404", b"400", b"200"] * 20 + [b"200"]


def test_http_1_0_closes_unless_asked_not_to(friends, dial):
    connection = dial(friends.http_address)
    connection.sendall(head("GetStats", 2, "Connection: keep-alive", version="1.0") + b"{}")
    assert receive(connection).getheader("Connection") == "keep-alive"
    connection.sendall(head(version="1.0") + b"{}")
    assert b"edge_count" in read_to_end(connection)


def test_a_client_that_speaks_grpc_here_is_told_so(friends, dial):
    connection = dial(friends.http_address)
    connection.sendall(b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n")
    check_error(receive(connection), 400, "invalid_argument", "HTTP/1.1")


def test_a_body_may_be_chunked_up_to_the_same_limit(friends):
    reply = ask(friends, iter([b'{"no', b'de": "bo"', b"}"]), "GetNode")
    assert json.loads(reply.body)["degree"] == 2
    reply = ask(friends, iter([b" " * MIB] * 16 + [b"{}"]))
    check_error(reply, 429, "resource_exhausted", "16 MiB")


def test_a_body_is_invited_only_if_it_is_wanted(serve, dial):
    server = serve("--in-memory", "--read-tokens", "secret")
    expect, token = "Expect: 100-continue", "Authorization: Bearer secret"
    for sent, status in [(head("GetStats", 2, expect), b"401"),
                         (head("GetStats", 17 * MIB, expect, token), b"429"),
                         (head("GetStats", 2, expect, token), b"100")]:
        connection = dial(server.http_address)
        connection.sendall(sent)
        assert connection.recv(1000).split()[1] == status
    connection.sendall(b"{}")
    assert receive(connection).status == 200


def test_silent_and_slow_clients_are_cut_off(serve, dial):
    server = serve("--in-memory", "--stream-stall-timeout", 0.5)
    silent, in_headers, in_body, trickling = (dial(server.http_address) for _ in range(4))
    in_headers.sendall(head()[:-4])
    in_body.sendall(head(length=16 * MIB) + b" " * (15 * MIB))
    trickling.sendall(head(length=MIB))
    while not select.select([trickling], [], [], 0.02)[0]:
        trickling.sendall(b" ")
    assert silent.recv(1) == b""
    for connection in (in_headers, in_body, trickling):
        check_error(receive(connection), 499, "canceled", "too long to arrive")
        assert connection.recv(1) == b""
    assert server.metric("mutuals_shed_total", reason="stalled_http_client") == 3


def test_the_timeout_covers_a_body_that_is_late(friends, dial):
    connection = dial(friends.http_address)
    connection.sendall(head("GetStats", 2, "Connect-Timeout-Ms: 20"))
    check_error(receive(connection), 504, "deadline_exceeded", "deadline")


@pytest.mark.parametrize("token, most", [("wrong", 32 * MIB), ("secret", 200 * MIB)])
def test_half_sent_requests_keep_bounded_memory(serve, dial, token, most):
    server = serve("--in-memory", "--write-tokens", "secret", token="secret")
    before = server.peak_resident_bytes()
    for _ in range(100):
        with suppress(ConnectionError):
            dial(server.http_address).sendall(
                head("Write", 4 * MIB, f"Authorization: Bearer {token}") + bytes(4 * MIB - 1))
    assert server.AddEdges(edges=edges("a-b")).changed_count == 1
    assert server.peak_resident_bytes() < before + most
    dial.hang_up()
    wait_until(lambda: server.metric("grpc_server_handled_total", grpc_method="Write") == 100)
    assert server.AddEdges(edges=edges((i, "c") for i in range(5000))).changed_count == 5000


def test_a_client_that_stops_reading_is_cut_off(serve, dial):
    server = serve("--in-memory", "--stream-stall-timeout", 0.5)
    server.add(("hub", f"{leaf:x>250}") for leaf in range(10_000))
    connection = dial(server.http_address)
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 16)
    connection.sendall(request("ListLinks", node="hub", page_size=10_000) * 20)
    wait_until(lambda: server.metric("mutuals_shed_total") > 0)
    assert read_to_end(connection).count(b"200 OK") < 20
    assert len(server.ListLinks(node="hub", page_size=10_000).nodes) == 10_000


def test_stopping_answers_open_requests_and_closes_idle_connections(server, dial):
    idle, waiting, arriving = (dial(server.http_address) for _ in range(3))
    waiting.sendall(request("GetNode", node="a", min_revision=next_revision(server)))
    arriving.sendall(head("Write") + b"{")
    wait_until(lambda: server.metric("grpc_server_started_total") == 3)
    server.process.terminate()
    assert idle.recv(1) == b""
    arriving.sendall(b"}")
    for connection in (waiting, arriving):
        check_error(receive(connection), 503, "unavailable", "shutting down")
        assert connection.recv(1) == b""
    dial.hang_up()
    assert server.process.wait(PATIENCE) == 0 and "stopped\n" in server.log()
