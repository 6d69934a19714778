"""faiss's k-means on all the allowed cores, with every point and a flat index."""

from typing import Any

import cases
import faiss
import numpy as np
from cases import Case, Result, UnsupportedError

REPETITIONS = 3


def kmeans(case: Case) -> list[Result]:
    """Takes its own clock's readings, which leave out its checks of the input."""
    if case["type"] != "f32":
        raise UnsupportedError("it has no f64")
    if case["k"] == case["n"]:
        raise UnsupportedError("it does not iterate with as many clusters as points")
    points = np.ascontiguousarray(case.load("input"))
    faiss.omp_set_num_threads(cases.cores())
    repetitions: list[list[float]] = []
    for _ in range(REPETITIONS):
        clustering = faiss.Clustering(case["d"], case["k"])
        clustering.niter = case["iterations"]
        clustering.min_points_per_centroid = 1
        clustering.max_points_per_centroid = len(points)
        clustering.early_stop_threshold = -1
        faiss.copy_array_to_vector(case.load("start").ravel(), clustering.centroids)
        clustering.train(points, faiss.IndexFlatL2(case["d"]))
        stats: Any = clustering.iteration_stats
        ends = [stats.at(i).time * 1e9 for i in range(stats.size())]
        repetitions.append(np.diff(ends, prepend=0).tolist())
    centroids = faiss.vector_to_array(clustering.centroids).reshape(-1, case["d"])
    # It splits a large cluster for each empty one, which lowers the inertia.
    return [Result("faiss", repetitions, {"centroids": centroids}, ("inertia", 0.1))]


if __name__ == "__main__":
    cases.main(f"faiss {faiss.__version__}", "cpu", {"kmeans": kmeans})
