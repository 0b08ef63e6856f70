"""X and y that come from one lazy step keep their rows matched."""

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import hornbeam.dask as hd
from problems import noisy


@pytest.mark.parametrize("step", ["merge", "random order", "random order of an array"])
def test_a_step_that_X_and_y_share_leaves_their_rows_matched(client, tmp_path, step):
    table = pd.DataFrame(noisy()[0]).add_prefix("x").assign(key=np.arange(400) % 50)
    table["y"] = np.sign(table["x0"].round())
    if step == "random order of an array":
        lazy = da.from_array(table.to_numpy(), (200, -1))
        lazy = lazy.map_blocks(lambda block: np.random.default_rng().permutation(block))
        X, y = lazy[:, :-1], lazy[:, -1]
    else:
        dd.from_pandas(table, 6).to_parquet(tmp_path)
        lazy, keys = dd.read_parquet(tmp_path), dd.from_pandas(table[["key"]][:50], 2)
        if step == "merge":
            lazy = lazy.merge(keys, broadcast=False)
        else:
            lazy = lazy.map_partitions(lambda part: part.sample(frac=1))
        X, y = lazy.drop(columns="y"), lazy["y"]
    model = hd.Regressor(n_estimators=3, learning_rate=1).fit(X, y)
    assert model.score(X, y) > 0.9
    assert hd.cross_validate(model.to_local(), X, y, cv=2)["test_score"].min() > 0.8
    # Last, because computing X alone leaves the scheduler a copy of the step that y does not share.
    assert np.ptp(model.calibrate(X, y).predict_interval(X, 0.8).compute()[0]) < 0.5
