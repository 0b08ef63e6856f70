"""The flags that say which file to learn from, and settle what it leaves ambiguous."""

import argparse
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hornbeam.cli.problem import Problem


def add_data_arguments(parser: argparse.ArgumentParser) -> list[argparse.Action]:
    """Adds all but `data`, the path, which commands take in different ways."""
    add = parser.add_argument_group("reading the file").add_argument
    return [
        add("--target", metavar="COLUMN", help="what to learn: a name, or a position from 1"),
        add(
            "--task",
            choices=["classification", "regression", "ranking"],
            help="default: inferred from the target",
        ),
        add(
            "--header",
            action=argparse.BooleanOptionalAction,
            help="whether the first row names the columns (default: inferred)",
        ),
        add("--decimal", choices=["point", "comma"], help="the decimal mark (default: inferred)"),
        add(
            "--dates",
            choices=["day-first", "month-first"],
            help="for dates such as 01/02/2024 (default: inferred)",
        ),
        add(
            "--missing",
            action="append",
            metavar="TEXT",
            help="a further spelling of a missing value; may be repeated",
        ),
        add(
            "--categorical",
            action="append",
            metavar="COLUMN",
            help="a column to read as categories; may be repeated",
        ),
    ]


def load_problem(options: argparse.Namespace) -> "Problem":
    from hornbeam._data_files.files import read_file
    from hornbeam._data_files.table import Hints
    from hornbeam.cli.problem import pose_problem

    hints = Hints(
        options.header,
        options.decimal,
        options.missing or (),
        options.categorical or (),
        options.dates,
    )
    return pose_problem(read_file(options.data, hints), options.target, options.task)
