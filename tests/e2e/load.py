"""Steady traffic, and a load balancer to send it through."""
import itertools
import socket
import threading
from contextlib import contextmanager, suppress

import grpc

from harness import wait_until


@contextmanager
def steady_calls(clients):
    """Has each client ask for suggestions without a pause, and checks that none fails.

    It yields a function that waits until every client has made some more calls.
    """
    over, failures, counts = threading.Event(), [], [0] * len(clients)

    def keep_calling(index):
        while not over.is_set():
            try:
                clients[index].SuggestFriends(node="a")
            except grpc.RpcError as error:
                failures.append(error.details())
            counts[index] += 1

    def await_calls(more=5):
        before = list(counts)
        wait_until(lambda: all(now >= then + more for now, then in zip(counts, before)))

    threads = [threading.Thread(target=keep_calling, args=[i]) for i in range(len(clients))]
    for thread in threads:
        thread.start()
    try:
        await_calls()
        yield await_calls
    finally:
        over.set()
        for thread in threads:
            thread.join()
    assert failures == []


class Balancer:
    """Gives each new TCP connection to the next of `backends`, as a cluster IP does."""

    def __init__(self, *backends):
        self.backends, self.connections = list(backends), 0
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self.listener.getsockname()[1]}"
        threading.Thread(target=self._accept, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()

    def _accept(self):
        with suppress(OSError):
            for turn in itertools.count():
                client, _ = self.listener.accept()
                host, port = self.backends[turn % len(self.backends)].split(":")
                backend = socket.create_connection((host, int(port)))
                self.connections += 1
                for ends in [(client, backend), (backend, client)]:
                    threading.Thread(target=self._relay, args=ends, daemon=True).start()

    @staticmethod
    def _relay(source, sink):
        with suppress(OSError):
            sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while data := source.recv(1 << 16):
                sink.sendall(data)
        with suppress(OSError):
            sink.shutdown(socket.SHUT_WR)
