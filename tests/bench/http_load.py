"""Asks for suggestions in JSON over kept-alive connections, as `mutuals bench` does over gRPC."""
import itertools
import json
import re
import select
import socket
import time
from collections import Counter
from collections.abc import Iterable

import harness

LENGTH = re.compile(rb"Content-Length: (\d+)\r\n(?:.+\r\n)*?\r\n")


def encode(fields: dict[str, object]) -> bytes:
    body = json.dumps(fields)
    return (f"POST /{harness.SERVICE}/SuggestFriends HTTP/1.1\r\nHost: localhost\r\n"
            "User-Agent: mutuals-bench\r\nAccept: */*\r\nContent-Type: application/json\r\n"
            f"Connect-Timeout-Ms: 2000\r\nContent-Length: {len(body)}\r\n\r\n{body}").encode()


def is_whole(reply: bytes) -> bool:
    length = LENGTH.search(reply)
    return length is not None and len(reply) == length.end() + int(length[1])


def run_http_load(address: str, requests: Iterable[dict[str, object]], seconds: float,
                  connections: int, rate: float | None = None) -> Counter[int]:
    """Counts the replies that come in that time, by status.

    With a `rate`, calls start on schedule however slow the replies, while a connection is free.
    """
    host, port = address.split(":")
    bodies, statuses = itertools.cycle(map(encode, requests)), Counter[int]()
    with select.epoll() as poller:
        sockets = {each.fileno(): each for each in (
            socket.create_connection((host, int(port))) for _ in range(connections))}
        for descriptor in sockets:
            poller.register(descriptor, select.EPOLLIN)
        free, received = list(sockets), dict.fromkeys(sockets, b"")
        began, sent = time.monotonic(), 0
        while (elapsed := time.monotonic() - began) < seconds:
            while free and (rate is None or sent < elapsed * rate):
                sockets[free.pop()].sendall(next(bodies))
                sent += 1
            # epoll's own timeout is in whole milliseconds, which would send calls in bursts.
            pause = max(sent / rate - elapsed, 0) if rate and free else 0.1
            select.select([poller], [], [], pause)
            for descriptor, _ in poller.poll(0):
                data = sockets[descriptor].recv(1 << 16)
                if not data:
                    # The server closes a connection that has gone unused.
                    poller.unregister(descriptor)
                    free.remove(descriptor)
                received[descriptor] += data
                if is_whole(received[descriptor]):
                    statuses[int(received[descriptor].split(maxsplit=2)[1])] += 1
                    received[descriptor] = b""
                    free.append(descriptor)
    for each in sockets.values():
        each.close()
    return statuses
