"""Times every feature through every interface beside the fastest peer, on shapes from a seed."""

import argparse
import os
import secrets
import signal
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from bench import records
from bench.matrix import chart, design, results, table
from bench.matrix.cell import INTERFACES, Cell
from bench.matrix.contender import Contender, neighbour, staged
from bench.matrix.race import Race
from bench.matrix.results import Result
from bench.matrix.sides import OURS, cpp
from bench.options import add_result_files
from bench.programs import BUILD_FOLDER, build, usual_tree
from bench.report import progress, three_figures


def main() -> None:
    started, options = time.monotonic(), _parse_options()
    # Unwinding ends the children, which are in process groups of their own.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    if options.render:
        _show(results.load(options.render), options)
        return
    earlier = results.load([options.reuse_peers]) if options.reuse_peers else []
    cells = _choose([each.cell for each in earlier] or design.draw(options.seed), options)
    if options.list:
        print(f"Seed {cells[0].seed}", *(f"{cell.id:4}{cell}" for cell in cells), sep="\n")
        return
    building = time.monotonic()
    program = (
        build(options.build, cpp.TARGET) if any(cell.interface == "cpp" for cell in cells) else ""
    )
    if options.profile:
        _profile(cells[0], program, options.repeat_seconds)
        return
    deadline = time.monotonic() + 60 * options.minutes - (building - started)
    path = options.json or BUILD_FOLDER / f"matrix-{cells[0].seed}{'-tiny' * options.tiny}.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    log = path.with_suffix(".log")
    progress(f"Seed {cells[0].seed}; results are added to {path}, and libraries' output to {log}")
    known_peers = {each.cell: each.peers for each in earlier if each.peers}
    race = Race(program, options.repeat_seconds, log).run(cells, known_peers, deadline)
    _show(records.collect(_reported(race, earlier), path), options)


def _parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m bench.matrix", description=__doc__)
    add, source = parser.add_argument, parser.add_mutually_exclusive_group().add_argument
    source("--seed", type=int, help="default: a fresh one")
    source("--reuse-peers", type=Path, metavar="FILE", help="retime hornbeam on this file's cells")
    add("--only", nargs="+", metavar="ID", help=f"cells, or interfaces: {', '.join(INTERFACES)}")
    add("--profile", metavar="ID", help="run only hornbeam's side of a cell, in this process")
    add("--list", action="store_true", help="print the cells, and run nothing")
    add("--tiny", action="store_true", help="shrink the cells, to check that they run")
    add("--minutes", type=float, default=13.7, help="the most, besides building (default: 13.7)")
    add(
        "--repeat-seconds",
        type=float,
        default=0.7,
        help="each side repeats while its runs fit in this time (default: %(default)s)",
    )
    add("--build", type=Path, default=usual_tree(), help="CMake's, for C++ (default: %(default)s)")
    add_result_files(parser, "where results are added (default: build/matrix-SEED.jsonl)")
    add("--manual", action="store_true", help="print the tables for the manual")
    add("--chart", type=Path, metavar="FILE", help="also draw the leads, as SVG")
    options = parser.parse_args()
    if options.seed is None:
        if options.profile and not options.reuse_peers:
            parser.error("--profile needs --seed or --reuse-peers, to know the cell")
        options.seed = secrets.randbelow(1_000_000)
    return options


def _choose(cells: list[Cell], options: argparse.Namespace) -> list[Cell]:
    if words := {options.profile} if options.profile else set(options.only or ()):
        if unknown := words - {word for cell in cells for word in (cell.id, cell.interface)}:
            sys.exit(f"no cell matches {', '.join(sorted(unknown))}; --list shows them")
        cells = [cell for cell in cells if words & {cell.id, cell.interface}]
    return [cell.tiny() for cell in cells] if options.tiny else cells


def _reported(race: Iterator[Result], earlier: list[Result]) -> Iterator[Result]:
    before = {each.cell: f"  (was {table.lead(each)})" for each in earlier}
    for result in race:
        progress(table.line(result) + before.get(result.cell, ""))
        yield result


def _show(found: list[Result], options: argparse.Namespace) -> None:
    print(table.for_manual(found) if options.manual else table.for_tuning(found))
    if options.chart:
        options.chart.write_text(chart.draw(found))


def _profile(cell: Cell, program: Path | str, seconds: float) -> None:
    """The command, the C++ program and Dask's workers are its children, which perf follows."""
    with staged(cell, program) as stage, neighbour(cell):
        contender = Contender(stage, OURS)
        contender.set_stage()
        contender.prepare()
        progress(f"{cell}\nProcess {os.getpid()} starts the work")
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            spent, _, phases = contender.run(0)
            print(f"{three_figures(spent)} s  {table.phases(phases)}")


if __name__ == "__main__":
    main()
