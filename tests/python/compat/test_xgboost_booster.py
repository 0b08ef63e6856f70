import copy
import io
import json
import pickle
import shutil
from types import SimpleNamespace

import matplotlib
import numpy as np
import peer_problems
import polars as pl
import pytest
from matplotlib.figure import Figure
from scipy import sparse
from xgboost_pairs import assert_alike, failure, needs_current_peer, on_both, ours, peer

X, Y = peer_problems.regression(missing=0.05)
CLASSES = peer_problems.classification(3, missing=0.05).y
FRAME, PRICES = peer_problems.frame()
NUMBERS = FRAME[["size", "rooms", "is_new"]]
SMALL = {"max_depth": 3, "min_child_weight": 5}
TASKS = {
    "regression": ({}, Y),
    "targets": ({}, np.c_[Y, Y**2]),
    "binary": ({"objective": "binary:logistic"}, CLASSES > 0),
    "chances": ({"objective": "multi:softprob", "num_class": 3}, CLASSES),
    "classes": ({"objective": "multi:softmax", "num_class": 3}, CLASSES),
    "forest": ({"objective": "multi:softprob", "num_class": 3, "num_parallel_tree": 2}, CLASSES),
}
each_task = pytest.mark.parametrize("task", TASKS)


def trained(xgb, task="regression", rounds=4, features=X):
    params, labels = TASKS[task]
    data = xgb.DMatrix(features, labels, enable_categorical=True)
    return xgb.train(SMALL | params, data, rounds), data


@each_task
@on_both
def test_each_kind_of_prediction(xgb, task):
    booster, data = trained(xgb, task)
    few = data.slice(range(9))
    with_margins = xgb.DMatrix(X[:9], base_margin=booster.predict(few, output_margin=True))
    for kind in [
        {},
        {"output_margin": True},
        {"pred_leaf": True},
        {"pred_contribs": True},
        {"pred_contribs": True, "approx_contribs": True},
        {"pred_interactions": True},
        {"pred_interactions": True, "approx_contribs": True},
    ]:
        yield booster.predict(few, **kind), booster.predict(with_margins, **kind)
        yield booster.predict(few, strict_shape=True, **kind)
        yield booster.predict(few, iteration_range=(0, 1), **kind)
    yield booster.predict(few, iteration_range=(1, 3)), booster.predict(few, iteration_range=(2, 0))


@each_task
@on_both
def test_prediction_in_place(xgb, task):
    booster, _ = trained(xgb, task)
    for rows in X[:1], X[:9].astype(float), X[:9].tolist(), sparse.csr_matrix(np.nan_to_num(X[:9])):
        yield booster.inplace_predict(rows)
    margins = booster.inplace_predict(X, predict_type="margin", iteration_range=(1, 2))
    yield margins, booster.inplace_predict(X, base_margin=margins, missing=3, strict_shape=True)


@on_both
def test_frames_are_matched_by_name_and_category(xgb):
    booster, _ = trained(xgb, features=FRAME)
    resorted = FRAME.assign(town=FRAME["town"].astype(str).astype("category"))
    for frame in FRAME, resorted, resorted[:1]:
        yield booster.inplace_predict(frame)
        yield booster.predict(xgb.DMatrix(frame, enable_categorical=True))
    yield booster.feature_names, booster.feature_types, booster.num_features()
    for frame in FRAME.iloc[:, ::-1], FRAME.iloc[:, 1:]:
        yield failure(booster.inplace_predict, frame)
    yield failure(booster.predict, xgb.DMatrix(X))
    yield booster.predict(xgb.DMatrix(X // 4), validate_features=False)


@needs_current_peer  # XGBoost 3.2 lets some of these pass.
@on_both
def test_a_frame_must_have_the_categories_of_training(xgb):
    booster, _ = trained(xgb, features=FRAME)
    unseen = FRAME.assign(town=FRAME["town"].cat.rename_categories({"oslo": "riga"}))
    uncoded = FRAME.assign(town=FRAME["town"].cat.codes)
    for frame in unseen, uncoded, FRAME.astype({"rooms": "category"}):
        yield failure(booster.inplace_predict, frame), failure(booster.predict, xgb.DMatrix(frame))
    yield booster.predict(xgb.DMatrix(uncoded.assign(grade=FRAME["grade"].cat.codes)))


def test_numbers_that_were_categories_are_not_taken_for_codes():
    plain = NUMBERS.assign(rooms=NUMBERS["rooms"] + 1)
    booster, _ = trained(ours, features=plain.astype({"rooms": "category"}))
    with pytest.raises(ValueError, match="column 1 held categories"):
        booster.inplace_predict(plain)


def test_an_array_on_a_gpu_gets_its_answers_there():
    class OnCard(SimpleNamespace):
        __cuda_array_interface__ = None

        def __array_namespace__(self):
            return SimpleNamespace(asarray=lambda values: OnCard(values=values))

        def __dlpack__(self, dl_device, **options):
            assert dl_device == (1, 0)
            return self.values.__dlpack__(**options)

        def __dlpack_device__(self):
            return 2, 0

    booster, data = trained(ours)
    assert_alike(booster.inplace_predict(OnCard(values=X)).values, booster.predict(data))


def test_columns_in_another_order_are_never_misread():
    booster, data = trained(ours, features=NUMBERS)
    expected, backwards = booster.predict(data), NUMBERS.iloc[:, ::-1]
    assert_alike(booster.predict(ours.DMatrix(backwards), validate_features=False), expected)
    assert_alike(booster.inplace_predict(backwards, validate_features=False), expected)
    assert_alike(booster.inplace_predict(pl.from_pandas(backwards)), expected)
    with pytest.raises(ours.core.XGBoostError, match="has 2 columns, but the model has 3"):
        booster.predict(ours.DMatrix(X[:, :2]), validate_features=False)


@on_both
def test_a_narrower_sparse_matrix_lacks_its_last_columns(xgb):
    return trained(xgb)[0].predict(xgb.DMatrix(sparse.csr_matrix(np.nan_to_num(X[:, :3]))))


@on_both
def test_misuse(xgb):
    booster, data = trained(xgb)
    yield failure(booster.predict, X), failure(booster.predict, xgb.DMatrix(np.c_[X, X]))
    yield failure(booster.predict, data, pred_leaf=True, output_margin=True)
    yield [failure(booster.predict, data, iteration_range=own) for own in [(0, 9), (2, 1)]]
    yield failure(booster.inplace_predict, X[0]), failure(booster.inplace_predict, X[:, :2])
    yield [failure(booster.__getitem__, own) for own in (-1, 4, slice(9), slice(1, 1), (0, 1), "a")]
    yield failure(getattr, booster, "best_iteration"), failure(booster.get_score, "", "size")
    yield failure(booster.load_model, "absent.json"), failure(booster.load_model, bytearray(b"{}"))
    yield failure(booster.eval, xgb.DMatrix(X)), failure(xgb.Booster().predict, data)
    yield failure(xgb.Booster, {}, [X]), failure(xgb.Booster, model_file=3)
    yield failure(xgb.train, {}, xgb.DMatrix(X[:, :2], Y), xgb_model=booster)


@each_task
@on_both
def test_slices(xgb, task):
    booster, data = trained(xgb, task)
    booster.set_attr(best_iteration=1, note=2.5, gone=None)
    for part in booster[1:3], booster[::2], booster[...], *booster:
        yield part.num_boosted_rounds(), part.attributes(), part.predict(data, output_margin=True)


@each_task
@on_both
def test_copies_keep_the_parameters_and_are_independent(xgb, task):
    booster, data = trained(xgb, task, 2)
    booster.best_score = 0.5
    for other in booster.copy(), copy.deepcopy(booster), pickle.loads(pickle.dumps(booster)):
        other.update(data, 2)
        other.set_attr(note="changed")
        yield other.predict(data), other.best_score
    yield booster.num_boosted_rounds(), booster.attributes()


@each_task
@on_both
def test_saving_and_loading(xgb, task, tmp_path):
    booster, data = trained(xgb, task, features=NUMBERS)
    booster.set_attr(note="kept")
    for name in "model.json", "model.ubj", "0001.model":
        booster.save_model(tmp_path / name)
        yield (tmp_path / name).read_bytes()[:2]
    for source in tmp_path / "model.json", str(tmp_path / "0001.model"), booster.save_raw("json"):
        loaded = xgb.Booster(model_file=source)
        yield loaded.predict(data), loaded.attributes(), loaded.feature_names, loaded.eval(data)
        yield xgb.train(SMALL, data, 1, xgb_model=source).predict(data)


@each_task
def test_a_saved_model_predicts_the_very_same(task):
    booster, data = trained(ours, task, 20)
    for raw_format in "json", "ubj":
        loaded = ours.Booster(model_file=booster.save_raw(raw_format))
        np.testing.assert_array_equal(loaded.predict(data), booster.predict(data))
        np.testing.assert_array_equal(loaded.inplace_predict(X), booster.predict(data))


@needs_current_peer
@on_both
def test_saved_configuration(xgb):
    params = {
        "objective": "count:poisson",
        "eta": 0.1,
        "eval_metric": ["mae", "rmse"],
        "nthread": 1,
    }
    data = xgb.DMatrix(X, CLASSES)
    booster = xgb.train(SMALL | params | {"monotone_constraints": (1, 0, 0, 0, -1)}, data, 2)
    config = json.loads(booster.save_config())
    config["learner"]["generic_param"].pop("rng_state", None)
    del config["version"]
    shape = config["learner"]["learner_model_param"]
    shape["base_score"] = json.loads(shape["base_score"])
    yield config
    loaded = xgb.Booster(model_file=booster.save_raw())
    loaded.load_config(booster.save_config())
    loaded.update(data, 2)
    yield loaded.predict(data), loaded.eval(data)


@pytest.mark.parametrize("task", ["regression", "forest"])
@on_both
def test_importances_and_dumps(xgb, task, tmp_path):
    booster, _ = trained(xgb, task, 2)
    (names := tmp_path / "map.txt").write_text("".join(f"{i}\tname{i}\tq\n" for i in range(5)))
    for kind in "weight", "gain", "cover", "total_gain", "total_cover":
        yield booster.get_score(importance_type=kind)
    yield booster.get_fscore(names), booster.get_dump(names)
    yield (
        booster.get_split_value_histogram("f0"),
        booster.get_split_value_histogram("f1", "", 2, False),
    )
    booster.dump_model(tmp_path / "dump.txt")
    booster.dump_model(text := io.StringIO(), dump_format="json")
    yield (tmp_path / "dump.txt").read_text(), text.getvalue()


@needs_current_peer
@on_both
def test_a_table_of_nodes_and_shap_values(xgb):
    booster, _ = trained(xgb, "chances", 2)
    return booster.trees_to_dataframe(), xgb.interpret.shap_values(booster, X[:5])


@on_both
def test_rounds_by_hand(xgb):
    data, other = xgb.DMatrix(X[:400], Y[:400]), xgb.DMatrix(X[400:], Y[400:])
    booster = xgb.Booster(SMALL, [data, other])
    for index in range(3):
        booster.update(data, index)
        yield booster.eval_set([(data, "a"), (other, "b")], index), booster.predict(other)
    booster.set_param([("eval_metric", "mae"), ("eta", "0.1")])
    data.set_weight(peer_problems.weights(400))
    booster.update(data, 3)
    booster.set_param("max_depth", 1)
    booster.update(other, 4)
    other.set_label(-Y[400:])
    yield booster.eval(other, "b", 4), booster.reset().predict(data)
    yield booster.eval_set([(other, "b")], feval=lambda margins, _: ("first", margins[0]))


@on_both
def test_derivatives_by_hand(xgb):
    data = xgb.DMatrix(X)
    booster = xgb.Booster(SMALL, [data])
    for index in range(3):
        margins = booster.predict(data, output_margin=True, training=True)
        booster.boost(data, index, grad=margins - Y, hess=np.ones(len(Y)))
        yield margins


@on_both
def test_a_new_base_score_moves_the_predictions(xgb):
    booster, data = trained(xgb)
    return xgb.train({"base_score": 5}, data, 1, xgb_model=booster).predict(data)


def test_older_spellings():
    booster, data = trained(ours, "forest")
    assert booster.best_ntree_limit == 8
    booster.best_iteration = 2
    limited = booster.predict(data, ntree_limit=booster.best_ntree_limit)
    assert_alike(limited, booster.predict(data, iteration_range=(0, 3)))
    old, new = ours.Booster({"objective": "reg:linear"}, [data]), ours.Booster({}, [data])
    with pytest.warns(FutureWarning):
        old.boost(data, Y, Y**2)
    new.boost(data, 0, grad=Y, hess=Y**2)
    assert old.save_raw() == new.save_raw()


@on_both
def test_plot_of_importances(xgb):
    matplotlib.use("agg")
    booster, _ = trained(xgb, features=NUMBERS)
    for options in (
        {},
        {"importance_type": "gain", "max_num_features": 2, "values_format": "{v:.1f}"},
    ):
        ax = xgb.plot_importance(booster, ax=Figure().subplots(), color="red", **options)
        yield [text.get_text() for text in (*ax.texts, *ax.get_yticklabels())]
        yield [float(bar.get_width()) for bar in ax.patches], ax.get_xlim(), ax.get_ylim()
        yield ax.get_title(), ax.get_xlabel(), ax.get_ylabel()
    yield failure(xgb.plot_importance, {}), failure(xgb.plot_importance, X)


@on_both
def test_graph_of_a_tree(xgb):
    booster, _ = trained(xgb, "forest", 2)
    style = {"rankdir": "LR", "yes_color": "#00FF00", "leaf_node_params": {"shape": "box"}}
    yield xgb.to_graphviz(booster, tree_idx=7, **style).source, xgb.to_graphviz(booster).source
    yield failure(xgb.to_graphviz, booster, tree_idx=12)


@pytest.mark.parametrize("base_score", [None, 3.0])
@on_both
def test_a_file_without_trees_keeps_only_a_given_intercept(xgb, base_score):
    data = xgb.DMatrix(X, Y)
    empty = xgb.train({"base_score": base_score}, data, 0)
    return xgb.train(SMALL, data, 2, xgb_model=empty.save_raw()).predict(data)


@pytest.mark.parametrize("name", ["num_class", "num_target"])
@on_both
def test_a_custom_objective_may_have_several_outputs_for_one_label(xgb, name):
    def moments(margins, data):
        return margins - np.c_[data.get_label(), data.get_label() ** 2], np.ones_like(margins)

    data = xgb.DMatrix(X, Y)
    params = SMALL | {name: 2, "disable_default_eval_metric": True}
    watch = {"evals": [(data, "own")], "custom_metric": lambda own, _: ("mean", own[:, 1].mean())}
    booster = xgb.train(params, data, 3, obj=moments, **watch)
    for each in booster, pickle.loads(pickle.dumps(booster)):
        yield each.predict(data, output_margin=True)


@pytest.mark.parametrize(
    ("trainer", "objective"),
    [(ours, "count:poisson"), (ours, "reg:tweedie"), (peer, "count:poisson")],
)
def test_counts_that_are_all_zero_predict_zero(trainer, objective):
    booster = trainer.train({"objective": objective, "nthread": 1}, trainer.DMatrix(X, 0 * Y), 2)
    for each in booster, ours.Booster(model_file=booster.save_raw()):
        np.testing.assert_allclose(each.inplace_predict(X), 0, atol=1e-6)


def test_features_may_be_renamed_but_not_miscounted():
    params = {"interaction_constraints": [["size", "rooms"]]}
    booster = ours.train(params, ours.DMatrix(NUMBERS, PRICES), 1)
    booster.feature_names = ["a", "b", "c"]
    assert pickle.loads(pickle.dumps(booster)).feature_names == ["a", "b", "c"]
    with pytest.raises(ValueError, match="2 feature names for 3"):
        booster.feature_names = ["a", "b"]


def test_a_split_of_missing_values_from_all_others_dumps_as_json():
    data = ours.DMatrix(X, np.isnan(X[:, 0]), feature_types=["int"] * 5)
    root = json.loads(ours.train({}, data, 1).get_dump(dump_format="json")[0])
    assert root["split"] == "f0"
    assert abs(root["split_condition"]) > 8


@needs_current_peer
@pytest.mark.skipif(not shutil.which("dot"), reason="needs Graphviz")
@on_both
def test_a_tree_is_drawn(xgb):
    pytest.importorskip("graphviz")
    raw = trained(peer, rounds=2, features=FRAME)[0].save_raw()
    ax = xgb.plot_tree(xgb.Booster(model_file=raw), tree_idx=1, ax=Figure().subplots())
    return np.asarray(ax.images[0].get_array())
