"""Writes a prediction for each row of a file, which may be larger than memory."""

import argparse
from contextlib import closing
from typing import Any

import hornbeam
from hornbeam.cli import arguments, data_options, models
from hornbeam.cli.errors import CommandError, tell
from hornbeam.cli.features import as_input, as_whole_input
from hornbeam.cli.outputs import check_outputs
from hornbeam.cli.parameter_flags import add_parameter_arguments
from hornbeam.cli.row_output import NamedColumns, add_row_arguments, open_rows
from hornbeam.cli.text import Report, counted, status_line


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_model(parser)
    arguments.add_data(parser)
    add_row_arguments(parser, "CSV, or .tsv or .jsonl by its name (default: standard output)")
    add = parser.add_argument
    add("--probabilities", action="store_true", help="add each class's probability")
    add(
        "--interval",
        type=arguments.share,
        metavar="COVERAGE",
        help="add the ends of an interval that holds this share of targets, such as 0.9",
    )
    add("--json", action="store_true", help="print JSON Lines, or with --output a summary")
    data_options.add_file_arguments(parser)
    data_options.add_matching_arguments(parser)
    add_parameter_arguments(parser, only_speed=True)


def run(options: argparse.Namespace) -> None:
    from hornbeam.cli.matching import CELLS_PER_BATCH, Matcher

    check_outputs([options.output], inputs=[options.model, options.data])
    model = models.load_to_predict(options)
    if not isinstance(model, hornbeam.Classifier):
        arguments.refuse_flags(options, "probabilities", "is only for a classification model")
    if not isinstance(model, hornbeam.Regressor):
        arguments.refuse_flags(options, "interval", "is only for a regression model")
    signature = models.Signature.of_model(model)
    matcher = Matcher(signature, options)
    # Many classes, or few features, would make a batch's output far larger than its input.
    features = model.n_features_in_
    cells = CELLS_PER_BATCH * features // (features + 8 * len(model.intercept_))
    with (
        status_line("reading", is_wanted=options.output is not None) as show,
        open_rows(options) as writer,
        closing(matcher.batches(options.data, cells)) as batches,
    ):
        for batch in batches:
            carried = [(column.name, column.values) for column in batch.carried]
            X = as_whole_input(batch.features, signature.memo)
            writer.write([*carried, *_predict(model, X, batch.features, options)])
            show(f"predicted {writer.rows:,} rows")

    notes = [*matcher.notes, *writer.notes]
    if options.output is None:
        for note in notes:
            tell(f"note: {note}")
        return
    report = Report(options.json)
    report.note(*notes)
    summary = f"Wrote {counted(writer.rows, 'prediction')} to {options.output}."
    report.add(summary, output=options.output, rows=writer.rows, columns=writer.names)
    report.finish()


def _predict(model: Any, X: Any, features: Any, options: argparse.Namespace) -> NamedColumns:
    chances = model.predict_proba(X) if options.probabilities else None
    predicted = model.predict(X) if chances is None else _likeliest(model, X, features, chances)
    suffixes = [f"_{name}" for name in models.output_names(model)] if predicted.ndim > 1 else [""]
    columns = _named("prediction", suffixes, predicted)
    if options.probabilities:
        labels = [f"_{label}" for label in model.classes_]
        columns += _named("probability", labels, chances)
    if options.interval is not None:
        try:
            ends = model.predict_interval(X, options.interval)
        except ValueError as error:
            if "call calibrate" not in str(error):
                raise
            raise CommandError(
                "--interval needs errors on rows that the model did not learn from: train with "
                "--no-refit, --valid FILE or the default --n-estimators"
            ) from error
        suffixes = suffixes if ends.ndim > 2 else [""]
        columns += _named("low", suffixes, ends[..., 0]) + _named("high", suffixes, ends[..., 1])
    return columns


def _likeliest(model: Any, X: Any, features: Any, chances: Any) -> Any:
    """What predict gives, without walking the trees again unless chances tie."""
    first, last = chances.argmax(axis=1), chances.shape[1] - 1 - chances[:, ::-1].argmax(axis=1)
    has_several_labels = model.predict(as_input(features[:1])).ndim > 1
    return (
        model.predict(X) if has_several_labels or (first != last).any() else model.classes_[first]
    )


def _named(stem: str, suffixes: list[str], values: Any) -> list[tuple[str, Any]]:
    columns = values.reshape(len(values), len(suffixes)).T
    return [(stem + suffix, column) for suffix, column in zip(suffixes, columns, strict=True)]
