"""Data sets from batches and Parquet files, against fits on the same rows in memory."""

import errno
import itertools
import os
import pickle
import re
import time
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pyarrow import parquet
from scipy import sparse

import hornbeam
from hornbeam import Dataset
from hornbeam._large_data._free_memory import free_memory
from problems import run_python, saved_bytes, searched, wavy


def sales(rows, seed=0):
    random = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "size": random.normal(size=rows).astype(np.float32),
            "count": random.integers(0, 300, rows),
            "town": np.sort(random.choice([f"t{i}" for i in range(200)], rows))[::-1],
            "shop": pd.Categorical(random.choice([5, 3, 2**60], rows)),
            "day": pd.to_datetime(random.integers(19000, 19900, rows), unit="D"),
            "open": random.random(rows) < 0.5,
            "blank": np.nan,
        }
    )
    y = X["size"] + X["count"] % 2 + X.town.str.len() + (X.shop == 3) + X.day.dt.year + X.open
    X.loc[: rows // 4, ["size", "town", "day"]] = None
    return X, y.to_numpy(np.float64) + random.normal(size=rows)


def cut(*arrays, edges=(0, 1, 1, 40, 170, None)):
    """Batches that can be read only once. One is empty."""
    for first, end in itertools.pairwise(edges):
        yield tuple(array[first:end] for array in arrays)


def as_dicts(**fields):
    return (dict(zip(fields, batch, strict=True)) for batch in cut(*fields.values()))


def assert_same_fit(estimator, dataset, *arguments, **keywords):
    want = estimator.fit(*arguments, **keywords)
    model, curves = saved_bytes(want), want.evals_result_
    assert saved_bytes(estimator.fit(dataset)) == model
    assert estimator.evals_result_ == curves


def mapped_files(folder):
    """The size and the resident bytes of each of the process's mappings in the folder."""
    pattern = rf"{re.escape(str(folder))}/.*\nSize: +(\d+) kB\n(?:.*\n)*?Rss: +(\d+) kB"
    found = re.findall(pattern, Path("/proc/self/smaps").read_text())
    return [(1024 * int(size), 1024 * int(resident)) for size, resident in found]


def test_batches_in_any_library_order_and_types_give_the_default_model(device):
    X, y = sales(600)
    forms = [
        lambda part: part,
        pl.from_pandas,
        lambda part: pa.Table.from_pandas(part.iloc[:, ::-1], preserve_index=False),
        lambda part: part.astype({"count": np.float32, "shop": np.int64, "town": "category"}),
        lambda part: part.astype({"count": "Int16", "blank": "string", "size": np.float64}),
    ]
    for shift in (0, 2):
        parts = zip(cut(X, y), forms[shift:] + forms[:shift], strict=True)
        # The first batch settles the order of the columns.
        batches = itertools.chain([(X[:1], y[:1])], ((form(a), b) for (a, b), form in parts))
        whole = pd.concat([X[:1], X]), np.concatenate([y[:1], y])
        assert_same_fit(hornbeam.Regressor(device=device), Dataset.from_batches(batches), *whole)


def test_one_dataset_serves_any_task_and_any_categorical_features(regressor, classifier):
    X, y = sales(400)
    labels = (y > y.mean()).astype(int) + X.open
    dataset = Dataset.from_batches(cut(X, labels))
    for estimator in (regressor(), classifier(), regressor(categorical_features=["count", "day"])):
        assert_same_fit(estimator, dataset, X, labels)
    assert_same_fit(classifier(), pickle.loads(pickle.dumps(dataset)), X, labels)


def test_training_continues_with_new_categories(regressor):
    X, y = sales(400)
    start = regressor().fit(X[300:], y[300:])
    found = regressor().fit(Dataset.from_batches(cut(X, y)), init_model=start)
    assert saved_bytes(found) == saved_bytes(regressor().fit(X, y, init_model=start))


def test_weights_margins_text_labels_and_evaluation_sets(classifier):
    (X, y), (V, v) = sales(500), sales(300, seed=1)
    names = np.array(["low", "high", "middle"])
    y, v = (names[np.digitize(each, np.quantile(y, [0.3, 0.7]))] for each in (y, v))
    random, V = np.random.default_rng(0), V.iloc[:, ::-1]
    weights, margins = random.random(500), random.normal(size=(500, 3))
    dataset = Dataset.from_batches(
        as_dicts(X=X, y=list(y), sample_weight=weights, base_margin=margins),
        eval_set=[as_dicts(X=V, y=v, base_margin=margins[:300])],
    )
    evaluation = {"eval_set": [(V, v)], "base_margin_eval_set": [margins[:300]]}
    assert_same_fit(classifier(), dataset, X, y, weights, base_margin=margins, **evaluation)


@pytest.mark.parametrize("form", [np.asarray, lambda qid: [f"q{each}" for each in qid]])
def test_queries_may_reach_across_batches(ranker, form):
    X, y, qid = searched()
    qid = form(np.random.default_rng(0).permutation(qid))
    assert_same_fit(ranker(), Dataset.from_batches(as_dicts(X=X, y=y, qid=qid)), X, y, qid=qid)


def test_sparse_batches_and_several_targets(regressor):
    X = sparse.random_array((400, 30), density=0.05, format="csr", random_state=0)
    y = X @ np.arange(60.0).reshape(30, 2)
    assert_same_fit(regressor(), Dataset.from_batches(cut(X, y)), X, y)


def test_a_source_may_reuse_its_buffer(regressor):
    X, y = wavy()

    def batches():
        buffers = np.empty_like(X[:100]), np.empty(100)
        for first in (0, 100, 200):
            buffers[0][:], buffers[1][:] = X[first : first + 100], y[first : first + 100]
            yield buffers

    assert_same_fit(regressor(), Dataset.from_batches(batches()), X, y)


GOOD = {"X": {"a": [1, 2], "b": ["x", "y"]}, "y": [0, 1]}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"X": {"a": [1, 2]}}, "missing 'b'"),
        ({"X": {"a": ["1", "2"], "b": ["x", "y"]}}, "'a' of X holds strings, but earlier it held"),
        ({"X": {"a": [1, 2], "b": [1, 2]}}, "'b' of X holds numbers, but earlier it held strings"),
        ({"X": {"a": np.zeros(2, "M8[D]"), "b": ["x", "y"]}}, "holds dates"),
        ({"X": sparse.eye_array(2)}, "sparse in every batch or in none"),
        ({"y": [0, 1, 0]}, "X has 2 rows, but y has 3"),
        ({"y": [0, None]}, "y is missing in row 1"),
        ({"y": np.array([np.nan, 1])}, "y is missing in row 0"),
        ({"y": ["0", "1"]}, "numbers in every batch or in none"),
        ({"y": np.eye(2)}, "another number of columns"),
        ({"sample_weight": [1, 1]}, "it has sample_weight, y, but the first batch had y"),
        ({"weight": [1, 1]}, "got the keys"),
    ],
)
def test_a_bad_batch_is_named(change, cause):
    with pytest.raises(ValueError, match=rf"^eval_set\[0\]\[1\]: .*{cause}"):
        Dataset.from_batches([GOOD], eval_set=[[GOOD, GOOD | change]])


def test_other_mistakes_are_refused(tmp_path, regressor):
    with pytest.raises(TypeError, match=r"batches\[0\]: a batch must be an \(X, y\) pair"):
        Dataset.from_batches(wavy())
    with pytest.raises(ValueError, match="no rows in batches"):
        Dataset.from_batches([])
    with pytest.raises(ValueError, match="memory must be"):
        Dataset.from_batches([GOOD], memory="2 GB")
    with pytest.raises(FileNotFoundError, match="absent"):
        Dataset.from_batches([GOOD], folder=tmp_path / "absent")
    hashes = Dataset.from_batches([(pa.table({"id": [2**60, 2**60 + 1, None]}), [0, 1, 2])])
    with pytest.raises(ValueError, match=r"'id' of X .* would be rounded"):
        regressor(categorical_features=["id"]).fit(hashes)


def test_parquet_as_a_folder_a_glob_and_a_list(tmp_path, regressor):
    X, y = sales(500)
    X = X.astype({"shop": str})
    frame = X.assign(price=y, weight=y - y.min()).set_index(np.arange(500) ** 2)
    paths = [tmp_path / f"part-{index}.parquet" for index in range(5)]
    for path, (part,) in zip(paths, cut(frame), strict=True):
        part = part.iloc[:, ::-1].astype({"count": np.int16}) if len(part) > 100 else part
        part.to_parquet(path, row_group_size=64)
    for name in ("_SUCCESS", ".part-0.parquet.crc"):
        (tmp_path / name).write_text("no data")
    evaluation = {"eval_set": [(X[170:], y[170:])], "sample_weight_eval_set": [frame.weight[170:]]}
    for given in (tmp_path, f"{tmp_path}/part-*", paths):
        dataset = Dataset.from_parquet(given, "price", sample_weight="weight", eval_set=paths[4:])
        assert_same_fit(regressor(), dataset, X, y, frame.weight, **evaluation)
    chosen = ["town", "size"]
    dataset = Dataset.from_parquet(paths, ["price", "weight"], columns=chosen)
    assert_same_fit(regressor(), dataset, X[chosen], frame[["price", "weight"]])


def test_the_keys_of_a_partitioned_folder_are_categories(tmp_path, classifier):
    X, y = sales(300)
    frame = X[["size"]].assign(shop=X["count"] % 12, side=np.where(X.open, "a/b", "c d"))
    frame["label"] = np.where(y > y.mean(), "dear", "cheap")
    frame.to_parquet(tmp_path, partition_cols=["shop", "side"])
    whole = pd.read_parquet(tmp_path)
    dataset = Dataset.from_parquet(tmp_path, "label")
    assert_same_fit(classifier(), dataset, whole.drop(columns="label"), whole.label)


def test_a_wide_file_is_read_a_few_columns_at_a_time(tmp_path, regressor):
    X = pd.DataFrame(np.random.default_rng(0).random((8000, 640))).add_prefix("x")
    X["shop"] = pd.Categorical(np.arange(8000) // 4000)  # A pass with no column of the files.
    frame = X.assign(y=X["x0"] + X["x333"] + X["x639"] + X["shop"].cat.codes)
    for shop, step in enumerate((1, -1)):
        (tmp_path / f"shop={shop}").mkdir()
        part = frame[X["shop"] == shop].drop(columns="shop").iloc[:, ::step]
        part.to_parquet(tmp_path / f"shop={shop}/rows", use_dictionary=False, compression=None)
    most_held = run_python(f"""
        import hornbeam, pyarrow
        hornbeam.Dataset.from_parquet("{tmp_path}", "y")
        print(pyarrow.default_memory_pool().max_memory())
    """)
    assert int(most_held) < part.memory_usage().sum() / 3
    assert_same_fit(regressor(max_bin=16), Dataset.from_parquet(tmp_path, "y"), X, frame["y"])


def test_a_bad_parquet_file_is_named(tmp_path):
    parquet.write_table(pa.table({"a": [1, 2], "y": [0, 1]}), tmp_path / "1")
    bad = tmp_path / "2"
    for columns, cause in [
        ({"a": [1]}, "it has no column 'y'"),
        ({"a": ["x"], "y": [1]}, "'a' of X holds strings"),
        ({"a": [1], "b": [1], "y": [1]}, "unexpected 'b'"),
        ({"a": [[1]], "y": [1]}, "nested"),
    ]:
        parquet.write_table(pa.table(columns), bad)
        with pytest.raises(ValueError, match=f"^{bad}: .*{cause}"):
            Dataset.from_parquet(tmp_path, "y")
    whole = (tmp_path / "1").read_bytes()
    for content in (b"a,y\n1,2\n", whole[:4] + bytes(40) + whole[44:]):
        bad.write_bytes(content)
        with pytest.raises(ValueError, match=f"^{bad}: "):
            Dataset.from_parquet(tmp_path, "y")
    with pytest.raises(FileNotFoundError, match="No files"):
        Dataset.from_parquet(tmp_path / "*.parquet", "y")
    with pytest.raises(ValueError, match="'y' is the target"):
        Dataset.from_parquet(tmp_path, "y", columns=["a", "y"])


@pytest.mark.large
def test_bins_and_scores_are_in_unnamed_files_for_that_fit_only(tmp_path, regressor):
    random = np.random.default_rng(0)
    X = random.random((300_000, 16))
    y, seen = X[:, 0] + X[:, 1] ** 2, []

    def look(progress):
        seen.append(sum(size for size, _ in mapped_files(tmp_path)))
        assert not os.listdir(tmp_path)
        time.sleep(0.06)  # Pages are released 20 times a second.

    dataset = Dataset.from_batches([(X, y)], folder=tmp_path, memory=0)
    look(None)
    stored = seen.pop()
    model = regressor(n_jobs=2, device="cpu").fit(dataset, callbacks=look)
    assert seen.pop() >= stored + 2 * X.size + 16 * len(X)  # Bins, panels, scores and derivatives.
    # The 16 columns and y, whose room was doubled for batches that never came.
    raw = [resident for size, resident in mapped_files(tmp_path) if size // y.nbytes == 2]
    assert len(raw) >= 17
    assert sorted(raw)[15] == 0
    del dataset
    assert saved_bytes(regressor(n_jobs=2).fit(X, y, callbacks=look)) == saved_bytes(model)
    assert seen.pop() == 0


def test_a_card_gets_the_cpus_model_from_bins_on_disk(tmp_path, regressor, device):
    if device == "cpu":
        pytest.skip("needs --device=cuda")
    X = np.random.default_rng(0).random((33_000, 64))  # Under 2 MiB, bins would stay in memory.
    y, seen = X[:, 0] + X[:, 63] ** 2, []
    dataset = Dataset.from_batches([(X, y)], folder=tmp_path, memory=0)
    stored = len(mapped_files(tmp_path))
    model = regressor(n_estimators=2, max_depth=2, subsample=0.5)
    model.fit(dataset, callbacks=lambda _: seen.append(len(mapped_files(tmp_path))))
    assert min(seen) > stored
    assert {stretch.device for stretch in model.fit_report_.stretches} == {"cuda:0"}
    assert saved_bytes(model) == saved_bytes(model.set_params(device="cpu").fit(X, y))


@pytest.mark.parametrize(
    "parameters",
    [{"max_depth": 12}, {"max_leaves": 40, "max_bin": 5000, "subsample": 0.6}, {"n_jobs": 1}],
)
def test_nodes_that_share_a_pass_over_the_disk_get_the_same_histograms(regressor, parameters):
    random = np.random.default_rng(0)
    X = random.random((20_000, 40))
    y = X.sum(axis=1) + random.standard_cauchy(len(X))
    estimator = regressor(**{"n_jobs": 3, "max_depth": 7, "n_estimators": 2} | parameters)
    assert_same_fit(estimator, Dataset.from_batches([(X, y)], memory=0), X, y)


@pytest.mark.parametrize("most_bytes", [100_000, 1_900_000], ids=["storing", "fitting"])
def test_a_file_that_cannot_grow_gives_an_error_that_names_the_folder(tmp_path, most_bytes):
    """A limit on a file's size fails the same call as a full disk."""
    found = run_python(f"""
        import resource, numpy as np, hornbeam
        X = np.random.default_rng(0).random((100_000, 30))
        resource.setrlimit(resource.RLIMIT_FSIZE, ({most_bytes}, {most_bytes}))
        try:
            data = hornbeam.Dataset.from_batches([(X, X[:, 0])], folder="{tmp_path}", memory=0)
            print("stored", end=" ")
            hornbeam.Regressor(n_estimators=1).fit(data)
        except OSError as error:
            print(error.errno, error.filename)
    """)
    assert found == f"{'stored ' * (most_bytes > 1e6)}{errno.EFBIG} {tmp_path}"


@pytest.mark.skipif(not os.access("/dev/shm", os.W_OK), reason="there is no folder in memory")
def test_a_folder_in_memory_is_avoided_or_warned_of(monkeypatch):
    with pytest.warns(RuntimeWarning, match="/dev/shm is itself in memory"):
        Dataset.from_batches([GOOD], folder="/dev/shm")
    monkeypatch.setattr("tempfile.tempdir", "/dev/shm")
    assert Dataset.from_batches([GOOD])._scratch.folder == "/var/tmp"


@pytest.mark.parametrize(
    ("membership", "group", "limit", "use"),
    [
        ("0::/outer/inner", "outer", "memory.max", "anon"),
        ("4:memory:/as/the/host/has/it", "memory", "memory.limit_in_bytes", "total_rss"),
    ],
)
def test_free_memory_heeds_a_container(tmp_path, membership, group, limit, use):
    files = {
        "proc/meminfo": "MemTotal: 9000 kB\nMemAvailable: 5000 kB\n",
        "proc/self/cgroup": f"1:cpu:/\n{membership}\n",
        "sys/fs/cgroup/outer/inner/memory.max": "max\n",
        f"sys/fs/cgroup/{group}/memory.stat": f"{use} 1000\nfile 500\n",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert free_memory(tmp_path) == 5000 * 1024
    (tmp_path / "sys/fs/cgroup" / group / limit).write_text("8000\n")
    assert free_memory(tmp_path) == 7000
