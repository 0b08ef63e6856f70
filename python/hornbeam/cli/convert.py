"""Writes a model in another format."""

import argparse
from pathlib import Path

from hornbeam.cli import arguments, models
from hornbeam.cli.errors import CommandError
from hornbeam.cli.outputs import check_outputs, replacing
from hornbeam.cli.text import Report

# Each format's method and the suffix that names it.
_FORMATS = {
    "hornbeam": ("save_model", ".hornbeam"),
    "xgboost-json": ("to_xgboost", ".json"),
    "xgboost-ubjson": ("to_xgboost", ".ubj"),
    "lightgbm": ("to_lightgbm", ".txt"),
    "onnx": ("to_onnx", ".onnx"),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_model(parser)
    suffixes = ", ".join(suffix for _, suffix in _FORMATS.values())
    parser.add_argument("output", type=Path, help="the file to write")
    parser.add_argument("--to", choices=_FORMATS, help=f"default: by the name's end: {suffixes}")
    arguments.add_json(parser)


def run(options: argparse.Namespace) -> None:
    by_suffix = {suffix: name for name, (_, suffix) in _FORMATS.items()}
    if not (name := options.to or by_suffix.get(options.output.suffix.lower())):
        raise CommandError(f"pass --to, or end the output's name in {', '.join(by_suffix)}")
    check_outputs([options.output], inputs=[options.model])
    model = models.load(options.model)
    method, suffix = _FORMATS[name]
    with replacing(options.output) as draft:
        written = draft.with_name(f"model{suffix}")  # XGBoost's two formats go by the suffix.
        getattr(model, method)(written)
        written.replace(draft)
    report = Report(options.json)
    report.add(f"Wrote {options.output} as {name}.", output=options.output, format=name)
    report.finish()
