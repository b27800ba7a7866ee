"""Ranking in process, beside the baseline, GraphBLAS and a query in PostgreSQL."""
import json
import random
import subprocess
from pathlib import Path
from statistics import geometric_mean
from typing import IO

from harness import Server
from postgres import running

from chart import draw_chart
from support import SCRATCH, TOOLS, Report, all_nodes, command, load, seconds_of, serving, show

# Each friendship is stored in both directions, beside the weight of its target as a mutual.
SCHEMA = """
CREATE TABLE links AS
  WITH arcs AS (SELECT source, target FROM pairs UNION ALL SELECT target, source FROM pairs),
       numbers AS (SELECT source AS id, (row_number() OVER ())::int AS number,
                          1 / ln(greatest(count(*), 2)::float8) AS weight
                   FROM arcs GROUP BY source)
  SELECT a.number AS source, b.number AS target, b.weight
  FROM arcs JOIN numbers a ON a.id = arcs.source JOIN numbers b ON b.id = arcs.target
  ORDER BY 1, 2;
ALTER TABLE links ADD PRIMARY KEY (source, target) INCLUDE (weight);
CREATE FUNCTION seconds_for(viewers int[]) RETURNS float8 LANGUAGE plpgsql AS $$
DECLARE viewer int; began timestamptz = clock_timestamp();
BEGIN
  FOREACH viewer IN ARRAY viewers LOOP
    PERFORM far.target FROM links near JOIN links far ON far.source = near.target
    WHERE near.source = viewer GROUP BY far.target
    HAVING far.target <> viewer
       AND far.target NOT IN (SELECT target FROM links WHERE source = viewer)
    ORDER BY sum(near.weight) DESC LIMIT 10;
  END LOOP;
  RETURN extract(epoch FROM clock_timestamp() - began);
END $$;
"""


def rank_bench(graph: Path, part: str) -> list[Report]:
    done = subprocess.run([TOOLS / "rank_bench", graph, part], stdout=subprocess.PIPE, check=True)
    return [json.loads(line) for line in done.stdout.splitlines()]


def speedup(row: Report) -> float:
    return float(row["reference_us"] / row["us"])


def measure_ranking(graphs: list[Path]) -> None:
    """Every scorer against the baseline, on each graph."""
    suites = {graph.name.split(".")[0]: rank_bench(graph, "suite") for graph in graphs}
    for name, rows in suites.items():
        for row in rows:
            show(f"{name}, {row['viewers']}, {row['scorer']}",
                 f"{row['us']:.1f} us against {row['reference_us']:.1f}: {speedup(row):.2f}x")
        uniform = [speedup(row) for row in rows if row["viewers"] == "uniform"]
        show(f"{name}, uniform, geometric mean", f"{geometric_mean(uniform):.2f}x")
    ratios = [speedup(row) for rows in suites.values() for row in rows]
    show("geometric mean, and worst", f"{geometric_mean(ratios):.2f}x, {min(ratios):.2f}x")
    (SCRATCH / "speed.svg").write_text(draw_chart(suites))


def measure_live(graphs: list[Path]) -> None:
    """What a history of writes costs, and what a second thread gives."""
    for graph in graphs:
        slowdowns = [1 / speedup(row) for row in rank_bench(graph, "churn")]
        show(f"{graph.name}: churned against loaded; worst",
             f"{geometric_mean(slowdowns):.2f}x; {max(slowdowns):.2f}x")
        show(f"{graph.name}: two threads against one",
             f"{speedup(rank_bench(graph, 'threads')[0]):.2f}x")


def measure_learned(graphs: list[Path]) -> None:
    """The learned scorer against the baseline's Adamic-Adar, and tuning on the largest graph."""
    for graph in graphs:
        for row in rank_bench(graph, "learned"):
            show(f"{graph.name}, {row['viewers']}",
                 f"{row['us']:.1f} us: {1 / speedup(row):.1f} times the baseline's cost")
    with serving("--in-memory", graph=graphs[-1]) as server:
        show_tuning("tuning", server)
    with serving("--in-memory") as server:
        dated, memberships = with_times_and_groups(graphs[-1])
        show("importing it with times", f"{load(server, dated):.0f} s")
        show("importing three groups a node", f"{load(server, memberships, '--memberships'):.0f} s")
        show_tuning("tuning with both", server)


def show_tuning(name: str, server: Server) -> None:
    seconds = seconds_of(lambda: list(server.Tune()))
    show(f"{name}, and the peak of memory",
         f"{seconds:.0f} s, {server.peak_resident_bytes() / 1e6:.0f} MB")


def with_times_and_groups(graph: Path) -> tuple[Path, Path]:
    """A copy with an edge a second, and memberships of small, middling and large random groups."""
    dated, memberships = SCRATCH / "dated.csv", SCRATCH / "memberships.csv"
    nodes: dict[str, None] = {}
    with graph.open() as rows, dated.open("w") as out:
        print("source,target,created_at", file=out)
        for second, row in enumerate(rows, 1_500_000_000):
            source, target = row.split()[:2]
            nodes[source] = nodes[target] = None
            print(f"{source},{target},{second}", file=out)
    dice = random.Random(1)
    with memberships.open("w") as out:
        print("node,group", file=out)
        for node in nodes:
            for groups in (10_000, 500, 10):
                print(f"{node},{groups}-{dice.randrange(groups)}", file=out)
    return dated, memberships


def measure_audience(graphs: list[Path]) -> None:
    """What labels, rules, activity and groups cost, on the largest graph."""
    for row in rank_bench(graphs[-1], "audience"):
        if "bytes_each" in row:
            show(row["case"], f"{row['bytes_each']:.1f} bytes a node")
        else:
            show(row["case"], f"{row['us']:.1f} us: {1 / speedup(row):.2f} times {row['against']}")


def postgres_microseconds(graph: Path) -> float:
    with serving("--in-memory", graph=graph) as server, running() as database:
        viewers = random.Random(1).choices(range(1, len(all_nodes(server)) + 1), k=200)
        for setting in ("work_mem = '256MB'", "shared_buffers = '2GB'", "jit = off"):
            database.sql(f"ALTER SYSTEM SET {setting}")
        database.crash()
        database.start()

        def psql(statement: str, source: IO[bytes] | None = None) -> str:
            return subprocess.check_output(
                ["psql", "-XAtq", "-d", database.url, "-c", statement], stdin=source, text=True)

        psql("CREATE UNLOGGED TABLE pairs (source text COLLATE \"C\", target text COLLATE \"C\")")
        with subprocess.Popen(command(server.address, "export"), stdout=subprocess.PIPE) as export:
            psql("COPY pairs FROM STDIN CSV HEADER", export.stdout)
        psql(SCHEMA)
        psql("VACUUM ANALYZE links")
        # The first pass fills the cache.
        seconds = [float(psql(f"SELECT seconds_for(ARRAY{viewers})")) for _ in range(2)]
        return seconds[-1] / len(viewers) * 1e6


def measure_peers(graphs: list[Path]) -> None:
    """Adamic-Adar for uniform viewers, in GraphBLAS (no top ten) and PostgreSQL (no client)."""
    for graph in graphs:
        ours, theirs = rank_bench(graph, "graphblas")
        show(f"{graph.name}: Mutuals, baseline, GraphBLAS, PostgreSQL",
             f"{ours['us']:.1f}, {ours['reference_us']:.1f}, {theirs['us']:.1f}, "
             f"{postgres_microseconds(graph):.0f} us")
