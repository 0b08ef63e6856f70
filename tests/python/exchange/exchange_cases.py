"""Small models of the peers, and rows that try every edge of their splits."""

import functools
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pytest

from hornbeam import _core
from hornbeam._formats.trees import Trees

xgboost = pytest.importorskip("xgboost")
lightgbm = pytest.importorskip("lightgbm")
IS_RECENT = tuple(map(int, xgboost.__version__.split(".")[:2])) >= (3, 4)
ACCENTED = "é" if IS_RECENT else "e"  # Older versions of XGBoost garble it.

ROWS = 1500
FEW, MANY = 3, 4  # The categorical columns.
LEVELS = {FEW: 7, MANY: 400}
ODD_CODES = [-1, -0.5, -7, 0.5, 1.75, 2.99999999999, 7, 399.5, 400, 401, 1e4, 2**24, 1e12]


class Problem(NamedTuple):
    X: Any
    signal: Any

    def labels(self, kind: str) -> Any:
        signal = self.signal
        if kind == "classes":
            return np.digitize(signal, np.quantile(signal, [0.2, 0.6]))
        if kind == "targets":
            return np.column_stack([signal, 5 - signal * (self.X[:, 0] > 0)])
        if kind == "labels":
            return np.column_stack([signal > 0, self.X[:, 0] > 1]) * 1
        return {"real": signal + 3, "binary": (signal > 1) * 1, "positive": np.exp(signal / 4)}[
            kind
        ]


@functools.cache
def problem() -> Problem:
    """Column 0 is never missing, and column 2 is often zero."""
    random = np.random.default_rng(0)
    X = random.normal(size=(ROWS, 5)).astype(np.float32).astype(np.float64)
    X[:, 2] *= random.random(ROWS) < 0.5
    signal = X[:, 0] + np.sin(3 * X[:, 1]) + 2 * (X[:, 2] == 0) + random.normal(size=ROWS) / 3
    for column, levels in LEVELS.items():
        codes = random.permutation(ROWS) % levels
        X[:, column] = codes
        signal += random.normal(size=levels)[codes]
    for column, effect in ((1, 2), (FEW, -2), (MANY, 2)):
        is_missing = random.random(ROWS) < 0.1
        X[is_missing, column] = np.nan
        signal += effect * is_missing
    return Problem(X, signal)


def as_frame(X, reverse=False):
    """Strings and integers as categories, in an order that is not that of their codes."""
    frame = pd.DataFrame(X, columns=["a", "b", "c", "few", "many"])
    values = {FEW: ["z", ACCENTED, "a", "", "mm", "m", "B"], MANY: list(range(1000, 200, -2))}
    for column, categories in values.items():
        codes = np.nan_to_num(X[:, column], nan=-1).astype(int)
        own = pd.Categorical.from_codes(codes, categories)
        frame.isetitem(column, own.reorder_categories(categories[::-1]) if reverse else own)
    return frame


def edge_rows(ensemble, dtype=np.float64, odd_codes=ODD_CODES):
    """Training rows, in which cells are moved to thresholds, their neighbours and odd codes."""
    random = np.random.default_rng(1)
    X, trees = problem().X.astype(dtype), Trees.of(ensemble)
    for column in range(X.shape[1]):
        values = trees.threshold[(trees.feature == column) & ~trees.has_list]
        values = values[np.abs(values) < 1e30]
        near = [values.astype(kind) for kind in (np.float32, dtype)]
        near += [np.nextafter(own, own.dtype.type(to)) for own in near for to in (-np.inf, np.inf)]
        is_categorical = (trees.feature[trees.has_list] == column).any()
        choices = odd_codes if is_categorical else np.concatenate([*near, [0, 1e-36, -1e-36]])
        if len(choices):
            is_moved = random.random(ROWS) < 0.4
            X[is_moved, column] = random.choice(choices, is_moved.sum())
        X[random.random(ROWS) < 0.05, column] = np.nan
    return X


def raw_scores(ensemble, X):
    return _core.predict_plain(ensemble, X, _core.AnswerForm(_core.Scale.RAW), _core.Params())


def leaves(ensemble, X):
    found = np.empty((len(X), ensemble.rounds * ensemble.outputs), np.int32)
    ensemble.find_leaves(_core.Table(len(X), [X]), _core.Params(), found)
    return found


def without_numbers(ensemble, lookup):
    """As if it had been trained here."""
    arrays = Trees.of(ensemble).arrays()
    arrays["number"][:] = -1
    purpose = ensemble.task, ensemble.objective
    return _core.build_ensemble(arrays, lookup, *purpose, ensemble.features, ensemble.intercepts)


XGBOOST_TYPES = ["q", "q", "q", "c", "c"]


def xgboost_matrix(X, **more):
    types = None if hasattr(X, "columns") else more.pop("feature_types", XGBOOST_TYPES)
    return xgboost.DMatrix(X, feature_types=types, enable_categorical=True, nthread=1, **more)


def train_xgboost(labels="real", X=None, rounds=4, types=XGBOOST_TYPES, **params):
    X = problem().X if X is None else X
    more = {} if hasattr(X, "columns") else {"feature_types": types}
    data = xgboost_matrix(X, label=problem().labels(labels), **more)
    return xgboost.train({"nthread": 1, "max_depth": 4, "verbosity": 0} | params, data, rounds)


def train_lightgbm(labels="real", X=None, rounds=4, categorical=(FEW, MANY), **params):
    X = problem().X if X is None else X
    marked = "auto" if hasattr(X, "columns") else list(categorical)
    group = [50] * (ROWS // 50) if "rank" in params.get("objective", "") else None
    data = lightgbm.Dataset(X, problem().labels(labels), categorical_feature=marked, group=group)
    eager = {"min_data_per_group": 2, "cat_smooth": 1, "min_data_in_leaf": 3, "min_data_in_bin": 1}
    quiet = {"num_threads": 1, "verbose": -1, "num_leaves": 12, "max_bin": 511}
    return lightgbm.train(quiet | eager | params, data, rounds)
