"""bench.limits: its counts of operations, and its sums of steps."""

import importlib
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

import hornbeam


@pytest.fixture
def bench(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).resolve().parents[2])
    return lambda name: importlib.import_module(f"bench.{name}")


def test_the_operations_of_a_known_tree(bench):
    # The root parts 100 rows from 300, and both children split again.
    group = np.repeat(np.arange(4), [40, 60, 120, 180])
    model = hornbeam.Regressor(n_estimators=1, max_depth=2, reg_lambda=0, device="cpu")
    model.fit(group[:, None], np.array([0.0, 1, 10, 11])[group])
    settings = bench("settings").Settings(max_depth=2)
    assert bench("limits.floors").count_nodes(model.get_trees(), settings) == {
        "listed_rows": 100,
        "built_rows": 500,
        "built_nodes": 2,
        "subtracted_nodes": 1,
        "searched_nodes": 3,
        "parted_bytes": 800,
    }


def test_steps_go_to_their_phases(bench):
    parallelism = bench("limits.parallelism")
    seconds = Counter(total=100, histograms=60, splits=13)
    steps = [
        parallelism.Step("SplitSearch::run(", 64, 64, 0),
        parallelism.Step("SplitSearch::run(", 4, 8, 0),
        parallelism.Step("bin_table(", 32, 16, 0),
    ]
    phases = parallelism.divide(seconds, steps)
    search = phases["histograms and splits"]
    assert (search.serial_seconds, search.wide_seconds, search.speed_up) == (1, 64, 73 / 5)
    assert phases["set-up"].serial_seconds == 11
    with pytest.raises(ValueError, match="set-up took longer"):
        parallelism.divide(seconds, [parallelism.Step("Renamed::run(", 64, 64, 0)])
