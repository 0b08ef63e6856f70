"""Runs the whole comparison, from checking its outputs to writing them."""

import argparse
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from time import perf_counter

import hornbeam
from hornbeam.cli.crossover import hardware, text
from hornbeam.cli.crossover.boosting import FEATURE_COUNTS, Boosting, time_first_fit
from hornbeam.cli.crossover.cpu_blas import CpuBlas
from hornbeam.cli.crossover.gpu_blas import GpuBlas, open_gpu_blas
from hornbeam.cli.crossover.linear_algebra import axpy_workload, getrf_workload
from hornbeam.cli.crossover.record import format_json
from hornbeam.cli.crossover.results import Row, Sweep
from hornbeam.cli.crossover.sweeping import sweep_sizes
from hornbeam.cli.crossover.workload import Workload
from hornbeam.cli.errors import CommandError, one_line
from hornbeam.cli.outputs import check_outputs, write_output
from hornbeam.cli.pictures import picture_format
from hornbeam.cli.posing import load_problem
from hornbeam.cli.problem import Problem

_KEY = "Times are medians after a warm-up, and ~ is the spread of the repeats."
_GPU_KEY = "A ratio is the faster CPU time over the GPU's, and * marks a win beyond the spread."
_COLD_STARTS = {"cpu": "first CPU fit", "gpu": "first GPU fit", "cupy": "CuPy's first calls"}


@dataclass(frozen=True)
class _Machine:
    threads: int
    device: str | None  # None if hornbeam cannot use it.
    cpu_blas: CpuBlas
    gpu_blas: GpuBlas | None
    facts: dict[str, str]
    cold_seconds: dict[str, float]


def compare_devices(options: argparse.Namespace) -> None:
    json_path = None if options.json in (None, "-") else Path(options.json)
    check_outputs([json_path, options.plot], inputs=[options.data])
    draw = _load_plotter(options.plot) if options.plot else None
    problem = load_problem(options, options.data).numbered() if options.data else None
    say = partial(print, file=sys.stderr if options.json == "-" else sys.stdout, flush=True)

    deadline = perf_counter() + options.seconds
    machine = _start_machine(options.device, options.threads or hardware.usable_cores())
    say(_introduction(machine))
    workloads = _workloads(machine, options, problem)
    sweeps = _sweep_all(workloads, machine.threads, deadline, say)

    record = format_json(machine.facts, machine.cold_seconds, machine.threads, sweeps)
    if json_path:
        write_output(json_path, record.encode())
    elif options.json:
        print(record, end="", flush=True)
    if draw:
        gpu = machine.facts["GPU"] if machine.device else "no GPU"
        title = f"{machine.facts['CPU']}; {gpu}"
        write_output(options.plot, draw(sweeps, title, machine.threads))
    for sweep in sweeps:
        if sweep.is_wrong:
            raise CommandError(f"a result was wrong in the table for {sweep.workload.name}")
        if sweep.gpu_failed:
            raise CommandError(f"the GPU failed in the table for {sweep.workload.name}")


def _load_plotter(path: Path) -> Callable[[Sequence[Sweep], str, int], bytes]:
    file_format = picture_format(path)
    from hornbeam.cli.crossover.plot import draw

    return partial(draw, file_format=file_format)


def _start_machine(device: str, threads: int) -> _Machine:
    cpu_blas = CpuBlas()
    facts = {
        "CPU": hardware.cpu_name(),
        "Cores": f"{hardware.usable_cores()} usable, {threads} used",
        "Vectors": hardware.describe_vectors(),
        "BLAS": cpu_blas.describe(threads),
    }
    index = int(device.partition(":")[2] or 0)
    cold_seconds = {"cpu": time_first_fit("cpu")}
    # hornbeam goes first, so that its cold start includes the driver's and the context's.
    try:
        cold_seconds["gpu"] = time_first_fit(device)
        facts["GPU"], facts["Driver"] = hardware.describe_gpu(index)
    except (hornbeam.DeviceError, MemoryError) as error:
        facts["GPU"] = f"not usable: {one_line(error)}"

    gpu_blas = open_gpu_blas(index)
    if isinstance(gpu_blas, GpuBlas):
        facts["CuPy"] = f"{gpu_blas.version}, for cuBLAS and cuSOLVER"
        cold_seconds["cupy"] = gpu_blas.cold_seconds
    elif "gpu" in cold_seconds:
        facts["CuPy"] = gpu_blas
    return _Machine(
        threads,
        device if "gpu" in cold_seconds else None,
        cpu_blas,
        gpu_blas if isinstance(gpu_blas, GpuBlas) else None,
        facts,
        cold_seconds,
    )


def _introduction(machine: _Machine) -> str:
    cold_start = ", ".join(
        f"{_COLD_STARTS[name]} {text.format_seconds(seconds)}"
        for name, seconds in machine.cold_seconds.items()
    )
    lines = [text.format_facts({**machine.facts, "Cold start": cold_start}), "", _KEY]
    if machine.device or machine.gpu_blas:
        lines.append(_GPU_KEY)
    return "\n".join(lines)


def _workloads(
    machine: _Machine, options: argparse.Namespace, problem: Problem | None
) -> list[Workload]:
    host_bytes = hardware.host_memory_allowance()
    boosting = Boosting(options.n_estimators, machine.device, machine.threads, host_bytes)
    workloads = [
        axpy_workload(machine.cpu_blas, machine.gpu_blas, machine.threads, host_bytes),
        getrf_workload(machine.cpu_blas, machine.gpu_blas, host_bytes),
    ]
    if machine.device and not machine.gpu_blas:
        note = f"CuPy is {machine.facts['CuPy']}."
        workloads = [replace(each, notes=[*each.notes, note]) for each in workloads]
    if problem:
        return [*workloads, boosting.file_workload(options.data.name, problem)]
    return [*workloads, *map(boosting.synthetic_workload, FEATURE_COUNTS)]


def _sweep_all(
    workloads: Sequence[Workload], threads: int, deadline: float, say: Callable[[str], None]
) -> list[Sweep]:
    def say_row(workload: Workload, row: Row) -> None:
        say(text.format_row(row, workload, threads))

    sweeps = []
    for index, workload in enumerate(workloads):
        # Later tables inherit what this one saves or overspends.
        share = workload.time_share / sum(later.time_share for later in workloads[index:])
        seconds = share * max(0, deadline - perf_counter())
        say(f"\n{text.format_heading(workload, threads)}")
        sweeps.append(sweep_sizes(workload, threads, seconds, partial(say_row, workload)))
        if conclusion := text.format_conclusion(sweeps[-1]):
            say(conclusion)
    return sweeps
