"""The command as a process: what it imports, its memory, pipes and signals."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import duckdb
import pytest

import hornbeam

PACKAGES = str(Path(hornbeam.__file__).absolute().parents[1])


def start(line, before="pass", after="pass", **keywords):
    program = (
        f"import sys; sys.path.insert(0, {PACKAGES!r}); {before}; from hornbeam.cli import main; "
        f"status = main(sys.argv[1:]); {after}; sys.exit(status)"
    )
    Path("tmp").mkdir(exist_ok=True)
    return subprocess.Popen(
        [sys.executable, "-c", program, *line.split()],
        env=os.environ | {"TMPDIR": str(Path("tmp").absolute())},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        **keywords,
    )


def test_small_commands_import_nothing_heavy(run):
    heavy = {"pandas", "pyarrow", "sklearn", "scipy", "matplotlib", "joblib", "duckdb", "dask"}
    listing = "print(*sys.modules, file=sys.stderr)"
    for line in [
        "info",
        "train data.csv -t price --n-estimators 2 -o model",
        "tune data.csv -t garden --try n-estimators=1,2 -o tuned",
        "predict model data.csv --id town",
        "explain model data.csv -o values.csv",
    ]:
        process = start(line, after=listing)
        assert heavy.isdisjoint(process.communicate()[1].split())
        assert process.returncode == 0


def test_predicting_imports_nothing_that_only_others_need(run):
    run.train()
    listing = "print(*sys.modules, file=sys.stderr)"
    process = start("predict model data.csv -o out.csv", after=listing)
    ours = ("_formats", "_fitting._training", "_large_data._scratch", "cli.posing")
    needless = {"numpy.typing", "numpy.random", *(f"hornbeam.{name}" for name in ours)}
    assert needless.isdisjoint(process.communicate()[1].split())
    assert process.returncode == 0


@pytest.mark.parametrize(("data", "status", "lines"), [("data.csv", 0, 201), ("absent.csv", 1, 0)])
def test_a_quick_exit_keeps_the_output_and_the_status(run, data, status, lines):
    run.train()
    command = [sys.executable, "-m", "hornbeam", "predict", "model", data]
    done = subprocess.run(command, env={"PYTHONPATH": PACKAGES}, capture_output=True, check=False)
    assert (done.returncode, done.stdout.count(b"\n")) == (status, lines)
    assert done.stderr.count(b"\n") == status


def test_the_process_is_prepared_before_numpy_is_imported():
    program = "import sys, hornbeam.__main__; sys.exit('numpy' in sys.modules)"
    subprocess.run([sys.executable, "-c", program], env={"PYTHONPATH": PACKAGES}, check=True)


def test_standard_input_and_a_closed_pipe(run):
    run.train()
    header, rows = Path("data.csv").read_text().split("\n", 1)
    with start("predict model -", stdin=subprocess.PIPE) as process:
        process.stdin.write(f"{header}\n{rows * 200}")
        process.stdin.close()
        assert process.stdout.readline() == "prediction\n"
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == ("", 128 + signal.SIGPIPE)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_is_quiet_and_leaves_nothing(run, number):
    run.train()
    Path("out.csv").write_text("older")
    process = start("predict model - -o out.csv", stdin=subprocess.PIPE)
    while not list(Path("tmp").glob("*/piped")) and process.poll() is None:
        time.sleep(0.01)
    process.send_signal(number)
    assert (process.communicate(), process.returncode) == (("", ""), 128 + number)
    assert Path("out.csv").read_text() == "older"
    assert not [*Path().glob(".*"), *Path("tmp").iterdir()]


@pytest.mark.timed  # It writes 350 MB.
def test_predict_streams_a_file_larger_than_its_memory(run):
    run.train()
    rows, cap = 750_000, 320 << 20
    duckdb.execute(f"""COPY (
        SELECT range || repeat('x', 440) AS id, range % 2000 AS area, 'Bonn' AS town,
            NULL AS sold, true AS garden FROM range({rows})) TO 'big.csv'""")
    assert Path("big.csv").stat().st_size > cap
    peak = "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0], file=sys.stderr)"
    with start("predict model big.csv --id id --n-jobs 1", after=peak) as process:
        assert process.stdout.readline() == "id,prediction\n"
        assert [int(line.partition("x")[0]) for line in process.stdout] == list(range(rows))
        assert int(process.stderr.read()) << 10 < cap
    Path("big.csv").unlink()
