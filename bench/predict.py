"""Times batch prediction of probabilities, each library on its own model of the same size."""

import itertools
import statistics
import time
from functools import partial
from pathlib import Path

import numpy as np

from bench import datasets
from bench.datasets import Features
from bench.entrants import Entrant
from bench.isolation import run_isolated
from bench.libraries import Predictor
from bench.measure import fit_once
from bench.options import chosen_cases, chosen_entrants, make_parser
from bench.report import describe_machine, markdown_table, progress, three_figures
from bench.settings import Settings

BATCH_ROWS = (1, 1_000, 500_000)
BUDGET_SECONDS = 1.0
FEWEST_CALLS = 3


def main() -> None:
    parser = make_parser(__doc__)
    # On this data every library fills its trees, or nearly, so the models are equally large.
    parser.set_defaults(cases=["depth/75000x30", "leaves31/75000x30", "leaves255/75000x30"])
    options = parser.parse_args()
    entrants = chosen_entrants(options, ["hornbeam", "xgboost", "lightgbm"])
    rows = []
    for case in chosen_cases(options):
        folder = datasets.cache(case.dataset)
        columns = []
        for entrant in entrants:
            task = partial(_nanoseconds_by_batch, entrant, folder, case.settings)
            outcome = run_isolated(task, options.threads)
            if isinstance(outcome, str):
                columns.append([outcome] * len(BATCH_ROWS))
            else:
                columns.append([three_figures(nanoseconds) for nanoseconds in outcome])
            progress(f"{case.name:21} {entrant.name:19} {'  '.join(columns[-1])}")
        for batch_rows, *cells in zip(BATCH_ROWS, *columns, strict=True):
            rows.append([case.title, f"{batch_rows:,}", *cells])
    print(f"{describe_machine(options.threads, options.device)}; median ns per row and tree.\n")
    print(markdown_table(["model", "rows", *(entrant.title for entrant in entrants)], rows))


def _nanoseconds_by_batch(entrant: Entrant, data_folder: Path, settings: Settings) -> list[float]:
    data = datasets.load(data_folder)
    predictor = fit_once(entrant, data, settings)
    trees = settings.n_estimators * (data.n_classes if data.n_classes > 2 else 1)
    X = np.resize(data.X_held_out, (max(BATCH_ROWS), data.X.shape[1]))
    return [1e9 * _median_seconds(predictor, X, rows) / (rows * trees) for rows in BATCH_ROWS]


def _median_seconds(predictor: Predictor, X: Features, rows: int) -> float:
    """Moves on to new rows with each call, or the branch predictor would learn the batch."""
    predictor(X[:rows])
    seconds: list[float] = []
    deadline = time.perf_counter() + BUDGET_SECONDS
    for first in itertools.cycle(range(0, len(X) - rows + 1, rows)):
        batch = X[first : first + rows]
        start = time.perf_counter()
        predictor(batch)
        seconds.append(time.perf_counter() - start)
        if start > deadline and len(seconds) >= FEWEST_CALLS:
            break
    return statistics.median(seconds)


if __name__ == "__main__":
    main()
