"""Each objective and metric, by the same calls to LightGBM and to the drop-in."""

import numpy as np
import peer_problems as problems
import pytest

from hornbeam import lightgbm as ours

theirs = pytest.importorskip("lightgbm")

X, REAL = problems.regression()
_, GRADES, GROUPS = problems.ranking()
LABELS = {
    "real": REAL,
    "wide": REAL * 8,
    "binary": problems.classification().y,
    "signs": problems.classification().y * 3 - 1,
    "soft": 1 / (1 + np.exp(-REAL)),
    "classes": problems.classification(4).y,
    "positive": problems.positive().y,
    "counts": problems.counts().y,
    "grades": GRADES,
    "relevant": GRADES > 2,
}
COMMON = {"num_threads": 1, "verbose": -1, "num_leaves": 4, "learning_rate": 0.3}
COMMON |= {"min_data_in_leaf": 1, "min_sum_hessian_in_leaf": 1, "lambda_l2": 0.5}


def train(lgb, params, labels, rounds=4, **data):
    """Raw scores, predictions, and the curves on two sets."""
    labels = LABELS[labels] if isinstance(labels, str) else labels
    training = lgb.Dataset(X, labels, **data)
    other = lgb.Dataset(X[::-1].copy(), labels, reference=training, group=data.get("group"))
    curves = {}
    callbacks = [lgb.record_evaluation(curves)]
    booster = lgb.train(COMMON | params, training, rounds, [training, other], callbacks=callbacks)
    return booster.predict(X, raw_score=True), booster.predict(X), curves


def assert_alike(params, labels, **data):
    *mine, my_curves = train(ours, params, labels, **data)
    *wanted, curves = train(theirs, params, labels, **data)
    # LightGBM reads a ranker's sigmoid from a table.
    tolerance = 2e-4 if "group" in data else 1e-5
    for own, other in zip(mine, wanted, strict=True):
        np.testing.assert_allclose(own, other, rtol=1e-5, atol=tolerance)
    assert {name: list(own) for name, own in my_curves.items()} == {
        name: list(other) for name, other in curves.items()
    }
    for name, metrics in curves.items():
        for metric, values in metrics.items():
            np.testing.assert_allclose(
                my_curves[name][metric],
                values,
                rtol=tolerance,
                atol=1e-6,
                err_msg=f"{name} {metric}",
            )


@pytest.mark.parametrize("variant", ["plain", "weights", "init_score", "no_average"])
@pytest.mark.parametrize(
    ("objective", "labels", "params"),
    [
        ("regression", "real", {}),
        ("rmse", "wide", {"reg_sqrt": True}),
        ("mae", "real", {}),
        ("regression_l1", "counts", {}),
        ("l1", "wide", {"reg_sqrt": True, "max_delta_step": 0.9}),
        ("huber", "real", {"alpha": 0.5}),
        ("fair", "real", {"fair_c": 2}),
        ("quantile", "real", {}),
        ("quantile", "counts", {"alpha": 0.25}),
        ("mape", "wide", {}),
        ("poisson", "counts", {}),
        ("poisson", "counts", {"poisson_max_delta_step": 0.1}),
        ("gamma", "positive", {}),
        ("tweedie", "counts", {"tweedie_variance_power": 1.2}),
        ("binary", "binary", {}),
        ("binary", "signs", {"sigmoid": 0.6, "scale_pos_weight": 3, "lambda_l1": 2}),
        ("binary", "relevant", {"is_unbalance": True}),
        ("xentropy", "soft", {}),
        ("multiclass", "classes", {"num_class": 4}),
        ("softmax", "binary", {"num_class": 2}),
        ("ova", "classes", {"num_class": 4, "sigmoid": 2, "is_unbalance": True}),
    ],
)
def test_objectives(objective, labels, params, variant):
    params, data = {"objective": objective, **params}, {}
    if variant == "weights":
        # LightGBM's mape takes the first row's hessian for every row's.
        data["weight"] = np.full(len(X), 2.5) if objective == "mape" else problems.weights()
    if variant == "init_score":
        shape = (len(X), params.get("num_class", 1))
        data["init_score"] = np.random.default_rng(0).uniform(0, 0.5, shape).squeeze()
    assert_alike(params | {"boost_from_average": variant != "no_average"}, labels, **data)


def test_cross_entropy_lambda():
    assert_alike({"objective": "xentlambda", "metric": ["xentlambda", "l2"]}, "soft")


@pytest.mark.parametrize("has_weights", [False, True])
@pytest.mark.parametrize(
    ("labels", "params"),
    [
        ("grades", {}),
        ("grades", {"lambdarank_truncation_level": 3, "sigmoid": 2, "eval_at": [10, 2]}),
        ("grades", {"lambdarank_norm": False, "label_gain": [0, 1, 1.5, 9]}),
        ("relevant", {"metric": ["map", "ndcg", "auc", "l2"]}),
        ("relevant", {"objective": "binary", "metric": ["map", "ndcg"]}),
        ("grades", {"objective": "regression", "metric": ["ndcg", "l1"]}),
    ],
)
def test_ranking(labels, params, has_weights):
    weights = problems.weights() if has_weights else None
    assert_alike({"objective": "lambdarank", **params}, labels, group=GROUPS, weight=weights)


def test_rank_xendcg_is_near_the_mean_of_its_random_draws():
    params = {"objective": "rank_xendcg", "num_leaves": 2}
    mine, _, curves = train(ours, params, "grades", 2, group=GROUPS)
    draws = [
        train(theirs, params | {"objective_seed": 1000 * seed}, "grades", 2, group=GROUPS)[0]
        for seed in range(15)
    ]
    np.testing.assert_allclose(mine, np.median(draws, axis=0), atol=0.02)
    assert list(curves["training"]) == [f"ndcg@{cutoff}" for cutoff in range(1, 6)]


AMOUNTS = ["l2", "rmse", "mae", "mape", "quantile", "huber", "fair", "poisson", "tweedie", "r2"]
CHANCES = ["binary", "binary_error", "auc", "average_precision", "l2"]
CLASSES = ["multi_logloss", "multi_error", "auc_mu"]


@pytest.mark.parametrize("has_weights", [False, True])
@pytest.mark.parametrize(
    ("params", "labels", "metrics"),
    [
        ({"objective": "gamma"}, "positive", [*AMOUNTS, "gamma", "gamma_deviance"]),
        ({"alpha": 0.3, "fair_c": 0.5, "tweedie_variance_power": 1.7}, "counts", AMOUNTS),
        ({"objective": "binary"}, "signs", CHANCES),
        ({"learning_rate": 1}, "binary", [*CHANCES, "xentropy"]),
        ({"objective": "cross_entropy"}, "soft", ["xentropy", "kldiv", "binary_error"]),
        ({}, "positive", ["auc", "average_precision"]),
        ({"objective": "multiclass", "num_class": 4}, "classes", CLASSES),
        ({"objective": "ovr", "num_class": 4, "multi_error_top_k": 2}, "classes", CLASSES),
        ({}, "real", "None"),
        ({}, "real", "mse,L1,l2,unheard_of"),
    ],
)
def test_metrics(params, labels, metrics, has_weights):
    weights = problems.weights() if has_weights else None
    assert_alike(params | {"metric": metrics}, labels, weight=weights)


@pytest.mark.parametrize(
    ("params", "labels"),
    [
        ({}, "real"),
        ({"metric": CHANCES}, "binary"),
        ({"num_class": 4, "metric": CLASSES}, "classes"),
    ],
)
def test_custom_derivatives_are_not_weighed(params, labels):
    def objective(scores, data):
        targets = data.get_label()
        if "num_class" in params:
            targets = np.eye(4)[targets.astype(int)]
        return scores - targets, np.full(scores.shape, 1.5)

    assert_alike(params | {"objective": objective}, labels, weight=problems.weights())


@pytest.mark.parametrize(
    ("params", "labels", "data", "words"),
    [
        ({"objective": "best"}, "real", {}, "no objective named 'best'"),
        ({"objective": "multiclass"}, "classes", {}, "num_class of at least 2"),
        ({"objective": "binary", "metric": "multi_error"}, "binary", {}, "does not suit"),
        (
            {"objective": "binary", "is_unbalance": True, "scale_pos_weight": 2},
            "binary",
            {},
            "both weigh the positive class",
        ),
        ({"objective": "lambdarank"}, "grades", {}, "give the Dataset a group"),
        ({"objective": "lambdarank", "label_gain": [0, 1]}, "grades", {"group": GROUPS}, "below 2"),
        ({"objective": "xentlambda"}, "soft", {"weight": problems.weights()}, "weights with"),
        ({"objective": "binary"}, np.where(REAL > 0, np.nan, 1), {}, "(?i)nan"),
    ],
)
def test_refusals_name_their_cause(params, labels, data, words):
    with pytest.raises(ours.basic.LightGBMError, match=words):
        train(ours, params, labels, **data)
