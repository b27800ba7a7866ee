"""Includes point one way: down the list of folders in docs/architecture.md."""
import re

import pytest

from harness import ROOT

# A file may include its own folder, and those of later rows. Folders in one row know nothing of
# each other. The longest match names a file's folder.
LAYERS = [
    ["server/cli"],
    ["server/daemon"],
    ["server/loadgen", "server/sync", "server/transfer"],
    ["server/reconcile"],
    ["server/client"],
    ["server/edgelist"],
    ["server/transport/grpc", "server/transport/http"],
    ["server/transport"],
    ["server/api"],
    ["server/engine"],
    ["server/store"],
    ["server/pq"],
    ["server/metrics"],
    ["server/base"],
    ["core/evaluate"],
    ["core/rank"],
    ["core/graph"],
]
DEPTH = {folder: depth for depth, row in enumerate(LAYERS) for folder in row}
# What only the files under a folder may include.
PRIVATE = {
    r"server/engine/(log_applier|s(erial|napshot|tate_)\w*|write_\w+)\.h": ("server/engine/",),
    r"server/store/(postgres|sqlite)/": ("server/store/",),
    r"core/rank/(search|learned)/": ("core/",),
    r"grpc": ("server/cli/", "server/client/", "server/daemon/", "server/loadgen/",
              "server/transfer/", "server/transport/grpc/"),
    r"boost/": ("server/transport/",),
    r"(google/protobuf|mutuals|prometheus|spdlog)/": ("server/",),
}
SOURCES = sorted(str(path.relative_to(ROOT)) for top in ("core", "server")
                 for path in (ROOT / top).rglob("*") if path.suffix in (".cc", ".h"))


def folder_of(path):
    return max((folder for folder in DEPTH if path.startswith(folder + "/")), key=len)


def is_allowed(source, included):
    if any(re.match(pattern, included) and not source.startswith(owners)
           for pattern, owners in PRIVATE.items()):
        return False
    if not included.startswith(("core/", "server/", "tests/", ".")):
        return True
    if not included.startswith(("core/", "server/")):
        return False
    ours, theirs = folder_of(source), folder_of(included)
    return ours == theirs or DEPTH[ours] < DEPTH[theirs]


def test_no_include_points_against_the_order():
    includes = [(source, included) for source in SOURCES for included in re.findall(
        r'^#include [<"](.*)[>"]', (ROOT / source).read_text(), re.MULTILINE)]
    assert {folder_of(source) for source, _ in includes} == set(DEPTH)
    assert [pair for pair in includes if not is_allowed(*pair)] == []


@pytest.mark.parametrize("source, included", [
    ("server/api/write.cc", "server/transport/auth.h"),
    ("server/api/write.cc", "grpcpp/server.h"),
    ("server/api/write.cc", "server/engine/write_pipeline.h"),
    ("server/api/write.cc", "core/rank/search/top_k.h"),
    ("server/loadgen/driver.cc", "server/transfer/import.h"),
    ("server/transport/auth.cc", "server/transport/grpc/call.h"),
    ("core/graph/graph.cc", "core/rank/query.h"),
    ("core/graph/graph.cc", "../rank/query.h"),
    ("core/rank/pair.cc", "server/base/status.h")])
def test_a_wrong_include_would_be_caught(source, included):
    assert not is_allowed(source, included)


def test_no_library_is_used_through_its_internals():
    assert [source for source in SOURCES
            if re.search(r"(grpc|protobuf)::internal", (ROOT / source).read_text())] == []
