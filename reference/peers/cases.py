"""Reads what `gpubench generate` wrote, and writes what `gpubench import --into` reads."""

import json
import os
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

# Rounding moves points between clusters, so centroids are judged by their inertia.
INERTIA = ("inertia", 0.01)


class UnsupportedError(Exception):
    """The library has no way to compute this case."""


@dataclass(frozen=True)
class Case:
    folder: Path
    description: dict[str, Any]

    def __getitem__(self, parameter: str) -> Any:
        return self.description["parameters"][parameter]

    def load(self, role: str) -> NDArray[Any]:
        return np.asarray(np.load(self.folder / self.description["files"][role]))


@dataclass(frozen=True)
class Result:
    variant: str
    repetitions: list[list[float]]  # the nanoseconds of each iteration
    outputs: dict[str, NDArray[Any]]
    check: tuple[str | None, float]  # a metric, or else the outputs; and the tolerance


def save(case: Case, result: Result, library: str, device: str) -> Path:
    files = {name: f"{result.variant}.{name}.npy" for name in result.outputs}
    for name, values in result.outputs.items():
        np.save(case.folder / files[name], values)
    metric, tolerance = result.check
    document = {
        "case": case.description["case"],
        "input_digest": case.description["input_digest"],
        "variant": result.variant,
        "library": library,
        "device": device,
        "host": os.uname().nodename,
        "threads": cores(),
        **({"metric": metric} if metric else {}),
        "tolerance": tolerance,
        "outputs": files,
        "repetitions": result.repetitions,
    }
    path = case.folder / f"{result.variant}.peer.json"
    path.write_text(json.dumps(document) + "\n")
    return path


def cores() -> int:
    return len(os.sched_getaffinity(0))


def main(
    library: str, device: str, peers: Mapping[str, Callable[[Case], list[Result]]]
) -> None:
    """Runs the peer of its algorithm on each folder that the command line names."""
    folders = [Path(word) for word in sys.argv[1:]]
    if not folders or not all((folder / "case.json").is_file() for folder in folders):
        print(
            f"usage: {sys.argv[0]} FOLDER..., each from gpubench generate",
            file=sys.stderr,
        )
        sys.exit(2)
    for folder in folders:
        case = Case(folder, json.loads((folder / "case.json").read_bytes()))
        algorithm = case.description["algorithm"]
        try:
            if algorithm not in peers:
                raise UnsupportedError(f"it has no {algorithm}")
            for result in peers[algorithm](case):
                print(save(case, result, library, device), flush=True)
        except UnsupportedError as reason:
            name = case.description["case"]
            print(f"{library} skips {name}: {reason}", file=sys.stderr)
