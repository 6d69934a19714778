"""k-means and matrix sums in PyTorch."""

import torch

# A chunk bounds the matrix of scores, and the rounding of an f32 sum by atomics.
CHUNK_POINTS = 1 << 22
CHUNK_SCORES = 1 << 30


def kmeans(input: torch.Tensor, centroids: torch.Tensor, k: int) -> None:
    norms = centroids.square().sum(1)
    sums = torch.zeros_like(centroids)
    masses = centroids.new_zeros(k, 1, dtype=torch.int64)
    for chunk in input.split(min(CHUNK_POINTS, CHUNK_SCORES // k)):
        labels = torch.addmm(norms, chunk, centroids.T, alpha=-2).argmin(1)
        sums += torch.zeros_like(sums).index_add_(0, labels, chunk)
        masses[:, 0] += labels.bincount(minlength=k)
    torch.where(masses > 0, sums / masses, centroids, out=centroids)


def reduce(
    input: torch.Tensor, sums: torch.Tensor, op: str, no_diag: str, block: str
) -> None:
    axes = {"sum": (0, 1), "colwise": (0,), "rowwise": (1,)}
    if op not in axes or no_diag == "true" or block:
        raise NotImplementedError("it sums only whole matrices, rows and columns")
    out = sums[0] if op == "sum" else sums
    torch.sum(input, axes[op], dtype=sums.dtype, out=out)
