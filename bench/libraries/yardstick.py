"""A prototype kept beside the project, compiled on the spot and called through ctypes."""

import ctypes
import subprocess
import tempfile
from functools import cache, partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from bench.datasets import SHARED_FOLDER, Features, Labels
from bench.libraries import Predictor, Routes, Unavailable
from bench.settings import Settings

VERSION = ""
SOURCE = SHARED_FOLDER / "yardstick" / "spike.cpp"
COMPILER = ["g++", "-std=c++20", "-O3", "-march=native", "-ffp-contract=off", "-shared", "-fPIC"]
TIMED_PHASES = 5


def routes(X: Features, y: Labels, n_classes: int, settings: Settings) -> Routes:
    depth = settings.max_depth
    if not depth or settings.max_leaves or settings.is_sampled or settings.on_gpu or n_classes > 2:
        raise Unavailable("unsupported")
    if settings.n_jobs % 2:
        raise Unavailable("needs an even thread count")
    library = _compile()

    def train() -> Predictor:
        heaps = (settings.n_estimators, 2 ** (depth + 1))
        features = np.full(heaps, -1, np.int32)
        thresholds, values = np.zeros(heaps, np.float32), np.zeros(heaps, np.float32)
        targets, phase_seconds = y.astype(np.float32), np.zeros(TIMED_PHASES)
        library.fit(
            X.ctypes,
            targets.ctypes,
            *X.shape,
            settings.n_estimators,
            depth,
            ctypes.c_float(settings.learning_rate),
            settings.n_jobs,
            *(output.ctypes for output in (features, thresholds, values, phase_seconds)),
        )
        return partial(_probabilities, features, thresholds, values)

    return {"ctypes": train}


@cache
def _compile() -> ctypes.CDLL:
    if not SOURCE.exists():
        raise Unavailable("not installed")
    with tempfile.TemporaryDirectory() as folder:
        target = str(Path(folder) / "yardstick.so")
        try:
            subprocess.run([*COMPILER, str(SOURCE), "-o", target], check=True, capture_output=True)
        except (OSError, subprocess.CalledProcessError) as error:
            raise Unavailable("needs g++ and AVX-512") from error
        return ctypes.CDLL(target)


def _probabilities(
    features: NDArray[np.int32],
    thresholds: NDArray[np.float32],
    values: NDArray[np.float32],
    X: Features,
) -> NDArray[np.float64]:
    """Each tree is a heap with its root at 1, in which a leaf has feature -1."""
    margins = np.zeros(len(X))
    for tree in range(len(features)):
        nodes = np.ones(len(X), np.intp)
        while (rows := np.flatnonzero(features[tree, nodes] >= 0)).size:
            parents = nodes[rows]
            goes_right = X[rows, features[tree, parents]] >= thresholds[tree, parents]
            nodes[rows] = 2 * parents + goes_right
        margins += values[tree, nodes]
    return 1 / (1 + np.exp(-margins))
