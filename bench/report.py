"""Progress goes to standard error, so that standard output is Markdown and nothing else."""

import platform
import subprocess
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path


def progress(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[str]], sides: str = "l") -> str:
    """`sides` has an l or an r for each of the first columns. The others keep to the right."""
    alignment = ["---" if side == "l" else "--:" for side in sides.ljust(len(header), "r")]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in [header, alignment, *rows])


def three_figures(value: float) -> str:
    return f"{value:,.0f}" if value >= 99.95 else f"{value:#.3g}"


def describe_machine(threads: int, device: str) -> str:
    processor = _field(Path("/proc/cpuinfo"), "model name") or platform.machine()
    description = f"{processor}, {threads} thread{'s' * (threads > 1)}"
    return description if device == "cpu" else f"{_gpu_name()}, {description}"


def _gpu_name() -> str:
    query = ["nvidia-smi", "--query-gpu=name", "--format=csv,noheader"]
    try:
        return subprocess.check_output(query, text=True).partition("\n")[0]
    except (OSError, subprocess.CalledProcessError):
        return "unknown GPU"


def _field(path: Path, name: str) -> str:
    lines = path.read_text().splitlines() if path.exists() else []
    return next((line.partition(":")[2].strip() for line in lines if line.startswith(name)), "")
