"""Paging through a hub is exact under writes, and does not read the whole list for each page."""
import random

import pytest

from harness import edge, edges

LEAVES = 60_000


@pytest.fixture
def hubs(server):
    server.add((hub, leaf) for leaf in range(LEAVES) for hub in ("hub", "twin"))
    return server


@pytest.mark.parametrize("rpc, fields, column", [
    ("ListLinks", dict(node="hub"), "nodes"),
    ("ListMutuals", dict(source="hub", target="twin"), "mutuals")])
def test_each_page_shows_the_latest_writes(hubs, rpc, fields, column):
    dice, friends = random.Random(1), set(map(str, range(LEAVES)))
    listed, token = [], ""
    while True:
        page = hubs.call(rpc, page_size=997, page_token=token, **fields)
        after = listed[-1] if listed else ""
        rest = sorted(friend for friend in friends if friend > after)
        assert (getattr(page, column), page.total_count) == (rest[:997], len(friends))
        listed += getattr(page, column)
        if not (token := page.next_page_token):
            break
        # Erasing a node frees its number, which a later new one takes.
        coming = rest[997:3000]
        added = {f"{dice.choice(coming + listed[-100:])}+{len(listed)}" for _ in range(3)}
        erased, removed = dice.sample(coming, 2) if len(coming) > 1 else ("none", "nobody")
        hubs.Write(changes=[{"delete_node": erased}, {"remove_edge": edge("hub", removed)}])
        hubs.AddEdges(edges=edges((hub, friend) for friend in added for hub in ("hub", "twin")))
        friends = (friends | added) - {erased, removed}
    assert listed[-1] == max(friends)


@pytest.mark.parametrize("change", [
    {"set_visibility": {"node": "10007", "usable_as_mutual": False}},
    {"set_visibility": {"node": "10007", "withdrawn": True}},
    {"block": edge("10007", "hub")}, {"remove_edge": edge("twin", "10007")},
    {"delete_node": "10007"}, {"block": edge("twin", "hub")}])
def test_a_later_page_of_mutuals_honours_a_change_made_meanwhile(hubs, change):
    pair = dict(source="hub", target="twin", page_size=10)
    token = hubs.ListMutuals(**pair).next_page_token
    assert "10007" in hubs.ListMutuals(**pair, page_token=token).mutuals
    hubs.Write(changes=[change])
    page = hubs.ListMutuals(**pair, page_token=token)
    assert "10007" not in page.mutuals and page.total_count < LEAVES


@pytest.mark.parametrize("rpc, fields", [("ListLinks", dict(node="hub")),
                                         ("ListMutuals", dict(source="hub", target="twin"))])
def test_listing_a_hub_reads_it_only_a_few_times(hubs, rpc, fields):
    token, pages = "", 0
    while token or not pages:
        token = hubs.call(rpc, page_size=100, page_token=token, **fields).next_page_token
        pages += 1
        hubs.Write(changes=[{"add_edge": edge("hub", f"-{pages}")},
                            {"add_edge": edge("twin", f"-{pages - pages % 2}")},
                            {"set_visibility": {"node": "7", "suggestible": pages % 2 == 0}}])
    assert pages >= LEAVES // 100
    assert hubs.metric("mutuals_list_scans_total") < pages / 10
