"""The examples under docs/examples/, run against the real server."""
import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import takewhile

import grpc
import psycopg2
import pytest

from harness import PATIENCE, ROOT, SERVICE, Tls, edges, environment, free_address, wait_until
from programs import BUILD_PATIENCE, attempt, output, require, running

EXAMPLES = ROOT / "docs/examples"
TOKEN = "secret"
ANSWER = "cy knows eve, bo\ndi knows bo\n"


@pytest.fixture(scope="module")
def python_env(tmp_path_factory):
    """The environment in which Python finds its generated stubs."""
    stubs = tmp_path_factory.mktemp("stubs")
    output("protoc", f"-I{ROOT}/proto", f"--python_out={stubs}", f"--grpc_out={stubs}",
           f"--plugin=protoc-gen-grpc={shutil.which('grpc_python_plugin')}",
           "mutuals/v1/mutuals.proto")
    return {"PYTHONPATH": str(stubs), "PYTHONDONTWRITEBYTECODE": "1"}


def build_go(gopath):
    """Builds on Debian's Go libraries, with the proto where go:generate expects it."""
    source = shutil.copytree(EXAMPLES / "go", gopath / "src/suggest")
    (gopath.parent / "proto").symlink_to(ROOT / "proto")
    env = {"GO111MODULE": "off", "GOPATH": f"{gopath}:/usr/share/gocode", "CGO_ENABLED": "0"}
    output("go", "generate", "main.go", cwd=source, env=env)
    output("go", "build", cwd=source, env=env, timeout=BUILD_PATIENCE)
    return source / "suggest"


@pytest.fixture(scope="module", params=["go", "grpcurl", "node", "python"])
def example(request, python_env, tmp_path_factory):
    """example(address, **env) has ana befriend bo, and returns the finished process."""
    language = request.param
    if language != "python":
        require(language)
    if language == "go":
        command = [build_go(tmp_path_factory.mktemp("go") / "gopath")]
    else:
        command = {"grpcurl": ["./suggest.sh"], "node": ["node", "suggest.js"],
                   "python": [sys.executable, "suggest.py"]}[language]
    # Debian's grpc-go is from before retries were on by default.
    base = python_env | {"GRPC_GO_RETRY": "on", "MUTUALS_TOKEN": TOKEN}
    return lambda address, **env: attempt(*command, "ana", "bo", cwd=EXAMPLES / language,
                                          env=base | {"MUTUALS_SERVER": address} | env)


@pytest.fixture
def serve_friends(serve):
    def serve_friends(*flags, **options):
        server = serve("--in-memory", "--write-tokens", TOKEN, *flags, token=TOKEN, **options)
        server.add("ana-eve eve-cy bo-cy bo-di")
        return server
    return serve_friends


def test_suggests_over_tls(example, serve_friends, tmp_path):
    certificate, key = tmp_path / "server.pem", tmp_path / "server.key"
    output("openssl", "req", "-x509", "-newkey", "rsa:2048", "-noenc", "-subj", "/CN=mutuals",
           "-addext", "subjectAltName=IP:127.0.0.1,DNS:localhost", "-keyout", key,
           "-out", certificate)
    server = serve_friends("--tls-cert", certificate, "--tls-key", key,
                           credentials=Tls(certificate))
    done = example(server.address.replace("127.0.0.1", "localhost"),
                   MUTUALS_TLS_CA=str(certificate))
    assert (done.returncode, done.stdout) == (0, ANSWER), done.stderr


def test_needs_no_token_for_an_open_server(example, server):
    server.add("bo-cy")
    done = example(server.address, MUTUALS_TOKEN="")
    assert (done.returncode, done.stdout) == (0, "cy knows bo\n"), done.stderr
    dated = server.GetNode(node="ana").last_active.seconds
    assert dated == pytest.approx(time.time(), abs=PATIENCE)


def test_fails_with_a_wrong_token(example, serve_friends):
    done = example(serve_friends().address, MUTUALS_TOKEN="wrong")
    assert done.returncode != 0 and "token" in done.stderr


class FlakyProxy(grpc.GenericRpcHandler):
    """Forwards calls to a server, but answers the first two for suggestions with UNAVAILABLE."""

    def __init__(self, server):
        self.channel, self.seconds_left = server.client.channel, []

    def service(self, call):
        def forward(requests, context):
            if call.method == f"/{SERVICE}/SuggestFriends":
                self.seconds_left.append(context.time_remaining())
                if len(self.seconds_left) <= 2:
                    context.abort(grpc.StatusCode.UNAVAILABLE, "try again")
            token = [item for item in call.invocation_metadata if item.key == "authorization"]
            try:
                yield from self.channel.stream_stream(call.method)(requests, metadata=token)
            except grpc.RpcError as error:
                context.abort(error.code(), error.details())
        return grpc.stream_stream_rpc_method_handler(forward)


def test_retries_reads_within_a_deadline(example, serve_friends):
    handler = FlakyProxy(serve_friends())
    proxy = grpc.server(ThreadPoolExecutor(8), [handler])
    port = proxy.add_insecure_port("127.0.0.1:0")
    proxy.start()
    done = example(f"127.0.0.1:{port}")
    proxy.stop(None).wait()
    assert (done.returncode, done.stdout) == (0, ANSWER), done.stderr
    assert len(handler.seconds_left) == 3 and max(handler.seconds_left) < PATIENCE


@pytest.fixture
def database():
    """The PG* variables of a throwaway PostgreSQL, which lasts until its standard input closes."""
    command = ["pg_virtualenv", "-t", "sh", "-c", "env; echo ready; read line; true"]
    env = os.environ | {"PGPORT": free_address().split(":")[1]}
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True,
                          env=env, cwd="/") as cluster:
        lines = takewhile(lambda line: line != "ready\n", cluster.stdout)
        yield dict(line.strip().split("=", 1) for line in lines if line.startswith("PG"))
        cluster.communicate()


def test_the_integration_guide(database, server, python_env):
    env = database | python_env | {"MUTUALS_SERVER": server.address}

    def psql(*words):
        output("psql", "-X", "-v", "ON_ERROR_STOP=1", *words, env=env)

    def holds(pairs, *flags):
        return set(server.output("export", *flags).split()[1:]) == set(pairs.split())

    psql("-c", """
        CREATE TABLE friendships (user_id bigint, friend_id bigint);
        CREATE TABLE blocks (blocker_id bigint, blocked_id bigint);
        INSERT INTO friendships VALUES (1, 2), (2, 1), (2, 3), (2, 4);
        INSERT INTO blocks VALUES (4, 1)""")
    psql("-f", EXAMPLES / "postgres/outbox.sql")
    output(EXAMPLES / "postgres/load.sh", env=env)
    assert server.suggested("1") == ["3"]

    # The earlier transaction commits last, and undoes the later one's change.
    slow = psycopg2.connect(**{name: database["PG" + name.upper()]
                               for name in ("host", "port", "user", "password", "database")})
    slow.cursor().execute("INSERT INTO friendships VALUES (2, 5)")
    psql("-c", "INSERT INTO friendships VALUES (2, 6), (2, 7), (7, 7); DELETE FROM blocks")
    slow.cursor().execute("DELETE FROM friendships WHERE friend_id IN (1, 6)")

    with running(sys.executable, EXAMPLES / "python/mirror.py", env=env):
        wait_until(lambda: server.metric("grpc_server_started_total", grpc_method="GetStats") > 3)
        slow.commit()
        wait_until(lambda: holds("1,2 2,3 2,4 2,5 2,7") and holds("", "--blocks"))

        server.add("8-9")
        server.RemoveEdges(edges=edges("2-3"))
        server.Write(changes=[{"block": edges("1-3")[0]}])
        psql("-f", EXAMPLES / "postgres/repair.sql")
        wait_until(lambda: holds("1,2 2,3 2,4 2,5 2,7") and holds("", "--blocks"))
    slow.close()

    # As if the database had been restored from a dump, which starts its transaction ids over.
    server.Write(feed=dict(name="outbox", new_position="999999999:1",
                           expected_position=server.GetStats().feed_positions["outbox"]))
    done = subprocess.run([sys.executable, EXAMPLES / "python/mirror.py"], env=environment(env),
                          capture_output=True, text=True, timeout=PATIENCE)
    assert done.returncode == 1 and "restored" in done.stderr
