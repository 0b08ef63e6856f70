import copy
import pickle

import numpy as np
import pandas as pd
import peer_problems
import polars as pl
import pytest
from lightgbm_sides import PARAMS, both_refuse, compare, ours, peer
from scipy import sparse

X, y = peer_problems.regression()
THREE = {"objective": "multiclass", "num_class": 3}
FOREST = {"boosting": "rf", "bagging_freq": 1, "bagging_fraction": 0.7}
PROBLEMS = {
    "regression": ({}, (X, y)),
    "binary": ({"objective": "binary"}, peer_problems.classification(missing=0.1)),
    "multiclass": (THREE, peer_problems.classification(3)),
}
each_problem = pytest.mark.parametrize(("params", "problem"), PROBLEMS.values(), ids=PROBLEMS)


def trained(lgb, params=(), problem=(X, y), rounds=4, **options):
    return lgb.train(PARAMS | dict(params), lgb.Dataset(*problem), rounds, **options)


def answers(booster, rows):
    kinds = ({}, {"raw_score": True}, {"pred_leaf": True}, {"pred_contrib": True})
    parts = ({}, {"num_iteration": 2}, {"start_iteration": 1, "num_iteration": 9, "num_threads": 1})
    return [booster.predict(rows, **kind, **part) for kind in kinds for part in parts]


def summaries(booster):
    return {
        "sizes": [booster.num_feature(), booster.num_trees(), booster.num_model_per_iteration()],
        "names": booster.feature_name(),
        "bounds": [booster.lower_bound(), booster.upper_bound()],
        "splits": booster.feature_importance(),
        "gains": booster.feature_importance("gain", 2),
        "leaves": [booster.get_leaf_output(tree, leaf) for tree in (0, 3) for leaf in range(3)],
        "histogram": booster.get_split_value_histogram(0),
        "table": booster.get_split_value_histogram("Column_0", 2, xgboost_style=True),
    }


@each_problem
def test_every_kind_of_prediction(params, problem):
    rows = problem[0][:20]
    containers = (rows, rows[:1], sparse.csr_matrix(rows), sparse.csc_matrix(rows))
    containers += (rows.tolist(), pd.DataFrame(rows), pl.DataFrame(rows))

    def script(lgb):
        booster = trained(lgb, params, problem)
        return [answers(booster, own) for own in containers]

    compare(script)


@each_problem
def test_summaries_and_the_table_of_nodes(params, problem):
    def script(lgb):
        booster = trained(lgb, params, problem)
        # Where training saw no NaN, the direction that LightGBM records has no effect.
        table = booster.trees_to_dataframe().drop(columns="missing_direction")
        return summaries(booster), table.astype({"weight": float})

    compare(script, 2e-3)


@pytest.mark.parametrize("params", [FOREST, {"boosting": "dart"}, {"categorical_feature": [1]}])
@pytest.mark.parametrize("trainer", [ours, peer], ids=["ours", "peer"])
def test_a_model_answers_alike_on_both_sides_whoever_trained_it(params, trainer):
    booster = trained(trainer, params, rounds=8)
    text = booster.model_to_string()

    def script(lgb):
        own = booster if lgb is trainer else lgb.Booster(model_str=text)
        return answers(own, X[:9]), summaries(own)

    compare(script, 1e-5)


def test_edges_of_prediction():
    def script(lgb):
        booster = trained(lgb)
        return [
            booster.predict(X[:0]),
            booster.predict(X[:2], start_iteration=9),
            booster.predict(X[:2], start_iteration=9, pred_leaf=True),
            booster.predict(X[:2].astype(int)),
            booster.predict(X[:2].astype(str)),
            booster.predict(X[:2, :2], predict_disable_shape_check=True),
        ]

    compare(script)


def test_a_series_is_one_row():
    booster = trained(ours)
    assert booster.predict(pd.DataFrame(X).iloc[3]).tolist() == booster.predict(X[3:4]).tolist()


def test_a_few_rows_reach_the_same_leaves_as_many():
    frame, target = peer_problems.frame()
    for rows, labels in (frame, target), (sparse.csr_matrix(X), y), PROBLEMS["binary"][1]:
        own = trained(ours, {"num_leaves": 12}, (rows, labels))
        for booster in own, ours.Booster(model_str=own.model_to_string()):
            few = [booster.predict(rows[at : at + 10], pred_leaf=True) for at in range(0, 200, 10)]
            assert (np.concatenate(few) == booster.predict(rows[:200], pred_leaf=True)).all()


def test_leaves_set_one_by_one_count_in_whatever_comes_next():
    def doubled():
        booster = trained(ours, rounds=3, keep_training_booster=True)
        for tree, leaf in np.ndindex(3, 5):
            value = 2 * booster.get_leaf_output(tree, leaf)
            assert booster.set_leaf_output(tree, leaf, value).get_leaf_output(tree, leaf) == value
        return booster

    expected = 2 * trained(ours, rounds=3).predict(X)
    for booster in doubled(), pickle.loads(pickle.dumps(doubled())), doubled().free_dataset():
        np.testing.assert_allclose(booster.predict(X), expected)
    assert doubled().eval_train()[0][2] == pytest.approx(np.mean((expected - y) ** 2))
    (booster := doubled()).update()
    np.testing.assert_allclose(booster.predict(X, num_iteration=3), expected)
    assert booster.set_leaf_output(3, 0, 7).get_leaf_output(3, 0) == 7


def test_stepping_by_hand():
    def script(lgb):
        training = lgb.Dataset(X[:400], y[:400])
        booster = lgb.Booster(PARAMS, training).set_train_data_name("mine")
        valid = training.create_valid(X[400:], y[400:])
        seen = [
            booster.predict(X[:2]),
            booster.update(),
            booster.eval(valid, "held"),
            booster.update(),
        ]
        booster.reset_parameter({"learning_rate": 0.5}).update()
        seen += [booster.eval_train(), booster.rollback_one_iter().eval_valid()]
        booster.update(training.create_valid(X[200:], y[200:]))
        booster.update(fobj=lambda preds, own: (preds - own.get_label(), np.full(400, 2.0)))
        seen += [booster.name_valid_sets, booster.params["learning_rate"], booster.eval_valid()]
        return seen, booster.predict(X), booster.free_dataset().current_iteration()

    compare(script)


@each_problem
def test_editing_leaves_and_shuffling(params, problem):
    def script(lgb):
        booster = trained(lgb, params, problem, 7)
        before = booster.predict(X)
        booster.set_leaf_output(1, 2, 5.0).shuffle_models(1, 6)
        return before, booster.predict(X), booster.predict(X, num_iteration=3)

    compare(script)


@each_problem
@pytest.mark.parametrize("penalties", [{}, {"lambda_l1": 0.2, "lambda_l2": 9, "max_delta_step": 1}])
def test_refit(params, problem, penalties):
    features, labels = problem[0][:150], problem[1][:150]

    def script(lgb):
        booster = trained(lgb, params | penalties, problem)
        loaded = lgb.Booster(model_str=booster.model_to_string())
        weighted = booster.refit(features, labels, 0.3, weight=peer_problems.weights(150))
        return [own.predict(X) for own in (weighted, loaded.refit(features, labels), booster)]

    compare(script)


def test_saving_copying_and_pickling(tmp_path):
    frame, target = peer_problems.frame()

    def script(lgb):
        booster = trained(lgb, problem=(frame, target), keep_training_booster=True)
        booster.best_iteration = 3
        booster.save_model(path := tmp_path / "model.txt", start_iteration=1, num_iteration=2)
        assert np.array_equal(
            lgb.Booster(model_file=path).predict(frame), booster.predict(frame, 1, 2)
        )
        copies = [pickle.loads(pickle.dumps(booster)), copy.copy(booster), copy.deepcopy(booster)]
        copies.append(trained(lgb).model_from_string(booster.model_to_string()))
        for own in copies:
            assert np.array_equal(own.predict(frame, 0, 3), booster.predict(frame))
        return [(own.best_iteration, own.num_trees(), own.pandas_categorical) for own in copies]

    compare(script)


def test_a_loaded_booster_has_typed_parameters():
    text = trained(peer, {"categorical_feature": [1, 2], "metric": "l1"}).model_to_string()
    assert ours.Booster(model_str=text).params == peer.Booster(model_str=text).params
    text = trained(
        ours, {"reg_lambda": 2.5, "interaction_constraints": [[0, 1], [2]]}
    ).model_to_string()
    params = ours.Booster(model_str=text).params
    assert params == peer.Booster(model_str=text).params
    assert params["lambda_l2"] == 2.5


def test_the_state_of_lightgbms_own_pickle_is_understood():
    theirs = trained(peer)
    mine = ours.Booster.__new__(ours.Booster)
    mine.__setstate__(theirs.__getstate__())
    np.testing.assert_allclose(mine.predict(X), theirs.predict(X), 1e-12)


def test_dump_model_with_a_hook():
    def script(lgb):
        def hook(node):
            return node.get("leaf_count", node)

        dump = trained(lgb).dump_model(2, 1, object_hook=hook)
        root = dump["tree_info"][0]["tree_structure"]
        ranges = {name: [*own.values()][:2] for name, own in dump["feature_infos"].items()}
        assert ranges["Column_2"] == [1, 8]
        return list(dump), list(ranges), len(dump["tree_info"]), root["internal_count"]

    compare(script)


@pytest.mark.parametrize(
    ("call", "match"),
    [
        (lambda lgb, own: own.predict(X[:, :2]), "has 2 columns, but the model"),
        (lambda lgb, own: own.predict(X[0]), "2.?d"),
        (lambda lgb, own: own.predict(lgb.Dataset(X)), "not a Dataset"),
        (
            lambda lgb, own: own.predict(pd.DataFrame(X), validate_features=True),
            "column 0 is named",
        ),
        (lambda lgb, own: own.feature_importance("cover"), "cover"),
        (lambda lgb, own: own.get_leaf_output(9, 0), "(?i)tree"),
        (lambda lgb, own: own.save_model("/absent/folder/model.txt"), "cannot write the model"),
        (lambda lgb, own: own.train_set, "train"),
        (lambda lgb, own: lgb.Booster(), "nothing to start from"),
        (lambda lgb, own: lgb.Booster(model_file="absent"), "cannot read the model in absent"),
        (lambda lgb, own: lgb.Booster(model_str="nonsense"), "(?i)model"),
    ],
)
def test_bad_calls(call, match):
    both_refuse(lambda lgb: call(lgb, trained(lgb, rounds=1)), match)


def test_a_refused_change_leaves_the_booster_able_to_train():
    booster = trained(ours, keep_training_booster=True)
    for change in ({"boosting": "dart"}, {"linear_tree": True}):
        with pytest.raises(ours.basic.LightGBMError, match=next(iter(change))):
            booster.reset_parameter(change)
    with pytest.raises(ours.basic.LightGBMError, match="set_network"):
        booster.set_network([])
    booster.update()
    assert np.array_equal(booster.predict(X), trained(ours, rounds=5).predict(X))
