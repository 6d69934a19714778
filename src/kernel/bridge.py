"""Calls a suite's Python functions for gpubench. child.h and python.c describe the exchange."""

from __future__ import annotations

import inspect
import json
import math
import os
import random
import runpy
import signal
import sys
import traceback
from collections.abc import Callable
from typing import Any, BinaryIO


class Misuse(Exception):
    """A fault that needs no traceback."""


def read_array(stream: BinaryIO, spec: dict[str, Any]) -> Any:
    is_brain = spec["type"] == "bfloat16"
    array = np.empty(spec["shape"], "uint16" if is_brain else spec["type"])
    stream.readinto(array.data.cast("B"))  # type: ignore[attr-defined]
    if is_brain:
        array = (array.astype("uint32") << 16).view("float32")
    return array.astype(spec["as"], copy=False)


def find_function(path: str, name: str) -> Callable[..., Any]:
    if path not in modules:
        sys.path.insert(0, os.path.dirname(path))
        modules[path] = runpy.run_path(path, run_name="gpubench_suite")
    function: Callable[..., Any] | None = modules[path].get(name)
    if not callable(function):
        raise Misuse(f"the file defines no function {name}")
    return function


def choose_arguments(
    function: Callable[..., Any], offered: dict[str, Any], blank: dict[str, Any]
) -> dict[str, Any]:
    chosen = {}
    for name, parameter in inspect.signature(function).parameters.items():
        if parameter.kind is parameter.VAR_KEYWORD:
            chosen.update(offered)
        elif name in offered or name in blank:
            chosen[name] = offered[name] if name in offered else blank[name]
        elif (
            parameter.default is parameter.empty
            and parameter.kind is not parameter.VAR_POSITIONAL
        ):
            names = ", ".join([*offered, *blank])
            raise Misuse(f"it takes {name}, and the suite has only: {names}")
    return chosen


def name_results(
    returned: Any, names: list[str], given: dict[str, Any]
) -> dict[str, Any]:
    if isinstance(returned, dict):
        return {**given, **returned}
    if returned is None:
        return given
    is_several = isinstance(returned, tuple) or (
        isinstance(returned, list) and len(names) > 1
    )
    values = list(returned) if is_several else [returned]
    if len(values) != len(names):
        unfilled = [name for name in names if name not in given]
        if len(values) != len(unfilled):
            raise Misuse(f"it returns {len(values)} values for {', '.join(names)}")
        names = unfilled
    return {**given, **dict(zip(names, values))}


def convert(results: dict[str, Any], spec: dict[str, Any]) -> Any:
    name, shape = spec["name"], tuple(spec["shape"])
    if name not in results:
        raise Misuse(f"it neither returns {name} nor takes it to fill it")
    array = np.asarray(results[name])
    sides = [[side for side in each if side != 1] for each in (array.shape, shape)]
    if array.size != math.prod(shape) or (
        min(map(len, sides)) > 1 and sides[0] != sides[1]
    ):
        raise Misuse(f"{name} has the shape {array.shape}, and the suite says {shape}")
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
    offered: dict[str, Any] = {}
    for name, text in request["numbers"].items():
        offered[name] = float.fromhex(text) if "p" in text or "n" in text else int(text)
    offered.update(
        {spec["name"]: read_array(stream, spec) for spec in request["inputs"]}
    )
    outputs = request["outputs"]
    blank = {spec["name"]: np.zeros(spec["shape"], spec["as"]) for spec in outputs}
    seed = request["seed"]
    random.seed(seed)
    np.random.seed(seed % 2**32)
    offered.setdefault("rng", np.random.default_rng(seed))
    function = find_function(
        os.fsdecode(bytes.fromhex(request["path"])), request["function"]
    )
    given = choose_arguments(function, offered, blank)
    results = name_results(function(**given), [spec["name"] for spec in outputs], given)
    return [convert(results, spec) for spec in outputs]


def explain(error: BaseException) -> str:
    if isinstance(error, Misuse):
        return str(error)
    frames = traceback.extract_tb(error.__traceback__)
    own = [
        frame
        for frame in frames
        if not frame.filename.endswith(("<string>", "runpy.py", "runpy>"))
    ]
    lines = traceback.format_list(own) + traceback.format_exception_only(
        type(error), error
    )
    return "Traceback (most recent call last):\n" + "".join(lines)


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


signal.signal(signal.SIGINT, signal.SIG_DFL)
sys.dont_write_bytecode = True
# Python put the working folder there, whose files are none of the suite's.
sys.path = [folder for folder in sys.path if folder]
modules: dict[str, dict[str, Any]] = {}
channel = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(0), "wb")
os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
try:
    import numpy as np
except ImportError:
    refuse(
        channel[1], f"{sys.executable} has no NumPy; install it, or set GPUBENCH_PYTHON"
    )
serve(*channel)
