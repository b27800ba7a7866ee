"""The stores in data/format-1, which between them have every kind of chunk and record.

Those files stand for what users have on disk, so they are never written again. For a new format,
run this with a new directory as its argument.
"""
import json
import shutil
import sys
import tempfile
from pathlib import Path

import postgres
from graphs import two_sides
from harness import Server, edge, edges, wait_until
from ledger import whole_state

FILES = Path(__file__).parent / "data/format-1"


def write_snapshot_part(server):
    server.add("ann>bob bob>ann bob>cy cy>dee zoë>ann gone>ann ann>old")
    server.Write(feed={"name": "kept", "new_position": "1"}, changes=[
        {"block": edge("ann", "dee")}, {"block": edge("cy", "ann")},
        {"dismiss": edge("bob", "dee")}, {"dismiss": edge("dee", "bob")},
        {"set_visibility": {"node": "dee", "suggestible": False}},
        {"set_visibility": {"node": "zoë", "usable_as_mutual": False}}])
    server.Write(feed={"name": "forgotten", "new_position": "1"})


def write_log_part(server):
    settings = {f"v-{shown}-{usable}": {"suggestible": shown, "usable_as_mutual": usable}
                for shown in (None, False, True) for usable in (None, False, True)}
    server.Write(feed={"name": "logged", "new_position": "2"}, changes=[
        *({"add_edge": item} for item in edges((node, "cy") for node in settings)),
        *({"set_visibility": {"node": node, **fields}} for node, fields in settings.items()),
        {"remove_edge": edge("ann", "old")},
        {"block": edge("bob", "zoë")}, {"unblock": edge("cy", "ann")},
        {"dismiss": edge("ann", "zoë")}, {"undismiss": edge("dee", "bob")},
        {"delete_node": "gone"}])
    server.Write(feed={"name": "forgotten", "expected_position": "1"})


def expected_state(empty_server):
    write_snapshot_part(empty_server)
    write_log_part(empty_server)
    return whole_state(empty_server)


def facts(store):
    """What the server that wrote a store said of it."""
    return json.loads((FILES / "facts.json").read_text())[store]


def learned_pages(server):
    return {node: server.suggested(node, scorer="SCORER_LEARNED") for node in ("0", "1", "200")}


def save_directory(server, target):
    write_snapshot_part(server)
    write_log_part(server.restart())
    server.output("backup", target / "backup")
    server.kill()
    shutil.copytree(server.data_dir, target / "directory")


def save_tuned(server, target):
    """One model is in the snapshot, and the log replaces it with another."""
    server.add(two_sides())
    list(server.Tune(seed=1))
    list(server.restart().Tune(seed=2))
    stats = server.GetStats()
    said = {"revision": stats.revision, "model": stats.model, "pages": learned_pages(server)}
    server.output("backup", target / "tuned-backup")
    server.kill()
    shutil.copytree(server.data_dir, target / "tuned-directory")
    return said


def save_dump(serve, database, target):
    server = serve("--follows", "--postgres", database.url, "--snapshot-log-bytes", 1)
    write_snapshot_part(server)
    wait_until(lambda: database.sql("SELECT count(*) FROM mutuals_log") == "0")
    server.kill()
    server = serve("--follows", "--postgres", database.url)
    write_log_part(server)
    (target / "postgres.sql").write_text(database.dump())
    return {"revision": server.GetStats().revision}


def main(target):
    target.mkdir(parents=True)
    with tempfile.TemporaryDirectory() as scratch, postgres.running() as database:
        servers = []

        def serve(*flags):
            servers.append(Server(Path(scratch, str(len(servers))), *flags))
            return servers[-1].start()

        try:
            save_directory(serve("--follows"), target)
            said = {"tuned": save_tuned(serve(), target),
                    "postgres": save_dump(serve, database, target)}
        finally:
            for server in servers:
                server.kill()
    (target / "facts.json").write_text(json.dumps(said) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
