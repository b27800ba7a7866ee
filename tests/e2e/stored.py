"""Reads what a server has stored, as docs/storage.md describes it."""
import sqlite3
import subprocess
from contextlib import closing

from harness import messages


def blobs(server, query):
    with closing(sqlite3.connect(server.data_dir / "mutuals.db")) as database:
        return [blob for blob, in database.execute(query)]


def blobs_of_backup(backup):
    """The chunks, and then the manifest."""
    found, rest = [], backup.removeprefix(b"Mutuals backup\n")
    while rest:
        end = 4 + int.from_bytes(rest[:4], "little")
        found.append(rest[4:end])
        rest = rest[end:]
    return found


def decode_chunk(blob):
    content = subprocess.run(["zstd", "-d"], input=blob[2:], capture_output=True, check=True).stdout
    return messages()["mutuals.storage.v1.Chunk"].FromString(content)
