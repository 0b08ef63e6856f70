import lightgbm as lgb
import optuna
import pytest
import xgboost as xgb
from optuna_integration import LightGBMPruningCallback, XGBoostPruningCallback
from optuna_integration.lightgbm import LightGBMTuner, LightGBMTunerCV

ROUNDS = 12
optuna.logging.set_verbosity(optuna.logging.ERROR)


def xgboost_train(trial, rate, X, y):
    watched = [(xgb.DMatrix(X[400:], y[400:]), "valid")]
    prune = XGBoostPruningCallback(trial, "valid-rmse")
    data = xgb.DMatrix(X[:400], y[:400])
    xgb.train({"eta": rate}, data, ROUNDS, evals=watched, callbacks=[prune], verbose_eval=False)


def xgboost_cv(trial, rate, X, y):
    prune = XGBoostPruningCallback(trial, "test-rmse")
    xgb.cv({"eta": rate}, xgb.DMatrix(X, y), ROUNDS, callbacks=[prune])


def lightgbm_train(trial, rate, X, y):
    watched, prune = [lgb.Dataset(X[400:], y[400:])], LightGBMPruningCallback(trial, "l2")
    params = {"learning_rate": rate, "verbose": -1}
    lgb.train(params, lgb.Dataset(X[:400], y[:400]), ROUNDS, watched, callbacks=[prune])


def lightgbm_cv(trial, rate, X, y):
    params, prune = {"learning_rate": rate, "verbose": -1}, LightGBMPruningCallback(trial, "l2")
    lgb.cv(params, lgb.Dataset(X, y), ROUNDS, stratified=False, callbacks=[prune])


@pytest.mark.parametrize("fit", [xgboost_train, xgboost_cv, lightgbm_train, lightgbm_cv])
def test_a_poor_trial_is_pruned_and_a_good_one_is_not(fit, X, signal):
    def objective(trial):
        fit(trial, [0.3, 0.001][trial.number], X, signal)
        return trial.storage.get_trial(trial._trial_id).intermediate_values[ROUNDS - 1]

    study = optuna.create_study(pruner=optuna.pruners.MedianPruner(n_startup_trials=1))
    study.optimize(objective, n_trials=2)
    assert [trial.state.name for trial in study.trials] == ["COMPLETE", "PRUNED"]
    assert len(study.trials[0].intermediate_values) == ROUNDS


@pytest.mark.parametrize("by_folds", [False, True])
def test_the_lightgbm_tuner_runs_all_its_steps(by_folds, X, signal):
    params = {"objective": "regression", "metric": "l2", "verbosity": -1}
    data = lgb.Dataset(X[:400], signal[:400])
    common = {"num_boost_round": ROUNDS, "show_progress_bar": False, "optuna_seed": 0}
    if by_folds:
        tuner = LightGBMTunerCV(params, data, stratified=False, nfold=2, **common)
    else:
        tuner = LightGBMTuner(params, data, valid_sets=lgb.Dataset(X[400:], signal[400:]), **common)
    tuner.run()
    scores = [trial.value for trial in tuner.study.trials]
    assert len(scores) > 60
    assert tuner.best_score == min(scores) < max(scores)
