"""Compares the phases of CPU training with their floors, and finds what is serial in large fits.

docs/cpu-limits.md has the method.
"""

import argparse
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

import hornbeam
from bench import datasets, programs
from bench.cases import CPU_CASES, Case
from bench.datasets import Split, Synthetic
from bench.libraries.hornbeam import hornbeam_parameters
from bench.limits import floors, parallelism, tables
from bench.options import add_threads, positive
from bench.report import describe_machine, progress
from bench.settings import Settings

HEADLINES = [case for case in CPU_CASES if case.group == "depth"]
LARGE = [*HEADLINES[2:], Case("large", Synthetic(4_000_000, 28), Settings(max_depth=8))]
FITS = ("plain", "evaluation", "weighted", "defaults")
HELD_OUT_SHARE = 0.2


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--only", choices=["floors", "parallelism"])
    shapes = dict.fromkeys(case.dataset.name for case in HEADLINES + LARGE)
    add("--shapes", nargs="+", choices=shapes, default=shapes)
    add("--fits", nargs="+", choices=FITS, default=FITS, help="for parallelism")
    add("--repeats", type=positive, default=5, help="of timed fits (default: %(default)s)")
    add("--steps", action="store_true", help="also list the narrow steps and serial stretches")
    add("--build", type=Path, default=programs.usual_tree(), help="CMake's (default: %(default)s)")
    add_threads(parser)
    options = parser.parse_args()

    print(f"{describe_machine(options.threads, 'cpu')}.")
    for name, cases, report in [
        ("floors", HEADLINES, _report_floors),
        ("parallelism", LARGE, _report_parallelism),
    ]:
        chosen = [case for case in cases if case.dataset.name in options.shapes]
        if chosen and options.only in (None, name):
            for section in report(chosen, options):
                print(f"\n{section}", flush=True)


def _report_floors(cases: list[Case], options: argparse.Namespace) -> Iterator[str]:
    program = _program(options, "limits_costs")
    threads = sorted({1, options.threads})
    timed = []
    for case in cases:
        progress(case.title)
        data = datasets.load(datasets.cache(case.dataset))
        fits = {count: _fastest_fit(case, data, count, options.repeats) for count in threads}
        nodes = floors.count_nodes(fits[1][0].get_trees(), case.settings)
        seconds = {count: phases for count, (_, phases) in fits.items()}
        timed.append(tables.Timed(case.title, floors.passes_of(case, nodes), seconds))
    works = [
        work for own in timed for phase in own.passes.values() for each in phase for work in each
    ]
    costs = floors.measure_costs(program, works, threads)
    yield "### Floors"
    yield tables.costs(costs)
    yield tables.floors(timed, costs)


def _fastest_fit(
    case: Case, data: Split, threads: int, repeats: int
) -> tuple[hornbeam.Classifier, Counter[str]]:
    """Seconds by phase, with "python" for all that is outside the engine."""
    model = hornbeam.Classifier(**hornbeam_parameters(replace(case.settings, n_jobs=threads)))
    runs = []
    for _ in range(repeats):
        began = time.perf_counter()
        model.fit(data.X, data.y)
        whole = time.perf_counter() - began
        phases = Counter(model.fit_report_.seconds)
        del phases["reading"]
        phases["python"] = whole - phases.total()
        runs.append(phases)
    return model, min(runs, key=Counter.total)


def _report_parallelism(cases: list[Case], options: argparse.Namespace) -> Iterator[str]:
    program = _program(options, "limits_steps")
    profiles = []
    for case in cases:
        data = datasets.load(datasets.cache(case.dataset))
        one_round = replace(case, settings=replace(case.settings, n_estimators=1))
        python = _fastest_fit(one_round, data, options.threads, options.repeats)[1]["python"]
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            data.X.tofile(folder / "X")
            data.y.astype(np.float64).tofile(folder / "y")
            for fit in options.fits:
                progress(f"{case.dataset.title}, {fit}")
                watched = int(HELD_OUT_SHARE * len(data.y)) if fit == "evaluation" else 0
                parts = parallelism.profile(program, folder, watched, _parameters(case, fit))
                profiles.append(tables.Profile(case.dataset.title, fit, python, *parts))
    yield f"### Work for {parallelism.THREADS} threads"
    yield tables.serial_shares(profiles)
    yield tables.phases(profiles)
    if options.steps:
        yield tables.steps(profiles)


def _parameters(case: Case, fit: str) -> dict[str, Any]:
    plain = hornbeam_parameters(case.settings)
    if fit == "weighted":
        return plain | {"class_weight": "balanced", "validation_fraction": HELD_OUT_SHARE}
    return {} if fit == "defaults" else plain


def _program(options: argparse.Namespace, target: str) -> Path:
    program = programs.build(options.build, target)
    return sys.exit(program) if isinstance(program, str) else program


if __name__ == "__main__":
    main()
