"""Finding a user's function, giving it what it names, and naming what it gives back."""

from __future__ import annotations

import importlib.util
import inspect
import keyword
import math
import os
import sys
import traceback
from collections.abc import Callable
from types import ModuleType
from typing import Any


class Misuse(Exception):
    """A fault that needs no traceback."""


class Unsupported(Misuse):
    """Something that this interpreter lacks."""


def load_file(path_in_hex: str) -> ModuleType:
    path = os.fsdecode(bytes.fromhex(path_in_hex))
    if os.path.dirname(path) not in sys.path:
        sys.path.insert(0, os.path.dirname(path))
    # Compilers find a function's module by its name, which must hide no other.
    spec = importlib.util.spec_from_file_location(
        f"gpubench_suite_{len(sys.modules)}", path
    )
    assert spec and spec.loader
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def find_function(module: ModuleType, name: str) -> Callable[..., Any]:
    function: Callable[..., Any] | None = getattr(module, name, None)
    if not callable(function):
        raise Misuse(f"the file defines no function {name}")
    return function


def read_numbers(request: dict[str, Any]) -> dict[str, Any]:
    return {
        name: float.fromhex(text) if "p" in text or "n" in text else int(text)
        for name, text in request["numbers"].items()
    }


def spell(name: str) -> str:
    """A kernel's `in` or `lambda` can name no parameter in Python."""
    return name + "_" if keyword.iskeyword(name) else name


def choose_arguments(
    function: Callable[..., Any], offered: dict[str, Any], blank: dict[str, Any]
) -> dict[str, Any]:
    chosen = {}
    offered, blank = [
        {spell(name): value for name, value in each.items()}
        for each in (offered, blank)
    ]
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
        unfilled = [name for name in names if spell(name) not in given]
        if len(values) != len(unfilled):
            raise Misuse(f"it returns {len(values)} values for {', '.join(names)}")
        names = unfilled
    return {**given, **dict(zip(names, values))}


def result_named(results: dict[str, Any], name: str) -> Any:
    if name in results:
        return results[name]
    if spell(name) not in results:
        raise Misuse(f"it neither returns {name} nor takes it to fill it")
    return results[spell(name)]


def check_shape(name: str, got: tuple[int, ...], wanted: tuple[int, ...]) -> None:
    sides = [[side for side in each if side != 1] for each in (got, wanted)]
    if math.prod(got) != math.prod(wanted) or (
        min(map(len, sides)) > 1 and sides[0] != sides[1]
    ):
        raise Misuse(f"{name} has the shape {tuple(got)}, and the suite says {wanted}")


def explain(error: BaseException) -> str:
    if isinstance(error, Misuse):
        return str(error)
    frames = traceback.extract_tb(error.__traceback__)
    own = [
        frame
        for frame in frames
        if not frame.filename.startswith(("<gpubench", "<frozen"))
    ]
    # A message has limited room, and the middle of a deep stack is a library's.
    lines = traceback.format_list(own)
    lines = lines if len(lines) < 12 else [*lines[:5], "  ...\n", *lines[-5:]]
    lines += traceback.format_exception_only(type(error), error)
    return "Traceback (most recent call last):\n" + "".join(lines).rstrip()
