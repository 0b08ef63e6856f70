"""`cv`."""

import importlib.util
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from hornbeam.compat._folds import Split, rows_of_groups, splits_from_tests
from hornbeam.compat._plan import Reading
from hornbeam.xgboost._arguments import keywords_by_position
from hornbeam.xgboost._booster import Booster, Function
from hornbeam.xgboost._dmatrix import DMatrix
from hornbeam.xgboost._training import plan_course
from hornbeam.xgboost.callback import TrainingCallback


class CVPack:
    """One fold. It passes on what it is asked to its booster, `bst`."""

    def __init__(self, dtrain: DMatrix, dtest: DMatrix, param: Any) -> None:
        self.dtrain, self.dtest = dtrain, dtest
        self.watchlist = [(dtrain, "train"), (dtest, "test")]
        self.bst = Booster(param, [dtrain, dtest])
        self.bst._learner.watch([dtrain, dtest])

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "bst"), name)

    def update(self, iteration: int, fobj: Function | None) -> None:
        self.bst.update(self.dtrain, iteration, fobj)

    def eval(self, iteration: int, feval: Function | None, output_margin: bool) -> str:
        return self.bst.eval_set(self.watchlist, iteration, feval, output_margin)


class _PackedBooster:
    """What callbacks get as the model. Settings go to every fold, and are read from the first."""

    best_iteration = Booster.best_iteration
    best_score = Booster.best_score

    def __init__(self, cvfolds: list[CVPack]) -> None:
        self.cvfolds = cvfolds

    def attr(self, key: str) -> str | None:
        return self.cvfolds[0].bst.attr(key)

    def num_boosted_rounds(self) -> int:
        return self.cvfolds[0].bst.num_boosted_rounds()

    def set_attr(self, **kwargs: Any) -> None:
        for fold in self.cvfolds:
            fold.bst.set_attr(**kwargs)

    def set_param(self, params: Any, value: Any = None) -> None:
        for fold in self.cvfolds:
            fold.bst.set_param(params, value)

    def _readings(self, feval: Function | None, margins: bool) -> list[tuple[str, Reading]]:
        return [
            reading
            for fold in self.cvfolds
            for reading in fold.bst._readings(fold.watchlist, feval, margins)
        ]


@keywords_by_position
def cv(
    params: Any,
    dtrain: DMatrix,
    num_boost_round: int = 10,
    *,
    nfold: int = 3,
    stratified: bool = False,
    folds: Any = None,
    metrics: Iterable[str] = (),
    obj: Function | None = None,
    maximize: bool | None = None,
    early_stopping_rounds: int | None = None,
    fpreproc: Function | None = None,
    as_pandas: bool = True,
    verbose_eval: bool | int | None = None,
    show_stdv: bool = True,
    seed: int = 0,
    callbacks: Sequence[TrainingCallback] | None = None,
    shuffle: bool = True,
    custom_metric: Function | None = None,
    feval: Function | None = None,
) -> Any:
    """Cross-validate, and return columns such as "test-rmse-mean" with a row for each round.

    `folds` is a scikit-learn splitter, or pairs of training and test indices. Otherwise the folds
    are XGBoost's for that seed, and keep queries whole. `metrics` replaces `eval_metric`.
    `fpreproc(dtrain, dtest, params)` returns the three as a fold should use them. After an early
    stop the rows end at the best round. Other arguments are as for `train`.
    """
    if not isinstance(dtrain, DMatrix):
        raise TypeError(f"dtrain must be a DMatrix; got {type(dtrain).__name__}")
    course = plan_course(
        *(callbacks, verbose_eval, early_stopping_rounds, maximize, obj, custom_metric, feval),
        is_cv=True,
        show_stdv=show_stdv,
    )
    splits = _splits(dtrain, nfold, stratified, folds, seed, shuffle)
    model = _PackedBooster([_fold(dtrain, split, params, metrics, fpreproc) for split in splits])
    course.before_training(model)
    results: Any = {}
    for epoch in range(num_boost_round):
        if course.before_iteration(model, epoch, dtrain, None):
            break
        for fold in model.cvfolds:
            fold.bst._add_round(fold.dtrain, epoch, obj, num_boost_round - epoch)
        stops = course.after_iteration(model, epoch, dtrain, None)
        for key, mean, deviation in course.aggregated_cv:
            results.setdefault(f"{key}-mean", []).append(mean)
            results.setdefault(f"{key}-std", []).append(deviation)
        if stops:
            end = int(model.attr("best_iteration") or epoch) + 1
            results = {key: column[:end] for key, column in results.items()}
            break
    for fold in model.cvfolds:
        fold.bst.reset()
    course.after_training(model)
    if as_pandas and importlib.util.find_spec("pandas"):
        import pandas as pd  # type: ignore[import-untyped]

        return pd.DataFrame(results)
    return results


def _splits(
    data: DMatrix, count: int, stratified: bool, folds: Any, seed: int, shuffle: bool
) -> list[Split]:
    if folds is None and stratified:
        from sklearn.model_selection import StratifiedKFold

        folds = StratifiedKFold(count, shuffle=True, random_state=seed)
    if hasattr(folds, "split"):
        folds = folds.split(X=data.get_label(), y=data.get_label())
    if folds is not None:
        if not (given := [(fold[0], fold[1]) for fold in folds]):
            raise ValueError("folds is empty")
        return given
    groups = data._rows.groups
    units = data.num_row() if groups is None else len(groups)
    if not 2 <= count <= units:
        raise ValueError(f"nfold must be from 2 to {units}; got {count}")
    order = np.random.RandomState(seed).permutation(units) if shuffle else np.arange(units)
    tests = np.array_split(order, count)
    return splits_from_tests(
        tests if groups is None else [rows_of_groups(groups, t) for t in tests]
    )


def _fold(
    data: DMatrix, split: Split, params: Any, metrics: Iterable[str], fpreproc: Function | None
) -> CVPack:
    pairs = list(params.items() if hasattr(params, "items") else params)
    named = [metrics] if isinstance(metrics, str) else list(metrics or ())
    own = {name: value for name, value in pairs if name != "eval_metric"}
    dtrain, dtest = map(data._take, split)
    if fpreproc is not None:
        dtrain, dtest, own = fpreproc(dtrain, dtest, own)
    named = named or [value for name, value in pairs if name == "eval_metric"]
    return CVPack(dtrain, dtest, [*own.items(), *(("eval_metric", name) for name in named)])
