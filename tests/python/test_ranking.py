import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.metrics import average_precision_score, ndcg_score

from problems import saved_bytes, searched

X, Y, QID = searched()


def mean_over_queries(measure, y, scores, qid, weights=None):
    """Ties go to the less relevant row, and a query with nothing to find or to order is perfect."""
    values, query_weights = [], []
    for query in np.unique(qid):
        rows = qid == query
        untied = -np.lexsort((y[rows], -scores[rows])).argsort()
        values.append(measure(y[rows], untied) if y[rows].any() and rows.sum() > 1 else 1)
        query_weights.append(1 if weights is None else weights[rows].mean())
    return np.average(values, weights=query_weights)


def ndcg(cutoff=None):
    return lambda y, scores: ndcg_score([2.0**y - 1], [scores], k=cutoff)


@pytest.mark.parametrize("objective", ["ndcg", "map", "pairwise"])
def test_each_objective_learns_the_order_within_queries(ranker, objective):
    y = Y > 1 if objective == "map" else Y
    model = ranker(objective=objective, n_estimators=30).fit(X, y, qid=QID)
    X_new, y_new, qid_new = searched(seed=1)
    y_new = y_new > 1 if objective == "map" else y_new
    assert mean_over_queries(ndcg(), y_new, X_new[:, 3], qid_new) < 0.8
    assert model.score(X_new, y_new, qid=qid_new) > 0.95


@pytest.mark.large
def test_held_out_ndcg_is_near_xgboosts(ranker):
    xgboost = pytest.importorskip("xgboost")
    X, y, qid = searched(300)
    y = np.where(np.random.default_rng(1).random(len(y)) < 0.3, y[::-1], y)
    train, test = np.array_split(np.argsort(qid, kind="stable"), 2)
    params = {"n_estimators": 40, "learning_rate": 0.1, "max_depth": 3, "n_jobs": 1}
    ours, theirs = (
        make(**params).fit(X[train], y[train], qid=qid[train]).predict(X[test])
        for make in (ranker, xgboost.XGBRanker)
    )
    got, want = (mean_over_queries(ndcg(), y[test], each, qid[test]) for each in (ours, theirs))
    assert got > want - 0.01


def test_only_differences_within_a_query_count(ranker):
    model = ranker().fit(X, QID % 4, qid=QID)
    assert np.ptp(model.predict(X)) == 0


@pytest.mark.parametrize("weighted", [False, True])
def test_metrics_and_score_against_scikit_learn(ranker, weighted):
    X_new, y_new, qid = searched(seed=1)
    y_new[qid < 3] = 0
    qid[-1] = 1000
    weights = np.random.default_rng(0).lognormal(size=len(qid)) if weighted else None
    model = ranker(n_estimators=2, eval_metric=["ndcg", "ndcg@3", "map"])
    model.fit(
        X, Y, qid=QID, eval_set=[(X_new, y_new)], eval_qid=[qid], sample_weight_eval_set=[weights]
    )
    measures = {
        "ndcg": ndcg(),
        "ndcg@3": ndcg(3),
        "map": lambda y, scores: average_precision_score(y > 0, scores),
    }
    want = {
        name: mean_over_queries(measure, y_new, model.predict(X_new), qid, weights)
        for name, measure in measures.items()
    }
    got = {name: curve[-1] for name, curve in model.evals_result_["validation_0"].items()}
    assert got == pytest.approx(want, rel=1e-5)
    assert model.score(X_new, y_new, weights, qid=qid) == pytest.approx(want["ndcg"])


def test_the_score_of_vast_relevances(ranker):
    model = ranker().fit(X, Y, qid=QID)
    assert model.score(X, 5000 * (Y > 1), qid=QID) == pytest.approx(model.score(X, Y > 1, qid=QID))


def test_queries_may_be_interleaved(ranker):
    order = np.argsort(QID, kind="stable")
    grouped = ranker().fit(X[order], Y[order], qid=QID[order])
    assert np.array_equal(ranker().fit(X, Y, qid=QID).predict(X), grouped.predict(X))


def test_the_ids_only_group_the_rows(ranker):
    names = [f"q{query:03}" for query in QID]
    forms = [
        *(QID, QID.tolist(), 100 - 7 * QID, QID / 3, QID.astype("M8[D]"), QID.astype(np.uint8)),
        *(names, pd.Series(names), pl.Series(names), [divmod(query, 5) for query in QID]),
    ]
    model = ranker(subsample=0.7, validation_fraction=0.2)
    assert len({saved_bytes(model.fit(X, Y, qid=form)) for form in forms}) == 1


def test_queries_without_weight_have_no_say(ranker):
    is_wrong = QID < 30
    model = ranker(n_estimators=20).fit(X, np.where(is_wrong, 3 - Y, Y), ~is_wrong, qid=QID)
    assert model.score(X, Y, qid=QID) > 0.9


def test_whole_queries_are_held_out(ranker):
    seen = []

    def spy(y, scores, qid):
        seen.append(np.unique(qid, return_counts=True))
        return 0

    ranker(validation_fraction=0.25, eval_metric=spy).fit(X, Y, qid=QID)
    queries, sizes = seen[0]
    assert 7 <= len(queries) <= 13
    assert np.array_equal(sizes, np.bincount(QID)[queries])


@pytest.mark.parametrize(
    ("changes", "complaint"),
    [
        ({"qid": None}, "needs qid"),
        ({"qid": QID[1:]}, "400 rows but 399"),
        ({"qid": [None, *QID[1:]]}, "qid has missing"),
        ({"y": -Y}, "target"),
        ({"y": np.c_[Y, Y]}, "target"),
        ({"eval_set": [(X, Y)]}, r"needs eval_qid\[0\]"),
        ({"eval_qid": [QID]}, "eval_qid has 1 entries"),
    ],
)
def test_a_bad_fit_says_why(ranker, changes, complaint):
    with pytest.raises(ValueError, match=complaint):
        ranker().fit(**{"X": X, "y": Y, "qid": QID, **changes})


@pytest.mark.parametrize("changes", [{"qid": None}, {"qid": QID[1:]}, {"y": -Y}])
def test_a_bad_score_says_why(ranker, changes):
    with pytest.raises(ValueError, match=next(iter(changes))):
        ranker().fit(X, Y, qid=QID).score(**{"X": X, "y": Y, "qid": QID, **changes})


def test_queries_of_one_row_each_are_refused(ranker):
    with pytest.raises(ValueError, match="every row a query of its own"):
        ranker().fit(X, Y, qid=np.arange(len(Y)))
