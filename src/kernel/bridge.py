"""Calls a suite's Python functions for gpubench. child.c and python.c describe the exchange."""

from __future__ import annotations

import json
import os
import random
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any, BinaryIO

from gb_arrays import require
from gb_calls import (
    Misuse,
    check_shape,
    choose_arguments,
    explain,
    load_file,
    name_results,
    read_numbers,
    result_named,
)
from gb_models import function_for


def read_array(stream: BinaryIO, spec: dict[str, Any]) -> Any:
    is_brain = spec["type"] == "bfloat16"
    array = np.empty(spec["shape"], "uint16" if is_brain else spec["type"])
    stream.readinto(array.data.cast("B"))  # type: ignore[attr-defined]
    if is_brain:
        array = (array.astype("uint32") << 16).view("float32")
    return array.astype(spec["as"], copy=False)


def call_torch(
    function: Callable[..., Any], given: dict[str, Any], names: list[str]
) -> Any:
    """On the first GPU if there is one, and without TF32, which would widen the tolerance."""
    torch = require("torch")
    torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = False
    device = "cuda" if torch.cuda.is_available() else "cpu"
    given = {
        name: torch.from_numpy(value).to(device)
        if isinstance(value, np.ndarray)
        else value
        for name, value in given.items()
    }
    results = name_results(function(**given), names, given)
    tensors = {
        name: torch.as_tensor(result_named(results, name)).detach() for name in names
    }
    return {
        name: (tensor.float() if tensor.dtype == torch.bfloat16 else tensor)
        .cpu()
        .numpy()
        for name, tensor in tensors.items()
    }


def convert(results: dict[str, Any], spec: dict[str, Any]) -> Any:
    name, shape = spec["name"], tuple(spec["shape"])
    array = np.asarray(result_named(results, name))
    check_shape(name, array.shape, shape)
    if array.dtype.kind not in "biuf":
        raise Misuse(f"{name} holds {array.dtype}, and not real numbers")
    is_real = "float" in spec["type"]
    converted = np.ascontiguousarray(array, "float64" if is_real else spec["type"])
    if (
        not is_real
        and array.dtype.kind == "f"
        and (converted.ravel() != array.ravel()).any()
    ):
        raise Misuse(f"{name} has values that {spec['type']} cannot hold")
    return converted


def answer(request: dict[str, Any], stream: BinaryIO) -> list[Any]:
    offered = read_numbers(request)
    offered.update(
        {spec["name"]: read_array(stream, spec) for spec in request["inputs"]}
    )
    outputs = request["outputs"]
    blank = {spec["name"]: np.zeros(spec["shape"], spec["as"]) for spec in outputs}
    seed = request["seed"]
    random.seed(seed)
    np.random.seed(seed % 2**32)
    offered.setdefault("rng", np.random.default_rng(seed))
    if request["path"] not in modules:
        modules[request["path"]] = load_file(request["path"])
    function = function_for(request, modules[request["path"]])
    given = choose_arguments(function, offered, blank)
    names = [spec["name"] for spec in outputs]
    if request["arrays"] == "torch":
        results = call_torch(function, given, names)
        require("torch").cuda.empty_cache()
    else:
        results = name_results(function(**given), names, given)
    return [convert(results, spec) for spec in outputs]


def refuse(replies: BinaryIO, message: str) -> None:
    replies.write(
        message.expandtabs().replace("\n", "\t").encode(errors="replace") + b"\n"
    )
    replies.flush()
    sys.exit(1)


def serve(requests: BinaryIO, replies: BinaryIO) -> None:
    for line in requests:
        try:
            results = answer(json.loads(line), requests)
        except Exception as error:  # noqa: BLE001
            refuse(replies, explain(error))
        sys.stdout.flush()
        replies.write(b"\n")
        while results:
            replies.write(results.pop(0).data.cast("B"))
        replies.flush()


modules: dict[str, ModuleType] = {}
channel = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(0), "wb")
os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
try:
    import numpy as np
except ImportError:
    refuse(
        channel[1], f"{sys.executable} has no NumPy; install it, or set GPUBENCH_PYTHON"
    )
serve(*channel)
