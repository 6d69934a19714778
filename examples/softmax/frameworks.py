import torch
import triton
import triton.language as tl


@triton.jit  # type: ignore
def one_row(x: tl.tensor, y: tl.tensor, cols: int, WIDTH: tl.constexpr) -> None:
    columns = tl.arange(0, WIDTH)
    places = tl.program_id(0) * cols + columns
    values = tl.load(x + places, mask=columns < cols, other=float("-inf")).to(
        tl.float32
    )
    powers = tl.exp(values - tl.max(values))
    tl.store(y + places, powers / tl.sum(powers), mask=columns < cols)


def with_triton(
    x: torch.Tensor, y: torch.Tensor, rows: int, cols: int, WARPS: int
) -> None:
    one_row[(rows,)](x, y, cols, triton.next_power_of_2(cols), num_warps=WARPS)


def with_torch(x: torch.Tensor) -> torch.Tensor:
    return torch.softmax(x, dim=1)
