"""scikit-learn's k-means and random forest, on the worker's threads."""

import os
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.cluster._k_means_lloyd import lloyd_iter_chunked_dense
from sklearn.ensemble import RandomForestClassifier
from threadpoolctl import threadpool_limits

THREADS = int(os.environ["OMP_NUM_THREADS"])
threadpool_limits(1, "blas")  # as `KMeans.fit` does


def kmeans(
    input: NDArray[Any], centroids: NDArray[Any], n: int, k: int
) -> Iterator[None]:
    """The step that `KMeans.fit` repeats, without its checks, copies and centring."""
    weights, labels = np.ones(n, input.dtype), np.full(n, -1, np.int32)
    masses, shifts = np.ones((2, k), input.dtype)
    moved = centroids.copy()
    yield
    while True:
        arrays = (input, weights, centroids, moved, masses, labels, shifts)
        lloyd_iter_chunked_dense(*arrays, THREADS)
        centroids[:] = moved
        yield


def forest(input: NDArray[Any], **case: Any) -> Iterator[NDArray[Any] | None]:
    """Training and predicting. It tries every threshold, where gpubench has bins."""
    if case["split"] != "histogram":
        raise NotImplementedError("it is compared with split=histogram")
    is_test = np.arange(len(input)) % case["holdout"] == case["holdout"] - 1
    training = (input[~is_test, :-1], input[~is_test, -1].astype(np.int32))
    test = input[is_test, :-1]
    model = RandomForestClassifier(
        case["trees"],
        max_depth=case["depth"],
        max_features=min(case["max_features"], case["d"]) or "sqrt",
        min_samples_leaf=case["min_leaf"],
        bootstrap=case["bootstrap"] == "true",
        n_jobs=THREADS,
        random_state=case["seed"] % 2**32,
    )
    yield None
    yield model.fit(*training).predict(test)
