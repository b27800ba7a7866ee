"""Two replicas on one PostgreSQL that syncs its commits, beside the embedded store."""
import time
from pathlib import Path
from statistics import median, quantiles

import harness
from postgres import running

from calls import cpu_per_call, ordinary_viewers
from support import load, seconds_of, serving, settle, show


def visibility_delay(writer: harness.Server, reader: harness.Server, index: int) -> float:
    """From the acknowledgement of a write to the end of a read of it on the other replica."""
    time.sleep(0.005)
    revision = writer.AddEdges(edges=[harness.edge("probe", f"probe-{index}")]).revision
    return seconds_of(lambda: reader.GetNode(node="probe", min_revision=revision)) * 1e3


def measure_replicas(graphs: list[Path]) -> None:
    """Import, reads and the delay between replicas, on the largest graph."""
    with (running(durable=True) as database, serving() as embedded,
          serving("--postgres", database.url) as first):
        seconds = []
        for server in (first, embedded):
            seconds.append(load(server, graphs[-1]))
            settle(server)
        show("import into PostgreSQL, and embedded",
             f"{seconds[0]:.2f}, {seconds[1]:.2f} s: {seconds[1] / seconds[0]:.2f}x the rate")

        viewers = ordinary_viewers(embedded)
        costs = [[cpu_per_call(server.address, server.process.pid, viewers)
                  for server in (first, embedded)] for _ in range(3)]
        show("server CPU for a read on PostgreSQL, and embedded",
             ", ".join(f"{median(column):.1f}" for column in zip(*costs)) + " us")

        with serving("--postgres", database.url) as second:
            delays = [visibility_delay(first, second, index) for index in range(1000)]
        show("until a write is read on another replica: median, p99",
             f"{median(delays):.2f}, {quantiles(delays, n=100)[98]:.2f} ms")
