"""The `hornbeam` command, which uses only the package's public API.

A subcommand is a module with `add_arguments(parser)` and `run(options)`, whose docstring is its
help. Only the one that is asked for is imported.
"""

import argparse
import functools
import importlib
import io
import os
import re
import signal
import sys
import warnings
from collections.abc import Sequence
from typing import Any, NoReturn

import hornbeam
from hornbeam.cli.errors import one_line, tell

COMMANDS = ("train", "predict", "evaluate", "explain", "tune", "convert", "info", "crossover")
_USUAL_WIDTH = 78
_EXAMPLES = """for example:
  hornbeam train houses.csv --target price --output model
  hornbeam predict model new.csv --output predictions.csv
"""


class _Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        # Each argument makes a formatter, which imports shutil unless it is given a width.
        self._helps_with = settings.pop("formatter_class", argparse.HelpFormatter)
        sized = functools.partial(self._helps_with, width=_USUAL_WIDTH)
        super().__init__(formatter_class=sized, allow_abbrev=False, **settings)

    def format_help(self) -> str:
        self.formatter_class = self._helps_with
        return super().format_help()

    def error(self, message: str) -> NoReturn:
        if lacking := re.fullmatch(r"argument \S*?(--[a-z-]+)\S*: expected one argument", message):
            message += f"; for one that starts with a hyphen, write {lacking[1]}=VALUE"
        self.exit(2, f"hornbeam: {one_line(message)} (see {self.prog} --help)\n")


def _parse(arguments: Sequence[str]) -> argparse.Namespace:
    parser = _Parser(
        prog="hornbeam",
        description=hornbeam.__doc__,
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"hornbeam {hornbeam.__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name in arguments[:1] if arguments and arguments[0] in COMMANDS else COMMANDS:
        command = importlib.import_module(f"hornbeam.cli.{name}")
        summary = command.__doc__
        own = commands.add_parser(name, help=summary, description=summary)
        own.set_defaults(run=command.run)
        command.add_arguments(own)
    options, unknown = parser.parse_known_args(arguments)
    if unknown:
        import difflib

        chosen = commands.choices[options.command]
        flags = re.findall("--[a-z-]+", chosen.format_help())
        close = difflib.get_close_matches(unknown[0].partition("=")[0], flags, n=1, cutoff=0.75)
        advice = f"; did you mean {close[0]}?" if close else ""
        chosen.error(f"unrecognized arguments: {' '.join(unknown)}{advice}")
    return options


def main(arguments: Sequence[str] | None = None) -> int:
    """Runs the command and returns its exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    # Unwinding removes drafts and temporary copies.
    earlier = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: tell(f"warning: {message}")
            options = _parse(sys.argv[1:] if arguments is None else arguments)
            options.run(options)
            sys.stdout.flush()
    except BrokenPipeError:
        # Python flushes standard output as it exits, which would fail again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except MemoryError:
        tell("out of memory")
    except OSError as error:
        tell(f"{os.fsdecode(error.filename)}: {error.strerror}" if error.filename else error)
    except (ValueError, ImportError, hornbeam.DeviceError) as error:
        tell(error)
    else:
        return 0
    finally:
        signal.signal(signal.SIGTERM, earlier)
    return 1
