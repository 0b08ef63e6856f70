"""The command on several Parquet files, and on files that it takes to be too large."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from commands import HOUSES, houses


@pytest.fixture
def lack_memory(monkeypatch):
    def lack():
        monkeypatch.setattr("hornbeam._data_files.overflow.free_memory", lambda: 0)
        monkeypatch.setattr("hornbeam._large_data._scratch.free_memory", lambda: 0)
        monkeypatch.setattr("hornbeam._data_files.files._CELLS_PER_STORED_BATCH", 40_000)

    return lack


def write_parts(frame, folder="parts"):
    os.mkdir(folder)
    for index, rows in enumerate(np.array_split(np.arange(len(frame)), 3)):
        frame.iloc[rows].to_parquet(f"{folder}/{index}.parquet", index=False)


@pytest.mark.parametrize(
    "line",
    [
        "big.csv -t price --weight weight --valid big.csv --early-stopping-rounds 2",
        "parts -t town --holdout 0.3",
        "parts -t garden --query query --ignore price",
        "parts -t price --init-model first",
    ],
)
def test_a_file_that_is_too_large_gives_the_same_model_and_report(run, lack_memory, line):
    frame = houses(20_000).sort_values("town", ascending=False)
    frame = frame.assign(weight=frame.index % 5 / 4, query=frame.index % 900)
    frame["half"] = np.where(np.arange(len(frame)) < 15_000, 0.5, frame.price / 7)
    frame.loc[::1000, ["town", "price"]] = None
    frame.to_csv("big.csv", index=False)
    write_parts(frame)
    os.mkdir("scratch")
    if "first" in line:
        run.train("parts/0.parquet -t price -o first")
    want, model = run.train(line), Path("model").read_bytes()
    lack_memory()
    found = run.train(f"{line} --scratch scratch")
    assert Path("model").read_bytes() == model
    note = f"The data is too large for memory, so it is kept in {Path('scratch').absolute()}."
    found["notes"].remove(note)
    assert found | {"seconds": 0} == want | {"seconds": 0}
    assert not os.listdir("scratch")


def test_files_that_differ_in_order_and_types_are_read_as_one(run):
    whole = HOUSES.assign(rooms=HOUSES.index + 2.0**40, note=None)
    whole.loc[100:, "note"] = np.where(whole.garden[100:], "yes", "no")
    whole.to_parquet("whole.parquet")
    write_parts(whole)
    Path("parts/_SUCCESS").touch()
    middle = pd.read_parquet("parts/1.parquet").astype({"rooms": np.int64})
    middle.iloc[:, ::-1].to_parquet("parts/1.parquet")
    run.train("whole.parquet -t price")
    want, predicted = Path("model").read_bytes(), run("predict model whole.parquet")
    for data in ("parts", "parts/*", "parts/0.parquet parts/[12].parquet"):
        run.train(f"{data} -t price")
        assert Path("model").read_bytes() == want
    assert run("predict model parts") == predicted


def test_the_keys_of_a_partitioned_folder_are_columns(run):
    HOUSES.to_parquet("towns", partition_cols=["town"])
    run.train("towns -t price")
    found = Path("model").read_bytes()
    pd.read_parquet("towns").astype({"town": str}).to_parquet("whole.parquet")
    run.train("whole.parquet -t price")
    assert Path("model").read_bytes() == found


def test_a_bad_file_among_several_is_named(run):
    write_parts(HOUSES)
    bad = Path("parts/2.parquet")
    run.refuses(f"train parts -t price -o {bad}", "it is an input")
    run.refuses("train parts -t price --scratch absent", "absent: No such file")
    run.refuses("train parts/*.pq -t price", "No files")
    HOUSES.drop(columns="town").to_parquet(bad)
    run.refuses("train parts -t price", f"{bad} differs from the first file in 'town'")
    HOUSES.assign(area="large").to_parquet(bad)
    run.refuses("train parts -t price", f"'area' is a varchar in {bad}, but a double before")
    bad.write_bytes(bad.read_bytes()[:-20])
    run.refuses("train parts -t price", bad.name)
    HOUSES.to_csv(bad)
    run.refuses("train parts -t price", f"{bad} is not Parquet")


def test_a_kill_while_reading_leaves_nothing_behind(tmp_path):
    def wait_until(is_done):
        deadline = time.monotonic() + 60
        while not is_done():
            assert time.monotonic() < deadline
            time.sleep(0.01)

    command = [sys.executable, "-m", "hornbeam", "train", "-", "-t", "y", "--scratch", "."]
    with subprocess.Popen(command, stdin=subprocess.PIPE, cwd=tmp_path, process_group=0) as child:
        wait_until(lambda: list(tmp_path.glob("*/piped")))
        os.killpg(child.pid, signal.SIGKILL)
    wait_until(lambda: not os.listdir(tmp_path))


@pytest.mark.parametrize("is_whole", [False, True])
def test_the_parquet_decoder_gets_what_one_thread_needs_however_little_is_free(
    monkeypatch, tmp_path, is_whole
):
    from hornbeam._data_files import database

    monkeypatch.setattr(database, "free_memory", lambda: 300 << 20)
    connection = database.connect(tmp_path)
    database.bound_memory(connection, 29, is_whole)
    settings = "SELECT current_setting('threads'), current_setting('memory_limit')"
    assert connection.execute(settings).fetchall() == [(1, "157.0 MiB")]
