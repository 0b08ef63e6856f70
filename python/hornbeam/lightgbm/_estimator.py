"""LGBMModel: what the three estimators share."""

import inspect
from collections.abc import Callable
from typing import Any, Self

import joblib
import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_array, check_X_y

from hornbeam._inputs._arrays import READABLE_TYPES, Array
from hornbeam.compat._parameter_table import drawn_seed
from hornbeam.lightgbm import _fit_inputs, _older_arguments, _spellings
from hornbeam.lightgbm._callbacks import Callback, History, record_evaluation
from hornbeam.lightgbm._dataset import Dataset
from hornbeam.lightgbm._fitted_attributes import FittedAttributes
from hornbeam.lightgbm._messages import log_warning

_NOT_FOR_THE_BOOSTER = ("objective", "importance_type", "n_estimators", "class_weight", "silent")
_ANY_MATRIX: dict[str, Any] = {"accept_sparse": True, "ensure_all_finite": False}


class LGBMModel(FittedAttributes, BaseEstimator):  # type: ignore[misc]
    """LightGBM's scikit-learn interface. Any other parameter of LightGBM's may be a keyword."""

    _other_params: tuple[str, ...] = ()  # The names that set_params has set.

    def __init__(
        self,
        *,
        boosting_type: str = "gbdt",
        num_leaves: int = 31,
        max_depth: int = -1,
        learning_rate: float = 0.1,
        n_estimators: int = 100,
        subsample_for_bin: int = 200000,
        objective: str | Callable[..., Any] | None = None,
        class_weight: dict[Any, float] | str | None = None,
        min_split_gain: float = 0.0,
        min_child_weight: float = 0.001,
        min_child_samples: int = 20,
        subsample: float = 1.0,
        subsample_freq: int = 0,
        colsample_bytree: float = 1.0,
        reg_alpha: float = 0.0,
        reg_lambda: float = 0.0,
        random_state: int | np.random.RandomState | np.random.Generator | None = None,
        n_jobs: int | None = None,
        importance_type: str = "split",
        **kwargs: Any,
    ) -> None:
        self.boosting_type = boosting_type
        self.num_leaves = num_leaves
        self.max_depth = max_depth
        self.learning_rate = learning_rate
        self.n_estimators = n_estimators
        self.subsample_for_bin = subsample_for_bin
        self.objective = objective
        self.class_weight = class_weight
        self.min_split_gain = min_split_gain
        self.min_child_weight = min_child_weight
        self.min_child_samples = min_child_samples
        self.subsample = subsample
        self.subsample_freq = subsample_freq
        self.colsample_bytree = colsample_bytree
        self.reg_alpha = reg_alpha
        self.reg_lambda = reg_lambda
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.importance_type = importance_type
        self.set_params(**kwargs)

    @classmethod
    def _get_param_names(cls) -> list[str]:
        """A subclass has its ancestors' parameters, which it may take as **kwargs."""
        return sorted(
            {
                parameter.name
                for kind in cls.__mro__
                if issubclass(kind, LGBMModel) and "__init__" in vars(kind)
                for parameter in inspect.signature(vars(kind)["__init__"]).parameters.values()
                if parameter.kind in (parameter.KEYWORD_ONLY, parameter.POSITIONAL_OR_KEYWORD)
            }
            - {"self"}
        )

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        others = {name: getattr(self, name) for name in self._other_params}
        return {**super().get_params(deep), **others}

    def set_params(self, **params: Any) -> Self:
        for name, value in params.items():
            setattr(self, name, value)
        if params:
            self._other_params = tuple(dict.fromkeys([*self._other_params, *params]))
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.target_tags.one_d_labels = True
        return tags

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        init_score: Any = None,
        group: Any = None,
        eval_set: Any = None,
        eval_names: list[str] | None = None,
        eval_sample_weight: Any = None,
        eval_class_weight: Any = None,
        eval_init_score: Any = None,
        eval_group: Any = None,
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
        """`early_stopping_rounds` and `verbose` are LightGBM 3's."""
        from hornbeam.lightgbm import sklearn  # MLflow replaces its train, to log a fit.

        pairs = _fit_inputs.evaluation_pairs(eval_set, eval_X, eval_y)
        per_set = _fit_inputs.PerSet(
            eval_sample_weight, eval_class_weight, eval_init_score, eval_group
        )
        per_set.check(len(pairs))
        features, targets = X, y
        if not hasattr(type(X), "columns"):
            features, targets = check_X_y(X, y, ensure_min_samples=2, estimator=self, **_ANY_MATRIX)
            if sample_weight is not None:
                sample_weight = _fit_inputs.checked_weights(sample_weight, len(targets))
        labels = self._learn_labels(targets)
        params = self._booster_params()
        functions = self._add_metrics(params, eval_metric)
        if _older_arguments.any_given(verbose, early_stopping_rounds):
            functions = _older_arguments.fed_flat_scores(functions)
            if callable(self._objective):
                params["objective"] = _older_arguments.fed_flat_scores(params["objective"])

        weight = _fit_inputs.weights(targets, sample_weight, self.class_weight)
        columns = {"feature_name": feature_name, "categorical_feature": categorical_feature}
        train_set = Dataset(features, labels, None, weight, group, init_score, **columns)._borrow()
        valid_sets = [
            train_set
            if own_X is X and own_y is y
            else Dataset(own_X, self._encode(own_y), **per_set.fields(index, own_y))._borrow()
            for index, (own_X, own_y) in enumerate(pairs)
        ]
        history: History = {}
        older = _older_arguments.callbacks_for(params, verbose, early_stopping_rounds)
        self._Booster = sklearn.train(
            params,
            train_set,
            self.n_estimators,
            valid_sets,
            eval_names,
            functions,
            init_model.booster_ if isinstance(init_model, LGBMModel) else init_model,
            callbacks=[*(callbacks or ()), *older, record_evaluation(history)],
        )
        self._evals_result = history
        self._best_iteration = self._Booster.best_iteration
        self._best_score = self._Booster.best_score
        self._fitted_with_feature_names = train_set._has_own_names
        self.fitted_ = True
        return self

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
        """See Booster.predict."""
        booster = self.booster_
        if (name := "predict_disable_shape_check") in self._other_params:
            kwargs.setdefault(name, getattr(self, name))
        if not hasattr(type(X), "columns"):
            X = X if _is_plain(X) else check_array(X, estimator=self, **_ANY_MATRIX)
            if X.shape[1] != self.n_features_in_ and not kwargs.get(name):
                raise ValueError(
                    f"X has {X.shape[1]} features, but {type(self).__name__} is expecting "
                    f"{self.n_features_in_} features as input."
                )
        own = {name: getattr(self, name) for name in ("n_jobs", *self._other_params)}
        threads = _spellings.value_of("num_threads", {**own, **kwargs})
        if kwargs:
            kwargs = _spellings.without("num_threads", kwargs)
        if threads is not None:
            kwargs["num_threads"] = _thread_count(threads)
        options = (raw_score, pred_leaf, pred_contrib, False, validate_features)
        return booster.predict(X, start_iteration, num_iteration, *options, **kwargs)

    def _learn_labels(self, y: Any) -> Any:
        return y

    def _encode(self, y: Any) -> Any:
        return y

    def _defaults(self) -> tuple[str | None, str | None]:
        """The objective, and the metric for a custom one."""
        return None, None

    def _metric_name(self, name: str) -> str:
        return name

    def _booster_params(self) -> dict[str, Any]:
        given = self.get_params(deep=False)
        params = {name: value for name, value in given.items() if name not in _NOT_FOR_THE_BOOSTER}
        plain_objective, plain_metric = self._defaults()
        objective = take_over("objective", params, self.objective) or plain_objective
        if objective is None:
            raise ValueError("LGBMModel has no default objective: pass one")
        self._objective = params["objective"] = objective
        if callable(objective):
            params["objective"] = _fit_inputs.LabelsFirst(objective, "objective")
        _spellings.gather("metric", params, plain_metric if callable(objective) else objective)
        params["num_threads"] = _thread_count(_spellings.gather("num_threads", params, None))
        params["random_state"] = drawn_seed(self.random_state)
        return params

    def _add_metrics(self, params: dict[str, Any], eval_metric: Any) -> list[Any]:
        """Names go before those of the parameters. Returns the functions."""
        own, added = _as_list(params["metric"]), _as_list(eval_metric)
        names = [self._metric_name(each) for each in added if isinstance(each, str)]
        params["metric"] = [name for name in names if name not in own] + own
        return [_fit_inputs.LabelsFirst(each, "metric") for each in added if callable(each)]


def take_over(name: str, params: dict[str, Any], argument: Any) -> Any:
    """Removes a parameter's spellings, any of which beats the argument of the same name."""
    for spelling in _spellings.given(name, params):
        log_warning(f"Found '{spelling}' in params. Will use it instead of '{name}' argument")
        argument = params.pop(spelling)
    return argument


def _as_list(items: Any) -> list[Any]:
    listed = items if isinstance(items, list | tuple | set) else [items]
    return [item for item in listed if item is not None]


def _is_plain(X: Array) -> bool:
    return type(X) is np.ndarray and X.ndim == 2 and X.size > 0 and X.dtype in READABLE_TYPES


def _thread_count(n_jobs: int | None) -> int:
    """As joblib counts, where -2 is all but one. Zero leaves the choice to the engine."""
    if n_jobs is None or n_jobs == -1:
        return 0
    return n_jobs if n_jobs >= 0 else max(int(joblib.cpu_count()) + 1 + n_jobs, 1)
