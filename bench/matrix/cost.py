"""About how long the faster of XGBoost and LightGBM takes on a cell, which sets its rounds.

The constants are fitted by eye to docs/performance.md. They decide only how long a run takes.
"""

import math
from dataclasses import replace

from bench.matrix.cell import FOLDS, RANKING, Cell
from bench.matrix.data import SERVED_MODEL_ROWS, VALUES_A_SPARSE_ROW

NS = 1e-9
MOST_ROUNDS = 300
MOST_COMPILED_SPLITS = 2_500
# As multiples of one fit on all the rows: the set-up, and the rounds.
FITS = {"fit": (1, 1), "cv": (1.5, FOLDS), "search": (9, 8)}
START_SECONDS = {"command": 1.2, "dask": 1.5}


def seconds(cell: Cell) -> float:
    set_up, a_round = _parts(cell)
    return START_SECONDS.get(cell.interface, 0) + set_up + cell.rounds * a_round


def rounds_within(cell: Cell, budget: float) -> int | None:
    """None if so few would fit that set-up would be most of what is timed."""
    set_up, a_round = _parts(cell)
    rounds = min(int((budget - set_up) / a_round), MOST_ROUNDS)
    if cell.job == "row":
        rounds = min(rounds, MOST_COMPILED_SPLITS // (cell.most_leaves * cell.outputs))
    if cell.serves:  # hornbeam must first train the model, at several times a peer's speed.
        training = replace(cell, job="fit", rows=SERVED_MODEL_ROWS, threads=2, is_busy=False)
        rounds = min(rounds, rounds_within(replace(training, container="C"), 3 * budget) or 0)
    fewest = 10 if cell.outputs >= 10 else 30 if cell.serves or cell.extra == "stopping" else 20
    is_mostly_rounds = cell.serves or rounds * a_round >= 1.5 * set_up
    return rounds if rounds >= fewest and is_mostly_rounds else None


def _parts(cell: Cell) -> tuple[float, float]:
    """Seconds for the set-up, and for a round."""
    set_up, a_tree = _serving(cell) if cell.serves else _training(cell)
    if cell.container == "CSV":
        set_up += cell.rows * cell.features * (150 if cell.job == "shap" else 60) * NS
    slowness = (1.8 if cell.threads == 1 else 1) * (2 if cell.is_busy else 1)
    return slowness * set_up, slowness * a_tree * cell.outputs


def _training(cell: Cell) -> tuple[float, float]:
    columns = 4 * VALUES_A_SPARSE_ROW if cell.data == "sparse" else cell.features
    leaves = min(cell.most_leaves, cell.rows / 8)
    a_row = math.log2(leaves) * (0.28 * columns + 2) + 10
    a_row += 250 * (cell.objective in RANKING) + 20 * (cell.extra == "auc") + 10 * cell.is_watched
    a_row += 30 * ("quantile" in cell.objective or cell.objective == "absolute_error")
    a_row += 100 * (cell.extra == "dart")
    a_leaf = 6 * cell.features * min(255, cell.rows / 3) + 6_000
    if cell.interface == "dask" and cell.job == "fit":  # Histograms cross between the workers.
        a_leaf = 3 * a_leaf + 100_000
    set_up = columns * (10 * cell.rows + 30 * min(cell.rows, 200_000))
    set_ups, fits = FITS[cell.job]
    return set_ups * set_up * NS, fits * (cell.rows * a_row + leaves * a_leaf) * NS


def _serving(cell: Cell) -> tuple[float, float]:
    leaves = min(cell.most_leaves, SERVED_MODEL_ROWS / 8)
    a_tree = 18 * leaves if cell.job == "shap" else 1.5 * math.log2(leaves)
    a_row = 10 * cell.features
    if cell.job == "row":
        a_row += 20_000 + 10_000 * cell.features * (cell.container in ("pandas", "polars"))
    return cell.rows * a_row * NS, cell.rows * a_tree * NS
