"""Scoring trials as they end, into the records that scikit-learn's searches keep."""

import numbers
import time
import traceback
from collections.abc import Sequence
from typing import Any

from sklearn import get_config
from sklearn.metrics import get_scorer
from sklearn.metrics._scorer import _MultimetricScorer
from sklearn.model_selection._validation import (
    _insert_error_scores,
    _score,
    _warn_or_raise_about_fit_failures,
)

from hornbeam._estimators._estimator import Estimator
from hornbeam._tuning._candidates import Candidate
from hornbeam._tuning._folds import Problem, Rows
from hornbeam._tuning._trials import Trial

PRE_DISPATCH = "2*n_jobs"
_METRIC_SCORER = type(get_scorer("r2"))  # What make_scorer returns.


def check_options(pre_dispatch: Any, error_score: Any) -> None:
    if pre_dispatch != PRE_DISPATCH:
        raise ValueError(
            f"pre_dispatch must stay {PRE_DISPATCH!r}, because the fits share their data and no "
            f"copies are dispatched; got {pre_dispatch!r}. n_jobs limits the work"
        )
    if not (isinstance(error_score, numbers.Real) or error_score == "raise"):
        raise ValueError(f'error_score must be a number or "raise"; got {error_score!r}')


class Scoreboard:
    def __init__(
        self,
        problem: Problem,
        candidates: Sequence[Candidate],
        *,
        scoring: Any,
        scorer: Any,
        error_score: Any,
        return_train_score: bool,
        verbose: int,
    ) -> None:
        """`scorer` is what scikit-learn made of `scoring`."""
        self._candidates, self._splits = candidates, len(problem.splits)
        self._scorer, self._error_score, self._verbose = scorer, error_score, verbose
        self._raising_scorer = scorer
        if isinstance(scorer, _MultimetricScorer):
            self._raising_scorer = _MultimetricScorer(scorers=scorer._scorers, raise_exc=True)
        self._sides = ("test", "train") if return_train_score else ("test",)
        self._records: list[dict[str, Any]] = [{}] * (len(candidates) * self._splits)
        if not self._records:
            raise ValueError(
                "there is nothing to fit: cv has no splits, or there are no candidates"
            )
        # With routing, Pipeline.score renames metadata and hands it to the earlier steps too.
        is_routed = bool(get_config()["enable_metadata_routing"] and problem.score_params)
        self.only_predicts = _only_predicts(scoring, is_routed)
        if verbose > 0:
            print(f"Scoring {len(candidates)} candidates on {self._splits} folds")

    def measure(self, trial: Trial) -> dict[str, Any]:
        record: dict[str, Any] = {"fit_time": trial.seconds, "score_time": 0.0, "fit_error": None}
        if isinstance(trial.fitted, Exception):
            # A lack of memory says nothing about the candidate, and must not change the winner.
            if self._error_score == "raise" or isinstance(trial.fitted, MemoryError):
                raise trial.fitted
            record["fit_error"] = "".join(traceback.format_exception(trial.fitted))
            record |= {f"{side}_scores": self._error_score for side in self._sides}
        else:
            began = time.perf_counter()
            record["test_scores"] = self._score(trial.fitted, trial.fold.test)
            record["score_time"] = time.perf_counter() - began
            if "train" in self._sides:
                record["train_scores"] = self._score(trial.fitted, trial.fold.train)
        return record

    def enter(self, candidate: int, split: int, measured: dict[str, Any]) -> None:
        self._records[candidate * self._splits + split] = measured
        if self._verbose > 1:
            print(self._describe(candidate, split, measured), flush=True)

    def finish(self) -> list[dict[str, Any]]:
        """Return the records by candidate, then by split."""
        _warn_or_raise_about_fit_failures(self._records, self._error_score)
        _insert_error_scores(self._records, self._error_score)
        return self._records

    def _score(self, last: Estimator, rows: Rows) -> Any:
        estimator, X, y = rows.view(last, self.only_predicts)
        try:
            return _score(estimator, X, y, self._raising_scorer, rows.score_params, "raise")
        except Exception as error:
            if self._error_score == "raise" or isinstance(error, MemoryError):
                raise
        estimator, X, y = rows.view(last, self.only_predicts)
        return _score(estimator, X, y, self._scorer, rows.score_params, self._error_score)

    def _describe(self, candidate: int, split: int, record: dict[str, Any]) -> str:
        params = self._candidates[candidate].params
        parts = [f"{name}={params[name]}" for name in sorted(params)]
        if record["fit_error"]:
            parts.append("failed")
        elif self._verbose > 2:
            parts += [f"{side} score {record[f'{side}_scores']}" for side in self._sides]
        parts.append(f"{record['fit_time'] + record['score_time']:.3f} s")
        return f"[CV {split + 1}/{self._splits}] END {', '.join(parts)}"


def _only_predicts(scoring: Any, is_routed: bool) -> bool:
    """Whether the scorers cannot tell a pipeline from its last step on transformed rows."""
    if isinstance(scoring, dict):
        return all(_only_predicts(each, is_routed) for each in scoring.values())
    if scoring is None:
        return not is_routed
    return not callable(scoring) or type(scoring) is _METRIC_SCORER
