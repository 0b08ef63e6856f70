"""The `hornbeam` command, which uses only the package's public API.

A subcommand is a module with `add_arguments(parser)` and `run(options)`, whose docstring is its
help. It imports its libraries in `run`, so that the others start quickly.
"""

import argparse
import os
import signal
import sys
from collections.abc import Sequence
from typing import NoReturn

import hornbeam
from hornbeam.cli import crossover
from hornbeam.cli.errors import one_line

COMMANDS = {"crossover": crossover}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"hornbeam: {one_line(message)} (see {self.prog} --help)\n")


def _make_parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="hornbeam", description=hornbeam.__doc__, allow_abbrev=False)
    parser.add_argument("--version", action="version", version=f"hornbeam {hornbeam.__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, command in COMMANDS.items():
        summary = command.__doc__
        command.add_arguments(
            commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        )
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    """Runs the command and returns its exit status."""
    options = _make_parser().parse_args(arguments)
    try:
        COMMANDS[options.command].run(options)
    except BrokenPipeError:
        # Python flushes standard output as it exits, which would fail again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    except KeyboardInterrupt:
        return _fail("interrupted", 128 + signal.SIGINT)
    except MemoryError:
        return _fail("out of memory")
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}" if error.filename else error)
    except (ValueError, hornbeam.DeviceError) as error:
        return _fail(error)
    return 0


def _fail(reason: object, status: int = 1) -> int:
    print(f"hornbeam: {one_line(reason)}", file=sys.stderr)
    return status
