"""Flash-KMeans on the first GPU, in f32 and in f16, whatever the case's type.

An iteration is its assignment and its update. Left out, in its favour, are converting and padding
the points, their squared norms, and its test for convergence. FLASH_F16_ONLY=1 leaves out f32,
which is slower.
"""

import os

import cases
import flash_kmeans
import torch
from cases import Case, Result, UnsupportedError
from cuda_clock import time_steps
from flash_kmeans.assign_euclid_triton import euclid_assign_triton
from triton.runtime.errors import OutOfResources

ALIGNED_FEATURES = 16
TYPES = {"flash_kmeans": torch.float32, "flash_kmeans_f16": torch.float16}


def as_batch(matrix: torch.Tensor, dtype: torch.dtype) -> torch.Tensor:
    """It is up to four times as fast on aligned rows; zeros change no distance."""
    d = matrix.shape[1]
    padding = -d % min(ALIGNED_FEATURES, 1 << (d - 1).bit_length())
    return torch.nn.functional.pad(matrix.to(dtype), (0, padding))[None]


def cluster(case: Case, matrix: torch.Tensor, name: str, dtype: torch.dtype) -> Result:
    points = as_batch(matrix, dtype)
    norms = points.square().sum(-1)

    def step(centroids: torch.Tensor) -> torch.Tensor:
        labels = euclid_assign_triton(points, centroids, norms)
        return flash_kmeans.triton_centroid_update_sorted_euclid(
            points, labels, centroids
        )

    start = as_batch(torch.from_numpy(case.load("start")).cuda(), dtype)
    times, centroids = time_steps(step, start, case["iterations"])
    outputs = {"centroids": centroids[0, :, : case["d"]].float().cpu().numpy()}
    return Result(name, times, outputs, cases.INERTIA)


def kmeans(case: Case) -> list[Result]:
    matrix = torch.from_numpy(case.load("input")).cuda()
    names = ["flash_kmeans_f16"] if os.environ.get("FLASH_F16_ONLY") else TYPES
    try:
        return [cluster(case, matrix, name, TYPES[name]) for name in names]
    except OutOfResources as reason:
        raise UnsupportedError(str(reason)) from reason


if __name__ == "__main__":
    cases.main(f"Flash-KMeans {flash_kmeans.__version__}", "cuda:0", {"kmeans": kmeans})
