"""Times PyTorch's work on the GPU as gpubench times its own."""

from collections.abc import Callable
from itertools import pairwise

import torch

REPETITIONS = 5
FLUSHED_BYTES = 256 << 20
HOLDING_CYCLES = 4_000_000


def time_steps(
    step: Callable[[torch.Tensor], torch.Tensor], start: torch.Tensor, iterations: int
) -> tuple[list[list[float]], torch.Tensor]:
    """Returns the nanoseconds of each repetition's iterations, and the last state."""
    filler = torch.ones(FLUSHED_BYTES // 4, device="cuda")
    repetitions = []
    for _ in range(1 + REPETITIONS):
        events = [torch.cuda.Event(enable_timing=True) for _ in range(iterations + 1)]
        before = torch.cuda.Event(enable_timing=True)
        # A flush that wrote would leave the first step to write it back.
        filler.sum()
        # The launches queue up behind this, which keeps Python's delays out of the time.
        torch.cuda._sleep(HOLDING_CYCLES)
        state = start
        before.record()
        events[0].record()
        for event in events[1:]:
            state = step(state)
            event.record()
        torch.cuda.synchronize()
        cost = before.elapsed_time(events[0])
        repetitions.append(
            [1e6 * (a.elapsed_time(b) - cost) for a, b in pairwise(events)]
        )
    return repetitions[1:], state
