"""k-means and matrix sums in PyTorch, on the first GPU."""

import cases
import torch
from cases import Case, Result, UnsupportedError
from cuda_clock import time_steps

# A chunk bounds the matrix of scores, and the rounding of an f32 sum by atomics.
CHUNK_POINTS = 1 << 22
CHUNK_SCORES = 1 << 30


def kmeans(case: Case) -> list[Result]:
    points = torch.from_numpy(case.load("input")).cuda()
    k = case["k"]
    chunks = points.split(min(CHUNK_POINTS, CHUNK_SCORES // k))

    def step(centroids: torch.Tensor) -> torch.Tensor:
        norms = centroids.square().sum(1)
        sums = torch.zeros_like(centroids)
        masses = torch.zeros(k, dtype=torch.int64, device="cuda")
        for chunk in chunks:
            labels = torch.addmm(norms, chunk, centroids.T, alpha=-2).argmin(1)
            sums += torch.zeros_like(sums).index_add_(0, labels, chunk)
            masses += labels.bincount(minlength=k)
        return torch.where(masses[:, None] > 0, sums / masses[:, None], centroids)

    start = torch.from_numpy(case.load("start")).cuda()
    times, centroids = time_steps(step, start, case["iterations"])
    outputs = {"centroids": centroids.cpu().numpy()}
    return [Result("pytorch", times, outputs, cases.INERTIA)]


def reduce(case: Case) -> list[Result]:
    axes = {"sum": (0, 1), "colwise": (0,), "rowwise": (1,)}
    if case["op"] not in axes or case["no_diag"] == "true" or case["block"]:
        raise UnsupportedError("it sums only whole matrices, rows and columns")
    if case["type"] == "i32":
        raise UnsupportedError("64-bit sums cannot be imported")
    # The strides survive, so the matrix is column-major here too.
    matrix = torch.from_numpy(case.load("input")).cuda()
    times, sums = time_steps(lambda whole: whole.sum(axes[case["op"]]), matrix, 1)
    outputs = {"sums": sums.reshape(-1).cpu().numpy()}
    # It adds in a tree, which errs by far less unless terms cancel.
    return [Result("pytorch", times, outputs, (None, 1e-5))]


if __name__ == "__main__":
    peers = {"kmeans": kmeans, "reduce": reduce}
    cases.main(f"PyTorch {torch.__version__}", "cuda:0", peers)
