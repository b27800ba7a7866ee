"""Everything but the plain query, timed by the server's own histogram of each call."""
import random
import subprocess
import time
import uuid
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import harness

from support import (SCRATCH, all_nodes, command, largest_nodes, load, resident_bytes, seconds_of,
                     serving, settle, show)


def time_calls(server: harness.Server, measure: str, rpc: str,
               requests: Iterable[dict[str, Any]]) -> None:
    def totals() -> list[float]:
        return [server.metric(f"grpc_server_handling_seconds_{part}", grpc_method=rpc)
                for part in ("sum", "count")]

    before = totals()
    for request in requests:
        server.call(rpc, **request)
    seconds, count = (after - start for after, start in zip(totals(), before))
    show(measure, f"{seconds / count * 1e6:,.0f} us")


def time_suggestions(server: harness.Server, measure: str, viewers: list[str],
                     **fields: Any) -> None:
    time_calls(server, measure, "SuggestFriends", ({"node": node} | fields for node in viewers))


def time_command(server: harness.Server, *words: object) -> None:
    seconds = seconds_of(lambda: subprocess.run(command(server.address, *words), check=True,
                                                stdout=subprocess.DEVNULL))
    flags = [str(word) for word in words if str(word).startswith("--")]
    show(" ".join(["mutuals", str(words[0]), *flags]), f"{seconds:.2f} s")


def measure_reads(server: harness.Server, nodes: list[str], hubs: list[str]) -> None:
    def draw(count: int = 1000) -> list[str]:
        return random.choices(nodes, k=count)

    time_suggestions(server, "a plain query", draw())
    time_suggestions(server, "limit 1,000", draw(), limit=1000)
    time_suggestions(server, "three named mutuals each", draw(), max_named_mutuals=3)
    time_suggestions(server, "min_mutuals 3", draw(), min_mutuals=3)
    time_suggestions(server, "10,000 ids in exclude", draw(30), exclude=draw(10_000))
    time_suggestions(server, "a page of popular nodes", ["newcomer"] * 1000, fill_with_popular=True)
    time_suggestions(server, "the largest hub", hubs[:1] * 10)

    dismissers = draw(100)
    time_suggestions(server, "100 viewers before they dismiss anyone", dismissers)
    for node in dismissers:
        server.Write(changes=[{"dismiss": harness.edge(node, other)}
                              for other in draw(10_000) if other != node])
    settle(server)
    time_suggestions(server, "the same with 10,000 dismissals each", dismissers)

    two_hubs = harness.edge(*hubs[:2])
    time_calls(server, "ScorePairs, the two largest hubs", "ScorePairs",
               [{"pairs": [two_hubs]}] * 50)
    pairs = harness.edges(pair for pair in zip(draw(10_000), draw(10_000)) if pair[0] != pair[1])
    time_calls(server, "ScorePairs, 10,000 random pairs", "ScorePairs", [{"pairs": pairs}] * 5)
    time_calls(server, "ListMutuals, the two largest hubs", "ListMutuals", [two_hubs] * 50)
    time_calls(server, "ListMutuals, random pairs", "ListMutuals", pairs[:1000])
    time_calls(server, "GetNode", "GetNode", ({"node": node} for node in draw()))
    time_calls(server, "ListLinks, random nodes", "ListLinks", ({"node": node} for node in draw()))
    time_calls(server, "ListLinks, the largest hub", "ListLinks", [{"node": hubs[0]}] * 20)


def measure_audience_calls(server: harness.Server, nodes: list[str], hubs: list[str]) -> None:
    def draw(count: int = 1000) -> list[str]:
        return random.choices(nodes, k=count)

    labels = SCRATCH / "labels.csv"
    labels.write_text("node,age,tenant\n" + "".join(
        f"{node},{random.randrange(2)},{random.randrange(10_000)}\n" for node in nodes))
    time_command(server, "import", "--labels", labels)
    time_command(server, "export", "--labels")
    labels.unlink()
    settle(server)
    for key in "age", "tenant":
        time_suggestions(server, f"the same {key}", draw(),
                         filters=[{"key": key, "same_as_viewer": True}])
    time_suggestions(server, "a newcomer with 200 seeds", ["newcomer"] * 200, seeds=draw(200))
    time_suggestions(server, "similar to the largest hub", draw(10), similar_to=hubs[0])
    time_suggestions(server, "100 candidates", draw(), candidates={"nodes": draw(100)})
    time_suggestions(server, "10,000 candidates", draw(30), candidates={"nodes": draw(10_000)})
    time_suggestions(server, "a rotation", draw(), rotation="monday")
    time_calls(server, "ExplainSuggestion, the first of a page", "ExplainSuggestion",
               [{"request": {"node": node}, "target": each.node} for node in draw(200)
                for each in server.SuggestFriends(node=node, limit=1).suggestions])


def measure_time_and_groups(server: harness.Server, nodes: list[str]) -> None:
    now = int(time.time())
    batches = (nodes[start:start + 10_000] for start in range(0, len(nodes), 10_000))
    time_calls(server, "10,000 touches in one write", "Write", (
        {"changes": [{"touch": {"node": node, "time": {"seconds": now - random.randrange(10**7)}}}
                     for node in batch]} for batch in batches))
    memberships = SCRATCH / "groups.csv"
    memberships.write_text("node,group\n" + "".join(
        f"{node},everyone\n{node},{random.randrange(len(nodes) // 100 + 1)}\n"
        for node in [*nodes, "newcomer"]))
    time_command(server, "import", "--memberships", memberships)
    time_command(server, "export", "--memberships")
    memberships.unlink()
    settle(server)
    viewers = random.choices(nodes, k=1000)
    time_suggestions(server, "active_within that passes half", viewers,
                     active_within={"seconds": 10**7 // 2})
    time_suggestions(server, "three named groups each", viewers, max_named_groups=3)
    time_suggestions(server, "a newcomer with two groups", ["newcomer"] * 200, max_named_groups=3)


def measure_writes(server: harness.Server, nodes: list[str], hubs: list[str]) -> None:
    friends = server.ListLinks(node=hubs[0], page_size=10_000).nodes
    removals = harness.edges((hubs[0], node) for node in friends)
    time_calls(server, "a durable removal from the largest hub", "RemoveEdges",
               ({"edges": [edge]} for edge in removals[:200]))
    time_calls(server, f"{len(removals[200:]):,} of them in one write", "RemoveEdges",
               [{"edges": removals[200:]}])
    for measure, doomed in (("a random node", random.choices(nodes, k=200)), ("a hub", hubs[1:2])):
        time_calls(server, f"deleting {measure}", "Write",
                   ({"changes": [{"delete_node": node}]} for node in doomed))


def with_uuids(server: harness.Server, nodes: list[str]) -> Path:
    """Writes the server's graph with a UUID for each id."""
    uuids = {node: str(uuid.uuid4()) for node in nodes}
    path = SCRATCH / "uuids.txt"
    with path.open("w") as out:
        for page in server.Export():
            out.writelines(f"{uuids[pair.source]} {uuids[pair.target]}\n" for pair in page.pairs)
    return path


def measure_variant(name: str, graph: Path, *flags: str) -> None:
    with serving(*flags) as server:
        seconds = load(server, graph)
        settle(server)
        show(f"{name}: import, resident", f"{seconds:.2f} s, {resident_bytes(server) / 1e6:.0f} MB")
        time_suggestions(server, f"{name}: a plain query",
                         random.choices(all_nodes(server), k=1000))


def measure_features(graphs: list[Path]) -> None:
    """The other calls and commands, on the smallest and the largest graph."""
    random.seed(1)
    for graph in dict.fromkeys([graphs[0], graphs[-1]]):
        print(f" {graph.name}")
        with serving(graph=graph) as server:
            nodes, hubs = all_nodes(server), largest_nodes(server, 2)
            time_command(server, "export")
            time_command(server, "suggest", "--all")
            time_command(server, "backup", server.data_dir.parent / "backup")
            uuids = with_uuids(server, nodes)
            measure_reads(server, nodes, hubs)
            measure_audience_calls(server, nodes, hubs)
            measure_time_and_groups(server, nodes)
            measure_writes(server, nodes, hubs)
        measure_variant("UUID ids", uuids)
        uuids.unlink()
        measure_variant("as follows", graph, "--follows")
