"""A fitted model's answers for new rows."""

import functools
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hornbeam import _chunks, _core
from hornbeam._arrays import Array, Floats, as_array, own_card_current
from hornbeam._features import Features, is_plain_matrix, read_features
from hornbeam._fitted import FittedModel
from hornbeam._on_card import CardInput, copy_to_host
from hornbeam._parameter_values import engine_params
from hornbeam._parameters import PREDICTION_NAMES
from hornbeam._sets import by_row, read_columns

# Turns some rows' scores into what a method returns for them.
Finish = Callable[[FittedModel, Floats], Array]


def prediction_params(values: tuple[Any, ...]) -> _core.Params:
    """For the values of PREDICTION_NAMES. The result is shared, so it must not be changed."""
    try:
        return _remembered_params(*values)
    except TypeError:  # A value that cannot be hashed, which is then refused by name.
        return _remembered_params.__wrapped__(*values)


@functools.lru_cache(typed=True)
def _remembered_params(*values: Any) -> _core.Params:
    return engine_params(dict(zip(PREDICTION_NAMES, values, strict=True)))


def predict(
    fitted: FittedModel,
    params: _core.Params,
    X: Any,
    base_margin: Any,
    scale: _core.Scale,
    finish: Finish | None,
    to_host: bool = False,
) -> Array:
    """Scores are a value for each row, or a row of them where the model has several outputs.

    For X on a GPU, `finish` gets an array of X's library on that card, unless `to_host`.
    """
    ensemble, schema = fitted.ensemble, fitted.schema
    outputs = ensemble.outputs
    # A plain matrix is never copied, so only the scores that `finish` replaces could take room.
    if (
        base_margin is None
        and is_plain_matrix(X, schema)
        and (len(X) <= _chunks.FEWEST_ROWS or finish is None)
    ):
        scores = np.empty(len(X) if outputs == 1 else (len(X), outputs))
        ensemble.predict_matrix(X, scale, params, scores)
        return scores if finish is None else finish(fitted, scores)
    if hasattr(type(X), "__dlpack__") and (given := CardInput.of(X, params)):
        with own_card_current(X):
            scores = _scores_of_card_input(fitted, params, given, base_margin, scale, to_host)
            return scores if finish is None else finish(fitted, scores)
    if chunks := _chunks.long_rows(X, schema.columns, outputs):
        return _predict_in_chunks(fitted, params, chunks, base_margin, scale, finish)
    table, rows, _ = read_features(X, "X", schema, only_predicts=True)
    scores = np.empty(score_shape(rows, outputs))
    margins = read_margins(base_margin, rows, outputs)
    ensemble.predict(table, scale, params, scores, margins)
    return scores if finish is None else finish(fitted, scores)


def _scores_of_card_input(
    fitted: FittedModel,
    params: _core.Params,
    given: CardInput,
    base_margin: Any,
    scale: _core.Scale,
    to_host: bool,
) -> Any:
    if not given.is_readable(fitted.schema):
        scores = predict(fitted, params, as_array(given.X), base_margin, scale, None)
        return scores if to_host else given.as_own_kind(scores)
    ensemble, rows = fitted.ensemble, given.X.shape[0]
    shape = score_shape(rows, ensemble.outputs)
    out = given.compute(
        lambda matrix, margins, out: _core.predict_on_card(
            ensemble, matrix, margins, scale, params, out
        ),
        shape,
        read_margins(base_margin, rows, ensemble.outputs),
    )
    return copy_to_host(out, shape) if to_host else given.as_own_kind(out)


def _predict_in_chunks(
    fitted: FittedModel,
    params: _core.Params,
    chunks: _chunks.Chunks,
    base_margin: Any,
    scale: _core.Scale,
    finish: Finish | None,
) -> Array:
    rows, outputs = chunks.rows, fitted.ensemble.outputs
    margins = read_margins(base_margin, rows, outputs)
    for place, chunk in chunks.each():
        own_margins = None if margins is None else margins[place]
        answer = predict(fitted, params, chunk, own_margins, scale, finish)
        if place.start == 0:
            answers = np.empty((rows, *answer.shape[1:]), answer.dtype)
        answers[place] = answer
    return answers


def stages(
    fitted: FittedModel, params: _core.Params, X: Any, base_margin: Any, scale: _core.Scale
) -> Iterator[Floats]:
    """Bad input is refused at once, and not when the first stage is asked for."""
    features, outputs = read_features(X, "X", fitted.schema), fitted.ensemble.outputs
    margins = read_margins(base_margin, features.rows, outputs)
    return _each_stage(fitted.ensemble, params, features, margins, scale)


def _each_stage(
    ensemble: _core.Ensemble,
    params: _core.Params,
    features: Features,
    before: Floats | None,
    scale: _core.Scale,
) -> Iterator[Floats]:
    """Each round's trees add to the raw scores of the one before, in the order of predict."""
    for index in range(ensemble.rounds):
        raw = np.empty(score_shape(features.rows, ensemble.outputs))
        one_round = ensemble.slice(index, index + 1, {})
        one_round.predict(features.table, _core.Scale.RAW, params, raw, before)
        before, stage = raw, raw.copy()
        if scale is _core.Scale.RESPONSE:
            _core.respond(ensemble.link, ensemble.outputs, stage)
        yield stage


def read_in_chunks(
    fitted: FittedModel, X: Any, held: int = 0
) -> tuple[int, Iterable[tuple[slice, _core.Table]]]:
    """The rows of X, and tables to be sent down the trees, each with its place among the rows.

    `held` counts the values that the caller holds for each row of a table, beside its result.
    """
    schema = fitted.schema
    if not held and is_plain_matrix(X, schema):
        return len(X), [(slice(0, len(X)), _core.Table(len(X), [X]))]
    if chunks := _chunks.long_rows(X, schema.columns, max(held, 1)):
        return chunks.rows, (
            (place, read_features(chunk, "X", schema, only_predicts=True).table)
            for place, chunk in chunks.each()
        )
    table, rows, _ = read_features(X, "X", schema, only_predicts=True)
    return rows, [(slice(0, rows), table)]


def find_leaves(fitted: FittedModel, params: _core.Params, X: Any) -> NDArray[np.int32]:
    ensemble = fitted.ensemble
    rows, tables = read_in_chunks(fitted, X)
    leaves = np.empty((rows, ensemble.rounds * ensemble.outputs), np.int32)
    for place, table in tables:
        ensemble.find_leaves(table, params, leaves[place])
    return leaves


def score_shape(rows: int, outputs: int) -> tuple[int, ...]:
    return (rows,) if outputs == 1 else (rows, outputs)


def read_margins(base_margin: Any, rows: int, outputs: int) -> Floats | None:
    if base_margin is None:
        return None
    margins = np.ascontiguousarray(by_row(read_columns(base_margin, "base_margin")))
    if margins.shape != (shape := score_shape(rows, outputs)):
        raise ValueError(f"base_margin has shape {margins.shape}, but the raw scores have {shape}")
    if not np.isfinite(margins).all():
        raise ValueError("base_margin must be finite")
    return margins
