"""Each objective and metric, by the same calls to XGBoost and to the drop-in."""

import numpy as np
import peer_problems as problems
import pytest

from hornbeam import xgboost as ours

theirs = pytest.importorskip("xgboost")
IS_OLDER = tuple(map(int, theirs.__version__.split(".")[:2])) < (3, 4)
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

X, REAL = problems.regression()
_, GRADES, GROUPS = problems.ranking()
LABELS = {
    "real": REAL,
    "shifted": REAL * 50 + 1000,
    "binary": problems.classification().y,
    "soft": 1 / (1 + np.exp(-REAL)),
    "classes": problems.classification(4).y,
    "positive": problems.positive().y,
    "counts": problems.counts().y,
    "reals": np.c_[REAL, problems.positive().y],
    "binaries": np.c_[problems.classification().y, REAL > 1.5],
    "grades": GRADES,
    "relevant": GRADES > 2,
}
COMMON = {"nthread": 1, "max_depth": 2, "min_child_weight": 2}


def train(xgb, params, labels, obj=None, **data):
    """Raw scores, predictions for rows without margins, and the curves on two sets."""
    labels = LABELS[labels] if isinstance(labels, str) else labels
    training = xgb.DMatrix(X, labels, **data)
    other = xgb.DMatrix(X[::-1].copy(), labels, group=data.get("group"))
    curves = {}
    evals = [(training, "own"), (other, "other")]
    booster = xgb.train(
        COMMON | params, training, 4, evals=evals, obj=obj, evals_result=curves, verbose_eval=False
    )
    return booster.predict(training, output_margin=True), booster.predict(other), curves


def assert_alike(params, labels, **data):
    *mine, my_curves = train(ours, params, labels, **data)
    *wanted, curves = train(theirs, params, labels, **data)
    for own, other in zip(mine, wanted, strict=True):
        np.testing.assert_allclose(own, other, rtol=2e-5, atol=2e-5)
    assert {name: list(own) for name, own in my_curves.items()} == {
        name: list(other) for name, other in curves.items()
    }
    for name, metrics in curves.items():
        for metric, values in metrics.items():
            np.testing.assert_allclose(
                my_curves[name][metric], values, rtol=3e-5, atol=2e-6, err_msg=f"{name} {metric}"
            )


def newer(*values):
    return pytest.param(*values, marks=pytest.mark.skipif(IS_OLDER, reason="XGBoost 3.4 differs"))


@pytest.mark.parametrize("variant", ["plain", "weights", "margins", "base_score"])
@pytest.mark.parametrize(
    ("objective", "labels", "params"),
    [
        ("reg:squarederror", "real", {}),
        ("reg:linear", "shifted", {}),
        ("reg:squarederror", "reals", {}),
        ("reg:squarederror", "counts", {"scale_pos_weight": 3}),
        ("reg:squaredlogerror", "positive", {"min_child_weight": 0.1}),
        ("reg:pseudohubererror", "real", {"huber_slope": 2}),
        newer("reg:absoluteerror", "shifted", {}),
        newer("reg:absoluteerror", "reals", {}),
        newer("reg:quantileerror", "real", {"quantile_alpha": 0.8}),
        newer("reg:quantileerror", "real", {"quantile_alpha": [0.1, 0.5, 0.55]}),
        newer("reg:expectileerror", "real", {"expectile_alpha": 0.3}),
        newer("reg:expectileerror", "real", {"expectile_alpha": [0.1, 0.5, 0.8]}),
        ("reg:logistic", "soft", {}),
        ("binary:logistic", "binary", {}),
        ("binary:logistic", "binary", {"scale_pos_weight": 4}),
        ("binary:logistic", "binaries", {"scale_pos_weight": 0.5}),
        ("binary:logitraw", "binary", {"eval_metric": ["auc", "error@0.1"]}),
        ("binary:hinge", "binary", {"eval_metric": ["error", "auc", "rmse"]}),
        ("count:poisson", "counts", {}),
        ("count:poisson", "counts", {"max_delta_step": 0.2}),
        ("reg:gamma", "positive", {}),
        ("reg:tweedie", "counts", {"tweedie_variance_power": 1.3}),
        ("multi:softprob", "classes", {"num_class": 4}),
        ("multi:softprob", "binary", {"num_class": 2}),
        ("multi:softmax", "classes", {"num_class": 4}),
        newer("multi:softprob", "classes", {"num_class": 5}),
    ],
)
def test_objectives(objective, labels, params, variant):
    params, data = {"objective": objective, **params}, {}
    if variant == "weights":
        data["weight"] = problems.weights()
    if variant == "margins":
        shape = train(theirs, params, labels)[0].shape
        data["base_margin"] = np.random.default_rng(0).uniform(0, 0.5, shape)
    if variant == "base_score":
        params["base_score"] = 0.3
    assert_alike(params, labels, **data)


@pytest.mark.parametrize("has_weights", [False, True])
@pytest.mark.parametrize(
    ("objective", "labels", "params"),
    [
        ("rank:ndcg", "grades", {}),
        ("rank:ndcg", "grades", {"lambdarank_num_pair_per_sample": 3, "ndcg_exp_gain": False}),
        ("rank:ndcg", "grades", {"lambdarank_normalization": False}),
        ("rank:ndcg", "grades", {"lambdarank_score_normalization": False}),
        ("rank:map", "relevant", {}),
        ("rank:map", "relevant", {"lambdarank_num_pair_per_sample": 2}),
        ("rank:pairwise", "grades", {"eval_metric": ["auc", "ndcg@3-"]}),
        ("rank:pairwise", "real", {"eval_metric": "auc"}),
        ("rank:ndcg", "relevant", {"eval_metric": ["aucpr", "pre@4", "pre", "map-", "map@2"]}),
        ("rank:ndcg", "relevant", {"eval_metric": ["ndcg", "ndcg-", "ndcg@2"]}),
    ],
)
def test_ranking(objective, labels, params, has_weights):
    weights = problems.weights(len(GROUPS)) if has_weights else None
    params = {"objective": objective, "min_child_weight": 0.1, **params}
    assert_alike(params, labels, group=GROUPS, weight=weights)


def test_rows_without_groups_are_one_query():
    assert_alike({"objective": "rank:pairwise", "min_child_weight": 0.1}, "grades")
    metrics = ["map", "ndcg@50", "ndcg", "pre", "map-"]
    assert_alike({"objective": "binary:logistic", "eval_metric": metrics}, "binary")


@pytest.mark.parametrize("objective", ["rank:ndcg", "rank:map", "rank:pairwise"])
def test_default_metric_of_drawn_pairs(objective):
    params = {"objective": objective, "lambdarank_pair_method": "mean", "gamma": 1e9}
    mine, wanted = (train(xgb, params, "relevant", group=[200, 400])[2] for xgb in (ours, theirs))
    assert mine["own"] == {name: pytest.approx(curve) for name, curve in wanted["own"].items()}


@pytest.mark.parametrize("objective", [newer("rank:ndcg"), "rank:pairwise"])
def test_drawn_pairs_weigh_what_many_draws_give(objective):
    params = {"objective": objective, "lambdarank_pair_method": "mean", "max_depth": 1}
    params |= {"lambdarank_num_pair_per_sample": 500, "min_child_weight": 0}
    mine, _, my_curves = train(ours, params, "grades", group=GROUPS)
    wanted, _, curves = train(theirs, params, "grades", group=GROUPS)
    np.testing.assert_allclose(mine, wanted, atol=0.01)
    assert list(my_curves["own"]) == list(curves["own"])


AMOUNTS = ["rmse", "rmsle", "mae", "mape", "mphe", "poisson-nloglik", "tweedie-nloglik@1.20"]
CHANCES = ["logloss", "error", "error@0.7", "auc", "aucpr", "rmse"]


@pytest.mark.parametrize("has_weights", [False, True])
@pytest.mark.parametrize(
    ("params", "labels", "metrics"),
    [
        ({"objective": "reg:gamma"}, "positive", [*AMOUNTS, "gamma-nloglik", "gamma-deviance"]),
        ({"huber_slope": 0.3}, "counts", AMOUNTS),
        ({"quantile_alpha": 0.2}, "real", ["quantile"]),
        newer({"expectile_alpha": 0.2}, "real", ["expectile"]),
        ({"objective": "binary:logistic"}, "binary", CHANCES),
        ({"objective": "binary:logistic"}, "soft", CHANCES),
        newer({"objective": "binary:logistic"}, "binaries", CHANCES),
        ({"eta": 1}, "binary", CHANCES),
        ({"objective": "binary:logitraw"}, "binary", ["logloss"]),
        (
            {"objective": "binary:logistic", "base_score": 0.4},
            np.ones(len(X)),
            ["auc", "aucpr", "error@0.5"],
        ),
        ({"objective": "multi:softprob", "num_class": 4}, "classes", ["merror", "auc", "aucpr"]),
        newer({"objective": "multi:softmax", "num_class": 5}, "classes", ["mlogloss", "auc"]),
        ({"disable_default_eval_metric": 1}, "real", ["mae"]),
    ],
)
def test_metrics(params, labels, metrics, has_weights):
    weights = problems.weights() if has_weights else None
    assert_alike(params | {"eval_metric": metrics}, labels, weight=weights)


@pytest.mark.parametrize("objective", ["reg:squarederror", "binary:logistic"])
def test_metrics_of_queries_under_other_objectives(objective):
    params = {"objective": objective, "eval_metric": ["ndcg@5", "auc", "map", "mae"]}
    assert_alike(params, "relevant", group=GROUPS)


@pytest.mark.parametrize(
    ("params", "labels"),
    [
        ({"eval_metric": ["error", "rmse"]}, "binary"),
        ({"objective": "binary:logistic", "scale_pos_weight": 5}, "binary"),
        ({"objective": "count:poisson", "base_score": 2}, "counts"),
        ({"objective": "multi:softprob", "num_class": 4}, "classes"),
        ({"num_class": 4, "eval_metric": ["merror", "mlogloss"]}, "classes"),
        ({}, "reals"),
    ],
)
def test_custom_derivatives_are_not_weighed(params, labels):
    def obj(scores, data):
        targets = data.get_label()
        if "num_class" in params:
            targets = np.eye(4)[targets.astype(int)]
        return scores - targets.reshape(scores.shape), np.full(scores.shape, 1.5)

    assert_alike(params, labels, obj=obj, weight=problems.weights())


@pytest.mark.parametrize(
    ("params", "labels", "words"),
    [
        ({"objective": "survival:cox"}, "positive", "survival:cox"),
        ({"objective": "reg:best"}, "real", "no objective named 'reg:best'"),
        ({"objective": "rank:ndcg", "lambdarank_unbiased": True}, "grades", "lambdarank_unbiased"),
        ({"objective": "multi:softprob"}, "classes", "num_class"),
        ({"objective": "multi:softprob", "num_class": 3}, "classes", "below 3"),
        ({"objective": "reg:quantileerror"}, "real", "quantile_alpha"),
        ({"objective": "reg:squaredlogerror"}, "real", "above -1"),
        ({"objective": "binary:logistic", "base_score": 2}, "binary", "base_score"),
        ({"eval_metric": "ams@0.15"}, "binary", "ams"),
        ({"eval_metric": "f1"}, "binary", "no eval_metric named 'f1'"),
        ({"eval_metric": "mlogloss"}, "binary", "multi-class"),
        ({"objective": "binary:hinge"}, np.where(REAL > 0, np.nan, 1), "(?i)nan"),
    ],
)
def test_refusals_name_their_cause(params, labels, words):
    with pytest.raises(ours.core.XGBoostError, match=words):
        train(ours, params, labels)
