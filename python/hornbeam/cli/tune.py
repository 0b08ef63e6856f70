"""Chooses parameters by cross-validation, then trains with the best as `train` does."""

import argparse
import functools
from typing import Any

from hornbeam.cli import arguments, train
from hornbeam.cli.errors import CommandError
from hornbeam.cli.parameter_flags import flag_of, parameter_names, parse_value


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the search").add_argument
    add(
        "--try",
        dest="grid",
        action="append",
        type=_choices,
        metavar="NAME=A,B",
        help="values of a parameter, such as max-depth=4,6,8; may be repeated "
        "(default: the usual parameters, apart from any that a flag fixes)",
    )
    add(
        "--trials",
        type=arguments.count(100_000),
        metavar="N",
        help="settings to draw at random (default: all that --try gives, or else 12)",
    )
    add("--folds", type=arguments.count(100, least=2), default=3, metavar="N", help="default: 3")
    train.add_arguments(parser)


def run(options: argparse.Namespace) -> None:
    from hornbeam.cli.searching import search
    from hornbeam.cli.training import Training

    arguments.refuse_flags(options, "init_model checkpoint_path", "does not apply to a search")
    names = [name for name, _ in options.grid or ()]
    for name in names:
        if name in options or names.count(name) > 1:
            raise CommandError(f"{flag_of(name)} is given twice, once by --try")
    Training(options, functools.partial(search, options)).run()


def _choices(text: str) -> tuple[str, list[Any]]:
    name, _, values = text.partition("=")
    name = name.strip("- ").replace("-", "_")
    if name not in parameter_names() or name == "checkpoint_path" or not values:
        raise argparse.ArgumentTypeError(f"expected a parameter, = and values, not {text!r}")
    return name, [parse_value(name, value.strip()) for value in values.split(",")]
