"""Turns this interpreter into a worker of gpubench, which calls back. python.h has the exchange."""

from __future__ import annotations

import ast
import ctypes
import gc
import inspect
import json
import os
import platform
import sys
from collections.abc import Callable, Iterator
from types import ModuleType
from typing import Any

from gb_arrays import CUDA, LIBRARIES, NumPy
from gb_calls import (
    Misuse,
    Unsupported,
    check_shape,
    choose_arguments,
    explain,
    load_file,
    name_results,
    read_numbers,
    result_named,
)
from gb_models import function_for

OPEN, PREPARE, CALL, DESCRIBE, LIST_FILES, CLOSE = range(6)
OK, BAD_INPUT, UNSUPPORTED, BUILD_FAILED, FAILED = range(5)
ALWAYS_NAMED = {"cupy", "jax", "jaxlib", "numba", "numpy", "scipy", "torch", "triton"}


def read_define(text: str) -> Any:
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError):
        return text


class Steps:
    """A generator function, which prepares up to its first yield, and then yields once a call."""

    def __init__(self, function: Callable[..., Iterator[Any]]) -> None:
        self.function = function
        self.running: Iterator[Any] = iter(())

    def prepare(self, given: dict[str, Any]) -> None:
        self.running = self.function(**given)
        self()

    def __call__(self, **_: Any) -> Any:
        for results in self.running:
            return results
        raise Misuse("it must yield once when it is ready, and after each iteration")


class Variant:
    """One function on one case."""

    def __init__(self) -> None:
        self.library: NumPy | None = None
        self.module = ModuleType("unloaded")
        self.call: Callable[[], None] = lambda: None
        self.prepare: Callable[[], None] = lambda: None
        self.excuses: tuple[type[Exception], ...] = (Unsupported,)

    def open(self, request: dict[str, Any]) -> None:
        # The cases were not written for such a function, and its library may be one of several.
        if request["is_added"]:
            self.excuses += (NotImplementedError, ModuleNotFoundError)
        device, specs = tuple(request["device"]), request["buffers"]
        kind = request["arrays"] or ("torch" if device[0] == CUDA else "numpy")
        library = self.library = LIBRARIES[kind](device)
        arrays = {spec["name"]: library.wrap(spec) for spec in specs}
        arrays.update(
            {
                spec["name"]: arrays[spec["name"]].T
                for spec in specs
                if spec["is_transposed"]
            }
        )
        offered = {name: read_define(text) for name, text in request["defines"].items()}
        offered.update(read_numbers(request))
        offered.update(
            {spec["name"]: arrays[spec["name"]] for spec in specs if spec["is_read"]}
        )
        self.module = load_file(request["path"])
        function = function_for(request, self.module)
        given = choose_arguments(
            function, offered, arrays if library.is_mutable else {}
        )
        if request["is_added"] and inspect.isgeneratorfunction(function):
            function = steps = Steps(function)
            self.prepare = lambda: steps.prepare(given)
        names = [spec["name"] for spec in specs if spec["is_written"]]
        outputs = [(name, arrays[name], tuple(arrays[name].shape)) for name in names]
        addresses = (ctypes.c_void_p * len(names)).from_address(request["results"])
        alive: list[Any] = []

        def call() -> None:
            alive.clear()
            results = name_results(function(**given), names, given)
            for index, (name, own, shape) in enumerate(outputs):
                result = result_named(results, name)
                if result is not own or not library.is_mutable:
                    result, addresses[index] = library.settle(result, own)
                    alive.append(result)
                    if result.shape != shape:
                        check_shape(name, result.shape, shape)

        self.call = call

    def versions(self) -> str:
        names = set(ALWAYS_NAMED)
        for value in list(vars(self.module).values()):
            if isinstance(value, ModuleType):
                names.add(value.__name__.partition(".")[0])
            elif callable(value):
                names.add(str(getattr(value, "__module__", "")).partition(".")[0])
        names -= set(getattr(sys, "stdlib_module_names", ()))
        found = [
            (name, getattr(sys.modules.get(name), "__version__", ""))
            for name in sorted(names)
        ]
        return ", ".join(
            f"{name} {version}"
            for name, version in [("Python", platform.python_version()), *found]
            if version
        )

    def close(self) -> None:
        self.call = self.prepare = lambda: None
        vars(self.module).clear()
        gc.collect()
        if self.library:
            self.library.release()


def own_files() -> list[str]:
    """Of the imported modules that are neither installed nor a compiler's output."""
    modules = {
        name: path
        for name, module in list(sys.modules.items())
        if isinstance(module, ModuleType)
        and isinstance(path := vars(module).get("__file__"), str)
    }
    installed = ALWAYS_NAMED | {
        name.partition(".")[0]
        for name, path in modules.items()
        if "-packages/" in path or path.startswith(os.path.dirname(os.__file__))
    }
    folders = {os.path.abspath(folder) for folder in sys.path}
    tops = {
        name
        for name, path in modules.items()
        if "__path__" in vars(sys.modules[name])
        or os.path.dirname(os.path.abspath(path)) in folders
    }
    own = tops - installed
    return sorted(p for name, p in modules.items() if name.partition(".")[0] in own)


def reply(text: str) -> None:
    harness.gb_host_reply(text.replace("\0", " ").encode(errors="replace"))


def serve(request: int, text: bytes) -> int:
    global variant, earlier_cases
    try:
        if request == CALL:
            variant.call()
        elif request == PREPARE:
            variant.prepare()
        elif request == OPEN:
            variant = Variant()
            variant.open(json.loads(text))
        elif request == DESCRIBE:
            reply("Python")
            reply(variant.versions())
        elif request == LIST_FILES:
            reply("")
            reply("\n".join(own_files()))
        else:
            earlier_cases += 1
            variant.close()
    except BaseException as error:  # noqa: BLE001
        if isinstance(error, variant.excuses):
            reply(str(error))
            return UNSUPPORTED
        reply(explain(error))
        # A file may not bear being run twice, and a crash is tried again in a new worker.
        return BUILD_FAILED if request == OPEN and not earlier_cases else FAILED
    return OK


variant, earlier_cases = Variant(), 0
path, program, socket = map(os.fsencode, sys.argv[1:])
del sys.argv[1:]
# Unlike CDLL, this keeps the interpreter's lock, so no Python thread runs outside a call.
harness = ctypes.PyDLL(os.fsdecode(path))
callback = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.c_int, ctypes.c_char_p)(serve)
# A thread that the function has left behind would keep an orderly exit waiting.
os._exit(harness.gb_work_in_host(program, socket, callback))
