"""What all estimators share: fitting, predicting and fitted attributes."""

import inspect
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self, TypeVar

import numpy as np

from hornbeam import _core
from hornbeam._estimators._conventions import ScikitLearnConventions
from hornbeam._estimators._explaining import Explaining
from hornbeam._estimators._exporting import Exporting
from hornbeam._fitting._callbacks import Callback
from hornbeam._inputs._arrays import Array, Floats, NDArray
from hornbeam._inputs._sets import given_sets, read_columns
from hornbeam._model._fitted import FilePath, FittedModel, saved_values
from hornbeam._model._trees import Tree, read_trees, sum_over_splits
from hornbeam._params import _parameters
from hornbeam._predicting import _prediction

if TYPE_CHECKING:
    from hornbeam._model._report import FitReport

EstimatorClass = TypeVar("EstimatorClass", bound=type["Estimator"])


def for_task(task: _core.Task) -> Callable[[EstimatorClass], EstimatorClass]:
    """Give a class the parameters that can apply to the task, in its signature and docstring."""
    rows = _parameters.rows_for(task)

    def __init__(self: "Estimator", **params: Any) -> None:
        Estimator.__init__(self, **params)

    __init__.__signature__ = _parameters.constructor_signature(rows)  # type: ignore[attr-defined]

    def decorate(kind: EstimatorClass) -> EstimatorClass:
        __init__.__qualname__ = f"{kind.__qualname__}.__init__"
        kind.__init__ = __init__  # type: ignore[assignment, method-assign]
        kind._task = task
        kind._defaults = {row.name: row.default for row in rows}
        summary = inspect.cleandoc(kind.__doc__ or "")
        kind.__doc__ = f"{summary}\n\n{_parameters.docstring_section(rows)}\n"
        return kind

    return decorate


class Estimator(Explaining, Exporting, ScikitLearnConventions):
    _task: ClassVar[_core.Task]
    _fitted: FittedModel | None = None
    objective: Any
    categorical_features: Any
    device: str
    n_jobs: Any
    verbose: bool | Literal["auto"]
    warm_start: bool

    def fit(
        self,
        X: Any,
        y: Any = None,
        sample_weight: Any = None,
        eval_set: Sequence[tuple[Any, Any]] | None = None,
        sample_weight_eval_set: Sequence[Any] | None = None,
        base_margin: Any = None,
        base_margin_eval_set: Sequence[Any] | None = None,
        callbacks: Iterable[Callback] | Callback | None = None,
        init_model: "Estimator | FilePath | None" = None,
    ) -> Self:
        """Train a model. Ctrl-C keeps the finished rounds; any other failure, the earlier model.

        Parameters
        ----------
        X : 2d array, sparse matrix, pandas, polars or Arrow frame, or hornbeam.Dataset
            NaN, null and masked values are missing. A Dataset holds y and the other data too.
        y : 1d or 2d array
            A target or class label for each row, or a row of targets or of 0/1 labels.
        sample_weight : 1d array, default=None
            A weight of zero or more for each row.
        eval_set : list of (X, y) pairs, default=None
            Sets that are measured after each round. Early stopping watches the last.
        sample_weight_eval_set : list of 1d arrays, default=None
            Weights, or None, for each evaluation set.
        base_margin : array in the shape of the raw scores, default=None
            Each row's raw score before any tree. It stands in for the intercept, which is zero.
        base_margin_eval_set : list of arrays, default=None
            The same for each evaluation set.
        callbacks : list of callables, default=None
            Each gets a hornbeam.Progress after each round, and may return True to stop.
        init_model : estimator or path, default=None
            A model to continue for n_estimators more rounds. It is not changed.
        """
        return self._fit(
            X,
            callbacks,
            init_model,
            y=y,
            sample_weight=sample_weight,
            eval_set=eval_set,
            sample_weight_eval_set=sample_weight_eval_set,
            base_margin=base_margin,
            base_margin_eval_set=base_margin_eval_set,
        )

    def apply(self, X: Any) -> NDArray[np.int32]:
        """Return, by row and then by tree, the index of the leaf among its tree's nodes."""
        return _prediction.find_leaves(self._require_fitted(), self._prediction_params(), X)

    def save_model(self, path: FilePath, metadata: Mapping[str, Any] | None = None) -> None:
        """Write the model for load_model. A failure leaves any older file whole.

        `metadata` is a dict that JSON can hold. It comes back as the loaded model's metadata_.
        """
        self._require_fitted().save(path, metadata)

    def get_trees(self) -> list[Tree]:
        """Return copies of the trees. Tree t adds to output t % len(intercept_)."""
        fitted = self._require_fitted()
        return read_trees(fitted.ensemble, fitted.schema)

    def get_feature_importances(self, kind: str = "gain") -> Floats:
        """Return a total over each column's splits: "gain", "splits", or "cover" (hessians)."""
        return sum_over_splits(self._require_fitted().ensemble, kind)

    @property
    def feature_importances_(self) -> Floats:
        """Each column's share of the total gain. All are zero if no tree has a split."""
        gains = self.get_feature_importances()
        # With targets beyond 1e150, gains overflow.
        gains = np.minimum(gains, np.finfo(np.float64).max / (2 * len(gains)))
        return gains / (float(gains.sum()) or 1)

    @property
    def chosen_params_(self) -> dict[str, Any]:
        """The values that the fit chose for "auto" parameters. Any others follow a fixed rule."""
        chosen = saved_values(self._require_fitted().ensemble, "chosen")
        return {name: value for name, value in chosen.items() if name in self._defaults}

    @property
    def metadata_(self) -> dict[str, Any]:
        """What save_model was given to keep in the file that this model was loaded from."""
        return self._require_fitted().metadata()

    @property
    def intercept_(self) -> Floats:
        """The raw score of each output before any tree."""
        return np.array(self._require_fitted().ensemble.intercepts)

    @property
    def n_estimators_(self) -> int:
        """The number of rounds that the model kept."""
        return self._require_fitted().ensemble.rounds

    @property
    def n_features_in_(self) -> int:
        """The number of columns in X."""
        return self._require_fitted().ensemble.features

    @property
    def feature_names_in_(self) -> Array:
        """The names of the columns, where X was a data frame."""
        names = self._require_fitted().schema.names
        if names is None:
            raise AttributeError("feature_names_in_ exists only after a fit on a data frame")
        return np.array(names, dtype=object)

    @property
    def feature_types_(self) -> list[str]:
        """How each column is read."""
        return self._require_fitted().schema.kinds()

    @property
    def categories_(self) -> list[Array | None]:
        """For each column, its known categories, or None if it is not categorical."""
        schema = self._require_fitted().schema
        return list(map(schema.categories, range(schema.columns)))

    @property
    def evals_result_(self) -> dict[str, dict[str, list[float]]]:
        """Each metric after each round, as {"validation_0": {metric: values}, ...}."""
        return self._require_fitted().evaluation.curves

    @property
    def best_iteration_(self) -> int | None:
        """The round, from zero, with the best value of the last metric on the last set, if any."""
        return self._require_fitted().evaluation.best_round

    @property
    def best_score_(self) -> float | None:
        """That metric at best_iteration_."""
        return self._require_fitted().evaluation.best_value

    @property
    def fit_report_(self) -> "FitReport | None":
        """Where the fit's time went and which devices ran it. None after loading or unpickling."""
        return self._require_fitted().report

    def __sklearn_is_fitted__(self) -> bool:
        return self._fitted is not None

    def _repr_html_(self) -> str:
        from hornbeam._estimators._notebook import as_html

        return as_html(self)

    def _fit(self, X: Any, callbacks: Any, init_model: Any, **data: Any) -> Self:
        # A process that only predicts starts sooner without these.
        from hornbeam._fitting._dataset import Dataset
        from hornbeam._fitting._training import Run

        if not isinstance(X, Dataset):
            X = given_sets(X, **data)
        elif extra := [name for name, value in data.items() if value is not None]:
            raise ValueError(f"with a Dataset, give {' and '.join(extra)} to it and not to fit")
        with X._fitting() if isinstance(X, Dataset) else nullcontext():
            Run(self, X, callbacks, init_model).train()
        return self

    def _takes_shares(self) -> bool:
        """Whether y may hold soft labels in place of classes."""
        return False

    def _read_targets(
        self, y: Any, what: str, classes: Array | None
    ) -> tuple[Floats, Array | None]:
        """Targets as (columns, rows), and the classes, which are found in y unless given."""
        return read_columns(y, what), None

    def _require_fitted(self) -> FittedModel:
        if self._fitted is None:
            from sklearn.exceptions import NotFittedError

            raise NotFittedError(f"this {type(self).__name__} is not fitted yet; call fit first")
        return self._fitted

    def _prediction_params(self) -> _core.Params:
        return _prediction.prediction_params(self.n_jobs, self.device)

    def _predict(
        self,
        X: Any,
        base_margin: Any,
        scale: _core.Scale,
        finish: _prediction.Finish | None = None,
        to_host: bool = False,
    ) -> Array:
        fitted = self._fitted or self._require_fitted()
        params = _prediction.prediction_params(self.n_jobs, self.device)
        return _prediction.predict(fitted, params, X, base_margin, scale, finish, to_host)

    def _stages(
        self, X: Any, base_margin: Any, scale: _core.Scale, finish: _prediction.Finish | None = None
    ) -> Iterator[Array]:
        fitted, params = self._require_fitted(), self._prediction_params()
        stages = _prediction.stages(fitted, params, X, base_margin, scale)
        return stages if finish is None else (finish(fitted, scores) for scores in stages)
