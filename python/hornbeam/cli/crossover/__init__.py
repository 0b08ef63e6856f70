"""Times the CPU and the GPU on growing problems, and says from what size the GPU wins."""

import argparse
import math
import re
from pathlib import Path

from hornbeam.cli.arguments import count
from hornbeam.cli.data_options import add_file_arguments, add_learning_arguments
from hornbeam.cli.errors import CommandError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--device", type=_device, default="cuda", metavar="cuda:N", help="default: the first GPU")
    add("--threads", type=count(1024), metavar="N", help="default: every core that may be used")
    add("--seconds", type=_seconds, default=40.0, help="the time to spend in all (default: 40)")
    add(
        "--n-estimators",
        type=count(100_000),
        default=100,
        metavar="N",
        help="rounds of boosting in each fit (default: 100)",
    )
    add("--json", metavar="FILE", help="write every measurement; - is standard output")
    add("--plot", type=Path, metavar="FILE", help="draw the tables, as .png, .svg or .pdf")
    add(
        "--data",
        type=Path,
        metavar="FILE",
        help="boost on this CSV, TSV, Parquet, JSON Lines or LibSVM file, which may be compressed",
    )
    parser.set_defaults(data_flags=add_learning_arguments(parser) + add_file_arguments(parser))


def run(options: argparse.Namespace) -> None:
    for flag in options.data_flags:
        if options.data is None and getattr(options, flag.dest) is not None:
            raise CommandError(f"{flag.option_strings[0]} needs --data")

    from hornbeam.cli.crossover.comparison import compare_devices

    compare_devices(options)


def _device(text: str) -> str:
    if not re.fullmatch("cuda(:[0-9]{1,4})?", text):
        raise argparse.ArgumentTypeError(f"expected cuda or cuda:N, not {text!r}")
    return text


def _seconds(text: str) -> float:
    try:
        if 0 < float(text) < math.inf:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"expected a positive number, not {text!r}")
