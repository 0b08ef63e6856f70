"""scikit-learn's cross_validate, with folds that train together."""

from typing import Any

import numpy as np
from sklearn import get_config
from sklearn.base import clone, is_classifier
from sklearn.metrics import check_scoring
from sklearn.model_selection import check_cv
from sklearn.utils import indexable
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping, process_routing

from hornbeam._tuning._candidates import Candidate
from hornbeam._tuning._folds import Problem
from hornbeam._tuning._out_of_fold import OutOfFold, prediction_method
from hornbeam._tuning._scoring import PRE_DISPATCH, Scoreboard, check_options
from hornbeam._tuning._trials import RunTrials, Trial, run_trials


def cross_validate(
    estimator: Any,
    X: Any,
    y: Any = None,
    *,
    groups: Any = None,
    scoring: Any = None,
    cv: Any = None,
    n_jobs: int | None = None,
    verbose: int = 0,
    params: dict[str, Any] | None = None,
    pre_dispatch: int | str = PRE_DISPATCH,
    return_train_score: bool = False,
    return_estimator: bool = False,
    return_indices: bool = False,
    return_predictions: bool | str = False,
    error_score: float | str = np.nan,
) -> dict[str, Any]:
    """scikit-learn's cross_validate for a hornbeam estimator, or a Pipeline that ends in one.

    The results are the same, and so are the parameters, apart from those below.

    Parameters
    ----------
    n_jobs : int, default=None
        Times the estimator's own n_jobs, the threads that the fits share.
    pre_dispatch : str, default="2*n_jobs"
        Any other value is refused.
    return_predictions : bool or str, default=False
        Whether to add "predictions", out of fold, as from cross_val_predict. True means
        "predict"; "predict_proba" and "decision_function" name other methods.
    """
    return validate_with(run_trials, **locals())


def validate_with(
    run: RunTrials,
    estimator: Any,
    X: Any,
    y: Any,
    *,
    groups: Any,
    scoring: Any,
    cv: Any,
    n_jobs: int | None,
    verbose: int,
    params: dict[str, Any] | None,
    pre_dispatch: int | str,
    return_train_score: bool,
    return_estimator: bool,
    return_indices: bool,
    return_predictions: bool | str,
    error_score: float | str,
) -> dict[str, Any]:
    check_options(pre_dispatch, error_score)
    candidates = [Candidate.of(estimator, {})]
    method = prediction_method(return_predictions, [candidates[0].last])
    scorer = check_scoring(estimator, scoring, raise_exc=error_score == "raise")
    problem = _read_problem(estimator, X, y, groups, params or {}, cv, scorer)
    board = Scoreboard(
        problem,
        candidates,
        scoring=scoring,
        scorer=scorer,
        error_score=error_score,
        return_train_score=return_train_score,
        verbose=verbose,
    )
    out_of_fold = OutOfFold(problem, method) if method else None
    estimators = _Estimators(candidates[0], len(problem.splits)) if return_estimator else None
    collectors = [each for each in (out_of_fold, board, estimators) if each]
    run(problem, candidates, collectors, n_jobs)
    results = _columns(board.finish())
    if estimators:
        results["estimator"] = estimators.by_split
    if return_indices:
        train, test = zip(*problem.splits, strict=True)
        results["indices"] = {"train": train, "test": test}
    if out_of_fold:
        results["predictions"] = out_of_fold.finish()
    return results


class _Estimators:
    only_predicts = False

    def __init__(self, candidate: Candidate, splits: int) -> None:
        self._unfitted = candidate.last
        self.by_split: list[Any] = [None] * splits

    def measure(self, trial: Trial) -> Any:
        fitted = trial.fitted
        return trial.fold.whole(clone(self._unfitted) if isinstance(fitted, Exception) else fitted)

    def enter(self, candidate: int, split: int, measured: Any) -> None:
        self.by_split[split] = measured


def _read_problem(
    estimator: Any, X: Any, y: Any, groups: Any, params: dict[str, Any], cv: Any, scorer: Any
) -> Problem:
    X, y = indexable(X, y)
    cv = check_cv(cv, y, classifier=is_classifier(estimator))
    if not get_config()["enable_metadata_routing"]:
        return Problem(X, y, params, {}, list(cv.split(X, y, groups=groups)))
    if groups is not None:
        raise ValueError('with metadata routing, pass groups as params={"groups": groups}')
    router = MetadataRouter(owner="cross_validate")
    for method, consumer in {"split": cv, "fit": estimator, "score": scorer}.items():
        mapping = MethodMapping().add(caller="fit", callee=method)
        router.add(method_mapping=mapping, **{method: consumer})
    routed = process_routing(router, "fit", **params)
    splits = list(cv.split(X, y, **routed["split"]["split"]))
    return Problem(X, y, routed["fit"]["fit"], routed["score"]["score"], splits)


def _columns(records: list[dict[str, Any]]) -> dict[str, Any]:
    rows = []
    for record in records:
        row = {name: record[name] for name in ("fit_time", "score_time")}
        for side in ("test", "train"):
            scores = record.get(f"{side}_scores", {})
            named = scores if isinstance(scores, dict) else {"score": scores}
            row |= {f"{side}_{name}": score for name, score in named.items()}
        rows.append(row)
    return {name: np.array([row[name] for row in rows]) for name in rows[0]}
