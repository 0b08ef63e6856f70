import pickle

import numpy as np
import peer_problems
import pytest
from lightgbm_fits import FAST, HELD, mean_error, sets
from lightgbm_sides import PARAMS, compare, ours
from sklearn.model_selection import KFold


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
