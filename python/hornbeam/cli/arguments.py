"""Arguments that several commands take, and types of argument."""

import argparse
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from hornbeam.cli.errors import CommandError


def count(most: int, least: int = 1) -> Callable[[str], int]:
    def count(text: str) -> int:
        if not (text.isdecimal() and least <= int(text) <= most):
            raise argparse.ArgumentTypeError(f"expected {least} to {most:,}, not {text!r}")
        return int(text)

    return count


def share(text: str) -> float:
    with suppress(ValueError):
        if 0 <= (value := float(text)) < 1:
            return value
    raise argparse.ArgumentTypeError(f"expected at least 0 and below 1, such as 0.2, not {text!r}")


def input_path(text: str) -> Path:
    return Path("/dev/stdin" if text == "-" else text)


def add_model(parser: argparse.ArgumentParser, optional: bool = False) -> None:
    parser.add_argument(
        "model",
        type=Path,
        nargs="?" if optional else None,
        help="a model file: hornbeam's, XGBoost's or LightGBM's",
    )


def add_data(parser: argparse.ArgumentParser, optional: bool = False) -> None:
    parser.add_argument(
        "data",
        type=input_path,
        nargs="?" if optional else None,
        help="CSV, TSV, Parquet, JSON Lines or LibSVM, perhaps compressed, or a folder or glob of "
        "Parquet files; - is standard input",
    )


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON, for scripts")


def refuse_flags(options: argparse.Namespace, names: str, reason: str) -> None:
    """For flags that would otherwise have no effect. `names` has their attributes."""
    for name in names.split():
        value = getattr(options, name, None)
        if value is not None and (value is not False or name in ("header", "refit")):
            raise CommandError(f"--{name.replace('_', '-')} {reason}")
