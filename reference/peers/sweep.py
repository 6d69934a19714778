"""Times shapes drawn from a seed beside their peers and floors, and prints the worst first."""

import argparse
import json
import math
import random
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent

Shape = dict[str, object]


def log_uniform(rng: random.Random, low: float, high: float) -> int:
    return round(math.exp(rng.uniform(math.log(low), math.log(high))))


def draw_kmeans(rng: random.Random, most_values: float) -> Shape:
    """The work is capped too, since the reference has to do it."""
    while True:
        n = log_uniform(rng, 1e4, 1e7)
        d = log_uniform(rng, 2, 1024)
        k = log_uniform(rng, 2, 4096)
        if n * d <= most_values and n * d * k <= 512 * most_values and 20 * k <= n:
            break
    return {
        "n": n,
        "d": d,
        "k": k,
        "iterations": 3,
        "type": rng.choice(["f32", "f32", "f32", "f64"]),
        "data": rng.choice(["blobs", "uniform", "heavy_tailed"]),
    }


def draw_sums(rng: random.Random, most_values: float) -> Shape:
    values = log_uniform(rng, 1e4, most_values)
    op = rng.choice(["sum", "sum", "sum_symmetric", *["colwise", "rowwise"] * 4])
    root = math.isqrt(values)
    short = root if op == "sum_symmetric" else log_uniform(rng, 2, root)
    long = root if op == "sum_symmetric" else values // short
    rows, cols = rng.sample([short, long], 2)
    return {
        "op": op,
        "rows": rows,
        "cols": cols,
        "type": rng.choice(["f32", "f64"]),
        "data": rng.choice(["uniform", "normal"]),
    }


@dataclass(frozen=True)
class Sweep:
    algorithm: str
    draw: Callable[[random.Random, float], Shape]
    variants: list[str]
    gpu_peers: list[str]  # variants in peers.ini, or plug-ins in the build's peers/
    cpu_peers: list[str]


SWEEPS = {
    "kmeans": Sweep(
        "kmeans",
        draw_kmeans,
        ["fused"],
        ["flash_kmeans_f16"],
        ["scikit_learn", "faiss"],
    ),
    "sums": Sweep(
        "reduce",
        draw_sums,
        ["exact"],
        ["cub.so", "cublas.so", "pytorch"],
        ["openblas.so"],
    ),
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    add = parser.add_argument
    add("sweep", choices=SWEEPS)
    add("--seed", type=int, default=1, help="of the shapes")
    add("--count", type=int, default=40, help="of the shapes")
    add("--values", type=float, default=2**28, help="the most in one input")
    add("--device", default="cuda:0", help="a list; the first one's peers run")
    add("--variant", help="a list, in place of the sweep's")
    add("--set", action="append", default=[], help="KEY=VALUE, for every shape")
    add("--bandwidth", type=float, default=3100, help="GB/s, for the floor")
    add("--rate", type=float, default=790_000, help="GFLOP/s, for the floor")
    add("--build", type=Path, default=HERE.parent.parent / "build", help="a folder")
    add("--list", action="store_true", help="only print the suite")
    return parser.parse_args()


def suite_text(sweep: Sweep, options: argparse.Namespace) -> str:
    rng = random.Random(options.seed)
    changes = dict(each.split("=", 1) for each in options.set)
    lines = []
    for number in range(1, options.count + 1):
        shape = sweep.draw(rng, options.values) | changes
        lines.append(f"[{sweep.algorithm} shape {number}]")
        lines += [f"{key} = {value}" for key, value in shape.items()]
    return "\n".join(lines) + "\n"


def run_variants(
    variants: list[str], plugins: list[Path], suite: Path, options: argparse.Namespace
) -> list[dict[str, Any]]:
    program = options.build.resolve() / "gpubench"
    command = [program, "run", f"--suite={suite},{HERE}/peers.ini"]
    command += ["--device", options.device, "--measure-time=0.02", "--format=json"]
    command += ["--variant", ",".join(variants + [each.stem for each in plugins])]
    command += [f"--plugin={each}" for each in plugins]
    done = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    if not done.stdout:
        sys.exit(done.returncode)
    return list(json.loads(done.stdout)["results"])


def print_table(
    ours: list[dict[str, Any]], peers: list[dict[str, Any]], options: argparse.Namespace
) -> None:
    """Times are means over the iterations."""
    rows = []
    for each in ours:
        name = f"{each['variant']} on {each['device']}"
        if each["status"] != "ok":
            rows.append((0.0, name, f"{each['status']:43}", each["case"]))
            continue
        rivals = [p for p in peers if p["case"] == each["case"] and p["median_ns"]]
        none: dict[str, Any] = {"variant": "no peer", "median_ns": math.inf}
        best = min(rivals, key=lambda peer: peer["median_ns"], default=none)
        floor = max(
            (each["least_bytes"] or 0) / options.bandwidth,
            (each["operations"] or 0) / options.rate,
        )
        speedup = best["median_ns"] / each["median_ns"]
        times = (each["median_ns"], best["median_ns"], floor)
        text = "".join(f"{ns / 1e3 / each['iterations']:11.1f}" for ns in times)
        about = f"{each['case']}, {best['variant']}"
        rows.append((speedup, name, f"{speedup:10.2f}{text}", about))
    print(f"{'speed-up':>10}{'us':>11}{'peer':>11}{'floor':>11}")
    for _, name, text, about in sorted(rows):
        print(f"{text}  {name}, {about}")
    for name in sorted({row[1] for row in rows}):
        speedups = [row[0] for row in rows if row[1] == name and 0 < row[0] < math.inf]
        if speedups:
            mean = statistics.geometric_mean(speedups)
            print(
                f"{name}: geometric mean {mean:.2f}, least {min(speedups):.2f}, "
                f"over {len(speedups)} of {options.count} shapes"
            )


def main() -> None:
    options = parse_arguments()
    sweep = SWEEPS[options.sweep]
    if options.list:
        print(suite_text(sweep, options), end="")
        return
    variants = options.variant.split(",") if options.variant else sweep.variants
    names = sweep.cpu_peers if options.device.startswith("cpu") else sweep.gpu_peers
    functions = [name for name in names if not name.endswith(".so")]
    plugins = [options.build / "peers" / name for name in names]
    with tempfile.TemporaryDirectory() as folder:
        suite = Path(folder) / "sweep.ini"
        suite.write_text(suite_text(sweep, options))
        built = [each for each in plugins if each.is_file()]
        results = run_variants(variants + functions, built, suite, options)
        ours = [each for each in results if each["variant"] in variants]
        peers = [each for each in results if each["variant"] not in variants]
        print_table(ours, peers, options)
    sys.exit(any(each["status"] != "ok" for each in ours))


if __name__ == "__main__":
    main()
