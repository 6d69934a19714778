from numpy import ndarray


def sgemm(A: ndarray, B: ndarray, C: ndarray, alpha: float) -> None:
    C[:] = alpha * A @ B
