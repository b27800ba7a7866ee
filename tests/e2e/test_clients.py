"""The examples under docs/examples/, run against the real server."""
import shutil
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest

from harness import PATIENCE, ROOT, SERVICE, Tls
from programs import BUILD_PATIENCE, attempt, output, require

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
