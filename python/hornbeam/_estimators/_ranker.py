from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Self

from hornbeam._core import Scale, Task
from hornbeam._estimators._estimator import Estimator, for_task
from hornbeam._estimators._signatures import RankerParameters
from hornbeam._fitting._callbacks import Callback
from hornbeam._inputs._arrays import Floats, as_array
from hornbeam._inputs._queries import mean_ndcg, read_judgements
from hornbeam._model._fitted import FilePath


@for_task(Task.RANKING)
class Ranker(RankerParameters, Estimator):
    """Gradient boosted trees that order the rows of each query: LambdaMART for NDCG by default."""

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
        init_model: Estimator | FilePath | None = None,
        *,
        qid: Any = None,
        eval_qid: Sequence[Any] | None = None,
    ) -> Self:
        """Train a model. The arguments that are not listed here are as in Regressor.fit.

        Parameters
        ----------
        y : 1d array
            Each row's relevance: the larger, the nearer the top.
        sample_weight : 1d array, default=None
            A weight for each row, not for each query.
        qid : 1d array
            Each row's query: any hashable ids, in any order.
        eval_qid : list of 1d arrays, default=None
            The same for each evaluation set.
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
            qid=qid,
            eval_qid=eval_qid,
        )

    def predict(self, X: Any, base_margin: Any = None) -> Floats:
        """Return a score for each row. Within a query, larger scores come first."""
        return self._predict(X, base_margin, Scale.RESPONSE)

    def staged_predict(self, X: Any, base_margin: Any = None) -> Iterator[Floats]:
        """Yield what predict would return after each round."""
        return self._stages(X, base_margin, Scale.RESPONSE)

    def score(
        self, X: Any, y: Any, sample_weight: Any = None, base_margin: Any = None, *, qid: Any = None
    ) -> float:
        """Return the mean NDCG of the queries, as the "ndcg" metric defines it."""
        scores = as_array(self.predict(X, base_margin))
        relevance, queries, weights = read_judgements(len(scores), y, qid, sample_weight)
        if not len(scores) or (weights is not None and not weights.any()):
            raise ValueError("score needs a row with a weight above zero")
        return mean_ndcg(relevance, scores, queries, weights)
