"""Flash-KMeans in f16 and in f32, whatever the case's type.

An iteration is its assignment and its update. Left out, in its favour, are converting and padding
the points, their squared norms, and its test for convergence.
"""

import sys
from collections.abc import Iterator

import flash_kmeans
import torch
from flash_kmeans.assign_euclid_triton import euclid_assign_triton
from triton.runtime.errors import OutOfResources

ALIGNED_FEATURES = 16


def as_batch(matrix: torch.Tensor, dtype: torch.dtype) -> torch.Tensor:
    """It is up to four times as fast on aligned rows; zeros change no distance."""
    d = matrix.shape[1]
    padding = -d % min(ALIGNED_FEATURES, 1 << (d - 1).bit_length())
    return torch.nn.functional.pad(matrix.to(dtype), (0, padding))[None]


def cluster(
    matrix: torch.Tensor, centroids: torch.Tensor, dtype: torch.dtype
) -> Iterator[None]:
    points, state = as_batch(matrix, dtype), as_batch(centroids, dtype)
    norms = points.float().square().sum(-1)
    if not norms.isfinite().all():
        raise NotImplementedError(f"the points overflow {dtype}")
    yield
    while True:
        try:
            labels = euclid_assign_triton(points, state, norms)
            state = flash_kmeans.triton_centroid_update_sorted_euclid(
                points, labels, state
            )
        except OutOfResources as reason:
            raise NotImplementedError(str(reason)) from reason
        centroids.copy_(state[0, :, : centroids.shape[1]])
        yield


def in_halves(input: torch.Tensor, centroids: torch.Tensor) -> Iterator[None]:
    yield from cluster(input, centroids, torch.float16)


def in_singles(input: torch.Tensor, centroids: torch.Tensor) -> Iterator[None]:
    yield from cluster(input, centroids, torch.float32)


# Triton compiles for each shape, and keeps the code. Several of these can do that side by side.
if __name__ == "__main__":
    for shape in sys.argv[1:]:
        n, d, k = map(int, shape.split(","))
        steps = in_halves(*(torch.rand(rows, d, device="cuda") for rows in (n, k)))
        next(steps), next(steps)
