import pickle

import numpy as np
import pandas as pd
import peer_problems
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse
from sklearn.datasets import dump_svmlight_file
from xgboost_pairs import assert_alike, failure, needs_current_peer, on_both, ours, peer

X, Y = peer_problems.regression(rows=120, missing=0.1)
FRAME, _ = peer_problems.frame(rows=120)
NUMBERS = FRAME[["size", "rooms", "is_new"]]
SPARSE = sparse.csr_matrix(np.nan_to_num(X))
CONTAINERS = {
    "float32": X,
    "float64 by column": np.asfortranarray(X, np.float64) / 3,
    "strided": X[:, ::-2],
    "integers": SPARSE.toarray().astype(np.int16),
    "booleans": X > 4,
    "objects": X.astype(object),
    "list": X.tolist(),
    "tuple": tuple(map(tuple, X.tolist())),
    "pandas": FRAME,
    "unnamed": pd.DataFrame(X),
    "two levels": pd.DataFrame(X, columns=pd.MultiIndex.from_product([["a"], range(5)])),
    "nullable": pd.DataFrame(X).astype("Int64"),
    "series": FRAME["size"],
    "polars": pl.from_pandas(NUMBERS),
    "lazy": pl.from_pandas(NUMBERS).lazy(),
    "polars series": pl.Series("a", X[:, 0]),
    "arrow": pa.Table.from_pandas(NUMBERS),
    "csr": SPARSE,
    "csc": SPARSE.tocsc(),
    "coo": SPARSE.tocoo(),
    "csr array": sparse.csr_array(SPARSE),
}


def contents(data):
    arrays = data.get_label(), data.get_weight(), data.get_base_margin(), data.get_group()
    counts = data.num_row(), data.num_col(), data.num_nonmissing()
    return data.get_data(), data.feature_names, data.feature_types, counts, arrays


@pytest.mark.parametrize("container", CONTAINERS)
@on_both
def test_containers(xgb, container):
    data = xgb.DMatrix(CONTAINERS[container], Y, enable_categorical=True)
    yield contents(data), contents(data.slice([5, 3, 3]))
    yield xgb.train({"max_depth": 2}, data, 2).predict(data)


def test_an_array_is_read_through_dlpack():
    class Tensor:
        def __dlpack__(self, **options):
            return X.__dlpack__(**options)

        def __dlpack_device__(self):
            return X.__dlpack_device__()

    assert_alike(contents(ours.DMatrix(Tensor())), contents(peer.DMatrix(X)))


@pytest.mark.parametrize("container", ["float32", "integers", "csr", "unnamed"])
@pytest.mark.parametrize("missing", [0, 3.0])
@on_both
def test_missing_marker(xgb, container, missing):
    return contents(xgb.DMatrix(CONTAINERS[container], missing=missing))


@on_both
def test_labels_and_other_arrays(xgb):
    data, two = xgb.DMatrix(X), np.c_[Y, -Y]
    codes = pd.Series(np.arange(120) % 3 + 5, dtype="category")
    for label in Y.tolist(), Y[:, None], Y > 0, pd.Series(Y), pl.Series(Y), two, two.ravel(), codes:
        data.set_label(label)
        yield data.get_label()
    data.set_info(label=pd.DataFrame(two), weight=pd.Series(Y**2), base_margin=two, group=[20, 100])
    yield contents(data), data.get_uint_info("group_ptr"), data.get_float_info("feature_weights")
    data.set_info(qid=np.arange(120) // 50, feature_weights=np.arange(5), feature_types=["q"] * 5)
    data.feature_names = tuple("abcde")
    data.set_float_info("weight", [])
    yield contents(data), data.get_float_info("feature_weights")
    yield contents(data.slice(range(7), allow_groups=True))


@on_both
def test_bad_input(xgb):
    for arguments in [
        {"label": Y[:7]},
        {"label": Y * np.nan},
        {"label": Y * 1e60},
        {"label": Y.astype(str)},
        {"weight": Y},
        {"base_margin": Y[:7]},
        {"qid": np.arange(120)[::-1]},
        {"qid": np.arange(120), "group": [120]},
        {"feature_names": list("abc")},
        {"feature_names": list("aabcd")},
        {"feature_names": list("abcd<")},
        {"feature_names": list(range(5))},
        {"feature_types": ["number"] * 5},
    ]:
        yield failure(xgb.DMatrix, X, **arguments)
    for data in (
        X[0],
        X[None],
        X * np.inf,
        X.astype(str),
        None,
        FRAME.assign(name="x"),
        "absent.csv",
    ):
        yield failure(xgb.DMatrix, data)
    yield failure(xgb.DMatrix, FRAME, enable_categorical=False)
    yield failure(xgb.DMatrix(X, group=[120]).slice, [0])
    yield failure(xgb.DMatrix(X).get_float_info, "colour")
    for info in {}, {"label": Y, "weight": Y[:7] ** 2}:
        yield failure(xgb.train, {}, xgb.DMatrix(X, **info))


def test_what_the_peer_gets_wrong_is_right_or_refused():
    repeated = sparse.csr_matrix(([1.0, 2.0], [0, 0], [0, 2]), shape=(1, 2))
    assert ours.DMatrix(repeated).get_data().toarray().tolist() == [[3, 0]]
    for rows in [-1], [120]:
        with pytest.raises(ours.core.XGBoostError, match="from 0 to 119"):
            ours.DMatrix(X).slice(rows)
    with pytest.raises(ours.core.XGBoostError, match="groups hold 3 rows"):
        ours.train({}, ours.DMatrix(X, Y, group=[1, 2]))


def test_what_is_left_out_is_refused_by_name():
    with pytest.raises(ValueError, match=r"label_lower_bound.*survival"):
        ours.DMatrix(X, label_lower_bound=Y)
    with pytest.raises(ValueError, match="feature_weights"):
        ours.train({"colsample_bynode": 0.5}, ours.DMatrix(X, Y, feature_weights=range(5)))


@pytest.mark.parametrize("container", [X, SPARSE, pd.DataFrame(X)], ids=type)
def test_later_changes_to_the_input_do_not_reach_it(container):
    features, labels = container.copy(), Y.copy()
    data = ours.DMatrix(features, labels)
    before = contents(data)
    features *= 2
    labels *= 2
    data.get_label()[:] = 0
    assert_alike(contents(data), before)


@pytest.mark.parametrize("kind", ["DMatrix", "QuantileDMatrix", "ExtMemQuantileDMatrix"])
@pytest.mark.parametrize("container", ["float32", "pandas", "csr"])
@on_both
def test_batches(xgb, kind, container, tmp_path):
    class Batches(xgb.DataIter):
        def reset(self):
            self.first = 0

        def next(self, input_data):
            rows = slice(self.first, self.first + 50)
            if self.first < len(Y):
                input_data(data=CONTAINERS[container][rows], label=Y[rows], weight=Y[rows] ** 2)
            self.first += 50
            return rows.start < len(Y)

    batches = Batches(None if kind == "QuantileDMatrix" else str(tmp_path / "cache"))
    batches.reset()
    data = getattr(xgb, kind)(batches, enable_categorical=True)
    booster = xgb.train({"max_depth": 2}, data, 2, evals=[(data, "train")])
    return booster.predict(data), data.get_label(), data.get_weight(), data.feature_types


@on_both
def test_a_quantile_matrix_and_its_bins(xgb):
    data = xgb.QuantileDMatrix(X, Y, max_bin=64)
    other = xgb.QuantileDMatrix(X[:30], Y[:30], ref=data, max_bin=64)
    yield xgb.train({"max_bin": 64, "max_depth": 2}, data, 2, evals=[(other, "a")]).predict(other)
    yield failure(xgb.train, {"max_bin": 32}, data)


@needs_current_peer
@pytest.mark.parametrize("container", ["float64 by column", "pandas", "csr"])
@on_both
def test_edges_of_bins(xgb, container):
    return xgb.QuantileDMatrix(CONTAINERS[container]).get_quantile_cut()


def test_edges_of_bins_are_those_that_trees_split_at():
    data = ours.DMatrix(Y[:, None], Y)
    nodes = ours.train({"max_bin": 8}, data, 1).trees_to_dataframe()
    _, edges = data.get_quantile_cut()
    assert len(edges) == 9
    assert len(splits := set(nodes["Split"].dropna().astype("f"))) > 4
    assert splits <= set(edges)


@needs_current_peer
@on_both
def test_categories_keep_their_codes(xgb):
    known = xgb.DMatrix(FRAME).get_categories(export_to_arrow=True)
    yield [(name, own and own.to_pylist()) for name, own in known.to_arrow()]
    yield known.empty(), xgb.DMatrix(X).get_categories().empty()
    reordered = FRAME.assign(town=FRAME["town"].astype(str).astype("category"))
    yield xgb.DMatrix(reordered, feature_types=known).get_data()


@on_both
def test_text_files(xgb, tmp_path):
    text, table = tmp_path / "rows.txt", tmp_path / "rows.csv"
    dump_svmlight_file(SPARSE, Y, str(text), zero_based=False, query_id=np.arange(120) // 50)
    np.savetxt(table, np.c_[Y, SPARSE.toarray()], delimiter=",", fmt="%.7g")
    for options in "", "&indexing_mode=1", "&indexing_mode=-1":
        yield contents(xgb.DMatrix(f"{text}?format=libsvm{options}"))
    for options in "", "&label_column=0", "&label_column=0&weight_column=2":
        yield contents(xgb.DMatrix(f"{table}?format=csv{options}"))


def test_a_path_needs_no_format_as_in_older_versions(tmp_path):
    (path := tmp_path / "rows.train").write_text("1 3:1 10:2\n0 1:1\n")
    assert_alike(contents(ours.DMatrix(path)), contents(peer.DMatrix(f"{path}?format=libsvm")))


@pytest.mark.parametrize("container", ["float32", "pandas", "csr"])
def test_a_saved_matrix_comes_back(container, tmp_path):
    data = ours.DMatrix(CONTAINERS[container], Y, weight=[1, 2], group=[20, 100], base_margin=-Y)
    data.save_binary(tmp_path / "train.buffer")
    for again in ours.DMatrix(tmp_path / "train.buffer"), pickle.loads(pickle.dumps(data)):
        assert_alike(contents(again), contents(data))
        assert again.get_categories() == data.get_categories()


def test_damaged_and_foreign_binary_files_are_refused(tmp_path):
    peer.DMatrix(X).save_binary(path := tmp_path / "train.buffer")
    with pytest.raises(ours.core.XGBoostError, match="XGBoost's private format"):
        ours.DMatrix(path)
    ours.DMatrix(X).save_binary(path)
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(ours.core.XGBoostError, match="cannot read"):
        ours.DMatrix(path)


@on_both
def test_a_slice_leaves_a_subclasses_values_behind(xgb):
    class WithCosts(xgb.DMatrix):
        def __init__(self, costs):
            super().__init__(X, Y)
            self.costs = costs

    part = WithCosts(Y).slice([3, 1])
    return part.get_label(), hasattr(part, "costs")


@on_both
def test_batches_may_be_dense_and_sparse(xgb):
    class Mixed(xgb.DataIter):
        def reset(self):
            self.left = [sparse.csr_matrix(np.nan_to_num(X[60:])), X[:60] - 1]

        def next(self, input_data):
            if not self.left:
                return False
            input_data(data=self.left.pop())
            return True

    (batches := Mixed()).reset()
    return xgb.DMatrix(batches).num_nonmissing()


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_matrix])
@on_both
def test_category_codes_must_fit_float32(xgb, container):
    data = xgb.DMatrix(container([[1.0], [2.0**24]]), [0, 1], feature_types=["c"])
    return failure(xgb.train, {}, data)
