"""XGBModel, the base of the scikit-learn estimators."""

import json
import warnings
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from sklearn.exceptions import NotFittedError

from hornbeam._formats import xgboost as formats
from hornbeam._inputs import _arrays
from hornbeam._inputs._arrays import Array
from hornbeam.xgboost import _fitting
from hornbeam.xgboost._arguments import keywords_by_position
from hornbeam.xgboost._booster import Booster
from hornbeam.xgboost._dmatrix import DMatrix
from hornbeam.xgboost._errors import XGBoostError
from hornbeam.xgboost._estimator_parameters import EstimatorParameters
from hornbeam.xgboost._inspection import PathLike
from hornbeam.xgboost.callback import EvalsLog, TrainingCallback
from hornbeam.xgboost.config import config_context


class XGBModel(EstimatorParameters):
    """A parameter that is None has XGBoost's default. Other keywords go to the booster."""

    objective: Any

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.no_validation = tags.input_tags.allow_nan = tags.input_tags.sparse = True
        tags.input_tags.categorical = tags.input_tags.string = self.enable_categorical
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_Booster")

    def _get_type(self) -> str | None:
        return getattr(self, "_estimator_type", None)

    def get_booster(self) -> Booster:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(
                f"this {type(self).__name__} has no model yet: fit it, or load one"
            )
        return self._Booster

    def set_params(self, **params: Any) -> Self:
        """Any name is taken. A fitted booster gets the new values too."""
        for name, value in params.items():
            if name in vars(self) or name in self._get_param_names():
                setattr(self, name, value)
            else:
                self.kwargs = getattr(self, "kwargs", {}) | {name: value}
        if self.__sklearn_is_fitted__():
            own = self._booster_params(self.eval_metric)[0]
            self._Booster.set_param({name: own[name] for name in params.keys() & own.keys()})
        return self

    def _booster_params(self, metrics: Any) -> tuple[dict[str, Any], Any]:
        """With the custom metric."""
        names, custom = _fitting.split_metrics(metrics, self._get_type() == "ranker")
        return self.get_xgb_params() | {"eval_metric": names or None}, custom

    @keywords_by_position
    def fit(
        self,
        X: Any,
        y: Any,
        *,
        sample_weight: Any = None,
        base_margin: Any = None,
        eval_set: Sequence[tuple[Any, Any]] | None = None,
        verbose: bool | int | None = True,
        xgb_model: Any = None,
        sample_weight_eval_set: Sequence[Any] | None = None,
        base_margin_eval_set: Sequence[Any] | None = None,
        feature_weights: Any = None,
        eval_metric: Any = None,
        early_stopping_rounds: int | None = None,
        callbacks: Sequence[TrainingCallback] | None = None,
    ) -> Self:
        """Train, after the rounds of `xgb_model` if there is one.

        The last four arguments are for older scripts, and stand in for the constructor's.
        A function in this `eval_metric` takes `(margins, dmatrix)` and returns a name and a value.
        """
        return self._fit_booster(locals())

    def _fit_booster(self, given: Mapping[str, Any]) -> Self:
        from hornbeam.xgboost import sklearn  # MLflow replaces its train, to log a fit.

        def chosen(name: str) -> Any:
            return getattr(self, name) if given[name] is None else given[name]

        feval = given["eval_metric"] if callable(given["eval_metric"]) else None
        params, metric = self._booster_params(None if feval else chosen("eval_metric"))
        objective = _fitting.objective_of(self.objective) if callable(self.objective) else None
        params |= self._task_params(given["y"])
        dtrain, evals = _fitting.matrices(given, self._labelled_dmatrix)
        if given["feature_weights"] is not None:
            warnings.warn(
                "`feature_weights` in `fit` is deprecated: pass it to the constructor", stacklevel=4
            )
        dtrain.set_info(feature_weights=chosen("feature_weights"))
        start = given["xgb_model"]
        history: EvalsLog = {}
        with config_context(verbosity=self.verbosity):
            self._Booster = sklearn.train(
                params,
                dtrain,
                self.get_num_boosting_rounds(),
                evals=evals,
                obj=objective,
                early_stopping_rounds=chosen("early_stopping_rounds"),
                evals_result=history,
                verbose_eval=given["verbose"],
                xgb_model=start.get_booster() if isinstance(start, XGBModel) else start,
                callbacks=chosen("callbacks"),
                custom_metric=metric,
                feval=feval,
            )
        if objective is None:
            self.objective = params["objective"]
        if history:
            self.evals_result_ = history
        elif hasattr(self, "evals_result_"):
            del self.evals_result_
        return self

    def _task_params(self, y: Any) -> dict[str, Any]:
        """Those that depend on the labels."""
        return {}

    def _borrowed_dmatrix(self, X: Any) -> DMatrix:
        return DMatrix._borrowing(X, self.missing, self.enable_categorical, self.feature_types)

    def _labelled_dmatrix(self, data: Any, **info: Any) -> DMatrix:
        matrix = self._borrowed_dmatrix(data)
        matrix.set_info(**info)
        return matrix

    def _get_iteration_range(
        self, given: tuple[int, int] | None, ntree_limit: int | None = None
    ) -> tuple[int, int]:
        """Unless an end is given, it follows the best round of early stopping."""
        booster = self.get_booster()
        first, end = booster._range(given, ntree_limit)
        return first, end or int(booster.attr("best_iteration") or -1) + 1

    @keywords_by_position
    def predict(
        self,
        X: Any,
        *,
        output_margin: bool = False,
        validate_features: bool = True,
        base_margin: Any = None,
        iteration_range: tuple[int, int] | None = None,
        ntree_limit: int | None = None,
    ) -> Array:
        """Predict with the rounds up to the best one, or with `iteration_range`."""
        answers = self._inplace_answers(
            X, output_margin, validate_features, base_margin, iteration_range, ntree_limit
        )
        return answers if output_margin else self._decisions_from(answers)

    def _inplace_answers(
        self,
        X: Any,
        as_margins: bool,
        validate_features: bool,
        base_margin: Any,
        iteration_range: tuple[int, int] | None,
        ntree_limit: int | None,
    ) -> Array:
        answers = self.get_booster().inplace_predict(
            self._without_queries(X),
            iteration_range=self._get_iteration_range(iteration_range, ntree_limit),
            predict_type="margin" if as_margins else "value",
            missing=self.missing,
            validate_features=validate_features,
            base_margin=base_margin,
        )
        return answers if type(answers) is np.ndarray else _arrays.as_array(answers)

    def _without_queries(self, X: Any) -> Any:
        return X

    def _decisions_from(self, responses: Array) -> Array:
        return responses

    def apply(
        self, X: Any, iteration_range: tuple[int, int] | None = None, ntree_limit: int | None = None
    ) -> Array:
        """The node that each row reaches in each tree."""
        rounds = self._get_iteration_range(iteration_range, ntree_limit)
        matrix = self._borrowed_dmatrix(self._without_queries(X))
        return self.get_booster().predict(matrix, pred_leaf=True, iteration_range=rounds)

    def evals_result(self) -> EvalsLog:
        if not hasattr(self, "evals_result_"):
            raise XGBoostError("nothing was measured: pass `eval_set` to fit")
        return self.evals_result_

    def save_model(self, fname: PathLike) -> None:
        """As `Booster.save_model`. The file holds no training parameters."""
        booster = self.get_booster().copy()
        booster.set_attr(scikit_learn=json.dumps({"_estimator_type": self._get_type()}))
        booster.save_model(fname)

    def load_model(self, fname: PathLike | bytes | bytearray) -> None:
        """As `Booster.load_model`. It sets the parameters that the file holds."""
        booster = Booster({"n_jobs": self.n_jobs, "device": self.device}, model_file=fname)
        kind = json.loads(booster.attr("scikit_learn") or "{}").get("_estimator_type")
        if kind not in (None, self._get_type()):
            raise TypeError(
                f"the saved model is a {kind}, and cannot be loaded into a {self._get_type()}"
            )
        booster.set_attr(scikit_learn=None)
        self._Booster = booster
        self._load_model_attributes(json.loads(booster.save_config()))

    def _load_model_attributes(self, config: dict[str, Any]) -> None:
        learner = config["learner"]
        self.objective = learner["objective"]["name"]
        self.booster = learner["gradient_booster"]["name"]
        self.base_score = json.loads(learner["learner_model_param"]["base_score"])
        self.feature_types = self._Booster.feature_types
        self.enable_categorical = "c" in (self.feature_types or ())
        if self._get_type() == "classifier":
            self.n_classes_ = max(int(learner["learner_model_param"]["num_class"]), 2)

    @property
    def n_features_in_(self) -> int:
        return self.get_booster().num_features()

    @property
    def feature_names_in_(self) -> Array:
        if (names := self.get_booster().feature_names) is None:
            raise AttributeError(
                "this model was fitted on unnamed columns, so it has no `feature_names_in_`"
            )
        return np.array(names)

    @property
    def best_score(self) -> float:
        return float(self.get_booster().best_score)

    @property
    def best_iteration(self) -> int:
        return int(self.get_booster().best_iteration)

    @property
    def best_ntree_limit(self) -> int:
        return self.get_booster().best_ntree_limit

    @property
    def feature_importances_(self) -> Array:
        """Shares of the `importance_type`, which is the mean gain unless it is set."""
        booster = self.get_booster()
        scores = booster.get_score(importance_type=self.importance_type or "gain")
        values = np.array([scores.get(name, 0) for name in booster._learner.columns.labels()], "f")
        values /= values.sum() or 1
        return values

    @property
    def intercept_(self) -> Array:
        """The base score."""
        return np.array(formats.base_scores(self.get_booster()._learner.model()), np.float32)

    @property
    def coef_(self) -> Array:
        raise AttributeError("trees have no `coef_`: see `feature_importances_`")
