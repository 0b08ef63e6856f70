"""Time, held-out loss and peak memory of one library on one case."""

import itertools
import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from bench import datasets
from bench.datasets import Split
from bench.entrants import Entrant
from bench.libraries import Predictor
from bench.memory import PeakMemory
from bench.settings import Settings


@dataclass(frozen=True)
class Measurement:
    seconds: float
    log_loss: float
    peak_bytes: int | None
    repeats: int
    route: str  # The fastest.
    route_count: int
    version: str


def measure_training(
    entrant: Entrant,
    data_folder: Path,
    settings: Settings,
    budget_seconds: float,
    max_repeats: int,
    first_route: int,
) -> Measurement:
    """Fits again while the budget has room, taking the library's routes in turn."""
    _warm_up(entrant, settings)
    data = datasets.load(data_folder)
    routes = entrant.routes(data, settings)
    memory = PeakMemory()
    timings: list[tuple[float, str]] = []
    loss, peak_bytes = math.nan, None
    for route in itertools.islice(itertools.cycle(routes), first_route, first_route + max_repeats):
        start = time.perf_counter()
        predictor = routes[route]()
        timings.append((time.perf_counter() - start, route))
        if len(timings) == 1:  # Later fits would add the allocator's leftovers to the peak.
            peak_bytes = memory.growth_bytes()
            loss = held_out_loss(predictor, data)
        del predictor  # Frees the model outside the next fit's time.
        seconds, fastest_route = min(timings)
        if sum(spent for spent, _ in timings) + seconds > budget_seconds:
            break
    return Measurement(
        seconds, loss, peak_bytes, len(timings), fastest_route, len(routes), entrant.version()
    )


def best_of(measurements: Sequence[Measurement]) -> Measurement:
    """Credits a library with its fastest route's time and its leanest route's memory."""
    peaks = [each.peak_bytes for each in measurements if each.peak_bytes is not None]
    return replace(
        min(measurements, key=lambda each: each.seconds),
        peak_bytes=min(peaks, default=None),
        repeats=sum(each.repeats for each in measurements),
    )


def fit_once(entrant: Entrant, data: Split, settings: Settings) -> Predictor:
    first_route = next(iter(entrant.routes(data, settings).values()))
    return first_route()


def held_out_loss(predictor: Predictor, data: Split) -> float:
    probabilities = np.asarray(predictor(data.X_held_out), np.float64)
    if probabilities.ndim == 1:
        probabilities = np.column_stack([1 - probabilities, probabilities])
    of_true_class = probabilities[np.arange(len(probabilities)), data.y_held_out]
    return float(-np.log(np.maximum(of_true_class, 1e-15)).mean())


def _warm_up(entrant: Entrant, settings: Settings) -> None:
    """Starts threads and the CUDA context, on data too small to leave useful buffers behind."""
    X = np.random.default_rng(0).standard_normal((512, 4), np.float32)
    X.flags.writeable = False
    y = (X.sum(axis=1) > 0).astype(np.int32)
    small_trees = replace(
        settings,
        n_estimators=2,
        max_depth=settings.max_depth and 2,
        max_leaves=settings.max_leaves and 4,
    )
    fit_once(entrant, Split(X, y, X, y), small_trees)
