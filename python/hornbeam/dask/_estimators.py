"""The estimators, for data that lies on a cluster. Given data in memory, they predict as usual."""

from collections.abc import Iterator
from typing import Any, ClassVar, Self, cast

import hornbeam
from hornbeam import _core
from hornbeam._estimators._estimator import Estimator, for_task
from hornbeam._estimators._regressor import has_several_levels
from hornbeam._inputs._arrays import Array
from hornbeam._inputs._queries import require_qid
from hornbeam._inputs._sets import GivenSet, given_sets
from hornbeam._predicting import _prediction
from hornbeam._predicting._subjects import Subjects
from hornbeam.dask import _scores
from hornbeam.dask._devices import device_of
from hornbeam.dask._fit import ClusterFit
from hornbeam.dask._lazy import Question
from hornbeam.dask._partitions import in_memory, is_collection


class OnCluster(Estimator):
    _local_kind: ClassVar[type[Estimator]]

    def predict(self, X: Any, base_margin: Any = None) -> Any:
        """Return a lazy Dask array of what the ordinary estimator predicts."""
        return self._ask("predict", X, base_margin)

    def apply(self, X: Any) -> Any:
        """Return a lazy Dask array of leaves, by row and then by tree."""
        return self._ask("apply", X, None)

    def shap_values(
        self,
        X: Any,
        base_margin: Any = None,
        *,
        background: Any = None,
        cover: str | None = None,
        sparse: bool = False,
    ) -> Any:
        """Return a lazy Dask array of SHAP values. Every worker gets the whole background."""
        if sparse and is_collection(X):
            raise ValueError("the SHAP values of a Dask collection are dense; leave sparse False")
        options = in_memory({"background": background, "cover": cover, "sparse": sparse})
        return self._ask("shap_values", X, base_margin, **options)

    def shap_interaction_values(
        self, X: Any, base_margin: Any = None, *, cover: str | None = None
    ) -> Any:
        """Return a lazy Dask array of SHAP interaction values."""
        return self._ask("shap_interaction_values", X, base_margin, cover=cover)

    def _as_local(self) -> Estimator:
        params = {name: getattr(self, name) for name in self._defaults}
        local = self._local_kind(**params | {"device": device_of(self.device, None)})
        local._fitted = self._fitted
        return local

    def _fit(self, X: Any, callbacks: Any, init_model: Any, **data: Any) -> Self:
        if not is_collection(X):
            raise TypeError(
                f"X must be a Dask array or data frame; got {type(X).__name__}. "
                f"For data in memory, use hornbeam.{self._local_kind.__name__}"
            )
        given = given_sets(X, **data)
        if self._task is _core.Task.RANKING:
            _require_queries(given)
        ClusterFit(self, self._as_local(), callbacks, init_model).run(given)
        return self

    def _ask(self, method: str, X: Any, base_margin: Any, **options: Any) -> Any:
        if is_collection(X):
            return self._question(method, **options).lazily(X, base_margin)
        if base_margin is not None:
            options |= in_memory({"base_margin": base_margin})
        return getattr(self._as_local(), method)(X, **options)

    def _question(self, method: str = "predict", **options: Any) -> Question:
        self._require_fitted()
        return Question(self._as_local(), self.device, method, options)

    def _prediction_params(self) -> _core.Params:
        return self._as_local()._prediction_params()

    def _subjects(self, X: Any, base_margin: Any) -> Subjects:
        _refuse_collection(X, "explain and partial_dependence")
        return super()._subjects(X, base_margin)

    def _stages(
        self, X: Any, base_margin: Any, scale: _core.Scale, finish: _prediction.Finish | None = None
    ) -> Iterator[Array]:
        _refuse_collection(X, "staged predictions")
        return super()._stages(X, base_margin, scale, finish)


@for_task(_core.Task.CLASSIFICATION)
class Classifier(OnCluster, hornbeam.Classifier):
    """hornbeam.Classifier for Dask arrays and data frames, on the current client's cluster."""

    _local_kind = hornbeam.Classifier

    def to_local(self) -> hornbeam.Classifier:
        """Return the ordinary estimator, with the same parameters and model."""
        return cast(hornbeam.Classifier, self._as_local())

    def predict_proba(self, X: Any, base_margin: Any = None) -> Any:
        """Return a lazy Dask array of probabilities, with a column for each of classes_."""
        return self._ask("predict_proba", X, base_margin)

    def decision_function(self, X: Any, base_margin: Any = None) -> Any:
        """Return a lazy Dask array of raw scores."""
        return self._ask("decision_function", X, base_margin)

    def score(self, X: Any, y: Any, sample_weight: Any = None, base_margin: Any = None) -> float:
        """Return the accuracy. No rows come to the client."""
        if not is_collection(X):
            return super().score(X, y, sample_weight, base_margin)
        return _scores.accuracy(self._question(), GivenSet(X, y, sample_weight, base_margin))


@for_task(_core.Task.REGRESSION)
class Regressor(OnCluster, hornbeam.Regressor):
    """hornbeam.Regressor for Dask arrays and data frames, on the current client's cluster."""

    _local_kind = hornbeam.Regressor

    def to_local(self) -> hornbeam.Regressor:
        """Return the ordinary estimator, with the same parameters and model."""
        return cast(hornbeam.Regressor, self._as_local())

    def predict_interval(self, X: Any, coverage: float = 0.9, base_margin: Any = None) -> Any:
        """Return a lazy Dask array of split conformal intervals."""
        return self._ask("predict_interval", X, base_margin, coverage=coverage)

    def calibrate(self, X: Any, y: Any, base_margin: Any = None) -> Self:
        """Base predict_interval on these rows. Their targets and predictions come to the client."""
        if not is_collection(X):
            return super().calibrate(X, **in_memory({"y": y, "base_margin": base_margin}))
        given = GivenSet(X, y, base_margin=base_margin)
        return self._calibrate(*_scores.predictions_and_targets(self._question(), given))

    def score(self, X: Any, y: Any, sample_weight: Any = None, base_margin: Any = None) -> float:
        """Return R^2, averaged over targets. No rows come to the client."""
        if not is_collection(X):
            return super().score(X, y, sample_weight, base_margin)
        has_levels = has_several_levels(self._require_fitted().ensemble)
        return _scores.r2(self._question(), GivenSet(X, y, sample_weight, base_margin), has_levels)


@for_task(_core.Task.RANKING)
class Ranker(OnCluster, hornbeam.Ranker):
    """hornbeam.Ranker for Dask arrays and data frames, on the current client's cluster."""

    _local_kind = hornbeam.Ranker

    def to_local(self) -> hornbeam.Ranker:
        """Return the ordinary estimator, with the same parameters and model."""
        return cast(hornbeam.Ranker, self._as_local())

    def score(
        self, X: Any, y: Any, sample_weight: Any = None, base_margin: Any = None, *, qid: Any = None
    ) -> float:
        """Return the mean NDCG of the queries. No rows come to the client."""
        if not is_collection(X):
            return super().score(X, y, sample_weight, base_margin, qid=qid)
        given = GivenSet(X, y, sample_weight, base_margin, qid)
        _require_queries([given])
        return _scores.ndcg(self._question(), given)


def _require_queries(sets: list[GivenSet]) -> None:
    for given in sets:
        require_qid(given.qid, given.name_of("qid"))


def _refuse_collection(X: Any, what: str) -> None:
    if is_collection(X):
        raise TypeError(f"{what} take rows in memory; compute a sample of X first")
