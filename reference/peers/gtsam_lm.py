"""GTSAM's Levenberg-Marquardt on pose graphs. Building its graph is not timed.

It takes folders of `gpubench generate`, and leaves in each what `gpubench import --into` reads.
"""

import importlib.metadata
import json
import os
import sys
import time
from pathlib import Path
from typing import Any

import gtsam
import numpy as np
from numpy.typing import NDArray

REPETITIONS = 5
LONG_NANOSECONDS = 2e9  # what takes longer is not repeated


def pose_of(values: NDArray[Any]) -> Any:
    if len(values) == 3:
        return gtsam.Pose2(*values)
    return gtsam.Pose3(gtsam.Rot3.Quaternion(values[6], *values[3:6]), values[:3])


def values_of(poses: Any, key: int, is_plane: bool) -> list[float]:
    if is_plane:
        pose = poses.atPose2(key)
        return [pose.x(), pose.y(), pose.theta()]
    pose = poses.atPose3(key)
    return [*pose.translation(), *pose.rotation().toQuaternion().coeffs()]


def noise_of(triangle: NDArray[Any], side: int) -> Any:
    information = np.zeros((side, side))
    information[np.triu_indices(side)] = triangle
    information += np.triu(information, 1).T
    if side == 6:
        # Its rotation comes first, as angles: twice the quaternion's vector part.
        to_ours = np.roll(np.diag([1, 1, 1, 0.5, 0.5, 0.5]), 3, axis=1)
        information = to_ours.T @ information @ to_ours
    return gtsam.noiseModel.Gaussian.Information(information)


def read_graph(path: Path, is_plane: bool) -> tuple[Any, Any, list[int]]:
    graph, start, ids = gtsam.NonlinearFactorGraph(), gtsam.Values(), []
    size, side = (3, 3) if is_plane else (7, 6)
    between = gtsam.BetweenFactorPose2 if is_plane else gtsam.BetweenFactorPose3
    with path.open() as file:
        for tag, first, *rest in map(str.split, file):
            if tag in ("VERTEX_SE2", "VERTEX_SE3:QUAT"):
                ids.append(int(first))
                start.insert(ids[-1], pose_of(np.array(rest, float)))
            elif tag in ("EDGE_SE2", "EDGE_SE3:QUAT"):
                values = np.array(rest[1:], float)
                measured, noise = pose_of(values[:size]), noise_of(values[size:], side)
                graph.add(between(int(first), int(rest[0]), measured, noise))
            else:
                raise NotImplementedError(f"this script takes no {tag} lines")
    anchor = gtsam.noiseModel.Isotropic.Sigma(side, 1e-4)
    if is_plane:
        graph.addPriorPose2(ids[0], start.atPose2(ids[0]), anchor)
    else:
        graph.addPriorPose3(ids[0], start.atPose3(ids[0]), anchor)
    return graph, start, ids


def solve(folder: Path) -> Path:
    """Times the ordering and the whole solve, with GTSAM's own defaults."""
    case = json.loads((folder / "case.json").read_bytes())
    given = case["parameters"]
    if given.get("problem") not in ("se2", "se3"):
        raise NotImplementedError("it is compared on pose graphs")
    if given["window"] or given["loss"] != "none":
        raise NotImplementedError("it is compared on whole graphs with no loss")
    is_plane = given["problem"] == "se2"
    graph, start, ids = read_graph(folder / case["files"]["input"], is_plane)
    settings = gtsam.LevenbergMarquardtParams()
    settings.setMaxIterations(given["iterations"])
    times: list[float] = []
    while len(times) < REPETITIONS and sum(times) < LONG_NANOSECONDS:
        begun = time.perf_counter_ns()
        solved = gtsam.LevenbergMarquardtOptimizer(graph, start, settings).optimize()
        times.append(time.perf_counter_ns() - begun)
    np.save(folder / "gtsam.npy", [values_of(solved, key, is_plane) for key in ids])
    result = {
        "case": case["case"],
        "input_digest": case["input_digest"],
        "variant": "gtsam",
        "library": f"GTSAM {importlib.metadata.version('gtsam')}",
        "device": "cpu",
        "host": os.uname().nodename,
        "threads": len(os.sched_getaffinity(0)),
        "outputs": {"poses": "gtsam.npy"},
        # Its residual is a logarithm, whose minimum lies a little off ours.
        "metric": "cost",
        "tolerance": 0.01,
        "repetitions": [[whole] for whole in times],
    }
    path = folder / "gtsam.peer.json"
    path.write_text(json.dumps(result) + "\n")
    return path


if __name__ == "__main__":
    folders = [Path(word) for word in sys.argv[1:]]
    if not folders or not all((each / "case.json").is_file() for each in folders):
        sys.exit(f"usage: {sys.argv[0]} FOLDER..., each from gpubench generate")
    for each in folders:
        try:
            print(solve(each), flush=True)
        except NotImplementedError as reason:
            print(f"GTSAM skips {each}: {reason}", file=sys.stderr)
