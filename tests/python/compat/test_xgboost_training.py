import pickle
import warnings

import numpy as np
import peer_problems
import pytest
from scipy.special import expit, softmax
from sklearn.model_selection import KFold
from xgboost_pairs import assert_alike, failure, needs_current_peer, on_both, ours, peer

TRAIN, TEST = peer_problems.classification().split()
PARAMS = {"objective": "binary:logistic", "max_depth": 3, "eta": 0.8, "min_child_weight": 3}


def sets(xgb, train=TRAIN, test=TEST):
    data = xgb.DMatrix(*train)
    return data, [(data, "train"), (xgb.DMatrix(*test), "test")]


def logistic(margins, data):
    chances = expit(margins)
    return chances - data.get_label(), chances * (1 - chances)


def mean_prediction(predictions, _):
    return "my-mean", predictions.mean()


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"verbose_eval": 4},
        {"verbose_eval": False, "early_stopping_rounds": 2},
        {"early_stopping_rounds": 3, "maximize": True},
        {"custom_metric": mean_prediction},
        {"custom_metric": lambda p, _: [("a", p[0]), ("b", p[1])], "obj": logistic},
    ],
    ids=lambda options: "+".join(options),
)
@pytest.mark.parametrize("metrics", [None, ["error", "auc"]])
@on_both
def test_history_log_and_early_stopping(xgb, options, metrics):
    data, evals = sets(xgb)
    params, history = PARAMS | {"eval_metric": metrics}, {}
    booster = xgb.train(params, data, 11, evals=evals, evals_result=history, **options)
    return history, booster.attributes(), booster.num_boosted_rounds(), booster.predict(data)


@on_both
def test_pairs_of_parameters_and_arguments_by_position(xgb):
    data, evals = sets(xgb)
    pairs = [*PARAMS.items(), ("eval_metric", "auc"), ("eval_metric", "logloss")]
    with pytest.warns(FutureWarning, match="Pass `evals` as keyword args"):
        return xgb.train(pairs, data, 2, evals).predict(data)


@on_both
def test_continuing_counts_rounds_from_the_start(xgb):
    data, evals = sets(xgb)
    first = xgb.train(PARAMS, data, 2)
    second = xgb.train({"eta": 1}, data, 20, evals=evals, early_stopping_rounds=2, xgb_model=first)
    return first.num_boosted_rounds(), second.best_iteration, second.predict(data)


@pytest.mark.parametrize("is_flat", [False, True])
@on_both
def test_a_custom_objective_with_several_outputs(xgb, is_flat):
    def objective(margins, data):
        chances = softmax(margins, axis=1)
        pair = chances - np.eye(3)[data.get_label().astype(int)], 2 * chances * (1 - chances)
        return [each.reshape(-1, 1) if is_flat else each for each in pair]

    data, evals = sets(xgb, *peer_problems.classification(3).split())
    params = {"num_class": 3, "max_depth": 2, "disable_default_eval_metric": True}
    booster = xgb.train(params, data, 3, evals=evals, obj=objective, custom_metric=mean_prediction)
    return booster.predict(data), booster.predict(data, output_margin=True)


@needs_current_peer
@on_both
def test_an_objective_that_is_told_the_round(xgb):
    class Fading(xgb.objective.Objective):
        def __call__(self, iteration, y_pred, dtrain):
            return (y_pred - dtrain.get_label()) / (iteration + 1), np.ones_like(y_pred)

    data, _ = sets(xgb)
    return xgb.train({"max_depth": 2}, data, 3, obj=Fading()).predict(data)


@on_both
def test_the_callback_protocol(xgb):
    calls = []

    class Recorder(xgb.callback.TrainingCallback):
        def before_training(self, model):
            calls.append(("start", model.num_boosted_rounds()))
            return model

        def before_iteration(self, model, epoch, evals_log):
            calls.append(("before", epoch, list(evals_log)))
            return epoch == 3

        def after_iteration(self, model, epoch, evals_log):
            calls.append(("after", epoch, evals_log["test"]["logloss"][:], model.predict(data)))

        def after_training(self, model):
            return model[:2]

    data, evals = sets(xgb)
    booster = xgb.train(PARAMS, data, 9, evals=evals, callbacks=[Recorder()])
    return calls, booster.num_boosted_rounds()


@on_both
def test_the_built_in_callbacks(xgb, tmp_path):
    data, evals = sets(xgb)
    (folder := tmp_path / xgb.__name__).mkdir()
    lines = []
    callbacks = [
        xgb.callback.LearningRateScheduler([0.9**power for power in range(30)]),
        xgb.callback.EvaluationMonitor(period=3, logger=lines.append),
        xgb.callback.TrainingCheckPoint(folder, interval=2),
        xgb.callback.TrainingCheckPoint(folder, "state", as_pickle=True, interval=3),
        stopping := xgb.callback.EarlyStopping(
            rounds=3, data_name="train", metric_name="logloss", min_delta=0.02, save_best=True
        ),
    ]
    booster = xgb.train(PARAMS, data, 30, evals=evals, callbacks=callbacks, verbose_eval=False)
    yield lines, booster.attributes(), booster.predict(data), stopping.best_scores
    yield sorted(path.name for path in folder.iterdir())
    yield pickle.loads((folder / "state_3.pkl").read_bytes()).predict(data)


def test_early_stopping_forgets_the_last_model():
    data, evals = sets(ours)
    options = {"evals": evals, "callbacks": [ours.callback.EarlyStopping(rounds=2)]}
    first, second = (ours.train(PARAMS, data, 30, **options) for _ in range(2))
    assert first.save_raw() == second.save_raw()


@on_both
def test_misuse(xgb):
    data, evals = sets(xgb)
    for options in [
        {"early_stopping_rounds": 2},
        {"evals": [(TEST.X, "test")]},
        {"callbacks": [print]},
        {"evals": evals, "custom_metric": "auc"},
        {"evals": evals, "callbacks": [xgb.callback.EarlyStopping(rounds=1, metric_name="map")]},
        {"obj": lambda margins, _: (margins[:7], margins[:7])},
    ]:
        yield failure(xgb.train, PARAMS, data, **options)
    yield failure(xgb.train, PARAMS, TRAIN.X), failure(xgb.train, {"max_depth": "deep"}, data)
    yield failure(
        xgb.cv, PARAMS, data, callbacks=[xgb.callback.EarlyStopping(rounds=1, save_best=True)]
    )


def test_the_engines_errors_are_the_peers_and_the_users_stay_their_own():
    data, evals = sets(ours)
    with pytest.raises(ours.core.XGBoostError):
        ours.train(PARAMS, ours.DMatrix(TRAIN.X, TRAIN.y + 1))
    for hook in "obj", "custom_metric":
        with pytest.raises(ValueError, match="invalid literal") as caught:
            ours.train(PARAMS, data, evals=evals, **{hook: lambda *_: int("x")})
        assert caught.type is ValueError


def test_unused_parameters_are_mentioned_once_unless_silenced():
    data, _ = sets(ours)
    with pytest.warns(UserWarning, match='"depth" } are not used') as caught:
        ours.train({"depth": 3}, data, 3)
    assert [each.filename for each in caught] == [__file__]
    with warnings.catch_warnings(action="error"), ours.config_context(verbosity=0):
        ours.train({"depth": 3}, data, 1)


def test_feval_gets_margins_as_it_did():
    data, evals = sets(ours)
    history = {}
    booster = ours.train(PARAMS, data, 2, evals=evals, feval=mean_prediction, evals_result=history)
    margins = booster.predict(data, output_margin=True)
    assert history["train"]["my-mean"][-1] == pytest.approx(margins.mean(), abs=1e-6)


def reweigh(dtrain, dtest, params):
    return dtrain, dtest, params | {"scale_pos_weight": 1 / dtrain.get_label().mean()}


@pytest.mark.parametrize(
    "options",
    [
        {"verbose_eval": True},
        {"nfold": 4, "seed": 5, "metrics": ("error", "auc"), "as_pandas": False},
        {"stratified": True, "seed": 2, "metrics": "auc", "verbose_eval": 3, "show_stdv": False},
        {"shuffle": False, "early_stopping_rounds": 1},
        {"folds": KFold(2)},
        {"folds": [(range(100, 450), range(100)), (range(300), range(300, 450))]},
        {"fpreproc": reweigh},
        {"obj": logistic, "custom_metric": mean_prediction},
    ],
    ids=lambda options: "+".join(options),
)
@on_both
def test_cross_validation(xgb, options):
    return xgb.cv(PARAMS | {"max_depth": 2}, xgb.DMatrix(*TRAIN), 6, **options)


@on_both
def test_cross_validation_keeps_queries_whole(xgb):
    X, y, sizes = peer_problems.ranking()
    seen = []

    def look(dtrain, dtest, params):
        seen.append((dtrain.get_group(), dtest.get_group(), dtest.get_label()))
        return dtrain, dtest, params

    data = xgb.DMatrix(X, y, group=sizes)
    return xgb.cv({"max_depth": 2}, data, 2, metrics="ndcg@3", fpreproc=look), seen


@on_both
def test_a_callback_reaches_the_folds(xgb):
    seen = []

    class Keeper(xgb.callback.TrainingCallback):
        def after_training(self, model):
            seen.extend(fold.bst.predict(fold.dtest) for fold in model.cvfolds)
            seen.append((model.num_boosted_rounds(), model.best_iteration, model.best_score))
            return model

    callbacks = [Keeper(), xgb.callback.LearningRateScheduler(lambda epoch: 0.5 / (epoch + 1))]
    params = PARAMS | {"max_depth": 2}
    return xgb.cv(
        params, xgb.DMatrix(*TRAIN), 3, callbacks=callbacks, early_stopping_rounds=5
    ), seen


def test_cross_validation_leaves_the_global_generator_alone():
    before = np.random.get_state()[1].copy()  # noqa: NPY002
    found = ours.cv(PARAMS, ours.DMatrix(*TRAIN), 1, seed=7)
    assert (np.random.get_state()[1] == before).all()  # noqa: NPY002
    assert_alike(found, peer.cv(PARAMS | {"nthread": 1}, peer.DMatrix(*TRAIN), 1, seed=7))
