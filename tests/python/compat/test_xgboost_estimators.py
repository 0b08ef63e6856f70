import functools
import pickle
import tracemalloc

import numpy as np
import pandas as pd
import peer_problems
import pytest
import sklearn
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import AdaBoostClassifier, StackingClassifier
from sklearn.feature_selection import SelectFromModel
from sklearn.metrics import log_loss, mean_absolute_error
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import get_tags
from xgboost_pairs import assert_alike, failure, needs_current_peer, on_both, ours

X, Y = peer_problems.regression()
BINARY, CLASSES = peer_problems.classification().y, peer_problems.classification(3).y
WEIGHTS = peer_problems.weights()
SMALL = {"n_estimators": 4, "max_depth": 2, "n_jobs": 1}
WHOLE = {"subsample": 1, "colsample_bynode": 1}
CASES = {
    "regression": ("XGBRegressor", {}, Y),
    "targets": ("XGBRegressor", {}, np.c_[Y, Y**2]),
    "binary": ("XGBClassifier", {}, BINARY),
    "booleans": ("XGBClassifier", {}, pd.Series(BINARY > 0)),
    "classes": ("XGBClassifier", {"importance_type": "cover"}, CLASSES),
    "softmax": ("XGBClassifier", {"objective": "multi:softmax"}, CLASSES),
    "labels": ("XGBClassifier", {}, np.c_[BINARY, CLASSES > 1]),
    "forest": ("XGBRFRegressor", WHOLE, Y),
    "forest of classes": ("XGBRFClassifier", WHOLE, CLASSES),
}
ATTRIBUTES = """classes_ n_classes_ n_features_in_ feature_names_in_ feature_importances_ intercept_
    coef_ best_iteration best_score evals_result_ objective"""


def described(model, rows=X):
    yield {name: getattr(model, name) for name in ATTRIBUTES.split() if hasattr(model, name)}
    yield model.predict(rows), model.predict(rows, output_margin=True, iteration_range=(0, 1))
    yield model.apply(rows), hasattr(model, "predict_proba") and model.predict_proba(rows)


@pytest.mark.parametrize("case", CASES)
@on_both
def test_fit_save_and_load(xgb, case, tmp_path):
    name, params, y = CASES[case]
    model = getattr(xgb, name)(**SMALL, **params)
    model.fit(X, y, sample_weight=WEIGHTS, eval_set=[(X, y)])
    yield from described(pickle.loads(pickle.dumps(model)))
    yield float(model.score(X, y))
    model.save_model(tmp_path / "model.json")
    loaded = getattr(xgb, name)()
    loaded.load_model(tmp_path / "model.json")
    yield from described(loaded)
    yield loaded.base_score, loaded.booster, loaded.get_booster().attributes()


@needs_current_peer
@pytest.mark.parametrize("name", ["XGBModel", "XGBClassifier", "XGBRanker", "XGBRFRegressor"])
@on_both
def test_parameters_and_tags(xgb, name):
    model = getattr(xgb, name)(max_depth=2, eta=0.5).set_params(gamma=1, alpha=2)
    yield model.get_params(), clone(model).get_xgb_params(), model.kwargs, repr(model)
    yield repr(get_tags(model)), model.get_num_boosting_rounds()
    yield model.set_params(random_state=np.random.default_rng(0)).get_params()["random_state"]
    yield (
        failure(model.predict, X),
        hasattr(model, "feature_importances_"),
        hasattr(model, "classes_"),
    )


@needs_current_peer  # XGBoost 3.2 misses the best list of categories in one node.
@on_both
def test_early_stopping_sets_the_rounds_of_predictions(xgb):
    frame, _ = peer_problems.frame()
    model = xgb.XGBClassifier(**SMALL | {"n_estimators": 50}, eta=1, enable_categorical=True)
    model.set_params(early_stopping_rounds=2, eval_metric=["auc", log_loss])
    sets = [(frame[:400], BINARY[:400]), (frame[400:], BINARY[400:])]
    model.fit(*sets[0], eval_set=sets, sample_weight_eval_set=[None, WEIGHTS[400:]], verbose=2)
    yield from described(model, frame)
    yield model.evals_result(), model.get_booster().num_boosted_rounds()


@on_both
def test_custom_functions_margins_and_continuing(xgb):
    def squared(y_true, y_pred, sample_weight):
        return (y_pred - y_true) * sample_weight, sample_weight

    model = xgb.XGBRegressor(**SMALL, objective=squared, eval_metric=mean_absolute_error, missing=3)
    margins = {"base_margin": Y / 2, "base_margin_eval_set": [Y / 3]}
    model.fit(X, Y, sample_weight=WEIGHTS, eval_set=[(X, Y)], **margins)
    yield model.predict(X, base_margin=Y / 2), model.predict(X)
    for start in model, model.get_booster():
        yield xgb.XGBRegressor(**SMALL).fit(X, Y, xgb_model=start).predict(X)


@on_both
def test_softmax_over_two_classes(xgb):
    model = xgb.XGBClassifier(**SMALL, objective="multi:softprob", num_class=2)
    yield from described(model.fit(X, BINARY))


@on_both
def test_ranker(xgb):
    X, y, sizes = peer_problems.ranking()
    qid = np.repeat(np.arange(len(sizes)), sizes)
    frame = pd.DataFrame(X).add_prefix("x").assign(qid=qid)
    model = xgb.XGBRanker(**SMALL, eval_metric="ndcg@5")
    watched = {"eval_set": [(X, y)], "eval_group": [sizes], "verbose": True}
    yield model.fit(X, y, group=sizes, **watched).predict(X)
    yield model.fit(X, y, qid=qid, sample_weight=WEIGHTS[: len(sizes)]).predict(X)
    yield model.fit(frame, y).predict(frame), model.apply(frame), model.score(frame, y)
    yield model.set_params(eval_metric=mean_absolute_error).score(frame, y)
    yield (
        failure(model.fit, X, y),
        failure(model.fit, frame, y, qid=qid),
        failure(model.score, X, y),
    )
    yield failure(xgb.XGBRanker, objective="reg:squarederror")


@on_both
def test_misuse(xgb, tmp_path):
    model = xgb.XGBClassifier(**SMALL)
    yield [failure(model.fit, X, y) for y in (BINARY + 1, BINARY.astype(str), Y)]
    yield failure(model.fit, X, BINARY, eval_set=[(X, BINARY)], sample_weight_eval_set=[])
    yield failure(model.fit(X, BINARY).evals_result), failure(model.predict, X[:, :2])
    model.save_model(tmp_path / "model.ubj")
    yield failure(xgb.XGBRegressor().load_model, tmp_path / "model.ubj")
    yield failure(xgb.XGBRFClassifier, early_stopping_rounds=2)
    yield failure(xgb.XGBRegressor(eval_metric=3).fit, X, Y)


@on_both
def test_a_subclass_adds_parameters(xgb):
    class Shifted(xgb.XGBRegressor):
        def __init__(self, shift=0, **kwargs):
            super().__init__(**kwargs)
            self.shift = shift

        def fit(self, X, y, **options):
            return super().fit(X, y + self.shift, **options)

    model = clone(Shifted(shift=3, eta=0.5, **SMALL))
    return list(model.get_params()), model.fit(X, Y).predict(X)


@on_both
def test_in_scikit_learns_tools(xgb):
    model = xgb.XGBClassifier(**SMALL)
    grid = {"xgbclassifier__eta": [0.1, 0.5], "xgbclassifier__alpha": [0, 5]}
    search = GridSearchCV(
        make_pipeline(StandardScaler(), model), grid, cv=2, scoring="neg_log_loss"
    )
    yield search.fit(X, CLASSES).cv_results_["mean_test_score"], search.predict(X)
    yield CalibratedClassifierCV(model, cv=2).fit(X, BINARY).predict_proba(X)
    yield StackingClassifier([("a", model)], cv=2).fit(X, BINARY).predict(X)
    yield SelectFromModel(model).fit(X, BINARY).get_support()
    with sklearn.config_context(enable_metadata_routing=True):
        model.set_fit_request(sample_weight=True).set_score_request(sample_weight=False)
        yield cross_val_score(model, X, BINARY, cv=2, params={"sample_weight": WEIGHTS})


def test_in_worker_processes():
    score = functools.partial(cross_val_score, ours.XGBRegressor(**SMALL), X, Y, cv=2)
    assert score(n_jobs=2).tolist() == score().tolist()


def test_older_arguments_of_fit_and_predict():
    stopping = {"early_stopping_rounds": 2, "eval_metric": "auc"}
    options = SMALL | {"n_estimators": 50, "learning_rate": 1}
    data = {"X": X[:400], "y": BINARY[:400], "eval_set": [(X[400:], BINARY[400:])]}
    old = ours.XGBClassifier(**options, use_label_encoder=False, missing=None).fit(
        **data, **stopping
    )
    new = ours.XGBClassifier(**options, **stopping).fit(**data)
    assert old.evals_result() == new.evals_result()
    assert old.best_ntree_limit == new.best_iteration + 1 < 50
    assert_alike(old.predict_proba(X, ntree_limit=2), new.predict_proba(X, iteration_range=(0, 2)))
    old.fit(**data, eval_metric=lambda margins, matrix: ("rows", matrix.num_row()))
    assert old.evals_result()["validation_0"]["rows"] == [200] * 50


def test_a_fit_does_not_copy_float32_features():
    wide = np.tile(X, (8, 40))
    model = ours.XGBRegressor(n_estimators=1, max_depth=1).fit(X, Y)
    tracemalloc.start()
    model.fit(wide, np.tile(Y, 8)).predict(wide)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < wide.nbytes / 2


@on_both
def test_older_scripts_pass_arguments_by_position_and_loose_switches(xgb):
    yield xgb.XGBRegressor("reg:gamma").objective, xgb.XGBRanker("rank:map").objective
    yield xgb.XGBRFClassifier(0.5).learning_rate
    yield xgb.XGBRegressor(**SMALL, silent=2, use_label_encoder=0.0).fit(X, Y).predict(X)


@on_both
def test_a_subclass_may_use_plain_private_names(xgb):
    class Wrapper(xgb.XGBClassifier):
        def fit(self, X, y):
            self._features = self._matrix = X
            return self._fit(X, y)

        def _fit(self, X, y):
            return super().fit(X, y)

    return Wrapper(**SMALL).fit(X, BINARY).predict_proba(X)


@on_both
def test_as_the_weak_learner_of_adaboost(xgb):
    weak = xgb.XGBClassifier(**SMALL, min_child_weight=0.01, reg_lambda=0.001)
    return AdaBoostClassifier(weak, n_estimators=3).fit(X, BINARY).decision_function(X)


@pytest.mark.parametrize(
    ("metric", "y"), [("mlogloss", BINARY), ("logloss", CLASSES), ("rmse", CLASSES)]
)
@on_both
def test_a_metric_need_suit_the_task_only_if_it_is_measured(xgb, metric, y):
    model = xgb.XGBClassifier(**SMALL, eval_metric=metric)
    yield model.fit(X, y).predict_proba(X)
    yield failure(model.get_booster().eval, xgb.DMatrix(X, y))
    yield failure(model.fit, X, y, eval_set=[(X, y)])
    yield failure(xgb.XGBClassifier(**SMALL, eval_metric="accuracy").fit, X, y)
