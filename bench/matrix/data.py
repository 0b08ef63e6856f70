"""A cell's rows, drawn from its seed, and the containers in which a user would hold them."""

import zlib
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
import scipy.sparse

from bench.features.cases import RELEVANT_GRADE
from bench.features.data import GRADE_SHARES
from bench.matrix.cell import FOLDS, RANKING, TARGETS, Cell
from bench.tasks import Part, Task

SERVED_MODEL_ROWS = 20_000
VALUES_A_SPARSE_ROW = 20
MISSING_SHARE = 0.8
MOST_CAUSES = 24
MEAN_QUERY_ROWS = 50
CATEGORIES = (4, 30, 12, 200, 7, 1_000)  # Of every other column, in turn.
KINDS = {
    **dict.fromkeys(("logistic", "softmax"), "classes"),
    **dict.fromkeys(("poisson", "tweedie"), "counts"),
    **dict.fromkeys(RANKING, "ranking"),
}


@dataclass
class CellTask(Task):
    """`test` is watched, or served. Too small a set would make a noisy loss."""

    judged: Part  # For the loss, outside the time. It starts with `test`.


def make_task(cell: Cell) -> CellTask:
    """With float32 features, in NumPy or CSR. A serving cell's own rows are the held-out ones."""
    rng = np.random.default_rng([cell.seed, zlib.crc32(cell.id.encode())])
    training, watched = cell.rows, min(max(cell.rows // 4, 100), 50_000)
    held_out = max(watched, _judged_rows(cell))
    if cell.serves:
        training, watched, held_out = SERVED_MODEL_ROWS, cell.rows, cell.rows
    elif not cell.is_watched:
        watched = held_out = min(held_out, 20_000)
    X, causes = _features(cell, training + held_out, rng)
    y = _targets(cell, causes, rng)

    def part(rows: slice, is_weighted: bool) -> Part:
        count = len(y[rows])
        weight = rng.uniform(0.2, 3, count) if is_weighted else None
        qid = None
        if cell.objective in RANKING:
            starts = rng.random(count) < 1 / MEAN_QUERY_ROWS
            qid = np.cumsum(starts) - starts[0]
        return Part(X[rows], y[rows], weight, qid)

    train = part(slice(training), cell.extra == "weights")
    test = judged = part(slice(training, None), is_weighted=False)
    if watched < held_out:
        qid = None if judged.qid is None else judged.qid[:watched]
        test = Part(judged.X[:watched], judged.y[:watched], None, qid)
    return CellTask(cell.id, KINDS.get(cell.objective, "regression"), train, test, judged)


def _judged_rows(cell: Cell) -> int:
    """As many as are quick to draw, and for every peer to predict."""
    values = VALUES_A_SPARSE_ROW if cell.data == "sparse" else cell.features
    quick = min(4_000_000 // values, 2_000_000 // (cell.rounds * cell.outputs))
    return min(max(quick, 2_000), 10_000)


def category_counts(cell: Cell) -> dict[int, int]:
    """By categorical column."""
    columns = range(1, cell.features, 2) if cell.data == "categorical" else ()
    most = max(4, (SERVED_MODEL_ROWS if cell.serves else cell.rows) // 20)
    return {each: min(CATEGORIES[each // 2 % len(CATEGORIES)], most) for each in columns}


def column_names(cell: Cell) -> list[str]:
    return [f"x{column}" for column in range(cell.features)]


def contained(cell: Cell, X: Any) -> Any:
    """Arrays are float32, and frames float64."""
    if cell.container == "CSR":
        return X
    if cell.container not in ("pandas", "polars"):
        X = np.array(X, order="F" if cell.container == "F" else "C")
        X.flags.writeable = False  # hessboost reads only a frozen array in place.
        return X
    names = column_names(cell)
    columns: dict[str, Any] = dict(zip(names, X.T.astype(np.float64, order="C"), strict=True))
    for column, count in category_counts(cell).items():
        codes = X[:, column].astype(int)
        if cell.container == "pandas":
            columns[names[column]] = pd.Categorical.from_codes(codes, range(count))
        else:
            words = [f"c{code}" for code in range(count)]
            columns[names[column]] = pl.Series(words, dtype=pl.Enum(words)).gather(codes)
    return pd.DataFrame(columns) if cell.container == "pandas" else pl.DataFrame(columns)


def _features(cell: Cell, rows: int, rng: np.random.Generator) -> tuple[Any, np.ndarray]:
    """Also gives the values on which the target depends. It rises with the first."""
    if cell.data == "sparse":  # By Zipf's law, so the first columns are the commonest.
        stored = rows * VALUES_A_SPARSE_ROW
        columns = ((cell.features + 1) ** rng.random(stored) - 1).astype(np.int32)
        starts = np.arange(rows + 1, dtype=np.int32) * VALUES_A_SPARSE_ROW
        values = 0.2 + rng.random(stored, np.float32)
        X = scipy.sparse.csr_matrix((values, columns, starts), (rows, cell.features))
        X.sum_duplicates()
        return X, X[:, :MOST_CAUSES].toarray()
    X = rng.standard_normal((rows, cell.features), np.float32)
    if cell.data == "missing":
        X[rng.random(X.shape, np.float32) < MISSING_SHARE] = np.nan
    causes = np.nan_to_num(X[:, :MOST_CAUSES])
    for column, count in category_counts(cell).items():
        codes = (count * rng.random(rows) ** 2).astype(int)  # Some are far commoner than others.
        X[:, column] = codes
        if column < MOST_CAUSES:
            causes[:, column] = rng.standard_normal(count)[codes]
    return X, causes


def _targets(cell: Cell, causes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    outputs = {"softmax": cell.classes, "several_targets": TARGETS}.get(cell.objective, 1)
    terms = np.sin(causes[:, 1:] + np.roll(causes[:, 1:], 1, axis=1))
    effects = rng.standard_normal((terms.shape[1], outputs), np.float32)
    signal = terms @ effects + np.tanh(causes[:, :1])
    signal = (signal - signal.mean(axis=0)) / signal.std(axis=0)
    if cell.objective == "softmax":
        y = (2 * signal + rng.gumbel(size=signal.shape)).argmax(axis=1)
        y[: FOLDS * outputs] = np.arange(FOLDS * outputs) % outputs  # No class may be absent.
        return y
    signal = signal.squeeze()
    if cell.objective in ("poisson", "tweedie"):
        counts = rng.poisson(np.exp(signal / 2))
        return rng.gamma(counts) if cell.objective == "tweedie" else counts.astype(float)
    if cell.objective == "gamma":
        return rng.gamma(4, np.exp(signal / 2))
    noisy = signal + rng.logistic(size=signal.shape) / 3
    if cell.objective in RANKING:
        grades = np.searchsorted(np.quantile(noisy, np.cumsum(GRADE_SHARES)[:-1]), noisy)
        return (grades >= RELEVANT_GRADE) * 1 if cell.objective == "map" else grades
    return (noisy > 0) * 1 if cell.objective == "logistic" else noisy
