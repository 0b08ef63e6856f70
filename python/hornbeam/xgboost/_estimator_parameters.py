"""The parameters of XGBoost's estimators, as scikit-learn sees them."""

import functools
import inspect
from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from hornbeam.compat._parameter_table import drawn_seed
from hornbeam.xgboost._booster import Function
from hornbeam.xgboost.callback import TrainingCallback

_NOT_FOR_THE_BOOSTER = frozenset(
    {
        *("n_estimators", "early_stopping_rounds", "callbacks", "importance_type", "kwargs"),
        *("missing", "enable_categorical", "feature_types", "feature_weights"),
    }
)


class EstimatorParameters(BaseEstimator):  # type: ignore[misc]
    def __init__(
        self,
        *,
        max_depth: int | None = None,
        max_leaves: int | None = None,
        max_bin: int | None = None,
        grow_policy: str | None = None,
        learning_rate: float | None = None,
        n_estimators: int | None = None,
        verbosity: int | None = None,
        objective: str | Function | None = None,
        booster: str | None = None,
        tree_method: str | None = None,
        n_jobs: int | None = None,
        gamma: float | None = None,
        min_child_weight: float | None = None,
        max_delta_step: float | None = None,
        subsample: float | None = None,
        sampling_method: str | None = None,
        colsample_bytree: float | None = None,
        colsample_bylevel: float | None = None,
        colsample_bynode: float | None = None,
        reg_alpha: float | None = None,
        reg_lambda: float | None = None,
        scale_pos_weight: float | None = None,
        base_score: float | list[float] | None = None,
        random_state: Any = None,
        missing: float = np.nan,
        num_parallel_tree: int | None = None,
        monotone_constraints: Any = None,
        interaction_constraints: Any = None,
        importance_type: str | None = None,
        device: str | None = None,
        validate_parameters: bool | None = None,
        enable_categorical: bool = True,
        feature_types: Sequence[str] | None = None,
        feature_weights: Any = None,
        max_cat_to_onehot: int | None = None,
        max_cat_threshold: int | None = None,
        multi_strategy: str | None = None,
        eval_metric: Any = None,
        early_stopping_rounds: int | None = None,
        callbacks: Sequence[TrainingCallback] | None = None,
        **kwargs: Any,
    ) -> None:
        given = locals()
        for name in EstimatorParameters._get_param_names():
            setattr(self, name, given[name])
        if kwargs:
            self.kwargs = kwargs

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A pickle from an older XGBoost lacks the newer parameters."""
        EstimatorParameters.__init__(self)
        super().__setstate__(state)

    @classmethod
    @functools.cache
    def _get_param_names(cls) -> list[str]:
        """A subclass names some in its constructor, and passes the others on."""
        names = []
        for kind in cls.__mro__:
            if issubclass(kind, EstimatorParameters):
                _, *own = inspect.signature(kind.__init__).parameters.values()
                gatherers = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)
                names += sorted(each.name for each in own if each.kind not in gatherers)
        return list(dict.fromkeys(names))

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The constructor's arguments, with the extra keywords. A generator gives a new seed."""
        params: dict[str, Any] = super().get_params(deep) | (getattr(self, "kwargs", None) or {})
        params["random_state"] = drawn_seed(params["random_state"])
        return params

    def get_xgb_params(self) -> dict[str, Any]:
        """Those that are for the booster."""
        return {
            name: value
            for name, value in self.get_params().items()
            if name not in _NOT_FOR_THE_BOOSTER and not callable(value)
        }

    def get_num_boosting_rounds(self) -> int:
        return 100 if self.n_estimators is None else self.n_estimators
