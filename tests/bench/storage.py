"""Importing, restarting, and what memory and disk do over time."""
import itertools
import random
import time
from pathlib import Path

import harness

from support import disk_bytes, generate, load, resident_bytes, seconds_of, serving, settle, show


def measure_life(graph: Path) -> tuple[int, float, float, float]:
    """Returns the edges, the resident bytes, and the seconds to import and to restart."""
    with serving() as server:
        importing = load(server, graph)
        settle(server)
        stats, memory = server.GetStats(), resident_bytes(server)
        peak = server.peak_resident_bytes()
        server.kill()
        restarting = seconds_of(server.start)
        show(f"{graph.name}: durable import of {stats.edge_count:,} edges",
             f"{importing:.2f} s: {stats.edge_count / importing / 1e6:.2f} million a second")
        show("  resident; 16 bytes an edge and 90 a node; peak; on disk",
             f"{memory / 1e6:.0f}; {(16 * stats.edge_count + 90 * stats.node_count) / 1e6:.0f}; "
             f"{peak / 1e6:.0f}; {disk_bytes(server) / 1e6:.0f} MB")
        show("  restart to SERVING",
             f"{restarting:.2f} s: {restarting / importing:.2f} of the import")
        return stats.edge_count, memory, importing, restarting


def measure_storage(graphs: list[Path]) -> None:
    """Import, memory and restart, on each graph."""
    for graph in graphs:
        measure_life(graph)


def measure_scale(_: list[Path]) -> None:
    """The same on generated graphs of one and of ten million nodes. Needs 8 GB of memory."""
    small = measure_life(generate("celebrities-1m", 1_000_000, 16_000_000, 2.1))
    large = measure_life(generate("celebrities-10m", 10_000_000, 160_000_000, 2.1))
    show("growth of memory, import and restart over that of the graph",
         ", ".join(f"{large[i] / small[i] / (large[0] / small[0]):.2f}x" for i in (1, 2, 3)))


def churn_edges(batch: int) -> list[dict[str, str]]:
    """Ids keep moving on, so that nodes come and go too. A tenth of the edges meet a hub."""
    draw = random.Random(batch).randrange
    return list(harness.edges(
        (f"hub-{draw(10)}" if i % 10 == 0 else f"a-{batch * 100 + draw(20_000)}",
         f"b-{batch * 100 + draw(20_000)}") for i in range(2000)))


def measure_soak(_: list[Path]) -> None:
    """Ten minutes of adds and removes on a graph of constant size."""
    batches_held, batch_numbers = 500, itertools.count()
    with serving() as server:
        for minute in range(1, 11):
            end, memory, disk = time.monotonic() + 60, 0.0, 0
            while time.monotonic() < end:
                for batch in itertools.islice(batch_numbers, 20):
                    server.AddEdges(edges=churn_edges(batch))
                    if batch >= batches_held:
                        server.RemoveEdges(edges=churn_edges(batch - batches_held))
                memory, disk = max(memory, resident_bytes(server)), max(disk, disk_bytes(server))
            show(f"minute {minute}: most memory, most disk, changes so far",
                 f"{memory / 1e6:.0f} MB, {disk / 1e6:.0f} MB, "
                 f"{server.metric('mutuals_changes_total'):,.0f}")
