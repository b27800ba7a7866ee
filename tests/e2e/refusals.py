"""Calls to make of any server, for tables of cases, and a check that one is refused whole."""
from harness import edge, fails


def asking(**fields):
    return lambda server: server.SuggestFriends(node="a", **fields)


def changing(change):
    return lambda server: server.Write(changes=[{"add_edge": edge("y", "z")}, change])


def setting(**policy):
    return lambda server: server.SetPolicy(policy=policy)


def check_refusal(server, field, call):
    before = server.GetStats()
    with fails("INVALID_ARGUMENT", field):
        call(server)
    assert server.GetStats() == before
