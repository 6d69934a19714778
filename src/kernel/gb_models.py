"""Problems in KernelBench's form, as functions. Run by itself, it prints a problem's arguments."""

from __future__ import annotations

import os
import random
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

from gb_arrays import require
from gb_calls import Misuse, explain, find_function, load_file

SEED = 42


def seed_all(seed: int) -> None:
    random.seed(seed)
    require("numpy").random.seed(seed % 2**32)
    require("torch").manual_seed(seed)


def build(model: Callable[..., Any], problem: ModuleType, device: Any) -> Any:
    """Models that draw their weights in the same order get the same ones."""
    torch = require("torch")
    torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = False
    seed_all(SEED)
    arguments = find_function(problem, "get_init_inputs")()
    seed_all(SEED)
    return model(*arguments).to(device)


def draw(problem: ModuleType, seed: int = SEED) -> list[Any]:
    seed_all(seed)
    return list(find_function(problem, "get_inputs")())


def tensors_among(values: Any, letter: str) -> dict[str, Any]:
    several = values if isinstance(values, (tuple, list)) else [values]
    is_tensor = require("torch").is_tensor
    return {f"{letter}{i}": each for i, each in enumerate(several) if is_tensor(each)}


def as_fill(problem: ModuleType) -> Callable[..., Any]:
    def fill(rng: Any) -> Any:
        drawn = tensors_among(draw(problem, int(rng.integers(2**62))), "x")
        return {
            name: each.cpu().double() if each.is_floating_point() else each.cpu()
            for name, each in drawn.items()
        }

    return fill


def as_function(model: Callable[..., Any], problem: ModuleType) -> Callable[..., Any]:
    """It takes x0, x1 and so on, and gives y0 and so on. The model follows their precision."""
    torch = require("torch")
    try:
        with torch.device("meta"):  # only their forms are needed
            values = draw(problem)
    except (RuntimeError, NotImplementedError, TypeError):
        values = draw(problem)
    forms = {name: (x.shape, x.dtype) for name, x in tensors_among(values, "x").items()}
    values = [None if torch.is_tensor(each) else each for each in values]
    reals = [name for name, (_, dtype) in forms.items() if dtype.is_floating_point]
    models: dict[Any, Any] = {}

    def call(**given: Any) -> Any:
        first = given[reals[0] if reals else next(iter(forms))]
        precision = first.dtype if reals and first.dtype != forms[reals[0]][1] else None
        if precision not in models:
            built = build(model, problem, first.device)
            models[precision] = built.to(precision) if precision else built
        for name, (shape, dtype) in forms.items():
            x = given[name].view(dtype) if dtype == torch.bool else given[name]
            values[int(name[1:])] = x if shape else x.view(())
        usual = torch.get_default_dtype()
        torch.set_default_dtype(precision or usual)
        with torch.no_grad():
            outputs = models[precision](*values)
        torch.set_default_dtype(usual)
        several = outputs if isinstance(outputs, (tuple, list)) else [outputs]
        return {f"y{i}": each for i, each in enumerate(several)}

    return call


def function_for(request: dict[str, Any], module: ModuleType) -> Callable[..., Any]:
    found = find_function(module, request["function"])
    if not request["problem"]:
        return found
    problem = (
        module
        if request["problem"] == request["path"]
        else load_file(request["problem"])
    )
    return (
        as_fill(problem) if found is problem.get_inputs else as_function(found, problem)
    )


def describe(path: str) -> str:
    torch = require("torch")
    problem = load_file(os.fsencode(path).hex())
    device = "cuda" if torch.cuda.is_available() else "cpu"
    values = [x.to(device) if torch.is_tensor(x) else x for x in draw(problem)]
    inputs = tensors_among(values, "x")
    with torch.no_grad():
        model = build(find_function(problem, "Model"), problem, device)
        outputs = tensors_among(model(*values), "y")
    if not inputs or not outputs:
        raise Misuse("the model must take a tensor, and return one")
    lines = [
        f"arg.{name} = {'in' if name in inputs else 'out'} "
        f"{str(tensor.dtype).removeprefix('torch.')}{list(tensor.shape) or [1]}\n"
        for name, tensor in {**inputs, **outputs}.items()
    ]
    lines += [f"fill.{name} = {path}:get_inputs\n" for name in inputs]
    return "".join(lines) + f"backend = {device}\n"


if __name__ == "__main__":
    # Its standard input is the socket for the reply, as child.h has it.
    try:
        reply = "\n" + describe(sys.argv[1])
    except Exception as error:  # noqa: BLE001
        reply = explain(error).expandtabs().replace("\n", "\t") + "\n"
    os.write(0, os.fsencode(reply) + b"\0")
