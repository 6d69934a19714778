"""faiss's k-means with every point and a flat index, without its check of the input."""

from collections.abc import Iterator
from typing import Any

import faiss
import numpy as np
from numpy.typing import NDArray


def kmeans(
    input: NDArray[Any], centroids: NDArray[Any], n: int, d: int, k: int
) -> Iterator[None]:
    if input.dtype != np.float32:
        raise NotImplementedError("it has no f64")
    if k == n:
        raise NotImplementedError("it does not iterate with as many clusters as points")
    clustering = faiss.Clustering(d, k)
    clustering.niter = 1
    clustering.min_points_per_centroid = 1
    clustering.max_points_per_centroid = n
    clustering.check_input_data_for_NaNs = False
    faiss.copy_array_to_vector(centroids.ravel(), clustering.centroids)
    index = faiss.IndexFlatL2(d)
    yield
    while True:
        clustering.train(input, index)
        centroids[:] = faiss.vector_to_array(clustering.centroids).reshape(k, d)
        yield
