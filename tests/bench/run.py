"""Measures Mutuals on edge lists, or on graphs that it generates. Leave the machine idle."""
import argparse
from pathlib import Path

from calls import measure_calls, measure_overload
from features import measure_features
from http_calls import measure_http
from following import measure_sync, measure_sync_scale
from ranking import measure_audience, measure_learned, measure_live, measure_peers, measure_ranking
from replicas import measure_replicas
from storage import measure_scale, measure_soak, measure_storage
from support import SCRATCH, generate

PARTS = {"ranking": measure_ranking, "live": measure_live, "peers": measure_peers,
         "storage": measure_storage, "calls": measure_calls, "overload": measure_overload,
         "features": measure_features, "replicas": measure_replicas, "scale": measure_scale,
         "soak": measure_soak, "sync": measure_sync, "sync-scale": measure_sync_scale,
         "learned": measure_learned, "audience": measure_audience,
         "http": measure_http}
# Each of these takes ten minutes or so.
ON_REQUEST = ["scale", "soak", "sync-scale"]


def generated_graphs() -> list[Path]:
    return [generate("flat-20k", 20_000, 1_000_000, 4),
            generate("celebrities-40k", 40_000, 400_000, 2.1),
            generate("celebrities-1m", 1_000_000, 16_000_000, 2.1)]


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="./dev bench", description=__doc__, formatter_class=argparse.RawTextHelpFormatter,
        epilog="parts:" + "".join(f"\n  {name:<12}{run.__doc__}" for name, run in PARTS.items()))
    parser.add_argument("graphs", nargs="*", type=Path, metavar="EDGES")
    parser.add_argument("--part", action="append", choices=PARTS, metavar="PART",
                        help=f"run only this; by default, all but {', '.join(ON_REQUEST)}")
    arguments = parser.parse_args()
    for graph in arguments.graphs:
        if not graph.is_file():
            parser.error(f"{graph} is not a file")

    SCRATCH.mkdir(exist_ok=True)
    graphs = sorted(arguments.graphs or generated_graphs(), key=lambda path: path.stat().st_size)
    for name in arguments.part or [name for name in PARTS if name not in ON_REQUEST]:
        print(f"\n{name}: {PARTS[name].__doc__}", flush=True)
        PARTS[name](graphs)


if __name__ == "__main__":
    main()
