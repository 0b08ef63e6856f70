import logging
import pickle

import numpy as np
import peer_problems
import pytest
from lightgbm_sides import PARAMS, assert_same, both_refuse, compare, ours, peer
from scipy.special import expit, softmax
from sklearn.model_selection import KFold

from hornbeam import _core

LEARNED, HELD = peer_problems.regression().split()
FAST = PARAMS | {"learning_rate": 0.7, "metric": ["l2", "l1"]}


def sets(lgb, problem=(LEARNED, HELD)):
    training = lgb.Dataset(*problem[0], free_raw_data=False)
    return training, training.create_valid(*problem[1])


def outcome(booster):
    counts = (booster.best_iteration, booster.current_iteration(), booster.num_trees())
    return counts, booster.best_score, booster.params, booster.predict(HELD.X)


def mean_error(preds, dataset):
    return "bias", float(np.mean(preds - dataset.get_label())), False


@pytest.mark.parametrize(
    "stopping",
    [
        {"stopping_rounds": 3},
        {"stopping_rounds": 3, "first_metric_only": True, "min_delta": [0.02, 0.01]},
        {"stopping_rounds": 2, "min_delta": 0.01},
        {"stopping_rounds": 2, "min_delta": [0.01], "verbose": False},
        {"stopping_rounds": 50, "min_delta": []},
        {"stopping_rounds": 0},
    ],
)
@pytest.mark.parametrize("keeps", [False, True])
def test_early_stopping_logging_and_recording(stopping, keeps):
    def script(lgb):
        training, valid = sets(lgb)
        history = {"stale": {}}
        callbacks = [
            lgb.early_stopping(**stopping),
            lgb.record_evaluation(history),
            lgb.log_evaluation(2),
        ]
        booster = lgb.train(
            FAST, training, 15, [valid, training], keep_training_booster=keeps, callbacks=callbacks
        )
        return history, outcome(booster)

    compare(script)


@pytest.mark.parametrize(
    "params",
    [
        {"early_stopping": 2, "n_estimators": 20, "verbose": 1},
        {"early_stopping_round": 2, "early_stopping_min_delta": 0.05, "first_metric_only": True},
        {"num_round": 3, "eta": 0.2, "learning_rate": 0.5},
    ],
)
def test_rounds_and_stopping_given_as_parameters(params):
    def script(lgb):
        training, valid = sets(lgb)
        return outcome(lgb.train(FAST | params, training, 12, valid, "held out"))

    compare(script)


def test_stopping_gives_way_to_dart_and_to_a_lone_training_set():
    def script(lgb):
        training, valid = sets(lgb)
        runs = (({"boosting": "dart"}, valid), ({}, training))
        return [
            lgb.train(
                PARAMS | own, training, 3, [watched], callbacks=[lgb.early_stopping(1)]
            ).num_trees()
            for own, watched in runs
        ]

    compare(script)


def test_the_callback_protocol():
    def script(lgb):
        seen = []

        def note(label, **attributes):
            def callback(env):
                results = env.evaluation_result_list
                rounds = (env.iteration, env.begin_iteration, env.end_iteration)
                seen.append((label, rounds, env.model.current_iteration(), results))
                if label == "last" and env.iteration == 2:
                    raise lgb.EarlyStopException(1, [tuple(own) for own in results])

            vars(callback).update(attributes)
            return callback

        callbacks = [note("last", order=99), note("a"), note("b"), note("c", before_iteration=True)]
        training, valid = sets(lgb)
        return outcome(lgb.train(FAST, training, 9, [valid], callbacks=callbacks)), seen

    compare(script)


def test_schedules():
    def script(lgb):
        schedule = lgb.reset_parameter(learning_rate=lambda done: 0.9**done, lambda_l2=[0, 9, 90])
        return outcome(lgb.train(PARAMS, sets(lgb)[0], 3, callbacks=[schedule]))

    compare(script)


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


@pytest.mark.parametrize("from_file", [False, True])
def test_continuing(tmp_path, from_file):
    def script(lgb):
        first = lgb.train(FAST, sets(lgb)[0], 2).save_model(path := tmp_path / "model.txt")
        valid, training = sets(lgb, (HELD, LEARNED))
        booster = lgb.train(
            FAST,
            training,
            3,
            [valid],
            init_model=path if from_file else first,
            callbacks=[lgb.log_evaluation(), lgb.early_stopping(5)],
        )
        return outcome(booster), first.num_trees()

    compare(script)


def test_continuing_on_other_categories_keeps_the_meaning_of_the_old_trees():
    frame, target = peer_problems.frame()
    target = target + 3 * (frame["town"] == "oslo")
    first = ours.train(PARAMS, ours.Dataset(frame, target), 2)
    towns = ["new", *frame["town"].cat.categories[::-1]]
    recoded = frame.assign(town=frame["town"].cat.set_categories(towns))
    second = ours.train(PARAMS, ours.Dataset(recoded, target), 2, init_model=first)
    assert np.array_equal(second.predict(recoded, num_iteration=2), first.predict(frame))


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


def test_a_random_forest_that_is_interrupted_goes_on_from_the_intercept():
    X, y = LEARNED.X, LEARNED.y > np.quantile(LEARNED.y, 0.85)
    params = PARAMS | {"objective": "binary", "boosting": "rf", "bagging_freq": 1, "subsample": 0.7}
    expected = ours.train(params, ours.Dataset(X, y), 6).predict(X)
    first = ours.train(params, ours.Dataset(X, y), 4, keep_training_booster=True)
    continued = ours.train(params, ours.Dataset(X, y), 2, init_model=first)
    first.rollback_one_iter()
    for _ in range(3):
        first.update()
    assert_same([continued.predict(X), first.predict(X)], [expected] * 2, 1e-6)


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


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({}, {"interaction_constraints": [[2, 3]]}),
        ({}, {"use_missing": False}),
        ({"zero_as_missing": True}, {}),
        ({}, {"boosting": "dart", "drop_rate": 1, "skip_drop": 0, "uniform_drop": True}),
    ],
)
def test_continuing_by_other_rules_leaves_the_old_trees_as_they_were(first, second):
    X, y = peer_problems.regression(missing=0.1)

    def script(lgb):
        old = lgb.train(PARAMS | first, lgb.Dataset(X, y + 5), 4)
        new = lgb.train(PARAMS | second, lgb.Dataset(X, y + 5), 3, init_model=old)
        np.testing.assert_allclose(new.predict(X, num_iteration=4), old.predict(X))
        return new.predict(X)

    compare(script)


def test_zero_cannot_become_missing_for_old_trees_that_know_nan():
    problem = peer_problems.regression(missing=0.1)
    old = ours.train(PARAMS, ours.Dataset(*problem), 2)
    with pytest.raises(ours.basic.LightGBMError, match="zero_as_missing"):
        ours.train(PARAMS | {"zero_as_missing": True}, ours.Dataset(*problem), 2, init_model=old)


def test_dart_keeps_the_intercept_when_a_set_is_added():
    params = PARAMS | {"boosting": "dart", "drop_rate": 1, "skip_drop": 0}
    booster = ours.Booster(params, ours.Dataset(LEARNED.X, LEARNED.y + 100))
    booster.update()
    booster.add_valid(ours.Dataset(*HELD), "held").update()
    assert booster.predict(LEARNED.X).mean() == pytest.approx(LEARNED.y.mean() + 100)


def test_the_parameters_of_a_loaded_model_train_another():
    def script(lgb):
        text = lgb.train(PARAMS, sets(lgb)[0], 3).model_to_string()
        params = lgb.Booster(model_str=text).params
        return params["metric"], lgb.train(params, sets(lgb)[0]).predict(HELD.X)

    compare(script)


def test_older_arguments_are_todays_callbacks(capsys):
    def squared(preds, dataset):
        return preds - dataset.get_label(), np.ones_like(preds)

    rates, names, histories = np.linspace(0.9, 0.5, 20), list("abcde"), [{}, {}]
    training, valid = sets(ours)
    older = ours.train(
        FAST, training, 20, [valid], fobj=squared, feature_name=names, categorical_feature=["b"],
        early_stopping_rounds=2, evals_result=histories[0], verbose_eval=3, learning_rates=rates,
    )  # fmt: skip
    printed = capsys.readouterr().out
    training = ours.Dataset(*LEARNED, feature_name=names, categorical_feature=[1])
    callbacks = [
        ours.early_stopping(2),
        ours.record_evaluation(histories[1]),
        ours.print_evaluation(3),
        ours.reset_parameter(learning_rate=list(rates)),
    ]
    newer = ours.train(FAST | {"objective": squared}, training, 20, [valid], callbacks=callbacks)
    assert "Early stopping" in printed
    assert printed == capsys.readouterr().out
    assert histories[0] == histories[1]
    assert older.model_to_string() == newer.model_to_string()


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


def halved(training, valid, params):
    return (
        training.construct().set_label(training.get_label() / 2),
        valid,
        params | {"max_depth": 2},
    )


@pytest.mark.parametrize(
    "options",
    [
        {"seed": 5, "nfold": 4, "eval_train_metric": True, "feval": mean_error},
        {"shuffle": False, "metrics": "l1", "fpreproc": halved},
        {"folds": KFold(3, shuffle=True, random_state=1)},
        {"folds": [(np.arange(300), np.arange(449, 300, -1))]},
    ],
)
def test_cv(options):
    def script(lgb):
        history = {}
        callbacks = [lgb.early_stopping(2), lgb.log_evaluation(), lgb.record_evaluation(history)]
        more = {"stratified": False, "callbacks": callbacks, "return_cvbooster": True}
        results = lgb.cv(FAST | {"num_leaves": 3}, sets(lgb)[0], 8, **options, **more)
        model = results.pop("cvbooster")
        return results, history, model.best_iteration, model.predict(HELD.X), model.eval_valid()

    compare(script)


def test_cv_stratifies_and_keeps_queries_whole():
    features, grades, sizes = peer_problems.ranking()

    def script(lgb):
        folds = []

        def note(training, valid, params):
            folds.append((list(map(int, valid.used_indices)), valid.construct().get_group()))
            return training, valid, params

        for objective, labels, group in (
            ("binary", grades > 1, None),
            ("lambdarank", grades, sizes),
        ):
            dataset = lgb.Dataset(features, labels, group=group)
            results = lgb.cv(PARAMS | {"objective": objective}, dataset, 1, seed=3, fpreproc=note)
            folds.append(list(results))
        return folds

    compare(script)


def test_cv_continues_a_model_and_its_boosters_are_saved(tmp_path):
    def script(lgb):
        first = lgb.train(PARAMS, sets(lgb)[0], 2)
        more = {"stratified": False, "init_model": first, "return_cvbooster": True}
        results = lgb.cv(PARAMS, sets(lgb)[0], 2, nfold=2, **more)
        model = results.pop("cvbooster").save_model(path := tmp_path / "folds.json")
        again = (lgb.CVBooster(path), pickle.loads(pickle.dumps(model)))
        return results, [(own.num_trees(), own.predict(HELD.X)) for own in again]

    compare(script)


def test_older_cv_calls_get_the_older_keys_too():
    results = ours.cv(FAST, sets(ours)[0], 40, stratified=False, early_stopping_rounds=2)
    assert results["l2-mean"] is results["valid l2-mean"]
    assert len(results["l2-mean"]) < 40


def test_a_registered_logger_gets_lines_and_warnings(caplog, monkeypatch):
    monkeypatch.setattr(ours._messages, "_outlets", dict(ours._messages._outlets))
    ours.register_logger(logging.getLogger("mine"), warning_method_name="error")
    training = sets(ours)[0]
    callbacks = [ours.log_evaluation(), ours.early_stopping(1)]
    with caplog.at_level(logging.INFO):
        ours.train({"leafs": 3}, training, 1, [training], callbacks=callbacks)
    lines = [(record.levelname, record.message[:17]) for record in caplog.records]
    expected = ["[LightGBM] [Warni", "[1]\ttraining's l2", "Only training set"]
    assert lines == list(zip(["INFO", "INFO", "ERROR"], expected, strict=True))
    both_refuse(lambda lgb: lgb.register_logger(object()), "lacks one of the methods")


def test_results_unpack_and_print_like_the_peers():
    for values in (("a", "b", 1.0, True), ("a", "b", 1.0, True, 0.5)):
        mine, theirs = ours.EvalResult(*values), peer.EvalResult(*values)
        assert_same((repr(mine), [*mine]), (repr(theirs), [*theirs]), 0)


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
