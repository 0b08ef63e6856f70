"""Says what a model relies on: overall, for one row, along one column or in one tree."""

import argparse
from pathlib import Path

from hornbeam.cli import arguments, data_options
from hornbeam.cli.parameter_flags import add_parameter_arguments
from hornbeam.cli.row_output import add_row_arguments


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_model(parser)
    arguments.add_data(parser, optional=True)
    add = parser.add_mutually_exclusive_group().add_argument
    add("--row", type=arguments.count(2**62), metavar="N", help="explain this row, from 1")
    add("--feature", metavar="COLUMN", help="the mean prediction along this feature")
    add("--tree", type=arguments.count(2**31, least=0), metavar="N", help="show this tree, from 0")
    add = parser.add_argument
    add("--top", type=arguments.count(10**6), metavar="N", help="features to list (default: 15)")
    add("--plot", type=Path, metavar="FILE", help="draw the answer too: .png, .svg or .pdf")
    add_row_arguments(parser, "write every row's SHAP values too: CSV, or .tsv or .jsonl")
    arguments.add_json(parser)
    data_options.add_file_arguments(parser)
    data_options.add_matching_arguments(parser)
    add_parameter_arguments(parser, only_speed=True)


def run(options: argparse.Namespace) -> None:
    from hornbeam.cli.explaining import explain

    explain(options)
