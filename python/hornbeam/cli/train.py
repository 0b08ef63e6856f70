"""Learns a model from a file, scores it on held-out rows and saves it."""

import argparse
from pathlib import Path

from hornbeam.cli import arguments, data_options
from hornbeam.cli.parameter_flags import add_parameter_arguments


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s data --target COLUMN [--output FILE] [options]"
    arguments.add_data(parser)
    add = parser.add_argument
    add("more_data", type=Path, nargs="*", metavar="more", help="further Parquet files")
    add(
        "-o",
        "--output",
        type=Path,
        default=Path("model.hornbeam"),
        metavar="FILE",
        help="where the model goes (default: %(default)s)",
    )
    add("--plot", type=Path, metavar="FILE", help="draw the learning curve: .png, .svg or .pdf")
    add("--init-model", type=Path, metavar="FILE", help="add --n-estimators rounds to this model")
    add(
        "--scratch",
        type=Path,
        metavar="FOLDER",
        help="where data goes that memory cannot hold (default: the temporary folder)",
    )
    arguments.add_json(parser)
    data_options.add_learning_arguments(parser)
    add = parser.add_argument_group("scoring").add_argument
    add(
        "--holdout",
        type=arguments.share,
        metavar="SHARE",
        help="the rows to score on; 0 for none (default: a fifth, up to 10,000)",
    )
    add(
        "--refit",
        action=argparse.BooleanOptionalAction,
        help="after scoring, train again on all rows (default: if over 5%% were held out)",
    )
    add("--valid", type=Path, metavar="FILE", help="score on this file, and hold nothing out")
    data_options.add_file_arguments(parser)
    add_parameter_arguments(parser)


def run(options: argparse.Namespace) -> None:
    from hornbeam.cli.training import Training

    Training(options).run()
