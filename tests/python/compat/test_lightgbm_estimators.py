import copy
import pickle
import tracemalloc

import numpy as np
import pandas as pd
import peer_problems
import pytest
import sklearn
from lightgbm_sides import PARAMS, both_refuse, compare, ours, peer
from scipy.special import expit
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import StackingClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import estimator_checks, get_tags

X, y = peer_problems.regression()
CLASSES = peer_problems.classification(3).y
WORDS = np.array(["cat", "ant", "bee"])[CLASSES]
SMALL = {**PARAMS, "n_estimators": 4}
NAMES = ["LGBMRegressor", "LGBMClassifier", "LGBMRanker"]


def attributes(model):
    names = [name for name in dir(model) if name.endswith("_") and not name.startswith("_")]
    found = {name: getattr(model, name, None) for name in names}
    return {**found, "booster_": model.booster_.params}


@pytest.mark.parametrize("features", [X, pd.DataFrame(X, columns=[*"abcd", "e f"])])
def test_the_regressor(features):
    def script(lgb):
        model = lgb.LGBMRegressor(**SMALL, importance_type="gain", subsample_for_bin=9999)
        model.fit(
            features,
            y,
            peer_problems.weights(),
            eval_set=[(features, y), (features[:99], y[:99])],
            eval_sample_weight={1: peer_problems.weights(99)},
            eval_metric=["l1", lambda truth, guess, weight: ("w", weight.sum(), True)],
            callbacks=[lgb.log_evaluation(2), lgb.early_stopping(9)],
        )
        answers = [model.predict(features, *own) for own in ((), (True, 1, 2), (False, 0, 2, True))]
        return attributes(model), answers, model.score(features, y)

    compare(script)


@pytest.mark.parametrize(
    ("labels", "class_weight"),
    [(WORDS, {"cat": 3}), (WORDS, "balanced"), (CLASSES > 0, None), (CLASSES * 5 - 2, None)],
)
def test_the_classifier(labels, class_weight):
    def script(lgb):
        model = lgb.LGBMClassifier(**SMALL, class_weight=class_weight)
        extras = {"eval_names": ["held"], "eval_class_weight": [class_weight]}
        model.fit(X, labels, eval_set=(X[:99], labels[:99]), eval_metric="error", **extras)
        answers = [model.predict(X), model.predict_proba(X), model.decision_function(X)]
        return attributes(model), answers, model.predict(X, pred_contrib=True)

    compare(script)


def test_the_ranker():
    features, grades, sizes = peer_problems.ranking()

    def script(lgb):
        held = {"eval_X": (features[::-1],), "eval_y": (grades[::-1],), "eval_group": [sizes[::-1]]}
        model = lgb.LGBMRanker(**SMALL).fit(features, grades, group=sizes, eval_at=[3, 7], **held)
        return list(model.evals_result_["valid_0"]), model.booster_.params, model.objective_

    compare(script)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("largest", [1, 3])
def test_a_custom_metric_alone(name, largest):
    features, grades, sizes = peer_problems.ranking()
    grades = grades.clip(max=largest)

    def script(lgb):
        held = {"eval_X": features[:], "eval_y": grades}
        if name == "LGBMRanker":
            held |= {"group": sizes, "eval_group": [sizes]}
        model = getattr(lgb, name)(**SMALL, metric="None")
        model.fit(features, grades, eval_metric=lambda _, own: ("size", own.size, True), **held)
        return model.evals_result_

    compare(script)


def test_a_custom_objective_and_continuing():
    def logistic(truth, scores):
        return expit(scores) - truth, expit(scores) * expit(-scores)

    def script(lgb):
        first = lgb.LGBMClassifier(**SMALL, objective=logistic).fit(X, CLASSES > 0)
        model = clone(first).fit(X, CLASSES > 0, init_model=first)
        return model.predict(X), model.n_iter_, model.objective_ is logistic

    compare(script)


def test_eval_y_is_encoded_like_y():
    model = ours.LGBMClassifier(**SMALL).fit(X, CLASSES + 1, eval_X=X[:99], eval_y=CLASSES[:99] + 1)
    loss = -np.log(model.predict_proba(X[:99])[np.arange(99), CLASSES[:99]]).mean()
    assert model.best_score_["valid_0"]["multi_logloss"] == pytest.approx(loss, 1e-5)


def test_a_second_fit_forgets_the_first():
    model = ours.LGBMClassifier(**SMALL, class_weight={"cat": 9}).fit(pd.DataFrame(X), WORDS)
    model.set_params(class_weight=None).fit(X[:, :2], CLASSES > 0)
    fresh = ours.LGBMClassifier(**SMALL).fit(X[:, :2], CLASSES > 0)
    assert np.array_equal(model.predict_proba(X[:, :2]), fresh.predict_proba(X[:, :2]))
    assert not hasattr(model, "feature_names_in_")


def test_older_arguments(capsys):
    model = ours.LGBMRegressor(n_estimators=99, learning_rate=0.9, silent=True)
    model.fit(X[99:], y[99:], eval_X=X[:99], eval_y=y[:99], early_stopping_rounds=2, verbose=1)
    lines = capsys.readouterr().out.splitlines()
    assert lines[0].startswith("[1]\tvalid_0's l2: ")
    assert len(model.evals_result_["valid_0"]["l2"]) == model.best_iteration_ + 2 == len(lines) - 3


@pytest.mark.parametrize("name", NAMES)
def test_parameters_tags_and_subclasses(name):
    def script(lgb):
        class Mine(getattr(lgb, name)):
            def __init__(self, *, flavour="plain", **kwargs):
                self.flavour = flavour
                super().__init__(**kwargs)

        plain = getattr(lgb, name)(max_bin=7, num_leaves=3).set_params(path_smooth=0, reg_alpha=1)
        models = [plain, clone(plain), clone(Mine(flavour="rich", max_depth=2, min_data=5))]
        is_fitted = [hasattr(plain, own) for own in ("booster_", "n_features_in_", "classes_")]
        return [own.get_params() for own in models], repr(plain), repr(get_tags(plain)), is_fitted

    compare(script)


@pytest.mark.parametrize("name", NAMES[:2])
@pytest.mark.filterwarnings("ignore")
def test_scikit_learns_checks_pass_where_lightgbms_do(name):
    def failures(lgb):
        model = getattr(lgb, name)(**PARAMS, n_estimators=3, learning_rate=0.5, min_child_samples=2)
        results = estimator_checks.check_estimator(model, on_fail=None)
        return {own["check_name"] for own in results if own["status"] == "failed"}

    assert failures(ours) <= failures(peer)


def test_searches_calibration_stacking_and_routing():
    def script(lgb):
        model = lgb.LGBMClassifier(**SMALL)
        grid = {"lgbmclassifier__max_depth": [1, 2], "lgbmclassifier__min_data": [30]}
        search = GridSearchCV(make_pipeline(StandardScaler(), model), grid, cv=2).fit(X, WORDS)
        others = (CalibratedClassifierCV(model, cv=2), StackingClassifier([("lgb", model)], cv=2))
        with sklearn.config_context(enable_metadata_routing=True):
            routed = make_pipeline(
                clone(model).set_fit_request(sample_weight=True, eval_metric=True)
            )
            routed.fit(X, WORDS, sample_weight=peer_problems.weights(), eval_metric="error")
        fitted = [search, routed, *(own.fit(X, WORDS) for own in others)]
        return search.best_params_, [own.predict_proba(X) for own in fitted]

    compare(script, 2e-3)


def test_copies_predict_the_same():
    model = ours.LGBMClassifier(**SMALL, random_state=np.random.default_rng(1)).fit(X, WORDS)
    for again in (pickle.loads(pickle.dumps(model)), copy.deepcopy(model)):
        assert np.array_equal(again.predict_proba(X), model.predict_proba(X))
        assert again.best_iteration_ == model.best_iteration_


def test_fit_does_not_copy_the_features():
    features = np.random.default_rng(0).random((4000, 100))
    tracemalloc.start()
    ours.LGBMRegressor(n_estimators=1).fit(features, features[:, 0])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < features.nbytes / 2


@pytest.mark.parametrize(
    ("call", "match"),
    [
        (lambda lgb: lgb.LGBMRegressor().predict(X), "call fit"),
        (lambda lgb: lgb.LGBMRegressor(**SMALL).fit(X, y).predict(X[:, :2]), "X has 2 features"),
        (lambda lgb: lgb.LGBMRegressor().fit(X, y, eval_X=X), "go together"),
        (lambda lgb: lgb.LGBMRegressor().fit(X, y, eval_X=(X,), eval_y=y), "do not pair up"),
        (lambda lgb: lgb.LGBMRegressor(objective=lambda a: a).fit(X, y), "this one takes 1"),
        (lambda lgb: lgb.LGBMClassifier().fit(X, y), "Unknown label type"),
        (lambda lgb: lgb.LGBMRanker().fit(X, CLASSES), "pass group"),
        (lambda lgb: lgb.LGBMModel().fit(X, y), "no default objective"),
    ],
)
def test_bad_calls(call, match):
    both_refuse(call, match)


def test_several_metrics_in_one_text_and_the_shape_check_in_the_constructor():
    values, target = peer_problems.regression()
    frame = pd.DataFrame(values, columns=list("abcde"))

    def script(lgb):
        model = lgb.LGBMRegressor(n_estimators=3, predict_disable_shape_check=True, **PARAMS)
        model.fit(frame, target, eval_X=frame, eval_y=target, eval_metric="l1,rmse")
        return model.evals_result_, model.predict(frame.iloc[:, :4])

    compare(script)
