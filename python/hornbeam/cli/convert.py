"""Writes a model in another format."""

import argparse
from pathlib import Path
from typing import Any

from hornbeam.cli import arguments, models
from hornbeam.cli.errors import CommandError
from hornbeam.cli.memo import Memo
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
    parser.add_argument(
        "--sparse",
        action=argparse.BooleanOptionalAction,
        help="whether XGBoost will be given sparse matrices (default: if trained on LibSVM)",
    )
    parser.add_argument(
        "--no-categories",
        action="store_true",
        help="leave the lists of categories out of XGBoost's or LightGBM's file, for Treelite",
    )
    parser.add_argument("--float32", action="store_true", help="give ONNX inputs of that type")
    arguments.add_json(parser)


def run(options: argparse.Namespace) -> None:
    by_suffix = {suffix: name for name, (_, suffix) in _FORMATS.items()}
    if not (name := options.to or by_suffix.get(options.output.suffix.lower())):
        raise CommandError(f"pass --to, or end the output's name in {', '.join(by_suffix)}")
    check_outputs([options.output], inputs=[options.model])
    model = models.load(options.model)
    method, suffix = _FORMATS[name]
    memo = Memo.of(model)
    keywords = _keywords(method, options, memo)
    with replacing(options.output) as draft:
        written = draft.with_name(f"model{suffix}")  # XGBoost's two formats go by the suffix.
        getattr(model, method)(written, **keywords)
        written.replace(draft)
    report = Report(options.json)
    if memo.missing and name != "hornbeam":
        report.note(f"The new file does not record that {', '.join(memo.missing)} is missing.")
    report.add(f"Wrote {options.output} as {name}.", output=options.output, format=name)
    report.finish()


def _keywords(method: str, options: argparse.Namespace, memo: Memo) -> dict[str, Any]:
    keywords: dict[str, Any] = {}
    if method == "to_xgboost":
        is_unsaid = options.sparse is None
        keywords["sparse"] = memo.file_format == "libsvm" if is_unsaid else options.sparse
    elif options.sparse is not None:
        raise CommandError("--sparse is only for XGBoost")
    if method in ("to_xgboost", "to_lightgbm"):
        keywords["categories"] = not options.no_categories
    else:
        arguments.refuse_flags(options, "no_categories", "is only for XGBoost and LightGBM")
    if method == "to_onnx":
        keywords["dtype"] = "float32" if options.float32 else "float64"
    else:
        arguments.refuse_flags(options, "float32", "is only for ONNX")
    return keywords
