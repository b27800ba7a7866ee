"""Fixtures that start servers, and make sure that none outlives its test."""
import os
import resource
import socket
from contextlib import ExitStack

import pytest

pytest.register_assert_rewrite("harness", "syncing")

from harness import PATIENCE, Server  # noqa: E402
from pki import Pki  # noqa: E402
from postgres import database, postgres  # noqa: E402, F401
from syncing import app, lone_app, shared_databases, version  # noqa: E402, F401


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    """In CI every check must run, so a test that skips there fails."""
    report = (yield).get_result()
    if report.skipped and os.environ.get("CI") == "true":
        report.outcome, report.longrepr = "failed", f"skipped in CI: {report.longrepr}"


@pytest.fixture(scope="module")
def transport(request):
    """What a test's servers are called over. See `both_transports`."""
    return getattr(request, "param", "grpc")


@pytest.fixture(scope="session")
def pki(tmp_path_factory):
    return Pki(tmp_path_factory.mktemp("pki"))


def _servers(tmp_path_factory, transport):
    servers = []

    def serve(*flags, **options):
        options.setdefault("transport", transport)
        servers.append(Server(tmp_path_factory.mktemp("server"), *flags, **options))
        return servers[-1].start()

    yield serve
    for server in servers:
        server.kill()
        print(server.log())  # pytest shows this if the test failed.


@pytest.fixture
def serve(tmp_path_factory, transport):
    """serve(*flags, **options) starts a Server for this test."""
    yield from _servers(tmp_path_factory, transport)


@pytest.fixture(scope="module")
def serve_shared(tmp_path_factory, transport):
    """Like `serve`, for fixtures that a whole module shares."""
    yield from _servers(tmp_path_factory, transport)


@pytest.fixture
def server(serve):
    """An empty friends graph in memory."""
    return serve("--in-memory")


@pytest.fixture
def dial():
    """dial(address) opens a TCP connection, which lasts until dial.hang_up() or the test's end."""
    _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))
    with ExitStack() as sockets:
        def dial(address):
            host, port = address.split(":")
            return sockets.enter_context(socket.create_connection((host, int(port)), PATIENCE))

        dial.hang_up = sockets.close
        yield dial
