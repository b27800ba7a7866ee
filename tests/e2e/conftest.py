"""Fixtures that start servers, and make sure that none outlives its test."""
import pytest

pytest.register_assert_rewrite("harness")

from harness import Server  # noqa: E402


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
