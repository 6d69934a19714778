"""scikit-learn's k-means and random forest, on all the allowed cores."""

import time

import cases
import numpy as np
import sklearn
from cases import Case, Result, UnsupportedError
from sklearn.cluster._k_means_lloyd import lloyd_iter_chunked_dense
from sklearn.ensemble import RandomForestClassifier
from threadpoolctl import threadpool_limits

REPETITIONS = 3
LONG_NANOSECONDS = 5e9  # what takes longer is not repeated


def kmeans(case: Case) -> list[Result]:
    """Times the step that `KMeans.fit` repeats, without its checks, copies and centring."""
    points = np.ascontiguousarray(case.load("input"))
    weights = np.ones(len(points), points.dtype)
    labels = np.full(len(points), -1, np.int32)
    masses, shifts = np.zeros((2, case["k"]), points.dtype)
    repetitions: list[list[float]] = []
    with threadpool_limits(1, "blas"):
        for _ in range(REPETITIONS):
            centroids = case.load("start")
            repetitions.append([])
            for _ in range(case["iterations"]):
                moved = np.zeros_like(centroids)
                arrays = (points, weights, centroids, moved, masses, labels, shifts)
                start = time.perf_counter_ns()
                lloyd_iter_chunked_dense(*arrays, cases.cores())
                repetitions[-1].append(time.perf_counter_ns() - start)
                centroids = moved
    outputs = {"centroids": centroids}
    # It moves the centroid of an empty cluster, which lowers the inertia by a few per cent.
    return [Result("scikit_learn", repetitions, outputs, ("inertia", 0.1))]


def forest(case: Case) -> list[Result]:
    """Times training and predicting. It tries every threshold, where gpubench has bins."""
    if case["split"] != "histogram" or not 0 < case["holdout"] <= case["n"]:
        raise UnsupportedError("it is compared with split=histogram, on test rows")
    table = case.load("input")
    is_test = np.arange(len(table)) % case["holdout"] == case["holdout"] - 1
    training = (table[~is_test, :-1], table[~is_test, -1].astype(np.int32))
    test = table[is_test, :-1]
    model = RandomForestClassifier(
        case["trees"],
        max_depth=case["depth"],
        max_features=min(case["max_features"], case["d"]) or "sqrt",
        min_samples_leaf=case["min_leaf"],
        bootstrap=case["bootstrap"] == "true",
        n_jobs=cases.cores(),
        random_state=case["seed"] % 2**32,
    )
    times: list[float] = []
    while len(times) < REPETITIONS and sum(times) < LONG_NANOSECONDS:
        start = time.perf_counter_ns()
        predictions = model.fit(*training).predict(test)
        times.append(time.perf_counter_ns() - start)
    # Its random choices are its own, so its trees differ.
    check = ("accuracy", 0.05)
    repetitions = [[whole] for whole in times]
    return [Result("scikit_learn", repetitions, {"predictions": predictions}, check)]


if __name__ == "__main__":
    peers = {"kmeans": kmeans, "forest": forest}
    cases.main(f"scikit-learn {sklearn.__version__}", "cpu", peers)
