"""Flash-KMeans on the first GPU, in f32 and in f16, whatever the case's type.

An iteration is its assignment and its update. Left out, in its favour, are converting and padding
the points, their squared norms, and its test for convergence.
"""

import cases
import flash_kmeans
import torch
from cases import Case, Result
from cuda_clock import time_steps
from flash_kmeans.assign_euclid_triton import euclid_assign_triton

WIDEST_LOAD = 8  # features


def as_batch(matrix: torch.Tensor, dtype: torch.dtype) -> torch.Tensor:
    """Its loads are wide only in rows that are aligned; zeros change no distance."""
    d = matrix.shape[1]
    padding = -d % min(WIDEST_LOAD, 1 << (d - 1).bit_length())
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
    return [
        cluster(case, matrix, "flash_kmeans", torch.float32),
        cluster(case, matrix, "flash_kmeans_f16", torch.float16),
    ]


if __name__ == "__main__":
    cases.main(f"Flash-KMeans {flash_kmeans.__version__}", "cuda:0", {"kmeans": kmeans})
