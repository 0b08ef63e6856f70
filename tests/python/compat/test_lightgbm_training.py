import numpy as np
import peer_problems
import pytest
from lightgbm_fits import FAST, HELD, LEARNED, mean_error, outcome, sets
from lightgbm_sides import PARAMS, both_refuse, compare, ours, peer
from scipy.special import expit, softmax

from hornbeam import _core


def logistic(preds, dataset):
    chances = expit(preds)
    return chances - dataset.get_label(), chances * (1 - chances)


def multinomial(preds, dataset):
    chances = softmax(preds, axis=1)
    return chances - np.eye(3)[dataset.get_label().astype(int)], chances * (1 - chances)


@pytest.mark.parametrize(
    "params",
    [
        {"objective": "binary"},
        {"objective": "multiclass", "num_class": 3},
        {"objective": logistic},
        {"objective": logistic, "metric": "auc"},
        {"objective": multinomial, "num_class": 3},
    ],
)
def test_custom_objectives_and_metrics(params):
    problem = peer_problems.classification(params.get("num_class", 2)).split()

    def several(preds, dataset):
        return [("top", preds.max(), True), ("size", preds.ndim + dataset.num_data(), False)]

    def script(lgb):
        training, valid = sets(lgb, problem)
        training.set_weight(peer_problems.weights(450))
        functions = [several, lambda preds, _: ("spread", preds.std(), False)]
        return outcome(lgb.train(PARAMS | params, training, 3, [training, valid], feval=functions))

    compare(script)


def test_init_score_counts_in_training_and_not_in_prediction():
    def script(lgb):
        training, valid = sets(lgb)
        training.set_init_score(LEARNED.X[:, 0])
        valid.set_init_score(HELD.X[:, 0])
        return outcome(lgb.train(FAST, training, 3, [valid], feval=mean_error))

    compare(script)


@pytest.mark.parametrize("gain", [160, 1e9])
@pytest.mark.parametrize("params", [{}, {"objective": "poisson"}])
def test_rounds_with_no_split_add_no_tree(gain, params):
    problem = peer_problems.counts().split()

    def script(lgb):
        training, valid = sets(lgb, problem)
        own, history = PARAMS | params | {"min_gain_to_split": gain, "metric": "l1"}, {}
        booster = lgb.train(own, training, 25, [valid], callbacks=[lgb.record_evaluation(history)])
        assert booster.num_trees() < 25
        return outcome(booster), history

    compare(script)


def test_a_sample_with_no_split_does_not_end_training():
    features = np.column_stack([LEARNED.X[:, 0], np.arange(450) == 0])
    params = PARAMS | {"feature_fraction": 0.5}
    booster = ours.train(params, ours.Dataset(features, LEARNED.y), 40)
    assert booster.feature_importance()[0] > 20


@pytest.mark.parametrize("averages", [True, False])
@pytest.mark.parametrize("objective", ["multiclass", "multiclassova"])
def test_a_class_with_no_split_takes_no_step(objective, averages):
    X, y = peer_problems.classification(3)
    y = np.where(np.arange(len(y)) % 9 == 0, 3, y)  # Nothing predicts this class.
    params = PARAMS | {"objective": objective, "num_class": 4, "boost_from_average": averages}

    def script(lgb):
        data = lgb.Dataset(X, y)
        booster = lgb.train(params | {"min_gain_to_split": 40}, data, 6, [data])
        leaves = [tree["num_leaves"] for tree in booster.dump_model()["tree_info"]]
        assert set(leaves[3::4]) == {1} != set(leaves)
        return leaves, booster.predict(X, raw_score=True), booster.best_score

    compare(script)


def test_rounds_with_no_split_do_not_restart_the_engine(monkeypatch):
    starts, start = [], _core.Stepper
    monkeypatch.setattr(_core, "Stepper", lambda *given: starts.append(1) or start(*given))
    params = PARAMS | {"min_gain_to_split": 100, "bagging_freq": 1, "bagging_fraction": 0.7}
    training, valid = sets(ours)
    booster = ours.train(params, training, 200, [valid])
    assert 1 < booster.num_trees() < 100
    assert len(starts) == 1
    error = np.mean((booster.predict(HELD.X) - HELD.y) ** 2)
    assert booster.best_score["valid_0"]["l2"] == pytest.approx(error)


@pytest.mark.parametrize("objective", ["regression", "binary", "lambdarank"])
def test_rows_of_zero_weight_count_towards_the_size_of_a_leaf(objective):
    X, y = peer_problems.classification() if objective in ("binary", "lambdarank") else LEARNED
    fields = {"weight": np.random.default_rng(0).poisson(1, len(y)), "group": [10] * (len(y) // 10)}
    params = PARAMS | {"objective": objective, "min_data_in_leaf": 70}

    def script(lgb):
        booster = lgb.train(params, lgb.Dataset(X, y, **fields), 3)
        return booster.predict(X), booster.trees_to_dataframe()["count"].to_numpy()

    compare(script)


def test_gamma_learns_from_labels_of_zero():
    X, y = peer_problems.counts()
    assert not y.all()
    params = PARAMS | {"objective": "gamma", "metric": "l2"}
    compare(lambda lgb: lgb.train(params, lgb.Dataset(X, y), 5).predict(X))


@pytest.mark.parametrize("lgb", [ours, peer])
@pytest.mark.parametrize(
    ("params", "shares"),
    [
        ({"neg_bagging_fraction": 0.2}, (0.2, 1)),
        ({"pos_bagging_fraction": 0.3, "bagging_fraction": 0.6}, (1, 0.3)),
        ({"pos_bagging_fraction": 0.3, "neg_bagging_fraction": 0.7}, (0.7, 0.3)),
        ({"pos_bagging_fraction": 0.3, "bagging_freq": 0}, (1, 1)),
        ({"pos_bagging_fraction": 0.3, "objective": "regression"}, (1, 1)),
    ],
)
def test_bagging_by_class(lgb, params, shares):
    y = np.arange(4001) % 2
    own = PARAMS | {"objective": "binary", "bagging_freq": 1} | params
    trees = lgb.train(own, lgb.Dataset(y[:, None], y), 8).dump_model()["tree_info"]
    for side, share in zip(("left_child", "right_child"), shares, strict=True):
        counts = [tree["tree_structure"][side]["leaf_count"] for tree in trees]
        assert np.mean(counts) / 2000 == pytest.approx(share, abs=0.015)


@pytest.mark.parametrize(
    "params",
    [
        {"early_stopping_round": 0},
        {"objective": ["l1"], "boosting": {"gbdt"}, "eta": (0.3,), "max_depth": np.array([2])},
        {"objective": "huber ", "max_bin": "", "boosting": ""},
        {"min_data_in_leaf": 0, "min_sum_hessian_in_leaf": 0},
    ],
)
def test_parameters_are_read_as_their_text_would_be(params):
    compare(lambda lgb: lgb.train(PARAMS | params, sets(lgb)[0], 3).predict(HELD.X))


def test_the_parameters_of_a_loaded_model_train_another():
    def script(lgb):
        text = lgb.train(PARAMS, sets(lgb)[0], 3).model_to_string()
        params = lgb.Booster(model_str=text).params
        return params["metric"], lgb.train(params, sets(lgb)[0]).predict(HELD.X)

    compare(script)


def test_functions_get_flat_scores_beside_older_arguments():
    def flat(preds, dataset):
        return [own.ravel("F") for own in multinomial(preds.reshape(3, -1).T, dataset)]

    def first_class(preds, dataset):
        return "first", preds[: dataset.num_data()].mean(), False

    features, labels = peer_problems.classification(3)
    training = ours.Dataset(features, labels)
    params = PARAMS | {"num_class": 3}
    older = ours.train(params, training, 2, [training], fobj=flat, feval=[first_class])
    scores = ours.train(params | {"objective": multinomial}, training, 2).predict(features)
    assert older.best_score["training"]["first"] == pytest.approx(scores[:, 0].mean())


def failing(preds, dataset):
    raise ValueError("the user's own")


@pytest.mark.parametrize(
    ("call", "match"),
    [
        (lambda lgb, data: lgb.train(PARAMS, LEARNED.X), "must be a Dataset; got ndarray"),
        (lambda lgb, data: lgb.train(PARAMS, data, 0), "at least 1; got 0"),
        (lambda lgb, data: lgb.train(PARAMS, data, 1, [data, 3]), r"valid_sets\[1\].*got int"),
        (lambda lgb, data: lgb.train(PARAMS | {"early_stopping": 2}, data), "nothing to watch"),
        (lambda lgb, data: lgb.train(PARAMS | {"num_leaves": 1}, data), "num_leaves"),
        (lambda lgb, data: lgb.train(PARAMS | {"objective": "nope"}, data), "nope"),
        (lambda lgb, data: lgb.train(PARAMS | {"objective": failing}, data), "the user's own"),
        (lambda lgb, data: lgb.train(PARAMS, data, 1, [data], feval=failing), "the user's own"),
        (lambda lgb, data: lgb.train({"app": lambda *_: ([1], [1])}, data), "gave 1 gradients"),
        (
            lambda lgb, data: lgb.train({}, data, callbacks=[lgb.reset_parameter(eta=[1])]),
            "1 values",
        ),
        (lambda lgb, data: lgb.cv(PARAMS, data), "Supported target types"),
        (lambda lgb, data: lgb.cv(PARAMS, data, folds=3), "folds must have a split method"),
        (lambda lgb, data: lgb.early_stopping(2.5), "whole number; got float"),
    ],
)
def test_bad_calls(call, match):
    both_refuse(lambda lgb: call(lgb, sets(lgb)[0]), match)
