"""The regressor, the classifier and the ranker."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.preprocessing import LabelEncoder
from sklearn.utils import assert_all_finite
from sklearn.utils.multiclass import check_classification_targets

from hornbeam._inputs._arrays import Array
from hornbeam.lightgbm import _spellings
from hornbeam.lightgbm._callbacks import Callback
from hornbeam.lightgbm._estimator import LGBMModel, take_over
from hornbeam.lightgbm._messages import log_warning


def _arguments(own: dict[str, Any]) -> dict[str, Any]:
    """A fit's locals(), for LGBMModel.fit. Each estimator spells out the arguments it takes,
    because scikit-learn routes metadata by the signature."""
    return {name: value for name, value in own.items() if name not in ("self", "__class__")}


class LGBMRegressor(RegressorMixin, LGBMModel):  # type: ignore[misc]
    """LightGBM's regressor."""

    def fit(  # type: ignore[override]
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        init_score: Any = None,
        eval_set: Any = None,
        eval_names: list[str] | None = None,
        eval_sample_weight: Any = None,
        eval_init_score: Any = None,
        eval_metric: Any = None,
        feature_name: Any = "auto",
        categorical_feature: Any = "auto",
        callbacks: list[Callback] | None = None,
        init_model: Any = None,
        *,
        eval_X: Any = None,
        eval_y: Any = None,
        early_stopping_rounds: int | None = None,
        verbose: bool | int | None = None,
    ) -> Self:
        return super().fit(**_arguments(locals()))

    def _defaults(self) -> tuple[str, str]:
        return "regression", "l2"


class LGBMClassifier(ClassifierMixin, LGBMModel):  # type: ignore[misc]
    """LightGBM's classifier, for labels of any type."""

    def fit(  # type: ignore[override]
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        init_score: Any = None,
        eval_set: Any = None,
        eval_names: list[str] | None = None,
        eval_sample_weight: Any = None,
        eval_class_weight: Any = None,
        eval_init_score: Any = None,
        eval_metric: Any = None,
        feature_name: Any = "auto",
        categorical_feature: Any = "auto",
        callbacks: list[Callback] | None = None,
        init_model: Any = None,
        *,
        eval_X: Any = None,
        eval_y: Any = None,
        early_stopping_rounds: int | None = None,
        verbose: bool | int | None = None,
    ) -> Self:
        return super().fit(**_arguments(locals()))

    def predict(
        self,
        X: Any,
        raw_score: bool = False,
        start_iteration: int = 0,
        num_iteration: int | None = None,
        pred_leaf: bool = False,
        pred_contrib: bool = False,
        validate_features: bool = False,
        **kwargs: Any,
    ) -> Any:
        """Labels, unless something else is asked for or the objective is custom."""
        answer = self.predict_proba(
            X,
            raw_score=raw_score,
            start_iteration=start_iteration,
            num_iteration=num_iteration,
            pred_leaf=pred_leaf,
            pred_contrib=pred_contrib,
            validate_features=validate_features,
            **kwargs,
        )
        if raw_score or pred_leaf or pred_contrib or callable(self._objective):
            return answer
        return self.classes_[answer.argmax(axis=1)]

    def predict_proba(
        self,
        X: Any,
        raw_score: bool = False,
        start_iteration: int = 0,
        num_iteration: int | None = None,
        pred_leaf: bool = False,
        pred_contrib: bool = False,
        validate_features: bool = False,
        **kwargs: Any,
    ) -> Any:
        """A column for each class, unless something else is asked for."""
        options = (start_iteration, num_iteration, pred_leaf, pred_contrib, validate_features)
        answer = super().predict(X, raw_score, *options, **kwargs)
        if raw_score or pred_leaf or pred_contrib:
            return answer
        if callable(self._objective):
            log_warning(
                "Cannot compute class probabilities or labels due to the usage of customized "
                "objective function.\nReturning raw scores instead."
            )
            return answer
        return answer if answer.ndim == 2 else np.array([1 - answer, answer]).T

    def decision_function(
        self,
        X: Any,
        *,
        start_iteration: int = 0,
        num_iteration: int | None = None,
        validate_features: bool = False,
        **kwargs: Any,
    ) -> Any:
        """Raw scores."""
        rounds = (start_iteration, num_iteration)
        return super().predict(X, True, *rounds, validate_features=validate_features, **kwargs)

    @property
    def classes_(self) -> Array:
        self._fitted("classes")
        return self._classes

    @property
    def n_classes_(self) -> int:
        return len(self.classes_)

    def _learn_labels(self, y: Any) -> Any:
        assert_all_finite(np.asarray(y), input_name="y")
        check_classification_targets(np.asarray(y))
        self._le = LabelEncoder()
        labels = self._le.fit_transform(np.asarray(y))
        self._classes: Array = self._le.classes_
        self._n_classes = len(self._classes)
        return labels

    def _encode(self, y: Any) -> Any:
        return self._le.transform(np.asarray(y))

    def _defaults(self) -> tuple[str, str]:
        if self._n_classes > 2:
            return "multiclass", "multi_logloss"
        return "binary", "binary_logloss"

    def _metric_name(self, name: str) -> str:
        plain = name.removeprefix("binary_").removeprefix("multi_")
        if plain not in ("logloss", "error"):
            return name
        has_many = self._n_classes > 2 or _spellings.is_multiclass(self._objective)
        return f"multi_{plain}" if has_many else f"binary_{plain}"

    def _booster_params(self) -> dict[str, Any]:
        params = super()._booster_params()
        if self._n_classes <= 2:
            return params
        return {**_spellings.without("num_class", params), "num_class": self._n_classes}


class LGBMRanker(LGBMModel):
    """LightGBM's ranker. `group` has the sizes of consecutive queries."""

    def fit(  # type: ignore[override]
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        init_score: Any = None,
        group: Any = None,
        eval_set: Any = None,
        eval_names: list[str] | None = None,
        eval_sample_weight: Any = None,
        eval_init_score: Any = None,
        eval_group: Any = None,
        eval_metric: Any = None,
        eval_at: Sequence[int] = (1, 2, 3, 4, 5),
        feature_name: Any = "auto",
        categorical_feature: Any = "auto",
        callbacks: list[Callback] | None = None,
        init_model: Any = None,
        *,
        eval_X: Any = None,
        eval_y: Any = None,
        early_stopping_rounds: int | None = None,
        verbose: bool | int | None = None,
    ) -> Self:
        arguments = _arguments(locals())
        if group is None:
            raise ValueError("a ranker needs the sizes of its queries: pass group")
        if eval_group is None and not (eval_set is None and eval_X is None and eval_y is None):
            raise ValueError("a ranker needs the queries of its validation sets: pass eval_group")
        self._eval_at = arguments.pop("eval_at")
        return super().fit(**arguments)

    def _defaults(self) -> tuple[str, str]:
        return "lambdarank", "ndcg"

    def _booster_params(self) -> dict[str, Any]:
        params = super()._booster_params()
        params["eval_at"] = take_over("eval_at", params, self._eval_at)
        return params
