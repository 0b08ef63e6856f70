"""Query ids, and the NDCG of predictions."""

from typing import Any

import numpy as np

from hornbeam._inputs import _labels
from hornbeam._inputs._arrays import Floats, NDArray, as_floats
from hornbeam._inputs._sets import read_weights

Queries = NDArray[np.int64]


def require_qid(qid: Any, what: str) -> None:
    if qid is None:
        raise ValueError(f"a Ranker needs {what}, with the id of each row's query")


def number_queries(qid: Any, what: str) -> Queries:
    """Each row's position among the sorted distinct ids."""
    require_qid(qid, what)
    if isinstance(qid, list | tuple) and qid and isinstance(qid[0], tuple):
        qid = np.fromiter(qid, object, len(qid))
    return _labels.Labels(qid, what).ranks()


def read_judgements(
    rows: int, y: Any, qid: Any, sample_weight: Any
) -> tuple[Floats, Queries, Floats | None]:
    """The relevance, queries and weights that mean_ndcg takes, checked."""
    relevance, queries = as_floats(y, "y"), number_queries(qid, "qid")
    weights = read_weights(sample_weight, "sample_weight")
    for what, values in (("y", relevance), ("qid", queries), ("sample_weight", weights)):
        if values is None:
            continue
        if len(values) != rows:
            raise ValueError(f"X has {rows} rows, but {what} has {len(values)}")
        if not (np.isfinite(values) & (values >= 0)).all():
            raise ValueError(f"{what} must be finite and at least 0")
    return relevance, queries, weights


def mean_ndcg(relevance: Floats, scores: Floats, queries: Queries, weights: Floats | None) -> float:
    sizes = np.bincount(queries)
    starts = np.cumsum(sizes) - sizes
    discounts = 1 / np.log2(np.arange(len(queries)) - np.repeat(starts, sizes) + 2)
    best_order = np.lexsort((-relevance, queries))
    # Each query's gains are divided by its largest power of two, so that none overflows.
    top = relevance[best_order[starts]][queries]
    gains = np.exp2(relevance - top) - np.exp2(-top)
    found, ideal = (
        np.add.reduceat(gains[order] * discounts, starts)
        for order in (np.lexsort((relevance, -scores, queries)), best_order)
    )
    ndcg = np.divide(found, ideal, out=np.ones(len(sizes)), where=ideal > 0)
    query_weights = None if weights is None else np.bincount(queries, weights) / sizes
    return float(np.average(ndcg, weights=query_weights))
