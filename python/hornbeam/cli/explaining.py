"""The answers of `explain`."""

import argparse
import datetime
import math
from collections.abc import Iterator
from contextlib import ExitStack, closing
from typing import Any

import numpy as np

from hornbeam._data_files.table import find_column, list_names
from hornbeam.cli import models
from hornbeam.cli.arguments import refuse_flags
from hornbeam.cli.data_options import FILE_FLAGS
from hornbeam.cli.errors import CommandError
from hornbeam.cli.features import as_input, take_rows
from hornbeam.cli.matching import CELLS_PER_BATCH, Batch, Matcher
from hornbeam.cli.outputs import check_outputs
from hornbeam.cli.pictures import picture_format, write_picture
from hornbeam.cli.row_output import RowWriter, open_rows
from hornbeam.cli.sample import Sample
from hornbeam.cli.text import Report, counted, format_bars, format_number, format_table, printable

_CELLS_PER_WRITE = 1 << 18
_MOST_DENSE_VALUES = 1 << 23
_TOP = 15
_GRID_POINTS = 12


def explain(options: argparse.Namespace) -> None:
    _check_flags(options)
    model, report = models.load_to_predict(options), Report(options.json)
    top = options.top or _TOP
    picture: tuple[Any, ...]
    if options.tree is not None:
        _show_tree(model, options.tree, report)
        picture = "tree", model, options.tree
    elif options.data is None:
        shares = models.top_features(model, model.feature_importances_, top)
        report.add(f"Share of gain:\n{format_bars(shares, '{:.1%}'.format)}", gain=shares)
        picture = "importances", model
    elif options.feature is not None:
        feature = find_column(models.feature_names(model), options.feature)
        sample = _read(model, options, report)
        _show_dependence(model, sample.X, feature, str(sample), report)
        picture = "partial_dependence", model, sample.X, feature
    else:
        sample = _read(model, options, report)
        if options.row:
            _show_row(model, sample.X, options.row, top, report)
        else:
            _show_summary(model, sample, top, report)
        picture = "shap_summary", model, sample.X
    if options.plot:
        write_picture(options.plot, *picture, **({"top": options.top} if options.top else {}))
        report.add(f"Drew {options.plot}.", plot=options.plot)
    report.finish()


def _check_flags(options: argparse.Namespace) -> None:
    check_outputs([options.output, options.plot], inputs=[options.model, options.data])
    if options.plot:
        picture_format(options.plot)
    if options.data is None:
        flags = f"row feature output ignore first_index keep_empty_rows {FILE_FLAGS}"
        refuse_flags(options, flags, "needs a data file")
    if options.output is None:
        refuse_flags(options, "id verbatim", "needs --output FILE")
    if options.tree is not None and options.data:
        raise CommandError("--tree takes no data file")
    if options.tree is not None or options.feature:
        refuse_flags(options, "top", "applies only to a list of features")


def _read(model: Any, options: argparse.Namespace, report: Report) -> Sample:
    matcher, sample = Matcher(models.Signature.of_model(model), options), Sample(options.row)
    with ExitStack() as stack:
        writer = stack.enter_context(open_rows(options)) if options.output else None
        for batch in stack.enter_context(closing(matcher.batches(options.data, CELLS_PER_BATCH))):
            X = as_input(batch.features)
            sample.add(X, batch.rows)
            if writer:
                last = _write_values(model, batch, X, writer)
                sample.shap_values = last if len(last) == sample.size == sample.rows else None
        rows = sample.rows
        if options.row and options.row > rows:
            raise CommandError(f"there is no row {options.row:,}: the file has {rows:,}")
    report.note(*matcher.notes, *(writer.notes if writer else ()))
    report.add(rows=rows)
    if writer:
        written = f"Wrote the SHAP values of {counted(rows, 'row')} to {options.output}."
        report.add(written, output=options.output)
    return sample


def _write_values(model: Any, batch: Batch, X: Any, writer: RowWriter) -> Any:
    """Returns those of the last rows."""
    outputs = [f"_{name}" for name in models.output_names(model)] or [""]
    parts = [*(f"shap_{name}" for name in models.feature_names(model)), "bias"]
    names = [part + output for output in outputs for part in parts]
    step = max(1, _CELLS_PER_WRITE // len(names))
    for first in range(0, batch.rows, step):
        rows = slice(first, first + step)
        values = model.shap_values(take_rows(X, rows))
        carried = [(column.name, column.values[rows]) for column in batch.carried]
        writer.write([*carried, *zip(names, values.reshape(-1, len(names)).T, strict=True)])
    return values


def _mean_sizes(model: Any, sample: Sample) -> Any:
    """By output and feature. Sparse values take less room, but SciPy is slow to import."""
    shape = (sample.size, len(model.intercept_), model.n_features_in_ + 1)
    if math.prod(shape) > _MOST_DENSE_VALUES:
        found = model.shap_values(sample.X, sparse=True)
        return [abs(each).mean(axis=0) for each in (found if isinstance(found, list) else [found])]
    values = model.shap_values(sample.X) if sample.shap_values is None else sample.shap_values
    shares = np.abs(values, order="C").reshape(shape)
    shares *= 1 / sample.size
    return shares.sum(axis=0)


def _show_summary(model: Any, sample: Sample, top: int, report: Report) -> None:
    sizes = np.mean(_mean_sizes(model, sample), axis=0)[:-1]
    largest = models.top_features(model, sizes, top)
    title = f"How far each feature moves the raw score (mean |SHAP value|), over {sample}:"
    report.add(f"{title}\n{format_bars(largest, format_number)}", mean_abs_shap=largest)


def _show_row(model: Any, X: Any, row: int, top: int, report: Report) -> None:
    """Of several outputs it explains the predicted class, or else the first."""
    names, outputs = models.feature_names(model), models.output_names(model)
    values = model.shap_values(X).reshape(-1, len(names) + 1)
    is_classifier = hasattr(model, "classes_")
    output = int(values.sum(axis=1).argmax()) if is_classifier else 0
    effects, bias = values[output, :-1], float(values[output, -1])
    cells = _cells_of(X)
    shown = [i for i in np.argsort(-abs(effects), kind="stable")[:top] if effects[i]]
    subject = f" for {outputs[output]!r}" if outputs else ""
    if is_classifier and not outputs:
        subject = f", the log odds of {model.classes_.tolist()[1]!r},"
    prediction, raw = model.predict(X).tolist()[0], float(values[output].sum())
    lines = [[names[i], _format_cell(cells[i]), _signed(effects[i])] for i in shown]
    if rest := np.delete(effects, shown).sum():
        lines.append(["the other features", "", _signed(rest)])
    lines.append(["the bias", "", _signed(bias)])
    report.add(
        f"Row {row:,} is predicted as {_format_cell(prediction)}. Its raw score{subject} is "
        f"{format_number(raw)}, the sum of:\n{format_table(lines, '<<>')}",
        row=row,
        prediction=prediction,
        raw_score=raw,
        bias=bias,
        shap_values={names[i]: float(effects[i]) for i in shown},
    )


def _cells_of(X: Any) -> list[Any]:
    if isinstance(X, dict):
        return [values.tolist()[0] for values in X.values()]
    return list((X if isinstance(X, np.ndarray) else X.toarray())[0].tolist())


def _format_cell(value: Any) -> str:
    if value is None or value != value:
        return "missing"
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ", "seconds").removesuffix(" 00:00:00")
    return format_number(value) if isinstance(value, float) else str(value)


def _signed(value: float) -> str:
    return "+" * bool(value > 0) + format_number(value)


def _show_dependence(model: Any, X: Any, feature: int, rows: str, report: Report) -> None:
    result = model.partial_dependence(X, feature, grid_resolution=_GRID_POINTS)
    name, grid = models.feature_names(model)[feature], result.grid[0].tolist()
    if model.categories_[feature] is not None and result.grid[0].dtype != object:
        grid = list(map(int, grid))  # Codes, which another library's file does not name.
    outputs = models.output_names(model) or ["prediction"]
    if hasattr(model, "classes_"):
        outputs = [f"P({label})" for label in model.classes_[-len(outputs) :]]
    averages = result.average.reshape(len(outputs), -1)
    lines = [
        [_format_cell(x), *map(format_number, y)] for x, y in zip(grid, averages.T, strict=True)
    ]
    table = format_table([[name, *outputs], *lines], "<" + ">" * len(outputs))
    report.add(
        f"The mean prediction for {rows}, with {name!r} set to each value:\n{table}",
        feature=name,
        grid=grid,
        average=dict(zip(outputs, averages.tolist(), strict=True)),
    )


def _show_tree(model: Any, index: int, report: Report) -> None:
    trees = model.get_trees()
    if index >= len(trees):
        raise CommandError(f"there is no tree {index:,}: the model has 0 to {len(trees) - 1:,}")
    nodes = list(_walk(trees[index], models.feature_names(model), model.feature_types_))
    lines = []
    for node in nodes:
        line = "  " * (node["depth"] + 1) + printable(node["condition"])
        if node["is_leaf"]:
            line += f": {_signed(node['value'])}"
            line += f" ({counted(node['rows'], 'row')})" * bool(nodes[0]["rows"])  # XGBoost has 0.
        lines.append(line)
    report.add("\n".join([f"Tree {index:,} of {len(trees):,}:", *lines]), tree=index, nodes=nodes)


def _walk(tree: Any, names: list[str], kinds: list[str]) -> Iterator[dict[str, Any]]:
    """Depth first, without recursion, as a tree may be deeper than Python's stack."""
    waiting = [(0, 0, "all rows")]
    while waiting:
        node, depth, condition = waiting.pop()
        feature = tree.feature[node]
        yield {
            "depth": depth,
            "condition": condition,
            "is_leaf": bool(feature < 0),
            "value": float(tree.value[node]),
            "rows": int(tree.rows[node]),
        }
        if feature < 0:
            continue
        if tree.categorical[node]:
            signs, operand = ("in", "not in"), f"[{list_names(tree.left_categories[node])}]"
        else:
            signs, operand = ("<=", ">"), f"{tree.threshold[node]:.7g}"
            if kinds[feature] == "datetime" and np.isfinite(tree.threshold[node]):
                operand = str(np.datetime64(int(tree.threshold[node]), "s"))
        sides = [(tree.left[node], signs[0], True), (tree.right[node], signs[1], False)]
        for child, sign, is_left in reversed(sides):
            missing = " or missing" * (bool(tree.missing_left[node]) == is_left)
            waiting.append((child, depth + 1, f"{names[feature]} {sign} {operand}{missing}"))
