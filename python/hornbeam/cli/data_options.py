"""The flags that give columns their roles, and settle what a file leaves ambiguous."""

import argparse
import codecs

from hornbeam.cli.arguments import refuse_flags
from hornbeam.cli.errors import CommandError

# Their attributes, for refuse_flags.
FILE_FLAGS = "header decimal dates missing encoding"


def add_role_arguments(parser: argparse.ArgumentParser) -> list[argparse.Action]:
    add = parser.add_argument_group(
        "columns", "A COLUMN is a name, a position from 1, first or last."
    ).add_argument
    return [
        add("--target", "-t", metavar="COLUMN", help="what the model predicts"),
        add("--weight", metavar="COLUMN", help="how much each row counts"),
        add("--query", metavar="COLUMN", help="the query within which each row is ranked"),
    ]


def add_learning_arguments(parser: argparse.ArgumentParser) -> list[argparse.Action]:
    roles = add_role_arguments(parser)
    add = parser.add_argument_group(
        "features", "COLUMNS are separated by commas, or the flag is repeated."
    ).add_argument
    return [
        *roles,
        add("--ignore", action="append", metavar="COLUMNS", help="do not learn from these"),
        add(
            "--categorical",
            "--categorical-features",
            action="append",
            metavar="COLUMNS",
            help="read these as categories",
        ),
        add("--numeric", action="append", metavar="COLUMNS", help="read these as numbers"),
        add(
            "--task",
            choices=["classification", "regression", "ranking"],
            help="default: inferred from the target",
        ),
    ]


def add_matching_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("models without column names").add_argument
    add(
        "--ignore",
        action="append",
        metavar="COLUMNS",
        help="the file's columns that are not features",
    )
    add(
        "--first-index",
        type=int,
        choices=[0, 1],
        help="the LibSVM index of the model's first column (default: 0)",
    )


def add_file_arguments(parser: argparse.ArgumentParser) -> list[argparse.Action]:
    add = parser.add_argument_group("reading the file").add_argument
    return [
        add(
            "--header",
            action=argparse.BooleanOptionalAction,
            help="whether the first row names the columns (default: inferred)",
        ),
        add("--decimal", choices=["point", "comma"], help="the decimal mark (default: inferred)"),
        add(
            "--dates",
            choices=["day-first", "month-first", "year-first"],
            help="for dates such as 01/02/24 (default: inferred)",
        ),
        add(
            "--missing",
            action="append",
            metavar="TEXT",
            help="a further spelling of a missing value; may be repeated",
        ),
        add("--encoding", type=_encoding, metavar="NAME", help="such as cp1252 (default: UTF-8)"),
    ]


def refuse_table_flags(options: argparse.Namespace, more: str = "") -> None:
    if getattr(options, "target", None) not in (None, "1", "first"):
        raise CommandError("a LibSVM file's target is its first field: leave out --target")
    flags = f"weight query ignore categorical numeric {FILE_FLAGS} {more}"
    refuse_flags(options, flags, "does not apply to a LibSVM file")


def _encoding(name: str) -> str:
    try:
        "".encode(name)
    except LookupError as error:
        raise argparse.ArgumentTypeError(f"{name!r} is not a text encoding") from error
    known = codecs.lookup(name).name
    return "utf-8-sig" if known == "utf-8" else known
