import copy
import pickle

import numpy as np
import pandas as pd
import peer_problems
import polars as pl
import pyarrow as pa
import pytest
from lightgbm_sides import PARAMS, assert_same, both_refuse, compare, ours, peer
from scipy import sparse
from sklearn.datasets import dump_svmlight_file

X, y = peer_problems.regression()
WEIGHTS = peer_problems.weights()
NAMES = list("abcde")
LightGBMError = ours.basic.LightGBMError


def predictions(lgb, dataset, rows=X, **params):
    return lgb.train(PARAMS | params, dataset, 4).predict(rows)


def facts(dataset):
    dataset.construct()
    getters = ("label", "weight", "init_score", "group", "position")
    return {
        **{name: getattr(dataset, f"get_{name}")() for name in getters},
        "fields": [dataset.get_field(name) for name in getters],
        "shape": (dataset.num_data(), dataset.num_feature()),
        "names": (dataset.get_feature_name(), dataset.feature_name),
        "categories": dataset.pandas_categorical,
        "is_freed": dataset.data is None,
    }


def sequences(lgb):
    class Slices(lgb.Sequence):
        batch_size = 64

        def __init__(self, rows):
            self.rows = rows.astype(np.float64)

        def __getitem__(self, index):
            return self.rows[index]

        def __len__(self):
            return len(self.rows)

    return [Slices(X[:250]), Slices(X[250:])]


CONTAINERS = {
    "integers": lambda _: X.astype(np.int64),
    "fortran": lambda _: np.asfortranarray(X, np.float64),
    "arrays": lambda _: [X[:100], X[100:]],
    "sequences": sequences,
    "csr": lambda _: sparse.csr_matrix(X),
    "csc": lambda _: sparse.csc_matrix(X),
    "pandas": lambda _: pd.DataFrame(X, columns=["a b", "c", 1, "é", "e"]),
    "polars": lambda _: pl.DataFrame(X, NAMES),
    "arrow": lambda _: pa.table(dict(zip(NAMES, X.T, strict=True))),
}


@pytest.mark.parametrize("make", CONTAINERS.values(), ids=CONTAINERS)
def test_containers(make):
    def script(lgb):
        dataset = lgb.Dataset(make(lgb), y, params=PARAMS)
        return facts(dataset), predictions(lgb, dataset)

    compare(script)


@pytest.mark.parametrize(
    "wrap", [list, pd.Series, pl.Series, lambda values: pa.chunked_array([values])]
)
def test_fields_are_given_back_as_given_and_then_as_arrays(wrap):
    fields = {"label": y, "weight": WEIGHTS, "init_score": y / 2, "group": [200, 400]}
    fields = {name: wrap(values) for name, values in fields.items()}

    def script(lgb):
        dataset = lgb.Dataset(X, **fields, params=PARAMS)
        assert dataset.get_label() is fields["label"]
        return facts(dataset), facts(dataset.subset(np.arange(350, 150, -1)))

    compare(script)


def test_setters_and_scores_of_several_classes():
    def script(lgb):
        dataset = lgb.Dataset(X, weight=np.ones(600), params=PARAMS)
        before = facts(dataset)
        dataset.set_label(y[:, None]).set_weight(WEIGHTS).set_feature_name(NAMES)
        flat = dataset.set_init_score(np.arange(1800.0)).get_init_score()
        dataset.set_init_score(X[:, :3]).set_group([600]).set_position(np.arange(600) % 7)
        return before, flat, facts(dataset), [dataset.feature_num_bin(own) for own in (0, "b")]

    compare(script)


def test_a_booster_notices_new_labels_and_weights():
    def script(lgb):
        dataset = lgb.Dataset(X, y, weight=WEIGHTS[::-1].copy())
        booster = lgb.train(PARAMS, dataset, 2, keep_training_booster=True)
        dataset.set_label(X[:, 2] + y).set_weight(WEIGHTS)
        booster.update()
        return booster.predict(X), booster.eval_train()

    compare(script)


@pytest.mark.parametrize("wrap", [np.array, pd.DataFrame, sparse.csc_matrix])
def test_later_changes_to_the_users_arrays_do_not_reach_a_constructed_dataset(wrap):
    data, labels = wrap(X.copy()), y.astype(np.float32)
    dataset = ours.Dataset(data, labels).construct()
    (data.data if sparse.issparse(data) else getattr(data, "iloc", data))[:] = 0
    labels[:] = dataset.get_label()[:] = 0
    assert np.array_equal(predictions(ours, dataset), predictions(ours, ours.Dataset(X, y)))


@pytest.mark.parametrize("wrap", [np.array, pd.DataFrame, sparse.csr_matrix, pl.DataFrame])
def test_a_subset_has_its_raw_rows(wrap):
    def script(lgb):
        whole = lgb.Dataset(wrap(X), y, free_raw_data=False, params=PARAMS)
        part = whole.subset(range(0, 600, 2)).construct()
        raw = part.get_data()
        chain = part.get_ref_chain() == {part, whole}
        return np.asarray(raw) if wrap is pl.DataFrame else raw, chain, predictions(lgb, part)

    compare(script)


@pytest.mark.parametrize("wrap", [np.array, pd.DataFrame, sparse.csr_matrix])
def test_adding_features(wrap):
    def make(lgb):
        left, right = (
            lgb.Dataset(own, y, feature_name=names, free_raw_data=False, params=PARAMS).construct()
            for own, names in ((wrap(X[:, :2]), ["a", "b"]), (X[:, 2:], ["a", "c", "d"]))
        )
        return left.add_features_from(right)

    with pytest.warns(UserWarning, match="Resetting"):
        theirs = make(peer)
    mine = make(ours)
    assert_same(mine.get_data(), theirs.get_data(), 0)
    assert mine.get_feature_name() == theirs.get_feature_name()
    assert np.array_equal(predictions(ours, mine), predictions(ours, ours.Dataset(X, y)))


def test_categories_are_matched_by_value_and_ordered_ones_are_numbers():
    frame, target = peer_problems.frame()
    frame["grade"] = frame["grade"].cat.as_ordered()
    other = frame.assign(town=frame["town"].cat.set_categories(["rome", "new", "bern", "oslo"]))

    def script(lgb):
        dataset = lgb.Dataset(frame, target)
        booster = lgb.train(PARAMS, dataset, 3, [dataset.create_valid(other, target)])
        codes = frame.assign(
            town=other["town"].cat.set_categories(frame["town"].cat.categories).cat.codes,
            grade=frame["grade"].cat.codes,
        )
        expected = booster.predict(codes.to_numpy(float))
        assert np.array_equal(booster.predict(other), expected)
        assert booster.best_score["valid_0"]["l2"] == pytest.approx(
            np.mean((expected - target) ** 2)
        )
        return booster.pandas_categorical, booster.params

    compare(script)


@pytest.mark.parametrize(
    "options",
    [
        {"categorical_feature": ["a", np.int64(4)]},
        {"params": {"cat_column": "0,4"}},
        {"params": {"categorical_feature": "name:a,e"}},
    ],
)
def test_ways_to_name_categorical_columns_and_fractions_of_codes(options):
    expected = predictions(ours, ours.Dataset(X, y, categorical_feature=[0, 4]))
    fractions = X + np.array([0.5, 0, 0, 0, 0.25])
    found = predictions(ours, ours.Dataset(fractions, y, feature_name=NAMES, **options), fractions)
    assert np.array_equal(found, expected)
    assert not np.array_equal(found, predictions(ours, ours.Dataset(X, y)))


def test_reordered_columns_are_matched_by_name():
    frame, target = peer_problems.frame()
    frame = frame.rename(columns={"size": "floor area"})
    backwards = frame[frame.columns[::-1]]
    sets = [ours.Dataset(frame, target), ours.Dataset(backwards, target)]
    booster = ours.train(PARAMS, ours.Dataset(frame, target), 3, sets)
    assert booster.best_score["valid_0"] == booster.best_score["valid_1"]
    assert np.array_equal(booster.predict(backwards), booster.predict(frame))


@pytest.mark.parametrize("wrap", [np.array, sparse.csr_matrix])
@pytest.mark.parametrize("params", [{"zero_as_missing": True}, {"use_missing": False}, {}])
def test_zeros_and_missing_values(wrap, params):
    holes = peer_problems.regression(missing=0.1).X - 4
    rows = wrap(holes)

    def script(lgb):
        booster = lgb.train(PARAMS, lgb.Dataset(rows, y, params=params), 4)
        return booster.predict(rows), lgb.Booster(model_str=booster.model_to_string()).predict(
            holes
        )

    compare(script)


def test_repeated_sparse_entries_are_summed():
    halves = sparse.csr_matrix(
        (np.tile(X / 2, 2).ravel(), np.tile(np.arange(5), 1200), np.arange(601) * 10), X.shape
    )
    expected = predictions(ours, ours.Dataset(X, y))
    assert np.array_equal(predictions(ours, ours.Dataset(halves, y), halves), expected)


def test_a_csv_file_with_named_columns(tmp_path):
    path = tmp_path / "rows.csv"
    frame = pd.DataFrame(X, columns=NAMES).assign(w=WEIGHTS, target=y, q=np.arange(600) // 50)
    frame.to_csv(path, index=False)
    params = {
        "header": True,
        "label_column": "name:target",
        "weight_column": 5,
        "blacklist": "name:b",
    }
    params |= {"group_column": "name:q", **PARAMS}

    def script(lgb):
        dataset = lgb.Dataset(path, params=params)
        return facts(dataset), predictions(lgb, dataset, frame.drop(columns="target"))

    compare(script)


@pytest.mark.parametrize("is_libsvm", [False, True])
def test_text_files_with_side_files(tmp_path, is_libsvm):
    path = str(tmp_path / "rows")
    if is_libsvm:
        dump_svmlight_file(X, y, path)
    else:
        np.savetxt(path, np.column_stack([y, X]), delimiter="\t")
    np.savetxt(f"{path}.weight", WEIGHTS)
    np.savetxt(f"{path}.init", y / 3)
    np.savetxt(f"{path}.query", [600], "%d")

    def script(lgb):
        dataset = lgb.Dataset(path, params=PARAMS)
        return facts(dataset), predictions(lgb, dataset, path)

    compare(script)


@pytest.mark.parametrize("data", [peer_problems.frame().X, sparse.csr_matrix(X)])
def test_saved_copied_and_pickled_datasets_train_alike(tmp_path, data):
    params = {"max_bin": 4}
    dataset = ours.Dataset(data, y, weight=WEIGHTS, group=[100, 500], params=params)
    dataset.save_binary(path := tmp_path / "rows.bin")
    expected = predictions(ours, dataset, data)
    for again in (ours.Dataset(path), copy.copy(dataset), pickle.loads(pickle.dumps(dataset))):
        assert np.array_equal(predictions(ours, again, data), expected)
        assert again.get_feature_name() == dataset.get_feature_name()
        assert list(again.get_group()) == [100, 500]
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(LightGBMError, match="damaged"):
        ours.Dataset(path).construct()


def test_lightgbms_own_binary_file_is_refused(tmp_path):
    peer.Dataset(X, y, params=PARAMS).save_binary(path := tmp_path / "rows.bin")
    with pytest.raises(LightGBMError, match="load the original"):
        ours.Dataset(path).construct()


def test_binning_parameters_may_change_after_the_raw_data_is_freed():
    dataset = ours.Dataset(X, y)
    with pytest.raises(LightGBMError, match="linear_tree"):
        predictions(ours, dataset, linear_tree=True)
    fine, coarse = (predictions(ours, dataset, max_bin=bins) for bins in (255, 3))
    assert not np.array_equal(fine, coarse)
    assert np.array_equal(coarse, predictions(ours, ours.Dataset(X, y, params={"max_bins": 3})))


@pytest.mark.parametrize(
    ("options", "match"),
    [
        ({"label": y[:5]}, "label has 5 values for 600 rows"),
        ({"weight": y[:5]}, "weight has 5 values for 600 rows"),
        ({"group": [5]}, "600 rows; got a sum of 5"),
        ({"init_score": y[:7]}, r"init_score has shape \(7,\)"),
        ({"label": pd.DataFrame(X)}, "label must be one column"),
        ({"label": 3}, "label must be a sequence of numbers; got int"),
        ({"feature_name": ["a"]}, "1 names for 5 columns"),
        ({"feature_name": list("abcd:")}, "':' has a sign that JSON reserves"),
        ({"feature_name": list("abcda")}, "two features are named 'a'"),
        ({"categorical_feature": ["nope"]}, "'nope' is neither"),
        ({"data": pd.DataFrame({"a": ["x"] * 600})}, "must be int, float"),
        ({"data": "absent.csv"}, "cannot read a Dataset from absent.csv"),
    ],
)
def test_bad_arguments(options, match):
    arguments = {"data": X, "label": y, "params": PARAMS} | options
    both_refuse(lambda lgb: lgb.Dataset(**arguments).construct(), match)


def test_questions_asked_too_early_or_too_late():
    both_refuse(lambda lgb: lgb.Dataset(X, y).num_data(), "no num_data to give yet")
    both_refuse(lambda lgb: lgb.Dataset(X, y).construct().get_data(), "free_raw_data=False")


def test_missing_labels_and_positions_are_refused():
    with pytest.raises(LightGBMError, match=r"NaN|finite"):
        predictions(ours, ours.Dataset(X, np.r_[np.nan, y[1:]]))
    features, grades, sizes = peer_problems.ranking()
    dataset = ours.Dataset(features, grades, group=sizes, position=grades)
    with pytest.raises(LightGBMError, match="position is not supported"):
        predictions(ours, dataset, objective="lambdarank")


def test_labels_may_be_numbers_written_as_text():
    compare(lambda lgb: predictions(lgb, lgb.Dataset(X, y.astype(str))))
    compare(lambda lgb: predictions(lgb, lgb.Dataset(X, list(map(str, y)))))


@pytest.mark.parametrize("is_late", [False, True])
def test_a_frames_own_names_in_another_order_move_no_column(is_late):
    dataset = ours.Dataset(frame := pd.DataFrame(X, columns=NAMES), y)
    with pytest.warns(UserWarning, match="another order"):
        (dataset.construct() if is_late else dataset).set_feature_name(NAMES[::-1]).construct()
    expected = predictions(peer, peer.Dataset(frame, y, feature_name=NAMES[::-1]))
    for rows in X, frame:
        assert_same(predictions(ours, dataset, rows), expected, 1e-5)
