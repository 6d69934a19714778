"""Times scikit-learn's random forest and gpubench's, on the same table and cores.

usage: python3 scikit_forest.py GPUBENCH [--devices LIST] [--turns N] [TABLE]...

A TABLE is N,D,CLASSES,TREES,DEPTH, made by make_classification with half of its features
informative; or FILE,TREES,DEPTH for an .npy whose last column is the class. Both times cover
training on four rows in five and predicting the fifth.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier

HOLDOUT = 5


@dataclass(frozen=True)
class Case:
    path: Path
    trees: int
    depth: int


@dataclass(frozen=True)
class Result:
    seconds: float
    accuracy: float


def make_case(table: str, folder: Path) -> Case:
    source, trees, depth = table.rsplit(",", 2)
    if source.endswith(".npy"):
        return Case(Path(source), int(trees), int(depth))
    n, d, classes = (int(size) for size in source.split(","))
    features, labels = make_classification(
        n, d, n_informative=d // 2, n_classes=classes, random_state=1
    )
    path = folder / "table.npy"
    np.save(path, np.column_stack([features, labels]).astype(np.float32))
    return Case(path, int(trees), int(depth))


def time_scikit(case: Case) -> Result:
    table = np.load(case.path)
    is_test = np.arange(len(table)) % HOLDOUT == HOLDOUT - 1
    features, labels = table[:, :-1].astype(np.float32), table[:, -1]
    training, test = (features[~is_test], labels[~is_test]), features[is_test]
    forest = RandomForestClassifier(
        case.trees, max_depth=case.depth, n_jobs=-1, random_state=1
    )
    start = time.perf_counter()
    predictions = forest.fit(*training).predict(test)
    seconds = time.perf_counter() - start
    return Result(seconds, float(np.mean(predictions == labels[is_test])))


def time_gpubench(program: str, case: Case, device: str, folder: Path) -> Result:
    command = [program, "run", "--suite", "forest", "--input", str(case.path)]
    command += ["--set", f"trees={case.trees}", "--set", f"depth={case.depth}"]
    command += ["--device", device, "--repeat", "3", "--format", "json"]
    command += ["--db", str(folder / "forest.db")]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(done.stderr)
    result = json.loads(done.stdout)["results"][0]
    return Result(result["median_ns"] / 1e9, result["metrics"]["accuracy"])


def compare(
    program: str, case: Case, devices: list[str], turns: int, folder: Path
) -> None:
    """They take turns, so that a machine that changes speed treats them alike."""
    results: dict[str, list[Result]] = {name: [] for name in ["scikit-learn", *devices]}
    for _ in range(turns):
        results["scikit-learn"].append(time_scikit(case))
        for device in devices:
            results[device].append(time_gpubench(program, case, device, folder))
    theirs = statistics.median(result.seconds for result in results["scikit-learn"])
    for name, own in results.items():
        seconds = statistics.median(result.seconds for result in own)
        print(
            f"  {name}: {seconds:.4g} s, ratio {theirs / seconds:.1f}, "
            f"accuracy {own[0].accuracy:.4f}",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        usage=argparse.SUPPRESS,
    )
    parser.add_argument("program")
    parser.add_argument("tables", nargs="*", default=["131072,32,8,16,12"])
    parser.add_argument("--devices", default="cpu")
    parser.add_argument("--turns", type=int, default=1)
    options = parser.parse_intermixed_args()
    with tempfile.TemporaryDirectory() as name:
        for table in options.tables:
            print(table, flush=True)
            case = make_case(table, Path(name))
            compare(
                options.program,
                case,
                options.devices.split(","),
                options.turns,
                Path(name),
            )


if __name__ == "__main__":
    main()
