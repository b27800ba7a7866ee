"""`mutuals sync` on a real, durable PostgreSQL: loading, reconciling, delay and memory."""
import random
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import harness
import postgres
from syncing import LOGICAL, Application, Follower, section

from support import SCRATCH, generate, load, seconds_of, serving, settle, show

EDGES = section("edges", "pairs")
NODES = '[nodes]\ntable = "users"\nid = "id"\nwhere = "NOT gone"\n'
TRANSACTIONS_PER_SECOND = 1000
PROBES = 1000
LARGE_TRANSACTION = 5_000_000


@contextmanager
def application_with(graph: Path) -> Iterator[Application]:
    """`graph` has two whole numbers on each line, with a space between them."""
    settings = LOGICAL | {"shared_buffers": "2GB", "max_wal_size": "8GB", "autovacuum": "off"}
    with postgres.running(durable=True, settings=settings) as database, \
            tempfile.TemporaryDirectory(dir=SCRATCH) as directory, \
            closing(Application(database, Path(directory))) as app:
        app.create("CREATE TABLE pairs (a bigint, b bigint);"
                   "CREATE TABLE users (id bigint PRIMARY KEY, gone boolean DEFAULT false)", EDGES)
        with app.connect() as connection, connection.cursor() as cursor, graph.open() as file:
            cursor.copy_expert("COPY pairs FROM STDIN (DELIMITER ' ')", file)
        for statement in ["INSERT INTO users SELECT generate_series(0, max(greatest(a, b))) "
                          "FROM pairs",
                          "SET maintenance_work_mem = '1GB'; CREATE INDEX ON pairs (a, b)",
                          "VACUUM ANALYZE", "CHECKPOINT"]:
            app.sql(statement)
        yield app


def peak_megabytes(follower: Follower) -> str:
    return f"{harness.Server.peak_resident_bytes(follower) / 1e6:.0f} MB"


def time_reconcile(app: Application, server: harness.Server, name: str, importing: float) -> None:
    """Sync is left running."""
    written = server.metric("mutuals_changes_total")
    began = time.perf_counter()
    follower = app.launch(server)
    while not follower.summaries():
        time.sleep(0.02)
    seconds = time.perf_counter() - began
    show(f"  {name}: time, over the import's; changes; peak memory",
         f"{seconds:.1f} s, {seconds / importing:.2f}x; "
         f"{server.metric('mutuals_changes_total') - written:,.0f}; {peak_megabytes(follower)}")


def measure_loads(app: Application, server: harness.Server, importing: float) -> None:
    app.run_script("--print-setup")
    time_reconcile(app, server, "first load", importing)
    app.followers[-1].stop()
    settle(server)
    time_reconcile(app, server, "no drift", importing)


def measure_delay(app: Application, server: harness.Server) -> None:
    """From the return of a commit until an answer has its edge, beside other transactions."""
    (users,), = app.sql("SELECT count(*) FROM users")
    script = app.directory / "traffic.sql"
    script.write_text(f"\\set a random(0, {users - 1})\n\\set b random(0, {users - 1})\n"
                      "INSERT INTO pairs VALUES (:a, :b);\n")
    pgbench = [app.database.tools / "pgbench", "-n", "-c", "4", "-T", "600", "-M", "prepared",
               "-f", script, "-R", str(TRANSACTIONS_PER_SECOND),
               app.url_for(app.database, user="test")]
    # Each run needs pairs that the one before has not added.
    delays, draw = [], random.Random(len(app.followers))
    with subprocess.Popen(pgbench, stdout=subprocess.DEVNULL) as traffic, \
            app.connect() as connection, connection.cursor() as cursor:
        edges, began = server.GetStats().edge_count, time.perf_counter()
        for _ in range(PROBES):
            time.sleep(draw.uniform(0, 0.02))
            pair = draw.sample(range(users), 2)
            cursor.execute("INSERT INTO pairs VALUES (%s, %s)", pair)
            committed = time.perf_counter()
            while not server.ScorePairs(pairs=[harness.edge(*pair)]).scores[0].connected:
                time.sleep(0.0005)
            delays.append(1000 * (time.perf_counter() - committed))
        rate = (server.GetStats().edge_count - edges) / (time.perf_counter() - began)
        traffic.kill()
    show(f"  commit to visible, at {rate:,.0f} transactions a second",
         f"median {statistics.median(delays):.1f} ms, "
         f"p99 {statistics.quantiles(delays, n=100)[-1]:.1f} ms")


def measure_large_transaction(app: Application, server: harness.Server) -> None:
    follower = app.followers[-1]
    app.sql("DELETE FROM pairs WHERE ctid = ANY (ARRAY(SELECT ctid FROM pairs LIMIT %s))",
            LARGE_TRANSACTION)
    before = server.GetStats().edge_count
    seconds = seconds_of(follower.catch_up)
    show(f"  one transaction that removes {before - server.GetStats().edge_count:,} edges",
         f"{seconds:.0f} s; {peak_megabytes(follower)} at the peak")


def time_import(graph: Path) -> float:
    with serving() as server:
        seconds = load(server, graph)
    show(f"{graph.name}: durable import of the file", f"{seconds:.1f} s")
    return seconds


def measure_sync(graphs: list[Path]) -> None:
    """`mutuals sync` of the largest graph, whose ids must be numbers, without and with [nodes]."""
    importing = time_import(graphs[-1])
    with application_with(graphs[-1]) as app:
        for name, sections in [("edges alone", EDGES), ("edges and users", NODES + EDGES)]:
            show(name, "")
            app.configure(sections)
            with serving() as server:
                measure_loads(app, server, importing)
                measure_delay(app, server)
                if sections != EDGES:
                    measure_large_transaction(app, server)
                app.followers[-1].stop()


def measure_sync_scale(_: list[Path]) -> None:
    """Sync's loads of a generated graph of ten million nodes. Needs 25 GB of disk."""
    graph = generate("celebrities-10m", 10_000_000, 160_000_000, 2.1)
    importing = time_import(graph)
    with application_with(graph) as app, serving() as server:
        measure_loads(app, server, importing)
