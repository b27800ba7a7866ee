"""What a call costs and how long it takes: alone, beside writes and hubs, and in overload."""
import random
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median

import harness

from support import (TOOLS, all_nodes, largest_nodes, p99, rate, resident_bytes, run_load, serving,
                     show, start_load, viewer_flags)

BRIEFLY = ("--duration", 2, "--warmup", 0)


@contextmanager
def empty_server(threads: int) -> Iterator[tuple[str, int]]:
    """Yields its address and process id."""
    address = harness.free_address()
    with subprocess.Popen([TOOLS / "empty_server", address, str(threads)]) as process:
        try:
            time.sleep(0.3)
            yield address, process.pid
        finally:
            process.kill()


def cpu_per_call(address: str, pid: int, viewers: list[str], *flags: object) -> float:
    before = harness.cpu_seconds(pid)
    report = run_load(address, *BRIEFLY, *viewer_flags(viewers), *flags)
    return float(harness.cpu_seconds(pid) - before) / int(report["reads"]["OK"]["calls"]) * 1e6


def ordinary_viewers(server: harness.Server) -> list[str]:
    return random.Random(1).choices(all_nodes(server), k=5000)


def measure_overhead(graph: Path, load_name: str, *flags: object) -> None:
    # With one thread each, the load generator has a core of its own.
    with serving("--in-memory", "--threads", 1, graph=graph) as server, empty_server(1) as empty:
        viewers, rounds = ordinary_viewers(server), []
        for _ in range(3):
            before = [server.metric(f"mutuals_scoring_seconds_{part}") for part in ("sum", "count")]
            ours = cpu_per_call(server.address, server.process.pid, viewers, *flags)
            ranking = ((server.metric("mutuals_scoring_seconds_sum") - before[0]) * 1e6
                       / (server.metric("mutuals_scoring_seconds_count") - before[1]))
            floor = cpu_per_call(*empty, viewers, *flags)
            rounds.append((ours - ranking - floor, floor, ranking))
        extra, floor, ranking = sorted(rounds)[len(rounds) // 2]
        show(f"{graph.name}, {load_name}: CPU of an empty call + ranking + the rest",
             f"{floor:.1f} + {ranking:.1f} + {extra:.1f} us")


def measure_idle(server: harness.Server, viewers: list[str]) -> None:
    flags = ("--rate", 0.19, "--duration", 27, "--warmup", 1, *viewer_flags(viewers))
    with empty_server(2) as (address, _):
        floor = start_load(address, *flags)
        time.sleep(1)
        reports = run_load(server.address, *flags), floor()
    show("median call after five idle seconds, and an empty handler's",
         ", ".join(f"{each['reads']['OK']['latency_us']['p50']:.0f}" for each in reports) + " us")


def measure_interference(server: harness.Server, viewers: list[str]) -> None:
    reads = ("--rate", 2000, "--duration", 3, "--warmup", 0.5, *viewer_flags(viewers))
    writes = ("--write-fraction", 1, "--write-real-nodes", "--duration", 3.5, "--warmup", 0.5,
              *viewer_flags(viewers))
    for size in (100, 1):
        rounds = []
        for _ in range(3):
            alone = p99(run_load(server.address, *reads))
            writer = start_load(server.address, *writes, "--write-size", size,
                                "--rate", 10_000 / size)
            rounds.append((p99(run_load(server.address, *reads)), alone))
            writer()
        show(f"p99 of reads with, and without, 10,000 edges/s in writes of {size}",
             ", ".join(f"{median(column):.0f}" for column in zip(*rounds)) + " us")

    hubs = start_load(server.address, "--concurrency", 1, "--duration", 5,
                      *viewer_flags(largest_nodes(server, 3)))
    report = run_load(server.address, *reads, "--write-fraction", 0.1, "--duration", 5)
    show("p99 of reads, and of writes, beside queries for the largest hubs",
         f"{p99(report):.0f}, {p99(report, 'writes'):.0f} us "
         f"(a hub takes {hubs()['reads']['OK']['latency_us']['p50']:.0f})")


def measure_small_writes(server: harness.Server) -> None:
    flags = (*BRIEFLY, "--concurrency", 64, "--write-fraction", 1, "--viewer", "any")
    with empty_server(2) as (address, _):
        rounds = [(rate(run_load(server.address, *flags), "writes"),
                   rate(run_load(address, *flags), "writes")) for _ in range(3)]
    ours, floor = sorted(rounds, key=lambda each: each[0] / each[1])[1]
    show("durable one-edge writes from 64 callers, and an empty handler",
         f"{ours:.0f}, {floor:.0f} a second: {ours / floor:.2f}x")


def measure_calls(graphs: list[Path]) -> None:
    """The cost and the latency of calls, on the largest graph."""
    for graph in dict.fromkeys([graphs[0], graphs[-1]]):
        measure_overhead(graph, "8,000/s", "--rate", 8000)
        measure_overhead(graph, "flat out")
    with serving(graph=graphs[-1]) as server:
        viewers = ordinary_viewers(server)
        report = run_load(server.address, *BRIEFLY, "--concurrency", 1, *viewer_flags(viewers))
        show("one caller: median, p99",
             f"{report['reads']['OK']['latency_us']['p50']:.0f}, {p99(report):.0f} us")
        single = run_load(server.address, *BRIEFLY, "--concurrency", 64, *viewer_flags(viewers))
        batched = run_load(server.address, *BRIEFLY, "--concurrency", 4, "--batch-size", 1000)
        show("viewers a second: one to a call, 1,000 to a call",
             f"{rate(single):.0f}, {rate(batched) * 1000:.0f}")
        measure_idle(server, viewers)
        measure_small_writes(server)
        measure_interference(server, viewers)


def measure_overload(graphs: list[Path]) -> None:
    """Expensive queries at five times the rate that the server can hold."""
    with serving("--in-memory", graph=graphs[-1]) as server:
        hubs = viewer_flags(largest_nodes(server, 100))
        peak = rate(run_load(server.address, "--duration", 5, "--concurrency", 8, *hubs))
        overload = start_load(server.address, "--duration", 15, "--rate", 5 * peak,
                              "--concurrency", 10_000, "--timeout", 2, *hubs)
        memory = []
        for _ in range(5):
            memory.append(f"{resident_bytes(server) / 1e6:.0f}")
            time.sleep(3.5)
        report = overload()
        show("calls completed a second, of the peak",
             f"{rate(report):.0f} of {peak:.0f}: {rate(report) / peak:.0%}")
        show("p99 of a refusal",
             f"{report['reads']['RESOURCE_EXHAUSTED']['latency_us']['p99']:.0f} us")
        show("resident memory, from the start to the end", f"{', '.join(memory)} MB")
