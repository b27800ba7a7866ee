"""Runs the real executable on loopback and calls it as a client would."""
import functools
import gzip
import http.client
import json
import math
import os
import re
import signal
import socket
import ssl
import subprocess
import tempfile
import threading
import time
import urllib.request
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import grpc
import pytest
from google.protobuf import descriptor_pb2, json_format, message_factory

ROOT = Path(__file__).resolve().parents[2]
BINARY = str(Path(os.environ.get("MUTUALS_BINARY", ROOT / "build/mutuals")).resolve())
SERVICE = "mutuals.v1.MutualsService"
HEALTH = "grpc.health.v1.Health"
FORMULAS = ["common_neighbors", "jaccard", "resource_allocation", "adamic_adar",
            "preferential_attachment"]
# From the Connect protocol's reference, for the codes that the server gives.
HTTP_STATUS = dict(canceled=499, invalid_argument=400, deadline_exceeded=504, permission_denied=403,
                   resource_exhausted=429, failed_precondition=400, aborted=409, unimplemented=501,
                   unavailable=503, unauthenticated=401)
# Seconds. Only a hang should reach it, however loaded the machine.
PATIENCE = int(os.environ.get("MUTUALS_TEST_PATIENCE", 120))
# Runs a test twice, with its servers' unary calls made over each transport in turn.
both_transports = pytest.mark.parametrize("transport", ["grpc", "http"], indirect=True,
                                          scope="module")


@functools.cache
def proto_files():
    """The API with what it imports, the stored format, and gRPC's health and reflection."""
    protos = ["mutuals/v1/mutuals.proto", "mutuals/storage/v1/storage.proto",
              "grpc/health/v1/health.proto", "grpc/reflection/v1alpha/reflection.proto"]
    with tempfile.NamedTemporaryFile() as out:
        subprocess.run(["protoc", f"-I{ROOT}/proto", "-I/usr/share/grpc-proto", f"-o{out.name}",
                        "--include_imports", *protos], check=True)
        return descriptor_pb2.FileDescriptorSet.FromString(Path(out.name).read_bytes()).file


@functools.cache
def messages():
    """The message classes, by full name."""
    return message_factory.GetMessages(proto_files())


@functools.cache
def methods(service=SERVICE):
    """The descriptors of a service's RPCs, by name."""
    return {method.name: method for file in proto_files() for found in file.service
            if f"{file.package}.{found.name}" == service for method in found.method}


def free_address():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return f"127.0.0.1:{probe.getsockname()[1]}"


def edge(source, target):
    return {"source": str(source), "target": str(target)}


def edges(pairs):
    """Edge messages from pairs, or from a string such as "a-b b-c"."""
    if isinstance(pairs, str):
        pairs = [re.split("[->]", word) for word in pairs.split()]
    return [edge(*pair) for pair in pairs]


def scorer(formula):
    return f"SCORER_{formula.upper()}"


def fields_of(message):
    """A message as a dict with every field, and with enums by name."""
    return json_format.MessageToDict(message, including_default_value_fields=True,
                                     preserving_proto_field_name=True)


def environment(extra=None):
    """This process's environment without its Mutuals settings and proxies, plus `extra`."""
    kept = {name: value for name, value in os.environ.items()
            if not name.startswith("MUTUALS_") and not name.lower().endswith("_proxy")}
    return kept | (extra or {})


def run(*words, env=None, **options):
    """Runs the executable to its end. `options` go to subprocess.run."""
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options
    return subprocess.run([BINARY, *map(str, words)], env=environment(env), timeout=PATIENCE,
                          **options)


def cpu_seconds(pid):
    return time.clock_gettime(~pid << 3 | 2)  # As clock_getcpuclockid does it.


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.01)
    return result


def eventually(call):
    """Repeats `call` for as long as it is UNAVAILABLE."""
    def attempt():
        try:
            return [call()]
        except grpc.RpcError as error:
            assert error.code().name == "UNAVAILABLE", error.details()
            return None

    return wait_until(attempt)[0]


def next_revision(server):
    """The revision that the next write will have, if the graph is new."""
    epoch, sequence = server.GetStats().revision.split("-")
    return f"{epoch}-{int(sequence) + 1}"


@contextmanager
def fails(code, *fragments):
    """Expects an RPC to fail with the named status code and a message holding each fragment."""
    with pytest.raises(grpc.RpcError) as caught:
        yield
    assert caught.value.code().name == code, caught.value.details()
    for fragment in fragments:
        assert fragment in caught.value.details()


class Tls(NamedTuple):
    """The PEM files of a client: whom it trusts, and perhaps who it is."""
    ca: Path
    key: Path | None = None
    certificate: Path | None = None

    def for_grpc(self):
        return grpc.ssl_channel_credentials(*(path and path.read_bytes() for path in self))

    def for_http(self):
        context = ssl.create_default_context(cafile=self.ca)
        if self.key:
            context.load_cert_chain(self.certificate, self.key)
        return context


class Client:
    """A connection whose RPCs are methods that take a request's fields: client.GetNode(node="a").

    A client stream takes an iterable of dicts. A server stream returns an iterator.
    """

    def __init__(self, address, token=None, credentials=None, options=()):
        # Channels share connections and their back-off unless each has a pool of its own.
        options = [("grpc.use_local_subchannel_pool", 1), ("grpc.enable_http_proxy", 0), *options]
        self.channel = (grpc.secure_channel(address, credentials.for_grpc(), options) if credentials
                        else grpc.insecure_channel(address, options))
        self.metadata = [("authorization", f"Bearer {token}")] if token else []

    def call(self, rpc, stream=None, *, of=SERVICE, timeout=PATIENCE, future=False, **fields):
        method = methods(of)[rpc]
        request = messages()[method.input_type.lstrip(".")]
        response = messages()[method.output_type.lstrip(".")]
        kind = "_".join("stream" if streams else "unary"
                        for streams in (method.client_streaming, method.server_streaming))
        stub = getattr(self.channel, kind)(
            f"/{of}/{rpc}", request.SerializeToString, response.FromString)
        argument = ((request(**item) for item in stream or ()) if method.client_streaming
                    else request(**fields))
        return (stub.future if future else stub)(argument, timeout=timeout, metadata=self.metadata)

    def send(self, rpc, data, compressed=False):
        """Starts a unary call whose request is these bytes, and returns its future."""
        return self.channel.unary_unary(f"/{SERVICE}/{rpc}").future(
            data, timeout=PATIENCE, metadata=self.metadata,
            compression=grpc.Compression.Gzip if compressed else None)

    def __getattr__(self, rpc):
        if rpc not in methods():
            raise AttributeError(rpc)
        return functools.partial(self.call, rpc)

    def health(self, service=""):
        """The standard health service's answer, such as "SERVING"."""
        reply = self.call("Check", of=HEALTH, service=service)
        return reply.ServingStatus.Name(reply.status)

    def add(self, pairs):
        """Adds any number of edges, given as edges() takes them."""
        items = edges(pairs)
        return self.ImportEdges({"edges": items[start:start + 10_000]}
                                for start in range(0, len(items), 10_000))

    def suggested(self, node, **fields):
        """The ids offered to a node, in order."""
        return [item.node for item in self.SuggestFriends(node=node, **fields).suggestions]


class HttpError(grpc.RpcError):
    """A Connect error, in the shape of gRPC's."""

    def code(self):
        return grpc.StatusCode[self.args[0].upper().replace("CANCELED", "CANCELLED")]

    def details(self):
        return self.args[1]


class HttpFuture:
    """A call on a connection of its own, in the shape of gRPC's future."""

    def __init__(self, connection, call):
        self.connection, self.reply, self.error = connection, None, None

        def run():
            try:
                self.reply = call(connection)
            except HttpError as error:
                self.error = error
            connection.close()

        connection.connect()
        self.socket, self.thread = connection.sock, threading.Thread(target=run, daemon=True)
        self.thread.start()

    def done(self):
        return not self.thread.is_alive()

    def cancel(self):
        running = not self.done()
        with suppress(OSError):
            self.socket.shutdown(socket.SHUT_RDWR)
        return running

    def code(self):
        self.thread.join()
        return self.error.code() if self.error else grpc.StatusCode.OK

    def details(self):
        self.thread.join()
        return self.error and self.error.details()

    def result(self):
        self.thread.join()
        if self.error:
            raise self.error
        return self.reply


class HttpClient(Client):
    """A Client whose unary calls go as JSON to `http_address`. Its streams still use gRPC."""

    def __init__(self, address, http_address, token=None, credentials=None, options=()):
        super().__init__(address, token, credentials, options)
        self.dial = (functools.partial(http.client.HTTPSConnection, http_address, timeout=PATIENCE,
                                       context=credentials.for_http()) if credentials else
                     functools.partial(http.client.HTTPConnection, http_address, timeout=PATIENCE))
        self.connection = self.dial()

    def call(self, rpc, stream=None, *, of=SERVICE, timeout=PATIENCE, future=False, **fields):
        method = methods(of)[rpc]
        if method.client_streaming or method.server_streaming or of != SERVICE:
            return super().call(rpc, stream, of=of, timeout=timeout, future=future, **fields)
        request = messages()[method.input_type.lstrip(".")](**fields)
        body = json.dumps(json_format.MessageToDict(request), separators=(",", ":")).encode()
        headers = {"content-type": "application/json",
                   "connect-timeout-ms": str(math.ceil(timeout * 1000))}

        def call(connection):
            return json_format.Parse(self._post(connection, rpc, body, headers),
                                     messages()[method.output_type.lstrip(".")]())

        return HttpFuture(self.dial(), call) if future else call(self.connection)

    def send(self, rpc, data, compressed=False):
        headers = {"content-type": "application/proto"}
        if compressed:
            data, headers["content-encoding"] = gzip.compress(data, 1), "gzip"
        return HttpFuture(self.dial(), lambda dialled: self._post(dialled, rpc, data, headers))

    def health(self):
        status, body = self._exchange(self.connection, "GET", "/healthz", None, {})
        answer = json.loads(body)["status"]
        assert status == {"SERVING": 200, "NOT_SERVING": 503}[answer]
        return answer

    def _post(self, connection, rpc, body, headers):
        status, reply = self._exchange(connection, "POST", f"/{SERVICE}/{rpc}", body,
                                       headers | dict(self.metadata))
        if status != 200:
            error = json.loads(reply)
            assert status == HTTP_STATUS[error["code"]], error
            raise HttpError(error["code"], error["message"])
        return reply

    @staticmethod
    def _exchange(connection, *request):
        try:
            connection.request(*request)
            reply = connection.getresponse()
            return reply.status, reply.read()
        except (OSError, http.client.HTTPException) as error:
            connection.close()
            raise HttpError("unavailable", repr(error)) from error


class StartupError(Exception):
    """The server exited instead of serving. The message is its log."""


class Server:
    """One `mutuals serve` process, which also has the methods of a Client connected to it.

    It stores its graph under `directory` unless `flags` name a store. `token`, `credentials` (a
    Tls) and `transport` are the client's, and `popen` goes to subprocess.Popen.
    """

    def __init__(self, directory, *flags, env=None, token=None, credentials=None, transport="grpc",
                 **popen):
        directory.mkdir(parents=True, exist_ok=True)
        self.data_dir, self.log_path = directory / "data", directory / "log"
        self.flags = [str(flag) for flag in flags]
        if not {"--in-memory", "--postgres", "--data-dir"} & set(self.flags):
            self.flags += ["--data-dir", str(self.data_dir)]
        self.env, self.token, self.credentials, self.popen = env, token, credentials, popen
        self.transport, self.process, self.client = transport, None, None
        # Set this for a client that must find the server again after a restart.
        self.fixed_address = None

    def __getattr__(self, name):
        return getattr(self.client, name)

    def launch(self):
        """Starts the process on fresh ports, without waiting for it."""
        self.metrics_address, self.http_address = free_address(), free_address()
        self.address = self.fixed_address or free_address()
        over_http = self.transport == "http"
        self.client_address = self.http_address if over_http else self.address
        with self.log_path.open("w") as log:
            self.process = subprocess.Popen(
                [BINARY, "serve", "--listen", self.address,
                 "--metrics-listen", self.metrics_address,
                 *(["--http-listen", self.http_address] if over_http else []), *self.flags],
                stdout=log, stderr=log, env=environment(self.env), **self.popen)

    def start(self):
        """Starts the process and waits until it is serving."""
        self.launch()
        wait_until(self._is_serving)
        return self

    def _is_serving(self):
        if self.process.poll() is not None:
            # Another process can take a port between free_address() and the server's bind.
            if "in use" not in self.log() or not re.search(
                    f"{self.address}|{self.metrics_address}|{self.http_address}", self.log()):
                raise StartupError(self.log())
            self.launch()
        self.client = self.connect(token=self.token, credentials=self.credentials)
        try:
            return self.client.health() == "SERVING"
        except grpc.RpcError:
            self.client.channel.close()
            return False

    def connect(self, through=None, **options):
        """Another Client, on a connection of its own, perhaps `through` a proxy's address."""
        if self.transport == "http":
            return HttpClient(self.address, through or self.http_address, **options)
        return Client(through or self.address, **options)

    def stop(self, how=signal.SIGTERM):
        """Signals the process and returns its exit status."""
        self.process.send_signal(how)
        # An idle Python channel ignores the server's goodbye, which would drag out the drain.
        if self.client:
            self.client.channel.close()
        return self.process.wait(PATIENCE)

    def kill(self):
        self.stop(signal.SIGKILL)

    def restart(self, kill=False):
        if kill:
            self.kill()
        else:
            assert self.stop() == 0, self.log()
        return self.start()

    def await_snapshot(self):
        """Waits until a snapshot has taken the place of the whole log."""
        wait_until(lambda: self.metric("mutuals_snapshots_total") > 0
                   and self.metric("mutuals_log_bytes") == 0)

    @contextmanager
    def frozen(self):
        self.process.send_signal(signal.SIGSTOP)
        yield
        self.process.send_signal(signal.SIGCONT)

    def log(self):
        """What the current process has printed."""
        return self.log_path.read_text(errors="replace")

    def cpu_seconds(self):
        return cpu_seconds(self.process.pid)

    def peak_resident_bytes(self):
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.search(r"VmHWM:\s+(\d+) kB", status)[1]) << 10

    def resident_bytes(self):
        return self.metric("process_resident_memory_bytes")

    def cli(self, command, *words, **options):
        """Runs a command against this server, whatever its outcome."""
        return run(command, "--server", self.address, *words, **options)

    @contextmanager
    def background(self, command, *words):
        """Starts a command against this server, and kills it if it outlasts the block."""
        with subprocess.Popen([BINARY, command, "--server", self.address, *map(str, words)],
                              stdout=subprocess.PIPE, text=True, env=environment()) as process:
            try:
                yield process
            finally:
                process.kill()

    def output(self, *words, **options):
        """Runs a command that must succeed, and returns what it printed."""
        done = self.cli(*words, **options)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def metrics_text(self):
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(f"http://{self.metrics_address}/metrics", timeout=PATIENCE) as page:
            return page.read().decode()

    def metric(self, name, **labels):
        """The sum of the series that have this name and these labels. There must be one."""
        samples = re.findall(rf"^{name}(?:{{(.*)}})? (\S+)$", self.metrics_text(), re.MULTILINE)
        values = [float(value) for found, value in samples
                  if labels.items() <= dict(re.findall(r'(\w+)="(.*?)"', found)).items()]
        assert values, f"no series {name} with {labels}"
        return sum(values)
