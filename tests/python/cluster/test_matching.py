"""X and y that come from one lazy step keep their rows matched, or are refused."""

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import hornbeam
import hornbeam.dask as hd
from clusters import SMALL, assert_same_fit, both
from problems import noisy

TABLE = pd.DataFrame(noisy()[0]).add_prefix("x").assign(key=np.arange(400) % 50)
TABLE["y"] = np.sign(TABLE["x0"].round())
EXACT = {"n_estimators": 3, "learning_rate": 1}

FORMS = {
    "frames": lambda X, y: (X, y),
    "frame and array": lambda X, y: (X, y.values),
    "array and frame": lambda X, y: (X.to_dask_array(), y),
    "arrays": lambda X, y: (X.values, y.values),
}
# Dask joins the files of a narrow read, which changes what a seeded sample draws.
RANDOM_STEPS = {
    "function": lambda frame: frame.map_partitions(lambda part: part.sample(frac=1)),
    "sample": lambda frame: frame[["x0", "y"]].sample(frac=1),
    "split": lambda frame: frame[["x0", "y"]].random_split([0.8, 0.2], shuffle=True)[0],
}
SHUFFLES = {
    "merge": lambda frame: frame.merge(dd.from_pandas(TABLE[["key"]][:50], 2), broadcast=False),
    "broadcast": lambda frame: frame.merge(dd.from_pandas(TABLE[["key"]][:50], 2), broadcast=True),
    "on disk": lambda frame: frame.shuffle("key", shuffle_method="disk"),
    "sort": lambda frame: frame.sort_values("key", shuffle_method="tasks"),
}


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("table")
    for index in range(4):
        TABLE[100 * index :][:100].to_parquet(folder / f"{index}.parquet")
    return dd.read_parquet(folder)


def apart(frame):
    return frame.drop(columns="y"), frame["y"]


def assert_matched(X, y):
    model = hd.Regressor(**EXACT).fit(X, y)
    assert (
        model.to_local().score(
            TABLE[getattr(X, "columns", TABLE.columns[: X.shape[1]])], TABLE["y"]
        )
        > 0.9
    )
    return model


def assert_matched_in_every_call(X, y):
    model = assert_matched(X, y)
    assert model.score(X, y) > 0.9
    assert hd.cross_validate(model.to_local(), X, y, cv=2)["test_score"].min() > 0.8
    # Last, because computing X alone leaves the scheduler a copy of the step that y does not share.
    assert np.ptp(model.calibrate(X, y).predict_interval(X, 0.8).compute()[0]) < 0.5
    return model


@pytest.mark.filterwarnings("ignore:.*feature names")
@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
@pytest.mark.parametrize("step", RANDOM_STEPS)
def test_a_random_step_runs_once(client, files, step, form):
    check = assert_matched_in_every_call if step == "function" else assert_matched
    check(*form(*apart(RANDOM_STEPS[step](files))))


def test_a_random_step_of_an_array_runs_once(client):
    lazy = da.from_array(TABLE.to_numpy(), (200, -1))
    lazy = lazy.map_blocks(lambda block: np.random.default_rng().permutation(block))
    X, y = lazy[:, :-1], lazy[:, -1]
    assert_matched_in_every_call(X, y)
    assert_matched(dd.from_dask_array(X, list(TABLE)[:-1]), dd.from_dask_array(y))
    with pytest.raises(ValueError, match=r"X and y would each run .* the function <lambda>"):
        hd.Regressor().fit(dask.optimize(2 * lazy)[0][:, :-1], y)


@pytest.mark.parametrize("step", SHUFFLES)
def test_a_shuffle_runs_once_for_frames_and_is_refused_for_arrays(client, files, step):
    X, y = apart(SHUFFLES[step](files))
    model = (assert_matched_in_every_call if step == "merge" else assert_matched)(X, y)
    for call, names in (
        (lambda: model.fit(X.values, y.values), "X and y"),
        (lambda: model.fit(X, y, y.abs().values), "X and sample_weight"),
        (lambda: model.score(X.values, y), "X and y"),
        (lambda: model.predict(X, y.values), "X and base_margin"),
        (lambda: hd.cross_validate(model.to_local(), X, y.values), "X and y"),
    ):
        with pytest.raises(ValueError, match=f"{names} would each run their own copy of a shuffle"):
            call()


def test_a_persisted_shuffle_may_become_arrays(client, files):
    assert_matched(*FORMS["arrays"](*apart(SHUFFLES["merge"](files).persist())))


def test_one_function_may_be_applied_to_X_and_to_y(client):
    def double(values):
        return 2 * values

    X, y = apart(TABLE)
    local = hornbeam.Regressor(**SMALL).fit(2 * X, 2 * y)
    frames = (dd.from_pandas(each, 3).map_partitions(double) for each in (X, y))
    assert_same_fit(hd.Regressor(**SMALL).fit(*frames), local)
    arrays = (da.from_array(each.to_numpy(), 150).map_blocks(double) for each in (X, y))
    assert_same_fit(hd.Regressor(**SMALL).fit(*arrays), local.fit(2 * X.to_numpy(), 2 * y))


@pytest.mark.parametrize("columns", [["x0", "key"], ["x0", "x1"]])
@pytest.mark.parametrize("source", ["files", "memory"])
def test_some_columns_of_a_categorized_frame(client, files, source, columns):
    frame = (files if source == "files" else dd.from_pandas(TABLE, 4)).categorize(["key"])
    X, y = frame[columns], frame["y"]
    ours, local = both("Regressor", **SMALL)
    assert_same_fit(ours.fit(X, y), local.fit(X.compute(), y.compute()))


def test_a_filter_by_quantile_runs_once_for_frames_and_is_refused_for_arrays(client, files):
    X, y = apart(files[files["x1"] < files["x1"].quantile(0.9)])
    assert_matched(X, y)
    with pytest.raises(ValueError, match="their own copy of an approximate quantile"):
        hd.Regressor().fit(X.values, y.values)


def test_arrays_may_each_have_a_lambda_of_their_own(client):
    frame = dd.from_pandas(TABLE, 4)
    X, y = apart(
        frame.assign(
            x1=frame["x1"].map(lambda value: value + 1, meta=("x1", float)),
            y=frame["y"].map(lambda value: value * 2, meta=("y", float)),
        )
    )
    ours, local = both("Regressor", **SMALL)
    X = X[["x0", "x1"]]
    assert_same_fit(ours.fit(X.values, y.values), local.fit(X.compute().values, y.compute()))
