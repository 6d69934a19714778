from numpy import ndarray


def sgemm(A: ndarray, B: ndarray, alpha: float) -> ndarray:
    return alpha * A @ B
