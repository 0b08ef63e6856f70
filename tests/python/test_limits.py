"""The limits of docs/limits.md: input past one is refused by name, with almost no memory."""

import struct
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse

import hornbeam
from hornbeam import _core
from hornbeam._formats.trees import Trees
from problems import cap_memory, run_python, saved_bytes, sealed

ROWS, FEATURES, CLASSES, CATEGORIES = 2**30 - 1024, 2**24, 2**16, 2**26
DEPTH, NODES, BYTES = 4096, 2**30, 2**37


def test_the_manual_states_them():
    text = (Path(__file__).parents[2] / "docs/limits.md").read_text()
    for limit in (ROWS, FEATURES, CLASSES, CATEGORIES, DEPTH, NODES, BYTES):
        assert f"| {limit:,} " in text


def refuses(limit, things, action, *arguments):
    with pytest.raises(ValueError, match=f"{limit + 1} {things}; the limit is {limit}"):
        action(*arguments)


def oversized_tables():
    for limit, things, shape in (
        (ROWS, "rows", (ROWS + 1, 2)),
        (FEATURES, "features", (2, FEATURES + 1)),
    ):
        for cell in (np.float32(0), np.array(0, ">f8"), np.array(None)):
            yield limit, things, np.broadcast_to(cell, shape)
        yield limit, things, sparse.coo_array(shape)
        yield limit, things, (sparse.csc_array if things == "rows" else sparse.csr_array)(shape)


def refuse_oversized_data():
    import hornbeam.lightgbm as lgb
    import hornbeam.xgboost as xgb

    cap_memory(100 << 20)
    X, y = np.eye(2), [0, 1]
    for limit, things, huge in oversized_tables():
        labels = np.broadcast_to(np.int8(0), huge.shape[0])
        for action in (
            hornbeam.Regressor().fit,
            hornbeam.Classifier().fit,
            lambda X, y: hornbeam.Ranker().fit(X, y, qid=y),
            hornbeam.Dataset,
            xgb.DMatrix,
            lambda X, y: lgb.Dataset(X, y).construct(),
            lambda *pair: hornbeam.Regressor().fit(X, y, eval_set=[pair]),
        ):
            refuses(limit, things, action, huge, labels)
    many = np.arange(CLASSES + 1)
    refuses(CLASSES, "classes", hornbeam.Classifier().fit, many[:, None], many)
    wide = np.broadcast_to(0, (10**5, CLASSES + 1))
    refuses(CLASSES, "columns", hornbeam.Regressor().fit, wide[:, :1], wide)
    levels = hornbeam.Regressor(objective="quantile", quantile=(many + 1) / (CLASSES + 2))
    refuses(CLASSES, "classes or outputs", levels.fit, X, y)
    with pytest.raises(ValueError, match=f"max_depth .* at most {DEPTH}"):
        hornbeam.Regressor(max_depth=DEPTH + 1).fit(X, y)


def test_oversized_data():
    run_python("import test_limits; test_limits.refuse_oversized_data()")


@pytest.mark.parametrize("values", [np.arange(9), np.arange(9) / 7, list("abcdefghi")], ids=str)
def test_too_many_categories(monkeypatch, values):
    """The real limit takes gigabytes to pass."""
    monkeypatch.setattr(_core, "MAX_CATEGORIES", 8)
    X = np.array(values)[:, None]
    refuses(8, "categories", hornbeam.Regressor(categorical_features=0).fit, X, range(9))


def treeless_file(features=1, outputs=1, nodes=0, categories=0):
    """Of the nodes and the categories, it has only the counts."""
    head = struct.pack("<12xiQ", features, outputs) + bytes(8 * outputs)
    return sealed(head + struct.pack("<QqQQiBQ24x", 1, 0, nodes, 1, 0, 0, categories + 1))


def chain(depth, features):
    """Split d sends values up to d to a leaf of value d."""
    index = np.arange(2 * depth + 1)
    is_split, level, ones = (index % 2 == 0) & (index < 2 * depth), index // 2, np.ones_like(index)
    rows = np.where(is_split, depth + 1 - level, 1)
    trees = Trees(
        starts=np.array([0, len(index)]),
        left=np.where(is_split, index + 1, -1),
        right=np.where(is_split, index + 2, -1),
        feature=np.where(is_split, level % features, -1),
        number=-ones,
        test=0 * ones,
        missing_left=ones,
        threshold=level,
        value=level,
        gain=ones,
        hessian=rows,
        rows=rows,
        list_starts=np.zeros(len(index) + 1, int),
        listed=np.zeros(0, int),
    )
    purpose = _core.Task.REGRESSION, "squared_error"
    return _core.build_ensemble(trees.arrays(), _core.Lookup.TRUNCATED, *purpose, features, [0])


def oversized_files():
    yield FEATURES, "features", treeless_file(features=FEATURES + 1)
    yield CLASSES, "classes or outputs", treeless_file(outputs=CLASSES + 1)
    yield NODES, "nodes", treeless_file(nodes=NODES + 1)
    yield CATEGORIES, "categories", treeless_file(categories=CATEGORIES + 1)
    yield BYTES, "bytes", struct.pack("<8sQQ", b"HORNBEAM", 1, BYTES + 1)


def refuse_oversized_files(path):
    cap_memory(50 << 20)
    Path(path).write_bytes(treeless_file())
    assert hornbeam.load_model(path).predict([[1]]) == [0]
    for limit, things, data in oversized_files():
        Path(path).write_bytes(data)
        refuses(limit, things, hornbeam.load_model, path)
    refuses(DEPTH, "levels of depth", chain, DEPTH + 1, 1)


def test_oversized_files(tmp_path):
    run_python(f"import test_limits; test_limits.refuse_oversized_files({str(tmp_path / 'm')!r})")


def use_the_deepest_trees(path):
    # Each split can only cut off one row.
    X, y = sparse.eye_array(DEPTH + 9, format="csr"), np.arange(DEPTH + 9.0)
    hornbeam.Regressor(n_estimators=1, max_depth=None, reg_lambda=0, n_jobs=1).fit(X, y).save_model(
        path
    )
    trained = hornbeam.load_model(path).set_params(n_jobs=1)
    assert len(trained.get_trees()[0].left) == 2 * DEPTH + 1
    assert len(np.unique(trained.apply(X))) == DEPTH + 1
    assert saved_bytes(trained) == Path(path).read_bytes()
    chain(DEPTH, 2).save(path, {})
    built, column = hornbeam.load_model(path).set_params(n_jobs=1), np.arange(DEPTH + 1.0)
    assert np.array_equal(built.predict(np.c_[column, column]), column)
    for model, rows in ((trained, X[[0, DEPTH // 2]].toarray()), (built, [[1, 9], [1e9, 1e9]])):
        for values in (model.shap_values(rows), model.shap_values(rows, background=rows)):
            assert values.sum(axis=1) == pytest.approx(model.predict(rows))
    assert built.shap_interaction_values([[7, 1e9]]).sum() == pytest.approx(8)
    assert built.partial_dependence([[0, 1e9]], 0, grid=[4]).average.item() == pytest.approx(4)


def test_the_deepest_trees_need_little_stack_and_memory(tmp_path):
    program = f"""
        import concurrent.futures, threading, problems, test_limits
        threading.stack_size(1 << 17)
        with concurrent.futures.ThreadPoolExecutor(1) as pool:
            pool.submit(int).result()
            problems.cap_memory(100 << 20)
            pool.submit(test_limits.use_the_deepest_trees, {str(tmp_path / "model")!r}).result()
    """
    run_python(program)
