"""`hornbeam crossover`: its workloads, and the command from end to end."""

import json
import os
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest
import threadpoolctl

import hornbeam
from fake_cupy import COPY_SECONDS, KERNEL_SECONDS, Card
from hornbeam.cli import main
from hornbeam.cli.crossover import linear_algebra
from hornbeam.cli.crossover.boosting import Boosting, synthetic_problem
from hornbeam.cli.crossover.cpu_blas import CpuBlas
from hornbeam.cli.crossover.gpu_blas import GpuBlas, open_gpu_blas
from hornbeam.cli.crossover.sweeping import sweep_sizes
from hornbeam.cli.errors import CommandError
from hornbeam.cli.outputs import write_output
from hornbeam.cli.problem import Problem

# No machine has this card, so these tests mean the same with a GPU and without.
QUICK = ["crossover", "--seconds=0.001", "--n-estimators=2", "--threads=2", "--device=cuda:99"]
PLENTY = 1 << 40


def first_row(workload):
    (row,) = sweep_sizes(workload, threads=2, seconds=0, on_row=lambda row: None).rows
    return row


def blas_workload(name, gpu):
    if name == "axpy":
        return linear_algebra.axpy_workload(CpuBlas(), gpu, threads=1, host_bytes=PLENTY)
    return linear_algebra.getrf_workload(CpuBlas(), gpu, host_bytes=PLENTY)


@pytest.fixture
def data(tmp_path):
    path = tmp_path / "houses.csv"
    path.write_text("area;town;Sold\n" + "1,5;Bonn;yes\n2;Ulm;no\n" * 300)
    return path


@pytest.fixture
def engine_gpu(monkeypatch):
    """Makes the CPU pass for hornbeam's GPU. Its parameters may be tampered with."""
    fit, tampering = Problem.fit, {}

    def fit_anywhere(problem, device, **parameters):
        model = fit(problem, **parameters | (tampering if device != "cpu" else {}))
        report = SimpleNamespace(seconds={"copies": 1e-6})
        return SimpleNamespace(save_model=model.save_model, fit_report_=report)

    monkeypatch.setattr(Problem, "fit", fit_anywhere)
    return tampering


@pytest.mark.parametrize(("name", "kernels"), [("axpy", 100), ("getrf", 1)])
def test_cupy_is_timed_in_step_with_the_card(monkeypatch, name, kernels):
    card = Card().install(monkeypatch)
    row = first_row(blas_workload(name, GpuBlas(3)))
    assert set(row.gpu_without_copies.repeats) == {kernels * KERNEL_SECONDS}
    assert set(row.gpu_with_copies.repeats) == {kernels * KERNEL_SECONDS + 3 * COPY_SECONDS}
    assert not row.wrong_on
    assert (card.chosen, card.bytes_held) == (3, 0)


@pytest.mark.parametrize("name", ["axpy", "getrf"])
def test_single_precision_is_a_wrong_result(monkeypatch, name):
    Card(precision=np.float32).install(monkeypatch)
    assert first_row(blas_workload(name, GpuBlas(0))).wrong_on == ["GPU"]


def test_the_cards_memory_bounds_the_sizes(monkeypatch):
    Card(free_bytes=1 << 20).install(monkeypatch)
    workload = blas_workload("getrf", GpuBlas(0))
    assert [size for size in workload.sizes if workload.fits_memory(size)] == [32, 64, 128]


def test_a_broken_cupy_gives_its_reason(monkeypatch):
    Card().install(monkeypatch)
    monkeypatch.setitem(sys.modules, "cupy.cublas", None)
    assert open_gpu_blas(0).startswith("not usable: import of cupy.cublas halted")


def test_the_blas_runs_on_the_threads_that_its_column_names(monkeypatch):
    seen = set()

    def record_threads(*_, **__):
        libraries = threadpoolctl.threadpool_info()
        seen.update(each["num_threads"] for each in libraries if each["user_api"] == "blas")

    trial = blas_workload("axpy", None).prepare(10)
    monkeypatch.setattr(linear_algebra, "AXPY_CALLS", 1)
    monkeypatch.setattr(linear_algebra.blas, "daxpy", record_threads)
    for threads in (1, 3):
        seen.clear()
        trial.run_on_cpu(threads)
        assert seen == {threads}


def test_boosting_gives_equal_models_on_the_device(device):
    on_gpu = device != "cpu"
    boosting = Boosting(rounds=1, device=device if on_gpu else None, threads=2, host_bytes=PLENTY)
    row = first_row(boosting.file_workload("toy", synthetic_problem(rows=100, features=2)))
    assert (row.error, row.wrong_on) == (0, [])
    if on_gpu:
        assert 0 < row.gpu_without_copies.median < row.gpu_with_copies.median


def test_every_share_of_a_sorted_file_has_every_class(monkeypatch):
    targets = np.repeat([0, 1, 2], [1000, 1000, 1])
    problem = Problem("classification", np.arange(2001.0)[:, None], targets)
    workload = Boosting(1, None, 1, PLENTY).file_workload("sorted", problem)
    assert workload.sizes == [250, 500, 1000, 2001]
    shares, fit = [], Problem.fit
    monkeypatch.setattr(Problem, "fit", lambda p, **given: shares.append(p) or fit(p, **given))
    for size in workload.sizes:
        workload.prepare(size).run_on_cpu(1)
        assert len(np.unique(shares[-1].features)) == size
        assert np.bincount(shares[-1].targets) == pytest.approx([size / 2, size / 2, 1], rel=0.2)


def test_without_a_gpu_the_command_prints_the_cpu_and_the_reason():
    with pytest.raises(hornbeam.DeviceError) as reason:
        hornbeam.Regressor(n_estimators=1, device="cuda:99").fit([[0], [1]], [0, 1])
    command = [sys.executable, "-m", "hornbeam", *QUICK, "--json", "-"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert str(reason.value) in done.stderr
    assert "ratio" not in done.stderr
    tables = json.loads(done.stdout)["tables"]
    names = [table["name"] for table in tables]
    assert names == ["axpy", "getrf", "boosting, 20 features", "boosting, 200 features"]
    for table in tables:
        (row,) = table["rows"]
        assert table["title"] in done.stderr
        assert (len(row["all_cores"]["repeats"]), row["gpu_with_copies"]) == (3, None)


def test_with_a_gpu_it_replaces_the_json_and_the_plot(monkeypatch, engine_gpu, data, capsys):
    Card().install(monkeypatch)
    record, plot = data.with_name("out.json"), data.with_name("out.png")
    record.write_text("older")
    files = [f"--data={data}", "--target=sold", f"--json={record}", f"--plot={plot}"]
    assert main([*QUICK, *files]) == 0
    printed = capsys.readouterr().out
    assert "boosting: houses.csv, 600 rows, 2 features, 2 classes" in printed
    assert printed.count("With copies, the GPU") == 3
    written = json.loads(record.read_text())
    assert set(written["cold_start_seconds"]) == {"cpu", "gpu", "cupy"}
    (row,) = written["tables"][2]["rows"]
    copies = row["gpu_with_copies"]["seconds"] - row["gpu_without_copies"]["seconds"]
    assert copies == pytest.approx(1e-6)
    assert plot.read_bytes().startswith(b"\x89PNG")
    assert sorted(data.parent.iterdir()) == [data, record, plot]


def test_without_cupy_only_boosting_has_gpu_columns(monkeypatch, engine_gpu, capsys):
    monkeypatch.setitem(sys.modules, "cupy", None)
    assert main(QUICK) == 0
    _, _, axpy, getrf, *boosting = capsys.readouterr().out.split("\n\n")
    for table in (axpy, getrf):
        assert "pip install 'hornbeam[cupy]'" in table
        assert "ratio" not in table
    assert ["GPU with copies" in table for table in boosting] == [True, True]


def test_a_different_model_fails_the_command(engine_gpu, capsys):
    engine_gpu["learning_rate"] = 0.1000001
    assert main(QUICK) == 1
    printed = capsys.readouterr()
    assert "differ WRONG on GPU" in printed.out
    assert printed.err == "hornbeam: a result was wrong in the table for boosting, 20 features\n"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--json absent/out.json", "cannot write absent/out.json: No such file"),
        ("--json .", "not a regular file"),
        ("--json out.png --plot ./out.png", "two outputs"),
        ("--data houses.csv --json link.csv", "it is an input"),
        ("--plot out.txt", "ends in .png"),
        ("--plot out.png", "pip install 'hornbeam[plot]'"),
        ("--data absent.csv", "absent.csv: No such file"),
        ("--data .", "is not Parquet"),
        ("--data houses.csv --target price", "no column 'price'"),
        ("--target price", "--target needs --data"),
        ("--device cpu", "expected cuda or cuda:N"),
        ("--threads 0", "expected 1 to"),
        ("--seconds nan", "expected a positive number"),
    ],
)
def test_a_mistake_is_one_line_before_any_timing(monkeypatch, data, capsys, arguments, cause):
    monkeypatch.chdir(data.parent)
    os.symlink(data, "link.csv")
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(SystemExit) as status:
        sys.exit(main([*QUICK, *arguments.split()]))
    printed = capsys.readouterr()
    assert status.value.code in (1, 2)
    assert (printed.out, printed.err.count("\n")) == ("", 1)
    assert cause in printed.err
    assert sorted(os.listdir()) == ["houses.csv", "link.csv"]


def test_a_failed_write_leaves_the_older_file(monkeypatch, data):
    def full_disk(_):
        raise OSError(28, "No space left on device")

    older = data.read_bytes()
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(CommandError, match="No space left"):
        write_output(data, b"newer")
    assert data.read_bytes() == older
    assert list(data.parent.iterdir()) == [data]


def test_version(capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["--version"])
    assert capsys.readouterr().out == f"hornbeam {hornbeam.__version__}\n"
