"""What a call costs over HTTP beside gRPC, and how HTTP behaves in overload."""
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import harness

from calls import cpu_per_call, ordinary_viewers
from http_load import run_http_load
from support import largest_nodes, resident_bytes, seconds_of, serving, show

# For each: calls a second or None for flat out, connections, and the page's size.
LOADS = {"8,000/s": (8000, 16, 10), "one caller": (None, 1, 10), "16 callers": (None, 16, 10),
         "one caller, pages of 100": (None, 1, 100)}


def compare_cpu(server: harness.Server, viewers: list[str], rate: int | None, callers: int,
                limit: int) -> tuple[float, float]:
    """Microseconds of the server's CPU for a call over HTTP, and over gRPC."""
    over_grpc = cpu_per_call(server.address, server.process.pid, viewers, "--limit", limit,
                             "--concurrency", callers, *(("--rate", rate) if rate else ()))
    requests = [dict(node=node, limit=limit) for node in viewers]
    before = server.cpu_seconds()
    statuses = run_http_load(server.http_address, requests, 2, callers, rate)
    return (server.cpu_seconds() - before) / statuses[200] * 1e6, over_grpc


def measure_cpu(graph: Path) -> None:
    # With one thread, the load generator has a core of its own.
    with serving("--in-memory", "--threads", 1, graph=graph, transport="http") as server:
        viewers = ordinary_viewers(server)
        for name, load in LOADS.items():
            rounds = [compare_cpu(server, viewers, *load) for _ in range(3)]
            ours, theirs = sorted(rounds, key=lambda each: each[0] / each[1])[1]
            show(f"{graph.name}, {name}: CPU over HTTP, gRPC",
                 f"{ours:.1f}, {theirs:.1f} us: {ours / theirs:.2f}x")


def measure_overload(graph: Path) -> None:
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    with (serving("--in-memory", graph=graph, transport="http") as server,
          ProcessPoolExecutor(1, get_context("spawn")) as generator):
        hubs: list[dict[str, object]] = [dict(node=node) for node in largest_nodes(server, 100)]
        began = server.cpu_seconds()
        peak = run_http_load(server.http_address, hubs, 5, 8)[200] / 5
        peaked = server.cpu_seconds()
        overload = generator.submit(run_http_load, server.http_address, hubs, 15, 2000, 5 * peak)
        memory, health, scrapes = [], [], []
        while not overload.done():
            memory.append(resident_bytes(server) / 1e6)
            scrapes.append(seconds_of(server.metrics_text))
            health.append(seconds_of(lambda: check_serving(server)))
            time.sleep(0.5)
        statuses = overload.result()
        show("calls offered a second in overload, of the peak",
             f"{statuses.total() / 15:.0f}: {statuses.total() / 15 / peak:.1f}x")
        show("calls completed a second, of the peak",
             f"{statuses[200] / 15:.0f} of {peak:.0f}: {statuses[200] / 15 / peak:.0%}")
        show("cores that the server had at the peak, and in overload",
             f"{(peaked - began) / 5:.2f}, {(server.cpu_seconds() - peaked) / 15:.2f}")
        show("resident memory, from the start to the end",
             ", ".join(f"{each:.0f}" for each in memory[::5]) + " MB")
        show("slowest /healthz, and slowest /metrics",
             f"{max(health) * 1e3:.0f}, {max(scrapes) * 1e3:.0f} ms")


def check_serving(server: harness.Server) -> None:
    assert server.health() == "SERVING"


def measure_http(graphs: list[Path]) -> None:
    """The CPU of a suggestion in JSON beside one over gRPC, and HTTP at five times its peak."""
    for graph in dict.fromkeys([graphs[0], graphs[-1]]):
        measure_cpu(graph)
    measure_overload(graphs[-1])
