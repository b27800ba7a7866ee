"""What the parts of the benchmark share. They drive the real binary with the tests' harness."""
import json
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import harness

TOOLS = Path(harness.BINARY).parent / "tests/bench"
# On the build's disk, because /tmp may be memory, where a sync costs nothing.
SCRATCH = Path(harness.BINARY).parent / "bench"

Report = dict[str, Any]


def show(measure: str, value: str) -> None:
    print(f"  {measure:<66} {value}", flush=True)


def seconds_of(action: Callable[[], object]) -> float:
    began = time.perf_counter()
    action()
    return time.perf_counter() - began


def generate(name: str, nodes: int, draws: int, exponent: float) -> Path:
    path = SCRATCH / f"{name}.txt"
    if not path.exists():
        with path.with_suffix(".part").open("w") as out:
            subprocess.run([TOOLS / "make_graph", *map(str, (nodes, draws, exponent))],
                           stdout=out, check=True)
        path.with_suffix(".part").rename(path)
    return path


def command(address: str, *words: object) -> list[str]:
    return [harness.BINARY, *map(str, words), "--server", address]


def load(server: harness.Server, graph: Path, *flags: str) -> float:
    """Imports a file, and returns how long that took."""
    words = command(server.address, "import", graph, *flags)
    return seconds_of(lambda: subprocess.run(words, check=True, stdout=subprocess.DEVNULL))


@contextmanager
def serving(*flags: object, graph: Path | None = None,
            transport: str = "grpc") -> Iterator[harness.Server]:
    with tempfile.TemporaryDirectory(dir=SCRATCH) as directory:
        server = harness.Server(Path(directory), "--slow-query-ms", 0, *flags,
                                transport=transport).start()
        try:
            if graph:
                load(server, graph)
                settle(server)
            yield server
        finally:
            server.kill()


def settle(server: harness.Server) -> None:
    """Waits for the snapshot that follows an import, and for freed memory to be returned."""
    while True:
        before = server.cpu_seconds()
        time.sleep(2)
        if server.cpu_seconds() - before < 0.05:
            return


def start_load(address: str, *flags: object) -> Callable[[], Report]:
    """Starts `mutuals bench`. The result waits for its report."""
    process = subprocess.Popen(command(address, "bench", "--json", *flags), stdout=subprocess.PIPE)
    return lambda: json.loads(process.communicate()[0])


def run_load(address: str, *flags: object) -> Report:
    return start_load(address, *flags)()


def p99(report: Report, kind: str = "reads") -> float:
    return float(report[kind]["OK"]["latency_us"]["p99"])


def rate(report: Report, kind: str = "reads") -> float:
    return float(report[kind]["OK"]["calls_per_second"])


def largest_nodes(server: harness.Server, count: int) -> list[str]:
    return list(server.suggested("nobody-has-this-id", limit=count, fill_with_popular=True))


def all_nodes(server: harness.Server) -> list[str]:
    return [node for page in server.ListNodes() for node in page.nodes]


def viewer_flags(nodes: list[str]) -> list[str]:
    return [f"--viewer={node}" for node in nodes]


def resident_bytes(server: harness.Server) -> float:
    return float(server.metric("process_resident_memory_bytes"))


def disk_bytes(server: harness.Server) -> int:
    return sum(path.stat().st_size for path in server.data_dir.iterdir())
