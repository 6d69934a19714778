"""In KernelBench's form: weights, an argument that is no tensor, a mask, and two outputs."""

import torch


class Model(torch.nn.Module):
    def __init__(self, width):
        super().__init__()
        self.layer = torch.nn.Linear(width, 8)

    def forward(self, x, factor, mask):
        y = self.layer(x).masked_fill(mask, 0) * factor
        return y, y.square().mean()


def get_inputs():
    return [torch.randn(40, 16), 0.5, torch.rand(40, 8) < 0.25]


def get_init_inputs():
    return [16]
