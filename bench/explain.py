"""Times SHAP values on equal trees: hornbeam's, which are copied into each peer's model."""

import argparse
import itertools
import math
import time
from collections.abc import Callable

import numpy as np
import xgboost
from numpy.typing import NDArray

import hornbeam
from bench import datasets, explainers, peer_models
from bench.datasets import Features
from bench.options import add_threads, positive
from bench.report import describe_machine, markdown_table, progress, three_figures

SHAPES = {
    "depth5": {"max_depth": 5, "max_leaves": None},
    "depth9": {"max_depth": 9, "max_leaves": None},
    "leaves63": {"max_depth": None, "max_leaves": 63},
}
KINDS = ("numeric", "categorical")
PEERS = ("XGBoost", "LightGBM", "Woodelf")
DATA = datasets.Synthetic(100_000, 30)
CATEGORIES = (4, 4, 8, 8, 12, 24, 24, 50, 50, 200)  # Of the first columns, where categorical.
CHECKED_ROWS = 50
PROBED_ROWS = 500
WOODELF_TREES = 20
FEWEST_SECONDS = 0.3

Explain = Callable[[Features], NDArray[np.floating]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=list(SHAPES))
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=KINDS)
    parser.add_argument("--trees", nargs="+", type=positive, default=[100, 1000])
    parser.add_argument("--rows", nargs="+", type=positive, default=[1, 1000, 100_000])
    parser.add_argument(
        "--seconds",
        type=float,
        default=2.0,
        help="about the most that XGBoost or LightGBM gets for a call (default: %(default)s)",
    )
    parser.add_argument(
        "--own-seconds",
        type=float,
        default=math.inf,
        help="the same for hornbeam, which by default explains every row",
    )
    add_threads(parser)
    options = parser.parse_args()
    table = []
    for kind, shape, trees in itertools.product(options.kinds, options.shapes, options.trees):
        for cells in _race(kind, shape, trees, options):
            progress("  ".join(cells))
            table.append(cells)
    print(
        f"{describe_machine(options.threads, 'cpu')}, {hornbeam.instruction_set()}; ns per row and "
        "tree, from the quickest call after a first.\n"
        "* marks a time from a share of the rows, in which the cost is linear. Woodelf has no "
        f"threads and no categorical splits, and is timed on {WOODELF_TREES} evenly spaced trees.\n"
    )
    header = ["model", "trees", "rows", "hornbeam", *PEERS, "lead over both", "over Woodelf"]
    print(markdown_table(header, table))


def _race(kind: str, shape: str, trees: int, options: argparse.Namespace) -> list[list[str]]:
    X, y = _data(kind)
    model = hornbeam.Regressor(
        n_estimators=trees,
        learning_rate=0.05,
        categorical_features=list(range(len(CATEGORIES))) if kind == "categorical" else None,
        device="cpu",
        n_jobs=options.threads,
        **SHAPES[shape],
    ).fit(X, y)
    peers = {name: explainers.ENGINES[name](model, options.threads) for name in PEERS[:2]}
    expected = model.shap_values(X[:CHECKED_ROWS])
    seconds_per_row = {}
    for name, explain in peers.items():
        np.testing.assert_allclose(explain(X[:CHECKED_ROWS]), expected, atol=1e-4, err_msg=name)
        seconds_per_row[name] = _seconds(explain, X, CHECKED_ROWS) / CHECKED_ROWS
    own_rows = options.own_seconds * PROBED_ROWS / _seconds(model.shap_values, X, PROBED_ROWS)
    woodelf = _woodelf(model, X) if kind == "numeric" else None

    table = []
    for rows in options.rows:
        share = math.ceil(min(rows, own_rows))
        own = 1e9 * _seconds(model.shap_values, X, share) / (share * trees)
        cells, fastest = [three_figures(own) + "*" * (share < rows)], math.inf
        for name, explain in peers.items():
            share = min(rows, math.ceil(options.seconds / seconds_per_row[name]))
            nanoseconds = 1e9 * _seconds(explain, X, share) / (share * trees)
            cells.append(three_figures(nanoseconds) + "*" * (share < rows))
            fastest = min(fastest, nanoseconds)
        ends = ["", f"{fastest / own:.1f}x", ""]
        if woodelf is not None:
            nanoseconds = 1e9 * _seconds(woodelf, X, rows) / (rows * min(trees, WOODELF_TREES))
            ends[0], ends[2] = three_figures(nanoseconds), f"{three_figures(nanoseconds / own)}x"
        table.append([f"{shape}, {kind}", f"{trees:,}", f"{rows:,}", *cells, *ends])
    return table


def _data(kind: str) -> tuple[Features, NDArray[np.int32]]:
    """A categorical column is a numeric one's quantile bins, in shuffled order."""
    split = datasets.load(datasets.cache(DATA))
    X = split.X.copy()
    rng = np.random.default_rng(0)
    for column, count in enumerate(CATEGORIES if kind == "categorical" else ()):
        ranks = X[:, column].argsort().argsort()
        X[:, column] = rng.permutation(count)[ranks * count // len(X)]
    return X, split.y


def _woodelf(model: hornbeam.Regressor, X: Features) -> Explain:
    """It works tree by tree, so its cost is linear in the trees, though not in the rows."""
    booster = peer_models.to_xgboost(model, 1)
    step = max(1, model.n_estimators_ // WOODELF_TREES)
    sample = booster[0 : min(model.n_estimators_, step * WOODELF_TREES) : step]
    explain = explainers.woodelf_on(sample)
    expected = sample.predict(xgboost.DMatrix(X[:CHECKED_ROWS]), pred_contribs=True)[:, :-1]
    np.testing.assert_allclose(explain(X[:CHECKED_ROWS]), expected, atol=1e-4, err_msg="Woodelf")
    return explain


def _seconds(explain: Explain, X: Features, rows: int) -> float:
    """Moves on to new rows with each call, or the branch predictor would learn the batch."""
    X = np.resize(X, (max(rows, len(X)), X.shape[1]))
    quickest = math.inf
    deadline = time.perf_counter() + FEWEST_SECONDS
    for first in itertools.cycle(range(0, len(X) - rows + 1, rows)):
        start = time.perf_counter()
        explain(X[first : first + rows])
        quickest = min(quickest, time.perf_counter() - start)
        if time.perf_counter() > deadline:
            break
    return quickest


if __name__ == "__main__":
    main()
