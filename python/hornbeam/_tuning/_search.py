"""scikit-learn's searches, with fits that share their work."""

import time
from typing import Any, NoReturn

import numpy as np
from sklearn import model_selection
from sklearn.base import clone, is_classifier
from sklearn.utils import indexable
from sklearn.utils.validation import _check_method_params

from hornbeam._tuning._candidates import Candidate
from hornbeam._tuning._folds import Problem
from hornbeam._tuning._out_of_fold import OutOfFold, prediction_method
from hornbeam._tuning._scoring import PRE_DISPATCH, Scoreboard, check_options
from hornbeam._tuning._trials import run_trials


class _SharedFits:
    """Replaces a search's fit. Everything else is inherited from scikit-learn's class."""

    _run_trials = staticmethod(run_trials)

    def fit(self: Any, X: Any, y: Any = None, **params: Any) -> Any:
        """Score every candidate on every split, then refit the best.

        `params` go where scikit-learn's search sends them: to the estimator's fit, the scorer
        and, for `groups`, the splitter.
        """
        self._validate_params()
        check_options(self.pre_dispatch, self.error_score)
        candidates = [Candidate.of(self.estimator, each) for each in self._settings()]
        method = prediction_method(self.return_predictions, [each.last for each in candidates])
        scorer, metric = self._get_scorers()
        _require_a_best(method, metric)
        problem = self._read_problem(X, y, params)
        board = Scoreboard(
            problem,
            candidates,
            scoring=self.scoring,
            scorer=scorer,
            error_score=self.error_score,
            return_train_score=self.return_train_score,
            verbose=self.verbose,
        )
        out_of_fold = OutOfFold(problem, method) if method else None
        self._run_trials(problem, candidates, [board], self.n_jobs)
        records = board.finish()

        self.n_splits_ = len(problem.splits)
        self.multimetric_ = isinstance(records[0]["test_scores"], dict)
        settings = [each.params for each in candidates]
        results = self._format_results(settings, self.n_splits_, records)
        if self.multimetric_:
            self._check_refit_for_multimetric(records[0]["test_scores"])
            metric = self.refit
            _require_a_best(method, metric)
        if self.refit or not self.multimetric_:
            self._choose(results, metric)
        if out_of_fold:
            # Fitting the winner again costs less than predicting from every candidate.
            best = [candidates[self.best_index_]]
            self._run_trials(problem, best, [out_of_fold], self.n_jobs)
            self.best_predictions_ = out_of_fold.finish()
        if self.refit:
            self._refit(candidates[self.best_index_], problem)
        self.scorer_ = getattr(scorer, "_scorers", scorer)
        self.cv_results_ = results
        return self

    def set_callbacks(self, *callbacks: Any) -> NoReturn:
        """Refuse scikit-learn's callbacks, which expect each fit to be a task of its own."""
        raise TypeError(
            "hornbeam's searches do not run scikit-learn's callbacks; "
            "set verbose, or pass hornbeam's to fit as callbacks=[...]"
        )

    def _read_problem(self: Any, X: Any, y: Any, params: dict[str, Any]) -> Problem:
        X, y = indexable(X, y)
        routed = self._get_routed_params_for_fit(_check_method_params(X, params))
        cv = model_selection.check_cv(self.cv, y, classifier=is_classifier(self.estimator))
        splits = list(cv.split(X, y, **routed.splitter.split))
        if len(splits) != (promised := cv.get_n_splits(X, y, **routed.splitter.split)):
            raise ValueError(f"cv made {len(splits)} splits, but its get_n_splits says {promised}")
        return Problem(X, y, routed.estimator.fit, routed.scorer.score, splits)

    def _choose(self: Any, results: dict[str, Any], metric: str) -> None:
        self.best_index_ = best = self._select_best_index(self.refit, metric, results)
        self.best_params_ = results["params"][best]
        if not callable(self.refit):
            self.best_score_ = results[f"mean_test_{metric}"][best]

    def _refit(self, best: Candidate, problem: Problem) -> None:
        self.best_estimator_ = estimator = clone(best.whole)
        began = time.perf_counter()
        estimator.fit(problem.X, problem.y, **problem.fit_params)
        self.refit_time_ = time.perf_counter() - began
        if hasattr(estimator, "feature_names_in_"):
            self.feature_names_in_ = estimator.feature_names_in_


def _require_a_best(method: str | None, metric: Any) -> None:
    if method and not metric:
        raise ValueError("with several metrics, return_predictions needs refit to choose the best")


class GridSearchCV(_SharedFits, model_selection.GridSearchCV):  # type: ignore[misc]
    """scikit-learn's GridSearchCV for a hornbeam estimator, or a Pipeline that ends in one.

    The results are the same, and so are the parameters and attributes, apart from those below.

    Parameters
    ----------
    n_jobs : int, default=None
        Times the estimator's own n_jobs, the threads that the fits share.
    pre_dispatch : str, default="2*n_jobs"
        Any other value is refused.
    return_predictions : bool or str, default=False
        Whether to set best_predictions_. True means "predict"; "predict_proba" and
        "decision_function" name other methods.

    Attributes
    ----------
    best_predictions_ : array
        The best candidate's out-of-fold predictions, as from cross_val_predict.
    """

    def __init__(
        self,
        estimator: Any,
        param_grid: Any,
        *,
        scoring: Any = None,
        n_jobs: int | None = None,
        refit: Any = True,
        cv: Any = None,
        verbose: int = 0,
        pre_dispatch: int | str = PRE_DISPATCH,
        error_score: float | str = np.nan,
        return_train_score: bool = False,
        return_predictions: bool | str = False,
    ) -> None:
        super().__init__(
            estimator,
            param_grid,
            scoring=scoring,
            n_jobs=n_jobs,
            refit=refit,
            cv=cv,
            verbose=verbose,
            pre_dispatch=pre_dispatch,
            error_score=error_score,
            return_train_score=return_train_score,
        )
        self.return_predictions = return_predictions

    def _settings(self) -> list[dict[str, Any]]:
        return list(model_selection.ParameterGrid(self.param_grid))


class RandomizedSearchCV(_SharedFits, model_selection.RandomizedSearchCV):  # type: ignore[misc]
    """scikit-learn's RandomizedSearchCV for a hornbeam estimator, or a Pipeline that ends in one.

    It differs from scikit-learn's in the same ways as hornbeam.GridSearchCV.
    """

    def __init__(
        self,
        estimator: Any,
        param_distributions: Any,
        *,
        n_iter: int = 10,
        scoring: Any = None,
        n_jobs: int | None = None,
        refit: Any = True,
        cv: Any = None,
        verbose: int = 0,
        pre_dispatch: int | str = PRE_DISPATCH,
        random_state: Any = None,
        error_score: float | str = np.nan,
        return_train_score: bool = False,
        return_predictions: bool | str = False,
    ) -> None:
        super().__init__(
            estimator,
            param_distributions,
            n_iter=n_iter,
            scoring=scoring,
            n_jobs=n_jobs,
            refit=refit,
            cv=cv,
            verbose=verbose,
            pre_dispatch=pre_dispatch,
            random_state=random_state,
            error_score=error_score,
            return_train_score=return_train_score,
        )
        self.return_predictions = return_predictions

    def _settings(self) -> list[dict[str, Any]]:
        return list(
            model_selection.ParameterSampler(
                self.param_distributions, self.n_iter, random_state=self.random_state
            )
        )
