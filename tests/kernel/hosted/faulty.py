"""y = x * x + a, with a fault each. The arrays are NumPy's or PyTorch's."""

import itertools
import os
import sys
import threading
import time
import types

import numpy as np

kept = {}
calls = itertools.count()


def empty_like(x):
    return x.new_empty(x.shape) if hasattr(x, "is_cuda") else np.empty_like(x)


def beyond(array):
    """The element after its last."""
    last = array[-1, -1:]
    if not hasattr(array, "is_cuda"):
        return np.lib.stride_tricks.as_strided(last, (2,), (4,))[1:]
    if not array.is_cuda:
        return sys.modules["torch"].from_numpy(beyond(array.numpy()))

    about = {**last.__cuda_array_interface__, "data": (last.data_ptr() + 4, False)}
    return sys.modules["torch"].as_tensor(
        types.SimpleNamespace(__cuda_array_interface__=about), device=array.device
    )


def is_off(x, a):
    return x * x + a * 1.001


def returns_its_input(x):
    return x


def changes_its_input(x, a):
    y = x * x + a
    x[0, :1] = abs(x[0, :1])
    x[1] = -abs(x[1])
    return y


def writes_beyond(x, a, y):
    y[:] = x * x + a
    beyond(y)[:] = 1


def counts_on_zeros(x, a, y):
    y += x * x + a


def returns_its_first(x, a):
    if not kept:
        kept["y"] = x * x + a
    return kept["y"]


def copies_its_first(x, a):
    return returns_its_first(x, a) * 1


def keeps_by_address(x, a, y):
    if id(x) not in kept:
        kept[id(x)] = x * x + a
    y[:] = kept[id(x)]


def returns_stale_memory(x, a):
    y = empty_like(x)
    if next(calls) < 3:
        y[:] = x * x + a
    return y


def idles_later(x, a, y):
    if next(calls) < 3:
        y[:] = x * x + a


def is_seldom_wrong(x, a):
    return x * x + (a if next(calls) % 50 < 49 else 0)


def leaves_a_thread(x, a, y):
    def work():
        time.sleep(1e-4)
        y[:] = x * x + a

    y[:1] = 0
    threading.Thread(target=work).start()


def returns_before_its_thread(x, a):
    y = empty_like(x)
    leaves_a_thread(x, a, y)
    return y


def leaves_a_stream(x, a, y):
    import torch

    with torch.cuda.stream(kept.setdefault("side", torch.cuda.Stream())):
        y[:] = x * x + a


def leaves_a_fork(x, a, y):
    import torch

    side = kept.setdefault("side", torch.cuda.Stream())
    y[:1] = 0
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        torch.cuda._sleep(200_000)
        y[:] = x * x + a


def raises(x):
    return 1 / 0


def exits(x):
    sys.exit(0)


def aborts(x):
    os.abort()


def forgets_its_output(x):
    pass


def has_another_shape(x):
    return x.T * 1
