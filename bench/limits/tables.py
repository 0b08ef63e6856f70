"""The two measurements as Markdown."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from bench.limits.floors import OPERATIONS, Costs, Pass, Work, binding_works, seconds_of
from bench.limits.parallelism import THREADS, Part
from bench.report import markdown_table, three_figures

LEAST_LISTED_SHARE = 2e-4


class Timed(NamedTuple):
    title: str
    passes: dict[str, list[Pass]]  # By phase.
    seconds: dict[int, Counter[str]]  # By threads, then by phase.


class Profile(NamedTuple):
    shape: str
    fit: str
    python_seconds: float
    whole: Part
    phases: dict[str, Part]


def costs(seconds: Costs) -> str:
    each = [[name, three_figures(1e9 * seconds[name])] for name in OPERATIONS]
    sizes = sorted(int(key) for key in seconds if key not in OPERATIONS)
    speeds = [f"{_scaled(size)}B {1e-9 / seconds[str(size)]:.0f}" for size in sizes]
    table = markdown_table(["operation", "ns"], each)
    return f"{table}\n\nGB/s of one core, by working set: {', '.join(speeds)}."


def floors(cases: Sequence[Timed], seconds: Costs) -> str:
    header = ["case", "phase", "operations"]
    for threads in cases[0].seconds:
        header += [f"floor on {threads}, ms", "measured", "ratio"]
    return markdown_table(header, [row for case in cases for row in _floors(case, seconds)], "lll")


def _floors(case: Timed, seconds: Costs) -> Iterator[list[str]]:
    sums: Counter[int] = Counter()
    for index, (phase, passes) in enumerate(case.passes.items()):
        row = ["" if index else case.title, phase, _described(binding_works(passes, seconds, 1))]
        for threads, measured in case.seconds.items():
            works = binding_works(passes, seconds, threads)
            floor = sum(seconds_of(work, seconds, threads) for work in works)
            sums[threads] += floor
            row += _compared(floor, measured[phase])
        yield row
    row = ["", "**whole call**", ""]
    for threads, measured in case.seconds.items():
        row += [f"**{cell}**" for cell in _compared(sums[threads], measured.total())]
    yield row


def _compared(floor: float, measured: float) -> list[str]:
    return [three_figures(1e3 * floor), three_figures(1e3 * measured), f"{measured / floor:.2f}"]


def _described(works: Sequence[Work]) -> str:
    counts: Counter[str] = Counter()
    for work in works:
        counts[work.operation] += work.count
    return ", ".join(f"{_scaled(count)} {name}s" for name, count in counts.items())


def _scaled(count: float) -> str:
    scale, prefix = next(pair for pair in [(1e9, "G"), (1e6, "M"), (1e3, "k")] if count >= pair[0])
    return f"{three_figures(count / scale)}{prefix}"


def serial_shares(profiles: Sequence[Profile]) -> str:
    header = ["shape", "fit", "seconds", "serial", "with Python"]
    rows = []
    for shape, fit, python, whole, _ in profiles:
        called = whole._replace(seconds=whole.seconds + python)
        serial = [f"{part.serial_seconds / part.seconds:.2%}" for part in (whole, called)]
        wide, speed_up = f"{called.wide_seconds / called.seconds:.1%}", f"{called.speed_up:.1f}x"
        rows.append([shape, fit, three_figures(whole.seconds), *serial, wide, speed_up])
    return markdown_table([*header, f"in steps of {THREADS} tasks", "speed-up"], rows, "ll")


def phases(profiles: Sequence[Profile]) -> str:
    def cell(part: Part) -> str:
        return f"{part.wide_seconds / part.seconds:.1%}, {part.speed_up:.0f}x" if part.steps else ""

    rows = [[own.shape, own.fit, *map(cell, own.phases.values())] for own in profiles]
    return markdown_table(["shape", "fit", *profiles[0].phases], rows, "ll")


def steps(profiles: Sequence[Profile]) -> str:
    rows = []
    for own in profiles:
        before = sum(step.serial_seconds_before for step in own.whole.steps)
        lost = Counter({"serial, after the last step": own.whole.serial_seconds - before})
        for step in own.whole.steps:
            name = _short_name(step.function)
            lost[f"serial, before {name}"] += step.serial_seconds_before
            if step.tasks < THREADS:
                lost[f"few tasks in {name}"] += step.seconds * (1 / step.tasks - 1 / THREADS)
        rows += [
            [own.shape, own.fit, where, three_figures(1e3 * seconds)]
            for where, seconds in lost.most_common()
            if seconds > LEAST_LISTED_SHARE * own.whole.seconds
        ]
    return markdown_table(["shape", "fit", "where", f"ms lost on {THREADS} threads"], rows, "lll")


def _short_name(signature: str) -> str:
    """The first function with arguments. In a template's, that is the one that holds the lambda."""
    plain = re.sub(r"hornbeam::|cpu::|\(anonymous namespace\)::|<\w+>", "", signature)
    found = re.search(r"([\w:]+)\(", plain)
    return found[1] if found else plain
