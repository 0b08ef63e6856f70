"""cv, and the boosters of its folds."""

import json
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, Self

import numpy as np

from hornbeam import _core
from hornbeam.compat import _folds
from hornbeam.compat._plan import Reading
from hornbeam.lightgbm import _older_arguments, _rounds, _spellings
from hornbeam.lightgbm._booster import Booster
from hornbeam.lightgbm._callbacks import Callback
from hornbeam.lightgbm._dataset import Dataset, check_dataset
from hornbeam.lightgbm._results import EvalResult
from hornbeam.lightgbm._session import Metrics, Objective

Preprocessor = Callable[[Dataset, Dataset, dict[str, Any]], tuple[Dataset, Dataset, dict[str, Any]]]


class CVBooster:
    """A booster for each fold. Any other method of Booster gives a list of their answers."""

    def __init__(self, model_file: str | Path | None = None) -> None:
        self.boosters: list[Booster] = []
        self.best_iteration = -1
        if model_file is not None:
            self.model_from_string(Path(model_file).read_text())

    def __getattr__(self, name: str) -> Callable[..., list[Any]]:
        if name.startswith("_"):
            raise AttributeError(f"'CVBooster' object has no attribute {name!r}")
        return lambda *args, **kwargs: [
            getattr(booster, name)(*args, **kwargs) for booster in self.boosters
        ]

    def model_from_string(self, model_str: str) -> Self:
        saved = json.loads(model_str)
        self.boosters = [Booster(model_str=text) for text in saved["boosters"]]
        self.best_iteration = saved["best_iteration"]
        return self

    def model_to_string(
        self,
        num_iteration: int | None = None,
        start_iteration: int = 0,
        importance_type: str = "split",
    ) -> str:
        texts = [
            booster.model_to_string(num_iteration, start_iteration, importance_type)
            for booster in self.boosters
        ]
        return json.dumps({"boosters": texts, "best_iteration": self.best_iteration})

    def save_model(
        self,
        filename: str | Path,
        num_iteration: int | None = None,
        start_iteration: int = 0,
        importance_type: str = "split",
    ) -> Self:
        text = self.model_to_string(num_iteration, start_iteration, importance_type)
        _core.write_file(filename, text.encode())
        return self


def cv(
    params: dict[str, Any],
    train_set: Dataset,
    num_boost_round: int = 100,
    folds: Any = None,
    nfold: int = 5,
    stratified: bool = True,
    shuffle: bool = True,
    metrics: str | list[str] | None = None,
    feval: Metrics = None,
    init_model: str | Path | Booster | None = None,
    fpreproc: Preprocessor | None = None,
    seed: int = 0,
    callbacks: list[Callback] | None = None,
    eval_train_metric: bool = False,
    return_cvbooster: bool = False,
    *,
    fobj: Objective | None = None,
    feature_name: Any = "auto",
    categorical_feature: Any = "auto",
    early_stopping_rounds: int | None = None,
    verbose_eval: bool | int | None = None,
    show_stdv: bool | None = None,
) -> dict[str, Any]:
    """Cross-validate, as lightgbm.cv does. The keyword-only arguments are LightGBM 3's.

    Returns a list by round under keys such as "valid l2-mean" and "valid l2-stdv".
    """
    check_dataset("the train_set of cv", train_set)
    is_older = _older_arguments.any_given(
        fobj, feature_name, categorical_feature, early_stopping_rounds, verbose_eval, show_stdv
    )
    params, fobj = _rounds.settle(params, num_boost_round, fobj)
    if is_older:
        fobj, feval = _older_arguments.fed_flat_scores([fobj, feval])
    if metrics is not None:
        params = {**_spellings.without("metric", params), "metric": metrics}
    older = _older_arguments.callbacks_for(
        params, verbose_eval or False, early_stopping_rounds, show_stdv=show_stdv is not False
    )
    train_set.set_feature_name(feature_name).set_categorical_feature(categorical_feature)
    model = CVBooster()
    with train_set._trying_params(params):
        for rows in _splits(train_set.construct(), params, folds, nfold, stratified, shuffle, seed):
            fold = _fold(train_set, rows, params, fpreproc, init_model, eval_train_metric)
            model.boosters.append(fold)
    curves: dict[str, Any] = _older_arguments.OlderResults() if is_older else {}

    def advance(rounds_left: int) -> list[EvalResult]:
        results = _advance_all(model.boosters, fobj, feval, rounds_left)
        for set_name, name, mean, _, deviation in results:
            curves.setdefault(f"{set_name} {name}-mean", []).append(mean)
            curves.setdefault(f"{set_name} {name}-stdv", []).append(deviation)
        return results

    best, _ = _rounds.run(model, params, [*(callbacks or ()), *older], 0, advance)
    for booster in model.boosters:
        booster._pause()
    if best is not None:
        _end_at(best, model, curves)
    if return_cvbooster:
        curves["cvbooster"] = model
    return curves


def _fold(
    data: Dataset,
    rows: _folds.Split,
    params: dict[str, Any],
    preprocess: Preprocessor | None,
    init_model: str | Path | Booster | None,
    measures_training: bool,
) -> Booster:
    training, valid = map(data.subset, rows)
    if preprocess is not None:
        training, valid, params = preprocess(training, valid, params.copy())
    booster = Booster(params, training)
    booster._continue_from(init_model)
    if measures_training:
        booster.add_valid(training, "train")
    return booster.add_valid(valid, "valid")


def _advance_all(
    boosters: list[Booster], fobj: Objective | None, feval: Metrics, rounds_left: int
) -> list[EvalResult]:
    for booster in boosters:
        booster._advance(fobj, rounds_left)
    readings = [
        (result.dataset_name, Reading(*result[1:4]))
        for booster in boosters
        for result in booster.eval_valid(feval)
    ]
    return [EvalResult(*summary) for summary in _folds.summarise(readings)]


def _end_at(best: int, model: CVBooster, curves: dict[str, Any]) -> None:
    model.best_iteration = best
    for booster in model.boosters:
        booster.best_iteration = booster._first_iteration + best
    for curve in curves.values():
        del curve[best:]


def _splits(
    data: Dataset,
    params: dict[str, Any],
    folds: Any,
    count: int,
    stratified: bool,
    shuffle: bool,
    seed: int,
) -> Iterable[_folds.Split]:
    rows = np.arange(data.num_data())
    queries = data._rows().queries()
    if folds is None and _spellings.ranks(params):
        from sklearn.model_selection import GroupKFold

        folds = GroupKFold(count)
    elif folds is None and stratified:
        from sklearn.model_selection import StratifiedKFold

        splitter = StratifiedKFold(count, shuffle=shuffle, random_state=seed if shuffle else None)
        return list(splitter.split(rows, data.get_label()))
    elif folds is None:
        order = np.random.RandomState(seed).permutation(len(rows)) if shuffle else rows
        return _folds.splits_from_tests(np.array_split(order, count))
    if hasattr(folds, "split"):
        groups = np.zeros_like(rows) if queries is None else queries
        return list(folds.split(X=rows, y=data.get_label(), groups=groups))
    if not hasattr(folds, "__iter__"):
        raise AttributeError(
            "folds must have a split method, or give pairs of training and test rows; got "
            f"{type(folds).__name__}"
        )
    return list(folds)
