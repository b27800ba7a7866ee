"""Fixtures that start servers, and make sure that none outlives its test."""
import os

import pytest

pytest.register_assert_rewrite("harness")

from harness import Server  # noqa: E402
from postgres import database, postgres  # noqa: E402, F401


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    """In CI every check must run, so a test that skips there fails."""
    report = (yield).get_result()
    if report.skipped and os.environ.get("CI") == "true":
        report.outcome, report.longrepr = "failed", f"skipped in CI: {report.longrepr}"


def _servers(tmp_path_factory):
    servers = []

    def serve(*flags, **options):
        servers.append(Server(tmp_path_factory.mktemp("server"), *flags, **options))
        return servers[-1].start()

    yield serve
    for server in servers:
        server.kill()
        print(server.log())  # pytest shows this if the test failed.


@pytest.fixture
def serve(tmp_path_factory):
    """serve(*flags, **options) starts a Server for this test."""
    yield from _servers(tmp_path_factory)


@pytest.fixture(scope="module")
def serve_shared(tmp_path_factory):
    """Like `serve`, for fixtures that a whole module shares."""
    yield from _servers(tmp_path_factory)


@pytest.fixture
def server(serve):
    """An empty friends graph in memory."""
    return serve("--in-memory")
