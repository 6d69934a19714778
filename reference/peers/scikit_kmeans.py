"""Times one k-means iteration of scikit-learn and of gpubench's cpu device, on the same points.

usage: python3 scikit_kmeans.py GPUBENCH [N,D,K]...

The two take turns, so that a machine that changes speed treats them alike. scikit-learn's time
covers its Lloyd step alone, without the checks, copies and centring of `fit`. The inertias
differ where a cluster falls empty, since scikit-learn then moves its centroid.
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
from numpy.typing import NDArray
from sklearn.cluster import KMeans, _kmeans

ITERATIONS = 3
TURNS = 3
SHAPES = [
    "16777216,4,4",
    "4194304,4,64",
    "4194304,16,16",
    "524288,64,256",
    "131072,128,1024",
]


def make_blobs(n: int, d: int, k: int) -> NDArray[np.float32]:
    random = np.random.default_rng(1)
    centres = random.uniform(-10, 10, (k, d)).astype(np.float32)
    noise = random.standard_normal((n, d), dtype=np.float32)
    return np.asarray(centres[random.integers(k, size=n)] + noise, dtype=np.float32)


def time_scikit(points: NDArray[np.float32], k: int) -> tuple[float, float]:
    """Returns the median seconds per iteration, and the inertia."""
    step = _kmeans.lloyd_iter_chunked_dense
    seconds: list[float] = []

    def timed_step(*args: Any, update_centers: bool = True) -> None:
        start = time.perf_counter()
        step(*args, update_centers=update_centers)
        if update_centers:
            seconds.append(time.perf_counter() - start)

    with mock.patch.object(_kmeans, "lloyd_iter_chunked_dense", timed_step):
        model = KMeans(k, init=points[:k], n_init=1, max_iter=ITERATIONS, tol=0)
        model.fit(points)
    # Its own inertia is summed in f32, which loses the digits that we compare.
    offsets = points - model.cluster_centers_[model.labels_]
    return statistics.median(seconds), float(np.square(offsets).sum(dtype=np.float64))


def time_gpubench(program: str, path: Path, k: int) -> tuple[float, float]:
    """Returns the median seconds per iteration, and the inertia."""
    command = [program, "run", "--suite", "kmeans", "--input", str(path)]
    command += ["--set", f"k={k}", "--set", f"iterations={ITERATIONS}"]
    command += ["--device", "cpu", "--variant", "fused", "--format", "json"]
    command += ["--db", str(path.with_suffix(".db"))]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(done.stderr)
    result = json.loads(done.stdout)["results"][0]
    return result["median_ns"] / ITERATIONS / 1e9, result["metrics"]["inertia"]


def compare(program: str, shape: str, folder: Path) -> None:
    n, d, k = (int(size) for size in shape.split(","))
    points = make_blobs(n, d, k)
    path = folder / "points.npy"
    np.save(path, points)
    turns = [
        (time_scikit(points, k), time_gpubench(program, path, k)) for _ in range(TURNS)
    ]
    theirs = statistics.median(scikit[0] for scikit, _ in turns)
    ours = statistics.median(gpubench[0] for _, gpubench in turns)
    scikit, gpubench = turns[0]
    print(
        f"n={n} d={d} k={k}: scikit-learn {1e3 * theirs:.1f} ms, "
        f"gpubench {1e3 * ours:.1f} ms, ratio {theirs / ours:.1f}, "
        f"inertia differs by {abs(scikit[1] / gpubench[1] - 1):.0e}",
        flush=True,
    )


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        for shape in sys.argv[2:] or SHAPES:
            compare(sys.argv[1], shape, Path(folder))


if __name__ == "__main__":
    main()
