"""Seeded data and parameters, and the bytes that a fit on them gives."""

import hashlib
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path
from typing import NamedTuple

import numpy as np

import hornbeam


def wavy(rows=300, seed=0):
    """Four features and a noiseless target whose standard deviation is near 1."""
    X = np.random.default_rng(seed).uniform(-2, 2, (rows, 4))
    return X, 0.6 * X[:, 0] + np.cos(2 * X[:, 1]) + 0.15 * X[:, 2] * X[:, 3]


def classed(classes, rows=300, seed=0):
    """The same features, with the target cut into equally common classes."""
    X, y = wavy(rows, seed)
    return X, y.argsort().argsort() * classes // rows


def groups(sizes):
    """One feature that holds shuffled group numbers, and those numbers."""
    group = np.random.default_rng(0).permutation(np.repeat(np.arange(len(sizes)), sizes))
    return group[:, None].astype(float), group


def rmse(got, want):
    return np.sqrt(np.mean((got - want) ** 2))


def saved_bytes(model):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model")
        model.save_model(path)
        return path.read_bytes()


def run_python(source, **options):
    """Runs a program that can import this module in a new interpreter, and returns its output."""
    preamble = f"import sys; sys.path.append({str(Path(__file__).parent)!r})\n"
    command = [sys.executable, "-c", preamble + textwrap.dedent(source)]
    result = subprocess.run(command, capture_output=True, text=True, timeout=300, **options)
    assert result.returncode == 0, f"exit status {result.returncode}\n{result.stderr}"
    return result.stdout.strip()


class Problem(NamedTuple):
    kind: type
    params: dict
    fit_arguments: dict
    unseen: np.ndarray

    def outcome(self, **speed_params):
        """Digests of all that must not depend on where or how the model is trained."""
        model = self.kind(**self.params, **speed_params).fit(**self.fit_arguments)
        parts = {
            "file": saved_bytes(model),
            "losses": repr((model.evals_result_, model.best_iteration_)).encode(),
        }
        for method in ("predict", "predict_proba", "decision_function"):
            if hasattr(model, method):
                parts[method] = getattr(model, method)(self.unseen).tobytes()
        return {name: hashlib.sha256(part).hexdigest() for name, part in parts.items()}


def _pick(rng, *choices):
    return choices[rng.integers(len(choices))]


def _random_column(rng, rows):
    values = _pick(
        rng,
        rng.normal(size=rows),
        rng.normal(size=rows),
        rng.lognormal(0, 4, rows),
        rng.integers(rng.integers(2, 40), size=rows) * 1.0,
        (rng.random(rows) < 0.02) * 1.0,
        np.full(rows, 3.0),
    )
    values[rng.random(rows) < _pick(rng, 0, 0, 0.05, 0.7)] = np.nan
    values[rng.random(rows) < _pick(rng, 0, 0, 0, 0.01)] = _pick(rng, np.inf, -np.inf)
    return values


def _random_params(rng):
    return {
        "n_estimators": int(rng.integers(2, 20)),
        "learning_rate": _pick(rng, 0.1, 0.3, 1.0),
        **_pick(
            rng,
            {"max_depth": int(rng.integers(1, 9))},
            {"max_depth": int(rng.integers(1, 9))},
            {"max_depth": None, "n_estimators": 2},
            {"max_leaves": int(rng.integers(2, 70))},
            {"max_leaves": int(rng.integers(2, 70)), "max_depth": int(rng.integers(2, 7))},
        ),
        "min_child_weight": _pick(rng, "auto", "auto", 0, 2.0),
        "min_samples_leaf": _pick(rng, 1, 1, 7),
        "min_split_gain": _pick(rng, 0, 0, 0.05),
        "reg_lambda": _pick(rng, "auto", 0, 10.0),
        "reg_alpha": _pick(rng, 0, 0, 0.3),
        "max_delta_step": _pick(rng, 0, 0, 0.7),
        "max_bin": _pick(rng, 256, 256, 256, 2, 17, 1023),
        "subsample": _pick(rng, 1, 1, 0.6),
        "colsample_bytree": _pick(rng, 1, 1, 0.5),
        "random_state": int(rng.integers(2**40)),
    }


def random_problem(seed, most_rows):
    """Regression, binary and multiclass problems take turns as the seed counts up."""
    rng = np.random.default_rng(seed)
    rows = int(rng.integers(50, _pick(rng, 300, most_rows, most_rows)))
    total = rows + rows // 3
    X = np.column_stack([_random_column(rng, total) for _ in range(_pick(rng, 2, 7, 19, 37))])
    y = np.tanh(np.nan_to_num(X, nan=0.5)) @ rng.normal(size=X.shape[1])
    y += rng.normal(0, 0.3, total)
    classes = (0, 2, int(rng.integers(3, 6)))[seed % 3]
    if classes:
        y = y.argsort().argsort() * classes // total
        y[:classes] = range(classes)
    else:
        y[0] *= _pick(rng, 1, 1, 1e10)
        y = y * _pick(rng, 1, 1, 1e20) + _pick(rng, 0, 1e9)
    X = np.asarray(X, _pick(rng, np.float32, np.float64), order=_pick(rng, "C", "F"))
    weights = _pick(rng, None, None, rng.integers(4, size=total), rng.lognormal(0, 5, total))
    train_weights, valid_weights = (None, None) if weights is None else np.split(weights, [rows])

    params = _random_params(rng)
    fit_arguments = {"X": X[:rows], "y": y[:rows], "sample_weight": train_weights}
    if rng.random() < 0.6:
        params["early_stopping_rounds"] = _pick(rng, None, 1, 3)
        fit_arguments["eval_set"] = [(X[rows:], y[rows:])]
        fit_arguments["sample_weight_eval_set"] = [valid_weights]
    kind = hornbeam.Classifier if classes else hornbeam.Regressor
    return Problem(kind, params, fit_arguments, X[rows:])
