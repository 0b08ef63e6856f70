"""A fitted model's answers for new rows."""

import functools
from collections.abc import Callable, Iterator
from typing import Any, cast

import numpy as np
from numpy import ndarray

from hornbeam import _core
from hornbeam._core import predict_plain
from hornbeam._inputs import _chunks
from hornbeam._inputs._arrays import Array, Floats, NDArray, library_of, own_card_current
from hornbeam._inputs._features import Features, is_plain_matrix, read_features
from hornbeam._model._fitted import FittedModel
from hornbeam._params._parameter_values import engine_params
from hornbeam._predicting._answers import (
    Answers,
    Tables,
    one_table,
    read_margins,
    score_shape,
    table_scores,
)
from hornbeam._predicting._on_card import CardInput

# Turns some rows' scores into what a method returns for them.
Finish = Callable[[FittedModel, Floats], Array]

_RAW = _core.Scale.RAW
_AS_RAW = _core.AnswerForm(_RAW)
_AS_RESPONSES = _core.AnswerForm(_core.Scale.RESPONSE)
_AS_CHANCES = _core.AnswerForm(_core.Scale.RESPONSE, in_pairs=True)

_latest: tuple[Any, Any, _core.Params] = (object(), object(), _core.Params())


def prediction_params(n_jobs: Any, device: Any) -> _core.Params:
    """The result is shared, so it must not be changed."""
    global _latest
    latest_jobs, latest_device, params = _latest
    if n_jobs is latest_jobs and device is latest_device:  # Even hashing would show in one row.
        return params
    try:
        params = _remembered_params(n_jobs, device)
    except TypeError:  # A value that cannot be hashed, which is then refused by name.
        return _remembered_params.__wrapped__(n_jobs, device)
    _latest = n_jobs, device, params
    return params


@functools.lru_cache(typed=True)
def _remembered_params(n_jobs: Any, device: Any) -> _core.Params:
    return engine_params({"n_jobs": n_jobs, "device": device})


def for_each_class(fitted: FittedModel, predicted: Floats) -> Floats:
    """The Finish that gives a column for each class, even where the model has one output."""
    if predicted.ndim == 2:
        return predicted
    if type(predicted) is not ndarray:
        return cast(Floats, library_of(predicted).stack([1 - predicted, predicted], axis=1))
    both = np.empty((len(predicted), 2))
    _core.pair_chances(predicted, both)
    return both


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
    if base_margin is None and not schema.converted:
        form = _AS_RAW if scale is _RAW else _AS_RESPONSES
        if finish is None or finish is for_each_class:
            answers = predict_plain(ensemble, X, form if finish is None else _AS_CHANCES, params)
            if answers is not None:
                return answers
        # A plain matrix is never copied, so only the scores that `finish` replaces could take room.
        elif type(X) is ndarray and X.ndim == 2 and len(X) <= _chunks.FEWEST_ROWS:
            scores = predict_plain(ensemble, X, form, params)
            if scores is not None:
                return finish(fitted, scores)
    if hasattr(type(X), "__dlpack__") and (given := CardInput.of(X, params)):
        with own_card_current(X):
            scores = _scores_on_card(fitted, params, given, base_margin, scale, to_host)
            return scores if finish is None else finish(fitted, scores)
    if chunks := _chunks.long_rows(X, schema.columns, ensemble.outputs):
        return _predict_in_chunks(fitted, params, chunks, base_margin, scale, finish)
    table, rows, _ = read_features(X, "X", schema, only_predicts=True)
    scores = table_scores(ensemble, params, rows, table, base_margin, scale)
    return scores if finish is None else finish(fitted, scores)


def _scores_on_card(
    fitted: FittedModel,
    params: _core.Params,
    given: CardInput,
    base_margin: Any,
    scale: _core.Scale,
    to_host: bool,
) -> Any:
    def on_card(matrix: Any, margins: Any, out: Any) -> None:
        _core.predict_on_card(fitted.ensemble, matrix, margins, scale, params, out)

    def on_host(X: Array) -> Floats:
        return predict(fitted, params, X, base_margin, scale, None)

    return given.answer(fitted, base_margin, on_card, on_host, to_host=to_host)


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


def read_in_chunks(fitted: FittedModel, X: Any, held: int = 0) -> tuple[int, Tables]:
    """The rows of X, and tables to be sent down the trees.

    `held` counts the values that the caller holds for each row of a table, beside its result.
    """
    schema = fitted.schema
    if not held and is_plain_matrix(X, schema):
        return len(X), one_table(len(X), _core.Table(len(X), [X]))
    if chunks := _chunks.long_rows(X, schema.columns, max(held, 1)):
        return chunks.rows, (
            (place, read_features(chunk, "X", schema, only_predicts=True).table)
            for place, chunk in chunks.each()
        )
    table, rows, _ = read_features(X, "X", schema, only_predicts=True)
    return rows, one_table(rows, table)


def find_leaves(fitted: FittedModel, params: _core.Params, X: Any) -> NDArray[np.int32]:
    return Answers(fitted.ensemble, params, *read_in_chunks(fitted, X)).leaves()
