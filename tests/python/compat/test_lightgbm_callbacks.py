import logging

import numpy as np
import pytest
from lightgbm_fits import FAST, LEARNED, outcome, sets
from lightgbm_sides import PARAMS, assert_same, both_refuse, compare, ours, peer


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
