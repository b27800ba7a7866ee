"""suggest.py USER FRIEND: adds a friendship, then prints whom USER might know."""
import os
import sys
from pathlib import Path

import grpc
from mutuals.v1 import mutuals_pb2 as pb
from mutuals.v1.mutuals_pb2_grpc import MutualsServiceStub

DEADLINE_SECONDS = 10


def connect() -> grpc.Channel:
    server = os.environ.get("MUTUALS_SERVER", "127.0.0.1:50051")
    config = Path(__file__).parent.parent / "service_config.json"
    options = [("grpc.service_config", config.read_text())]
    if ca_file := os.environ.get("MUTUALS_TLS_CA"):
        credentials = grpc.ssl_channel_credentials(Path(ca_file).read_bytes())
        return grpc.secure_channel(server, credentials, options)
    return grpc.insecure_channel(server, options)


def main(user: str, friend: str) -> None:
    token = [("authorization", "Bearer " + os.environ.get("MUTUALS_TOKEN", ""))]
    edge = pb.Edge(source=user, target=friend)
    edge.time.GetCurrentTime()
    with connect() as channel:
        mutuals = MutualsServiceStub(channel)
        added = mutuals.AddEdges(
            pb.AddEdgesRequest(edges=[edge]), timeout=DEADLINE_SECONDS, metadata=token)
        page = mutuals.SuggestFriends(
            pb.SuggestFriendsRequest(node=user, max_named_mutuals=3, min_revision=added.revision),
            timeout=DEADLINE_SECONDS, metadata=token)
    for suggestion in page.suggestions:
        print(suggestion.node, "knows", ", ".join(suggestion.mutuals))


if __name__ == "__main__":
    main(*sys.argv[1:])
