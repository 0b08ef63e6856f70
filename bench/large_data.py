"""Time and peak memory on Parquet files, in memory and out of it, beside XGBoost's external memory.

    python -m bench.large_data --rows 20000000 --cap-mib 700

Each entrant is a process of its own, and starts with none of the files in the system's cache. The
cap is on resident memory, cached files included, so it needs the right to make a version 1 control
group. It exits with 1 if a fit under the cap fails, or gives another model than without it.
"""

import argparse
import hashlib
import os
import re
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from pyarrow import parquet

_ROWS_PER_FILE = 1_000_000
_MEBIBYTE = 1 << 20
_IN_MEMORY = """
import hornbeam
from pyarrow import parquet
table = parquet.read_table({data!r})
model = hornbeam.Classifier(**{parameters}).fit(table.drop_columns("y"), table["y"])
model.save_model({model!r})
"""
_DATASET = """
import hornbeam
data = hornbeam.Dataset.from_parquet({data!r}, "y", folder={scratch!r})
hornbeam.Classifier(**{parameters}).fit(data).save_model({model!r})
"""
_COMMAND = """
from hornbeam.cli import main
flags = [f"--{{name.replace('_', '-')}}={{value}}" for name, value in {parameters}.items()]
flags += ["--target", "y", "--output", {model!r}, "--scratch", {scratch!r}]
raise SystemExit(main(["train", {data!r}, *flags]))
"""
_XGBOOST = """
import glob, xgboost
from pyarrow import parquet

class Batches(xgboost.DataIter):
    def reset(self):
        files = (parquet.ParquetFile(path, buffer_size=1 << 16, pre_buffer=False)
                 for path in sorted(glob.glob({data!r} + "/*")))
        self.batches = (batch for file in files for batch in file.iter_batches(1 << 17))

    def next(self, input_data):
        if (batch := next(self.batches, None)) is not None:
            X = batch.drop_columns("y").to_tensor(row_major=True).to_numpy()
            input_data(data=X, label=batch["y"].to_numpy())
        return batch is not None

given, batches = {parameters}, Batches(cache_prefix={scratch!r} + "/cache")
batches.reset()
data = xgboost.ExtMemQuantileDMatrix(batches, nthread=given["n_jobs"])
rounds = given.pop("n_estimators")
xgboost.train(given | dict(objective="binary:logistic"), data, rounds).save_model({model!r})
"""
# Those of one family must give one model.
ENTRANTS = {
    "memory": ("hornbeam, in memory", _IN_MEMORY, "library"),
    "dataset": ("hornbeam, Dataset.from_parquet", _DATASET, "library"),
    "command": ("hornbeam train", _COMMAND, "command"),
    "xgboost": ("XGBoost, ExtMemQuantileDMatrix", _XGBOOST, None),
}


class Outcome(NamedTuple):
    status: int
    seconds: float
    cpu_seconds: float
    read: int  # From the disk.
    resident: int  # At its peak, with the pages of files that were mapped.
    anonymous: int  # The most that was seen of what the system could not have taken back.


def write_data(folder: Path, rows: int, columns: int) -> None:
    random = np.random.default_rng(0)
    for index, first in enumerate(range(0, rows, _ROWS_PER_FILE)):
        X = random.standard_normal((columns, min(_ROWS_PER_FILE, rows - first)), np.float32)
        signal = X[0] * X[1] + np.sin(3 * X[2]) + X.sum(axis=0) / columns**0.5
        y = (signal + random.standard_normal(len(signal)) > 0).astype(np.int8)
        table = pa.table({f"x{place}": values for place, values in enumerate(X)} | {"y": y})
        parquet.write_table(table, folder / f"{index:05}.parquet", use_dictionary=False)


def forget_cached(folder: Path) -> None:
    for path in folder.iterdir():
        with path.open("rb") as file:
            os.fsync(file)
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


@contextmanager
def memory_group(cap: int) -> Iterator[Path]:
    """A control group inside this process's own, so that any outer limit still holds."""
    own = re.search(r":memory:/(.*)", Path("/proc/self/cgroup").read_text())
    if own is None:
        sys.exit("There are no version 1 memory groups. Leave out --cap-mib, and use a container.")
    group = Path("/sys/fs/cgroup/memory", own[1], f"hornbeam-{os.getpid()}")
    group.mkdir()
    try:
        (group / "memory.limit_in_bytes").write_text(str(cap))
        (group / "memory.swappiness").write_text("0")
        yield group
    finally:
        # A process stays in its group for a moment after it has been waited for.
        for _ in range(100):
            if not (group / "tasks").read_text():
                break
            time.sleep(0.05)
        group.rmdir()


def measure(source: str, group: Path | None) -> Outcome:
    command = [sys.executable, "-W", "ignore", "-c", source]
    if group:
        command = ["sh", "-c", 'echo $$ >"$0" && exec "$@"', str(group / "cgroup.procs"), *command]
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    began, peaks = time.perf_counter(), {"VmHWM": 0, "RssAnon": 0}
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as child:
        try:
            while child.poll() is None:
                status = Path(f"/proc/{child.pid}/status").read_text()
                for name, size in re.findall(r"(VmHWM|RssAnon):\s+(\d+)", status):
                    peaks[name] = max(peaks[name], 1024 * int(size))
                with suppress(subprocess.TimeoutExpired):
                    child.wait(0.02)
        finally:
            child.kill()
    seconds, after = time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN)
    used = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    read = 512 * (after.ru_inblock - before.ru_inblock)
    return Outcome(child.returncode, seconds, used, read, *peaks.values())


def compare(options: argparse.Namespace, data: Path) -> bool:
    parameters = {"n_jobs": options.threads, "device": "cpu"}
    if options.trees:
        parameters |= {"n_estimators": options.trees, "max_depth": 6, "learning_rate": 0.1}
    models: dict[str, set[bytes]] = {}
    is_sound = True
    print("Sizes are in MiB.\n")
    print("| entrant | cap | seconds | CPU seconds | read | peak resident | of which not files |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for name in options.entrants:
        label, template, family = ENTRANTS[name]
        caps = [None] * options.uncapped + [options.cap_mib] * bool(options.cap_mib)
        for cap in [None] if name == "memory" else caps:
            with tempfile.TemporaryDirectory(dir=options.folder) as scratch:
                model = Path(scratch, "model.ubj")
                source = template.format(
                    data=str(data), scratch=scratch, model=str(model), parameters=parameters
                )
                forget_cached(data)
                if cap is None:
                    outcome = measure(source, None)
                else:
                    with memory_group(cap * _MEBIBYTE) as group:
                        outcome = measure(source, group)
                if family and outcome.status == 0:
                    models.setdefault(family, set()).add(
                        hashlib.sha256(model.read_bytes()).digest()
                    )
            is_sound &= not (family and outcome.status)
            seconds = f"failed ({outcome.status})" if outcome.status else f"{outcome.seconds:.1f}"
            sizes = " | ".join(f"{size // _MEBIBYTE:,}" for size in outcome[3:])
            times = f"{seconds} | {outcome.cpu_seconds:.1f}"
            print(f"| {label} | {cap or 'none'} | {times} | {sizes} |", flush=True)
    are_same = all(len(found) == 1 for found in models.values())
    print(f"\nhornbeam's models are {'the same' if are_same else 'DIFFERENT'}.")
    return is_sound and are_same


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--rows", type=int, default=20_000_000)
    add("--columns", type=int, default=28)
    add("--trees", type=int, default=100, help="of depth 6; 0 is hornbeam's defaults")
    add("--threads", type=int, default=len(os.sched_getaffinity(0)))
    add("--cap-mib", type=int)
    add("--uncapped", action=argparse.BooleanOptionalAction, default=True)
    add("--entrants", nargs="+", choices=ENTRANTS, default=list(ENTRANTS))
    add("--folder", type=Path, default="/var/tmp", help="on a disk; the data is kept there")
    options = parser.parse_args()
    data = options.folder / f"hornbeam-{options.rows}x{options.columns}"
    if not data.exists():
        with tempfile.TemporaryDirectory(dir=options.folder) as draft:
            write_data(Path(draft), options.rows, options.columns)
            Path(draft).rename(data)
    size = sum(path.stat().st_size for path in data.iterdir())
    print(f"{options.rows:,} x {options.columns} float32: {size // _MEBIBYTE:,} MiB in {data}\n")
    sys.exit(not compare(options, data))


if __name__ == "__main__":
    main()
