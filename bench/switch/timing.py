"""One script's time on one library."""

import importlib
import time
from pathlib import Path
from typing import NamedTuple

from bench import datasets
from bench.switch.scripts import SCRIPTS

WARM_UP_ROWS = 300
ENOUGH_SECONDS = 20  # A script that takes longer is not repeated.


class Timing(NamedTuple):
    seconds: float
    loss: float


def time_script(name: str, module: str, folder: Path, repeats: int) -> Timing:
    library, run, data = importlib.import_module(module), SCRIPTS[name].run, datasets.load(folder)
    run(library, datasets.Split(*(part[:WARM_UP_ROWS] for part in data)))
    timings: list[Timing] = []
    while len(timings) < repeats and not (timings and timings[0].seconds > ENOUGH_SECONDS):
        start = time.perf_counter()
        loss = run(library, data)
        timings.append(Timing(time.perf_counter() - start, loss))
    return min(timings)
