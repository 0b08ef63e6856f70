"""bench.matrix: what its design covers, and that a tiny cell of each interface runs."""

import importlib
import importlib.util
import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import pytest

ROOT = Path(__file__).resolve().parents[2]

AXES = {
    "data": {"dense", "sparse", "categorical", "missing"},
    "container": {"C", "F", "pandas", "polars", "CSR", "CSV"},
    "is_watched": {False, True},
    "threads": {1, 2},
    "instruction_set": {"avx2", "avx512"},
    "is_busy": {False, True},
}
RANGES = {
    "rows": (200, 10_000_000),
    "features": (3, 5_000),
    "depth": (2, 14),
    "leaves": (8, 2_000),
    "classes": (2, 100),
}
# Each interface must show one of the names in each group.
FEATURES = [
    *("squared_error", "absolute_error huber", "poisson gamma tweedie", "logistic", "softmax"),
    *("ndcg map pairwise", "quantile three_quantiles", "weights", "uniform by_node gradient"),
    *("monotone interaction", "auc", "stopping", "dart", "cv", "search", "batch", "row", "shap"),
]
LACKING = {
    "native": {"dart"},
    "xgboost": set(),
    "lightgbm": set(),
    "command": {"dart", "cv"},
    "cpp": {"dart", "cv", "search", "shap"},
    "dask": {"dart", "row"},
}


@pytest.fixture
def draw(monkeypatch):
    monkeypatch.syspath_prepend(ROOT)
    return importlib.import_module("bench.matrix.design").draw


def test_the_design_covers_every_axis_and_pair(draw):
    cells = draw(1)
    assert len({cell.id for cell in cells}) == len(cells) < 80
    for axis, values in AXES.items():
        assert {getattr(cell, axis) for cell in cells} == values
    for axis, ends in RANGES.items():
        drawn = {getattr(cell, axis) for cell in cells if cell.job == "fit"} - {None}
        assert (min(drawn), max(drawn)) == ends
    everywhere = set()
    for interface, lacking in LACKING.items():
        own = [cell for cell in cells if cell.interface == interface]
        shown = {cell.objective for cell in own if cell.job == "fit"}
        shown |= {name for cell in own for name in (cell.job, cell.extra)}
        assert {group for group in FEATURES if shown.isdisjoint(group.split())} == lacking
        everywhere |= shown
    assert everywhere >= set(" ".join(FEATURES).split())


def test_a_drop_ins_loss_is_shown_beside_that_of_its_library(draw):
    from bench.matrix import table
    from bench.matrix.results import Entry, Result

    cell = next(cell for cell in draw(1) if (cell.interface, cell.job) == ("xgboost", "fit"))

    def shown(followed):
        peers = [Entry("LightGBM", 2, 0.5), followed]
        return table.for_manual([Result("a machine", cell, Entry("hornbeam", 1, 0.7), peers)])

    matched, better = (shown(Entry("XGBoost", 3, loss)) for loss in (0.69, 0.6))
    assert "0.7 / 0.5 * (XGBoost 0.69) |" in matched
    assert "In 1 of those" in matched
    assert "0.7 / 0.5 * (XGBoost 0.6) |" in better
    assert "of those" not in better
    assert "0.7 / 0.5 * |" in shown(Entry("XGBoost", 3, failure="stopped"))


def test_lightgbm_reads_the_gaps_in_the_commands_file(draw):
    from bench.matrix.contender import staged
    from bench.matrix.sides import command, serving

    cell = next(cell for cell in draw(1) if (cell.interface, cell.job) == ("command", "shap"))
    with staged(replace(cell.tiny(), data="missing", features=2, rounds=20), "") as stage:
        serving.train_model(stage)
        command.write_files(stage)
        command.routes(stage, "LightGBM")["process"]().loss()  # Compares its answers with ours.


def test_a_tiny_cell_of_each_interface_agrees_with_its_peers(draw, tmp_path):
    cells = [cell for cell in draw(1) if cell.job == "fit" and cell.extra == "weights"]
    if not importlib.util.find_spec("distributed"):
        cells = [cell for cell in cells if cell.interface != "dask"]
    saved, chart = tmp_path / "results.jsonl", tmp_path / "chart.svg"
    command = [sys.executable, "-m", "bench.matrix", "--seed=1", "--tiny", "--repeat-seconds=0"]
    command += [f"--json={saved}", f"--chart={chart}", "--only", *(cell.id for cell in cells)]
    table = subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE, text=True).stdout
    results = [json.loads(line) for line in saved.read_text().splitlines()]
    assert [result["cell"]["id"] for result in results] == [cell.id for cell in cells]
    timed = [each for each in results if "is no CMake tree" not in each["ours"]["failure"]]
    for result in timed:
        assert not result["ours"]["failure"]
        assert f"| {result['cell']['id']} |" in table
        for peer in result["peers"]:
            assert not peer["failure"].startswith(("failed", "crashed"))
            if peer["loss"] is not None:
                assert result["ours"]["loss"] == pytest.approx(peer["loss"], rel=0.2)
    assert len(ElementTree.parse(chart).findall("{*}circle")) == len(timed) >= 4
