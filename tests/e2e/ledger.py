"""Concurrent writers whose every acknowledged batch can be checked afterwards.

Each writer has a feed that counts its batches. A batch adds edges of its own and removes those of
an earlier one, so the feeds' positions say exactly which edges there must be. A batch that is lost
or half applied leaves a trace for good, and the graph stays small however long a test runs.
"""
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import grpc

from harness import edge, edges, eventually, wait_until

LIVE_BATCHES = 20


def pairs(server, relation="RELATION_EDGE"):
    return {(pair.source, pair.target)
            for part in server.Export(relation=relation) for pair in part.pairs}


def whole_state(server):
    """Everything that a server holds but its revision, and the visibility of unlinked nodes."""
    stats = server.GetStats()
    links = [pairs(server, f"RELATION_{name}") for name in ("EDGE", "BLOCK", "DISMISSAL")]
    nodes = {node: server.GetNode(node=node) for each in links for pair in each for node in pair}
    for message in stats, *nodes.values():
        message.ClearField("revision")
    return stats, links, nodes


def converge(servers):
    """Waits until all have everything that has been logged."""
    eventually(lambda: servers[0].AddEdges(edges=edges("a-b")))
    revision = eventually(lambda: servers[0].RemoveEdges(edges=edges("a-b"))).revision
    for server in servers:
        eventually(lambda: server.GetNode(node="a", min_revision=revision))


def _batch(writer, number):
    size = 300 if number % 16 == 0 else 1 + number % 7
    return {(f"{writer}/{number}", f"~{friend}") for friend in range(size)} if number > 0 else set()


def _request(writer, number):
    return {
        "changes": [{"add_edge": edge(*pair)} for pair in _batch(writer, number)]
        + [{"remove_edge": edge(*pair)} for pair in _batch(writer, number - LIVE_BATCHES)],
        "feed": {"name": writer, "expected_position": str(number - 1 or ""),
                 "new_position": str(number)}}


class Ledger:
    def __init__(self, writers=4):
        self.acknowledged = {f"writer{index}": 0 for index in range(writers)}
        self._futures = []

    @contextmanager
    def writing(self, choose_server):
        """Writes meanwhile, retrying each batch on choose_server() until it is acknowledged."""
        stop = threading.Event()
        with ThreadPoolExecutor(len(self.acknowledged)) as pool:
            self._futures = [pool.submit(self._write, writer, choose_server, stop)
                             for writer in self.acknowledged]
            try:
                yield
            finally:
                stop.set()
        for future in self._futures:
            future.result()

    def _write(self, writer, choose_server, stop):
        while not stop.is_set():
            try:
                choose_server().Write(**_request(writer, self.acknowledged[writer] + 1))
                self.acknowledged[writer] += 1
                continue
            except grpc.RpcError as error:
                # ABORTED would mean that the feed has gone back.
                assert error.code().name in ("UNAVAILABLE", "CANCELLED"), error.details()
            except ValueError as error:
                assert "closed" in str(error)  # The channel of a server that was killed.
            time.sleep(0.01)

    def await_progress(self, batches=20):
        """Waits until every writer has had that many more batches acknowledged."""
        goal = {writer: count + batches for writer, count in self.acknowledged.items()}
        wait_until(lambda: any(future.done() for future in self._futures)
                   or all(self.acknowledged[writer] >= goal[writer] for writer in goal))

    def check(self, server):
        """The server must hold every acknowledged batch, and each writer's next or none of it."""
        positions = server.GetStats().feed_positions
        expected = set()
        for writer, acknowledged in self.acknowledged.items():
            position = int(positions.get(writer, 0))
            assert position in (acknowledged, acknowledged + 1)
            for age in range(LIVE_BATCHES):
                expected |= _batch(writer, position - age)
        assert pairs(server) == expected
