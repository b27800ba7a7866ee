"""Other people's HTTP clients, and the examples for HTTP in the docs, against the real server."""
import json
import re
import sys

import pytest
from google.protobuf import descriptor_pb2

from harness import ROOT, SERVICE, edges, proto_files
from programs import attempt, output, require

ANSWER = "cy knows eve, bo\ndi knows bo\n"
TOKEN = "authorization: Bearer secret"


@pytest.fixture(params=["http", "https"])
def server(request, serve, pki):
    secure = request.param == "https"
    server = serve("--in-memory", "--write-tokens", "secret", *(pki.flags() if secure else []),
                   token="secret", credentials=pki.client() if secure else None, transport="http")
    server.add("ana-eve eve-cy bo-cy bo-di")
    server.url = f"{request.param}://{server.http_address}"
    return server


def test_the_docs_open_with_a_curl_command_that_prints_what_they_show(serve):
    require("curl")
    server = serve("--in-memory", transport="http")
    server.output("import", ROOT / "docs/sample-graph.csv")
    (_, command), (_, shown), *_ = re.findall(r"^```(\w+)\n(.*?)^```$",
                                              (ROOT / "docs/clients.md").read_text(), re.M | re.S)
    assert command.startswith("curl")
    printed = output("sh", "-c", command.replace("127.0.0.1:8080", server.http_address))

    def parse(text):
        return json.loads(text, parse_float=lambda number: round(float(number), 6))

    assert parse(printed) == parse(shown) | {"revision": server.GetStats().revision}


def test_curl_sends_a_large_write_after_asking(server, pki):
    require("curl")
    write = {"edges": edges((f"{i:x>100}", "hub") for i in range(10_000))}
    done = attempt("curl", "--verbose", "--cacert", pki / "ca.pem", "--header", TOKEN,
                   "--json", "@-", f"{server.url}/{SERVICE}/AddEdges", input=json.dumps(write))
    assert "100 Continue" in done.stderr
    assert json.loads(done.stdout)["changed_count"] == 10_000


def test_buf_curl(server, pki):
    require("buf")
    trust = ["--cacert", pki / "ca.pem"] if server.credentials else []
    words = ["buf", "curl", "--protocol", "connect", "--schema", ROOT / "proto", *trust,
             "--header", TOKEN, f"{server.url}/{SERVICE}/SuggestFriends", "--data"]
    assert json.loads(output(*words, '{"node": "ana"}'))["suggestions"][0]["node"] == "cy"
    assert json.loads(attempt(*words, "{}").stderr) == {"code": "invalid_argument",
                                                        "message": "node is empty"}


@pytest.mark.parametrize("codec", ["json", "proto"])
def test_connects_own_client_for_node(server, pki, codec, tmp_path):
    require("node")
    descriptors, files = tmp_path / "api", descriptor_pb2.FileDescriptorSet(file=proto_files())
    descriptors.write_bytes(files.SerializeToString())
    with descriptors.open() as stdin:
        printed = output("node", ROOT / "tests/e2e/connect_client/call.js", server.url, codec,
                         stdin=stdin, env={"NODE_EXTRA_CA_CERTS": str(pki / "ca.pem")})
    assert printed.startswith(ANSWER + "5n\nInvalidArgument: node is empty\nUnauthenticated: ")


def test_the_example_that_needs_only_the_standard_library(server, pki):
    def run(token):
        # -S hides every installed package.
        return attempt(sys.executable, "-S", ROOT / "docs/examples/python/suggest_http.py", "ana",
                       "bo", env={"MUTUALS_URL": server.url, "MUTUALS_TOKEN": token,
                                  "MUTUALS_TLS_CA": str(pki / "ca.pem")})

    done = run("secret")
    assert (done.returncode, done.stdout) == (0, ANSWER), done.stderr
    assert run("wrong").stderr.startswith("unauthenticated: ")
