import numpy as np


def softmax(x: np.ndarray, y: np.ndarray) -> None:
    e = np.exp(x - x.max(axis=1, keepdims=True))
    y[:] = e / e.sum(axis=1, keepdims=True)
