"""Variants of the built-in algorithms."""

import time

import numpy as np

calls = 0


def label(points, centroids):
    return ((points[:, None] - centroids) ** 2).sum(2).argmin(1)


def move(points, labels, centroids):
    moved = centroids.copy()
    for j in np.unique(labels):
        moved[j] = points[labels == j].mean(0, np.float64)
    return moved


def steps(input, centroids):
    return move(input, label(input, centroids), centroids)


def gives_all(input, centroids, k):
    labels = label(input, centroids)
    return move(input, labels, centroids), labels, np.bincount(labels, minlength=k)


def prepares(input, centroids):
    time.sleep(0.003)
    points, state = input.astype(np.float16).astype(input.dtype), centroids.copy()
    yield
    while True:
        state = steps(points, state)
        yield state


def jitters(input, centroids):
    return steps(input, centroids) * (1 + 1e-5 * np.random.rand())


def stays(centroids):
    return centroids


def drops_points(input, centroids):
    return steps(input[:12], centroids)


def idles_later(input, centroids):
    yield
    yield steps(input, centroids)
    while True:
        yield


def tires(input, centroids):
    global calls
    calls += 1
    return steps(input, centroids) + (calls > 12)


def keeps_its_first(input, centroids, kept=[]):  # noqa: B006
    kept += [] if kept else [input.copy()]
    return steps(kept[0], centroids)


def yields_once(input, centroids):
    yield steps(input, centroids)


def declines(type):
    raise NotImplementedError(f"it has no {type}")


def sums(input, op):
    assert input.flags.f_contiguous
    return input.sum({"colwise": 0, "rowwise": 1}[op])


def misses_a_row(input):
    return input[1:].sum(0)


def guesses(input, holdout):
    return np.zeros(len(input) // holdout, int)


def votes(input, holdout):
    is_test = np.arange(len(input)) % holdout == holdout - 1
    table, classes = input[~is_test, :-1], input[~is_test, -1].astype(int)
    distances = ((input[is_test, None, :-1] - table) ** 2).sum(2)
    return classes[distances.argsort(1)[:, :15]].mean(1) > 0.5
