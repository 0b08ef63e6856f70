import numpy as np
import peer_problems
import pytest
from lightgbm_fits import FAST, HELD, LEARNED, outcome, sets
from lightgbm_sides import PARAMS, assert_same, compare, ours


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
