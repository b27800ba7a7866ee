"""The graph in data/format-1, which has every kind of chunk and record.

Those files stand for what users have on disk, so they are never written again. For a new format,
run this with a new directory as its argument.
"""
import shutil
import sys
import tempfile
from pathlib import Path

from harness import Server, edge, edges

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


def main(target):
    with tempfile.TemporaryDirectory() as scratch:
        server = Server(Path(scratch), "--follows").start()
        try:
            write_snapshot_part(server)
            write_log_part(server.restart())
            target.mkdir(parents=True)
            server.output("backup", target / "backup")
        finally:
            server.kill()
        shutil.copytree(server.data_dir, target / "directory")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
