"""The estimators for each task."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from hornbeam._inputs._arrays import Array, as_array
from hornbeam._inputs._frames import is_pandas
from hornbeam.compat._matrix_answers import through_link
from hornbeam.xgboost import _inputs
from hornbeam.xgboost._arguments import keywords_by_position
from hornbeam.xgboost._booster import Function
from hornbeam.xgboost._dmatrix import DMatrix
from hornbeam.xgboost._model import XGBModel
from hornbeam.xgboost.callback import TrainingCallback


class XGBRegressor(RegressorMixin, XGBModel):  # type: ignore[misc]
    """Regression of one or several targets. `objective` may be a function of the labels and the
    margins that returns gradients and hessians. XGBModel has the other parameters."""

    _estimator_type = "regressor"

    @keywords_by_position
    def __init__(
        self, *, objective: str | Function | None = "reg:squarederror", **kwargs: Any
    ) -> None:
        super().__init__(objective=objective, **kwargs)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags


class XGBClassifier(ClassifierMixin, XGBModel):  # type: ignore[misc]
    """Classification, with labels 0, 1 and so on, or with a column of 0 and 1 for each label.
    XGBModel has the other parameters."""

    _estimator_type = "classifier"

    @keywords_by_position
    def __init__(
        self, *, objective: str | Function | None = "binary:logistic", **kwargs: Any
    ) -> None:
        super().__init__(objective=objective, **kwargs)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags

    @property
    def classes_(self) -> Array:
        check_is_fitted(self)
        return np.arange(self.n_classes_)

    def _task_params(self, y: Any) -> dict[str, Any]:
        found = np.unique(as_array(_inputs.collected(y)))
        if found.tolist() != list(range(len(found))):
            raise ValueError(
                f"the classes in `y` must be numbered from 0 to {len(found) - 1}, as LabelEncoder "
                f"does; got {found}"
            )
        self.n_classes_ = len(found)
        if len(found) > 2:
            objective = "multi:softmax" if self.objective == "multi:softmax" else "multi:softprob"
            return {"objective": objective, "num_class": len(found)}
        return {"objective": "binary:logistic"} if callable(self.objective) else {}

    def _decisions_from(self, responses: Array) -> Array:
        if responses.ndim == 1:
            is_class = self.objective == "multi:softmax"
            return responses.astype(np.int32) if is_class else (responses > 0.5).astype(np.int64)
        if self.n_classes_ != 2:
            classes: Array = responses.argmax(axis=1)
            return classes
        return (responses > 0.5).astype(np.float64)

    def predict_proba(
        self,
        X: Any,
        validate_features: bool = True,
        base_margin: Any = None,
        iteration_range: tuple[int, int] | None = None,
        ntree_limit: int | None = None,
    ) -> Array:
        """A column for each class, or for each label if a row may have several."""
        as_margins = self.objective == "multi:softmax"
        answers = self._inplace_answers(
            X, as_margins, validate_features, base_margin, iteration_range, ntree_limit
        )
        if as_margins:
            return through_link("softmax", answers).astype(np.float32)
        return answers if answers.ndim == 2 else np.array([1 - answers, answers]).T


class XGBRanker(XGBModel):
    """Ranking within queries. A pandas frame may hold their ids in a column named "qid".
    XGBModel has the other parameters."""

    _estimator_type = "ranker"

    @keywords_by_position
    def __init__(self, *, objective: str = "rank:ndcg", **kwargs: Any) -> None:
        if callable(objective):
            raise ValueError(
                "XGBRanker takes the name of an objective, such as rank:ndcg, and not a function"
            )
        if "rank:" not in objective:
            raise ValueError(f"XGBRanker needs an objective such as rank:ndcg; got {objective!r}")
        super().__init__(objective=objective, **kwargs)

    @keywords_by_position
    def fit(
        self,
        X: Any,
        y: Any,
        *,
        group: Any = None,
        qid: Any = None,
        sample_weight: Any = None,
        base_margin: Any = None,
        eval_set: Sequence[tuple[Any, Any]] | None = None,
        eval_group: Sequence[Any] | None = None,
        eval_qid: Sequence[Any] | None = None,
        verbose: bool | int | None = True,
        xgb_model: Any = None,
        sample_weight_eval_set: Sequence[Any] | None = None,
        base_margin_eval_set: Sequence[Any] | None = None,
        feature_weights: Any = None,
        eval_metric: Any = None,
        early_stopping_rounds: int | None = None,
        callbacks: Sequence[TrainingCallback] | None = None,
    ) -> Self:
        """As `XGBModel.fit`, with the sizes of consecutive queries in `group`, or each row's query
        in a sorted `qid`. Weights are one for each query."""
        return self._fit_booster(locals())

    def _without_queries(self, X: Any) -> Any:
        return X.drop(columns="qid") if _has_queries(X) else X

    def _labelled_dmatrix(self, data: Any, **info: Any) -> DMatrix:
        if _has_queries(data):
            if info.get("qid") is not None:
                raise ValueError("X has a column named `qid`, and `qid` is given too: drop one")
            info["qid"] = data["qid"]
        if info.get("qid") is None and info.get("group") is None:
            raise ValueError("a ranker needs to know the queries: pass `qid` or `group`")
        return super()._labelled_dmatrix(self._without_queries(data), **info)

    def score(self, X: Any, y: Any) -> float:
        """The last of `eval_metric`. X must be a frame with a column named "qid"."""
        if not _has_queries(X):
            raise ValueError(
                "score needs to know the queries: pass X as a frame with a column named `qid`"
            )
        evals = [(self._labelled_dmatrix(X, label=y), "eval")]
        _, custom = self._booster_params(self.eval_metric)
        return self.get_booster()._readings(evals, custom, True)[-1][1].value


def _has_queries(X: Any) -> bool:
    return is_pandas(X) and "qid" in getattr(X, "columns", ())


class _RandomForest(XGBModel):
    """One round, of `n_estimators` trees side by side."""

    @keywords_by_position
    def __init__(
        self,
        *,
        learning_rate: float = 1.0,
        subsample: float = 0.8,
        colsample_bynode: float = 0.8,
        reg_lambda: float = 1e-5,
        **kwargs: Any,
    ) -> None:
        warnings.warn(
            f"`{type(self).__name__}` is deprecated in XGBoost. A boosting estimator with "
            "`n_estimators=1` and `num_parallel_tree` does the same.",
            FutureWarning,
            stacklevel=2,
        )
        super().__init__(
            learning_rate=learning_rate,
            subsample=subsample,
            colsample_bynode=colsample_bynode,
            reg_lambda=reg_lambda,
            **kwargs,
        )
        self._refuse_callbacks({})

    def _refuse_callbacks(self, given: Mapping[str, Any]) -> None:
        for name in ("early_stopping_rounds", "callbacks"):
            if given.get(name) is not None or getattr(self, name) is not None:
                raise NotImplementedError(f"a random forest has one round, so it takes no `{name}`")

    def _fit_booster(self, given: Mapping[str, Any]) -> Self:
        self._refuse_callbacks(given)
        return super()._fit_booster(given)

    def get_xgb_params(self) -> dict[str, Any]:
        return super().get_xgb_params() | {"num_parallel_tree": super().get_num_boosting_rounds()}

    def get_num_boosting_rounds(self) -> int:
        return 1


class XGBRFRegressor(_RandomForest, XGBRegressor):
    """A random forest for regression."""


class XGBRFClassifier(_RandomForest, XGBClassifier):
    """A random forest for classification."""
