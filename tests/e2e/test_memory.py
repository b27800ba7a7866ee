"""Memory stays near its limit, and a full server still protects people."""
import random
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import edge, edges, fails, wait_until

MIB = 1 << 20


def long_pairs(step):
    """A megabyte of new ids."""
    return edges((f"{step}-{i}".ljust(250, "s"), f"{step}-{i}".ljust(250, "t"))
                 for i in range(2_000))


@pytest.fixture
def full(serve):
    limit = serve("--in-memory").peak_resident_bytes() + 64 * MIB
    server = serve("--in-memory", "--memory-limit", limit)
    server.add("a-b b-c c-d")
    with fails("RESOURCE_EXHAUSTED", "memory"):
        for step in range(limit // MIB):
            server.AddEdges(edges=long_pairs(step))
    assert server.GetStats().edge_count == 3 + 2_000 * step
    return server


def test_a_full_server_still_reads_and_removes(full):
    assert full.health() == "SERVING"
    assert full.suggested("a") == ["c"]
    assert full.RemoveEdges(edges=edges("a-b")).changed_count == 1
    assert full.Write(changes=[{"delete_node": "d"}]).changed_count == 1


def test_a_full_server_takes_changes_that_protect_people_within_a_bound(full):
    assert full.Write(changes=[
        {"block": edge("c", "a")}, {"dismiss": edge("b", "d")}, {"remove_edge": edge("x", "y")},
        {"set_visibility": {"node": "b", "suggestible": False}}]).changed_count == 3
    assert full.suggested("a") == full.suggested("b") == full.suggested("d") == []

    with fails("RESOURCE_EXHAUSTED", "reserve"):
        for step in range(40):
            full.Write(changes=[{"block": pair} for pair in long_pairs(f"block{step}")])


def test_a_server_far_past_its_limit_takes_a_block_but_no_edge_with_it(serve):
    server = serve("--in-memory", "--memory-limit", "1MiB")
    with fails("RESOURCE_EXHAUSTED", "memory"):
        server.Write(changes=[{"block": edge("a", "b")}, {"add_edge": edge("a", "c")}])
    assert server.Write(changes=[{"block": edge("a", "b")}]).changed_count == 1


def test_large_queries_give_their_memory_back(server, tmp_path):
    (tmp_path / "star").write_text("".join(f"0 {leaf}\n" for leaf in range(1, 1_000_000)))
    server.output("import", tmp_path / "star")
    server.add(edge for leaf in range(1, 10) for edge in [("fan", leaf), ("fan", 0)])
    before = server.resident_bytes()
    for node in ["0", "1", "fan"] * 4:
        server.SuggestFriends(node=node)
    wait_until(lambda: server.resident_bytes() < before + 24 * MIB)


def test_deleting_many_large_nodes_stays_near_the_limit_and_is_atomic(serve, tmp_path):
    dice, nodes, doomed = random.Random(1), 20_000, 100
    with (tmp_path / "graph").open("w") as graph:
        for node in range(doomed, nodes):
            graph.write(f"{node} {node % doomed}\n")
            others = dice.sample(range(doomed, nodes), 400)
            graph.writelines(f"{node} {other}\n" for other in others)
    server = serve()
    server.output("import", tmp_path / "graph")
    before = server.restart().GetStats().edge_count
    limit = int(server.resident_bytes())
    server.flags += ["--memory-limit", str(limit)]
    server.restart()

    done = threading.Event()

    def watch():
        seen = set()
        while not done.is_set():
            seen.add(server.GetStats().edge_count)
            assert server.health() == "SERVING"
        return seen

    with ThreadPoolExecutor(1) as pool:
        seen = pool.submit(watch)
        try:
            server.Write(changes=[{"delete_node": str(node)} for node in range(doomed)])
        finally:
            done.set()
    after = server.GetStats().edge_count
    assert after == before - (nodes - doomed) and seen.result() <= {before, after}
    # Every list is replaced, and together they take over 60 MiB.
    assert server.peak_resident_bytes() < limit + 35 * MIB
