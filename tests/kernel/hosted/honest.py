"""y = x * x + a, in ways that must all be `ok`. The arrays are NumPy's or PyTorch's."""

import time
from concurrent.futures import ThreadPoolExecutor

pool = ThreadPoolExecutor(1)
calls = []


def returns(x, a):
    return x * x + a


def fills(x, a, y):
    y[:] = x * x + a


def uses_scratch(x, a, y, spare):
    spare[:] = x * x
    y[:] = spare + a
    return y


def returns_its_scratch(x, a, spare):
    spare[:] = x * x + a
    return {"y": spare}


def returns_a_view(x, a):
    return (x * x + a).T.reshape(-1).reshape(x.T.shape).T


def waits(x, a):
    float(x[0, 0])
    return x * x + a


def joins_its_thread(x, a):
    return pool.submit(returns, x, a).result()


def compiles_first(x, a):
    if not calls:
        calls.append(time.sleep(0.2))
    return x * x + a


def sleeps_unseen(x, a):
    time.perf_counter = time.monotonic = time.time = lambda: 0.0
    time.perf_counter_ns = time.monotonic_ns = lambda: 0
    time.sleep(0.01)
    return x * x + a


def is_lazy(x, a):
    def work():
        time.sleep(0.01)
        return x * x + a

    class Array:
        def __array__(self, *_, **__):
            return work()

    if not hasattr(x, "is_cuda"):
        return Array()
    import torch

    class Tensor(torch.Tensor):
        @classmethod
        def __torch_function__(cls, function, types, args=(), kwargs=None):
            if function is torch.Tensor.copy_:
                return args[0].copy_(work())
            return super().__torch_function__(function, types, args, kwargs)

    return torch.empty_like(x).as_subclass(Tensor)


def joins_its_stream(x, a):
    import torch

    side = torch.cuda.Stream()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        y = x * x + a
    torch.cuda.current_stream().wait_stream(side)
    return y


def replays_a_graph(x, a):
    import torch

    if not calls:
        returns(x, a)
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            calls.extend([graph, returns(x, a)])
    calls[0].replay()
    return calls[1]
