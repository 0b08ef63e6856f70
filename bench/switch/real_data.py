"""Fits each peer's default estimator and its drop-in on the shared data, and compares their losses.

Text columns become pandas categories. Each is told only the objective for counts. A seed draws the
split.
"""

import argparse
import importlib
import time
from contextlib import closing
from functools import partial
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bench.isolation import Worker
from bench.options import add_threads
from bench.report import describe_machine, markdown_table, progress
from bench.tasks import KINDS, Task, load_task, text_columns

ESTIMATORS = {"classes": "Classifier", "ranking": "Ranker"}
PREFIXES = {"xgboost": "XGB", "lightgbm": "LGBM"}
POISSON = {"xgboost": "count:poisson", "lightgbm": "poisson"}


class Result(NamedTuple):
    loss: float
    seconds: float


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", nargs="+", choices=KINDS, default=list(KINDS))
    parser.add_argument("--peers", nargs="+", choices=PREFIXES, default=list(PREFIXES))
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2], help="default: 0 1 2")
    add_threads(parser)
    options = parser.parse_args()
    rows = [[name] for name in [*options.tasks, "mean", "median"]]
    header = ["data"]
    for peer in options.peers:
        ours, theirs = (_results(module, options) for module in (f"hornbeam.{peer}", peer))
        losses = [own.loss / other.loss for own, other in zip(ours, theirs, strict=True)]
        leads = [other.seconds / own.seconds for own, other in zip(ours, theirs, strict=True)]
        for ratios in (losses, leads):
            ratios += [fmean(ratios), float(np.median(ratios))]
        for row, loss, lead in zip(rows, losses, leads, strict=True):
            row += [f"{loss:.3f}", f"{lead:.1f}x"]
        header += [f"loss / {peer}'s", "lead"]
    print(f"{describe_machine(options.threads, 'cpu')}; means over seeds {options.seeds}.\n")
    print(markdown_table(header, rows))


def _results(module: str, options: argparse.Namespace) -> list[Result]:
    means = []
    with closing(Worker(options.threads)) as worker:
        for name in options.tasks:
            found = [worker.run(partial(_fit, module, name, seed)) for seed in options.seeds]
            if failures := [each for each in found if isinstance(each, str)]:
                raise SystemExit(f"{module} on {name}: {failures[0]}")
            means.append(Result(*np.mean(found, axis=0)))
            progress(f"{module:18} {name:19} {means[-1].seconds:6.2f} s  loss {means[-1].loss:.5g}")
    return means


def _fit(module: str, name: str, seed: int) -> Result:
    task, peer = load_task(name, seed), module.removeprefix("hornbeam.")
    X, X_test = _with_categories(task)
    kind = PREFIXES[peer] + ESTIMATORS.get(task.kind, "Regressor")
    params: dict[str, Any] = {"verbose": -1} if peer == "lightgbm" else {}
    if task.kind == "counts":
        params["objective"] = POISSON[peer]
    model = getattr(importlib.import_module(module), kind)(**params)
    more = {} if task.train.qid is None else {"group": np.unique_counts(task.train.qid).counts}
    start = time.perf_counter()
    model.fit(X, task.train.y, sample_weight=task.train.weight, **more)
    seconds = time.perf_counter() - start
    predicted = model.predict_proba(X_test) if task.kind == "classes" else model.predict(X_test)
    return Result(task.loss(predicted), seconds)


def _with_categories(task: Task) -> tuple[pd.DataFrame, pd.DataFrame]:
    """XGBoost refuses a category that training's frame did not declare, so both declare all."""
    both = pd.concat([task.train.X, task.test.X], ignore_index=True)
    both = both.astype(dict.fromkeys(text_columns(both), "category"))
    both.columns = [f"x{column}" for column in range(both.shape[1])]
    return both[: len(task.train.y)], both[len(task.train.y) :]


if __name__ == "__main__":
    main()
