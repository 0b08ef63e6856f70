"""SHAP values as arrays, as sparse matrices and as the shap package's Explanation."""

from collections.abc import Callable
from typing import Any

import numpy as np

from hornbeam import _core
from hornbeam._arrays import Array, Floats
from hornbeam._features import read_features
from hornbeam._fitted import FittedModel
from hornbeam._kinds import BLANK, TEMPORAL
from hornbeam._on_card import CardInput
from hornbeam._origin import XGBOOST
from hornbeam._prediction import read_in_chunks, read_margins, score_shape
from hornbeam._subjects import Subjects, WholeTable, as_known

# Given a table and its margins, it adds their values to an array of zeros.
_Fill = Callable[[_core.Table, Floats | None, Floats], None]

_COVERS = {None: _core.Cover.ROWS, "rows": _core.Cover.ROWS, "hessian": _core.Cover.HESSIAN}


def dense_values(subjects: Subjects, background: Any, cover: str | None) -> Floats:
    fill = _filler(subjects, background, cover, _core.ColumnChoice.ALL)
    return _filled(subjects, fill, (subjects.fitted.ensemble.features + 1,))


def values_on_card(
    fitted: FittedModel, params: _core.Params, given: CardInput, base_margin: Any, cover: str | None
) -> Any:
    if not given.is_readable(fitted.schema):
        subjects = Subjects(fitted, params, given.X, base_margin)
        return given.as_own_kind(dense_values(subjects, None, cover))
    ensemble, rows, kind = fitted.ensemble, given.X.shape[0], _read_cover(cover, fitted)
    out = given.compute(
        lambda matrix, margins, out: _core.explain_on_card(
            ensemble, matrix, margins, kind, params, out
        ),
        (*score_shape(rows, ensemble.outputs), ensemble.features + 1),
        read_margins(base_margin, rows, ensemble.outputs),
    )
    return given.as_own_kind(out)


def sparse_values(subjects: Subjects, background: Any, cover: str | None) -> Any:
    from scipy import sparse  # type: ignore[import-untyped]

    ensemble = subjects.fitted.ensemble
    columns = np.concatenate([_core.used_features(ensemble), [ensemble.features]])
    fill = _filler(subjects, background, cover, _core.ColumnChoice.USED)
    rows, tables = read_in_chunks(subjects.fitted, subjects.X, ensemble.outputs * len(columns))
    margins = subjects.margins(rows)
    outputs = [
        (np.empty(0), np.empty(0, np.int64), np.zeros(rows + 1, np.int64))
        for _ in range(ensemble.outputs)
    ]
    for place, table in tables:
        values = np.zeros((place.stop - place.start, ensemble.outputs, len(columns)))
        fill(table, None if margins is None else margins[place], values)
        for (data, indices, starts), used in zip(outputs, values.swapaxes(0, 1), strict=True):
            narrow = sparse.csr_array(used)
            starts[1:][place] = narrow.indptr[1:].astype(np.int64) + len(data)
            _extend(data, narrow.data)
            _extend(indices, columns[narrow.indices])
    found = [sparse.csr_array(parts, shape=(rows, ensemble.features + 1)) for parts in outputs]
    return found[0] if ensemble.outputs == 1 else found


def _extend(array: Array, more: Array) -> None:
    """In place, as joining the chunks at the end would hold the result twice."""
    length = len(array)
    array.resize(length + len(more), refcheck=False)
    array[length:] = more


def interaction_values(subjects: Subjects, cover: str | None) -> Floats:
    ensemble, kind, params = (
        subjects.fitted.ensemble,
        _read_cover(cover, subjects.fitted),
        subjects.params,
    )
    return _filled(
        subjects,
        lambda table, margins, out: _core.interaction_values(
            ensemble, table, margins, kind, params, out
        ),
        (ensemble.features + 1, ensemble.features + 1),
    )


def explanation(subjects: Subjects, background: Any, cover: str | None) -> Any:
    try:
        import shap
    except ModuleNotFoundError as error:
        raise ImportError('explain needs the shap package: pip install "hornbeam[shap]"') from error

    fitted = subjects.fitted
    ensemble, schema, classes = fitted.ensemble, fitted.schema, fitted.classes
    whole = WholeTable(subjects)  # Read once, as a stream cannot be read again.
    values = np.zeros((*score_shape(whole.rows, ensemble.outputs), ensemble.features + 1))
    fill = _filler(subjects, background, cover, _core.ColumnChoice.ALL)
    fill(whole.table, subjects.margins(whole.rows), values)
    data, shown = _plotted_data(whole)
    outputs = range(ensemble.outputs) if classes is None else classes
    return shap.Explanation(
        # The shap package has the outputs last.
        values=np.moveaxis(values[..., :-1], -1, 1),
        base_values=values[..., -1],
        data=data,
        display_data=shown,
        feature_names=list(schema.names or (f"x{i}" for i in range(schema.columns))),
        output_names=list(map(str, outputs)) if values.ndim == 3 else None,
    )


class _Time(float):
    """Seconds that print as a time. A scatter plot would give each plain text its own tick."""

    text: str

    def __str__(self) -> str:
        return self.text


def _plotted_data(whole: WholeTable) -> tuple[Floats, Array | None]:
    """Where each value lies on an axis and, if there are categories or times, its label."""
    schema = whole.schema
    data = np.empty((whole.rows, schema.columns), order="F")
    for position in range(schema.columns):
        data[:, position] = whole.column(position)
    special = [position for position, kind in schema.special.items() if kind != BLANK]
    if not special:
        return data, None
    shown = data.astype(object)
    for position in special:
        column = data[:, position]
        texts = _as_text(as_known(column, schema, position))
        if position in schema.vocabularies:
            # The bar plot cuts final zeros from any label, which would turn "10" into "1".
            shown[:, position] = [text + " " * text.endswith("0") for text in texts]
            column[np.isnan(column)] = len(schema.vocabularies[position].values)
        elif schema.special[position] in TEMPORAL:
            for row, text in enumerate(texts):
                shown[row, position] = time = _Time(column[row])
                time.text = text
    return data, shown


def _as_text(values: Array) -> list[str]:
    if values.dtype.kind == "M":
        values = np.where(np.isnat(values), "missing", np.datetime_as_string(values, "auto"))
    return ["missing" if value is None else str(value) for value in values.tolist()]


def _read_cover(cover: str | None, fitted: FittedModel) -> _core.Cover:
    if not isinstance(cover, str | None) or cover not in _COVERS:
        raise ValueError(f'cover must be "rows" or "hessian"; got {cover!r}')
    origin = fitted.schema.origin
    if origin is None or origin.library != XGBOOST:
        return _COVERS[cover]
    if cover == "rows":
        raise ValueError('cover must be "hessian": an XGBoost model has no counts of rows')
    return _core.Cover.HESSIAN


def _filler(
    subjects: Subjects, background: Any, cover: str | None, columns: _core.ColumnChoice
) -> _Fill:
    ensemble, params = subjects.fitted.ensemble, subjects.params
    if background is None:
        kind = _read_cover(cover, subjects.fitted)
        return lambda table, margins, out: _core.shap_values(
            ensemble, table, margins, kind, columns, params, out
        )
    if cover is not None:
        raise ValueError("give background or cover, not both: a background takes the cover's place")
    others = read_features(background, "background", subjects.fitted.schema).table
    return lambda table, margins, out: _core.interventional_values(
        ensemble, table, margins, others, columns, params, out
    )


def _filled(subjects: Subjects, fill: _Fill, shape: tuple[int, ...]) -> Floats:
    """`shape` is that of the values of one row and output."""
    rows, tables = read_in_chunks(subjects.fitted, subjects.X)
    margins = subjects.margins(rows)
    values = np.zeros(score_shape(rows, subjects.fitted.ensemble.outputs) + shape)
    for place, table in tables:
        fill(table, None if margins is None else margins[place], values[place])
    return values
