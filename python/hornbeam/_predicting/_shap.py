"""SHAP values as arrays, as sparse matrices and as the shap package's Explanation."""

from typing import Any

import numpy as np

from hornbeam import _core
from hornbeam._inputs._arrays import Array, Floats
from hornbeam._inputs._features import read_features
from hornbeam._inputs._kinds import BLANK, TEMPORAL
from hornbeam._inputs._origin import XGBOOST
from hornbeam._model._fitted import FittedModel
from hornbeam._predicting._answers import Answers, Basis, one_table, sparse_shap_columns
from hornbeam._predicting._on_card import CardInput
from hornbeam._predicting._subjects import Subjects, WholeTable, as_known

_COVERS = {None: _core.Cover.ROWS, "rows": _core.Cover.ROWS, "hessian": _core.Cover.HESSIAN}


def dense_values(subjects: Subjects, background: Any, cover: str | None) -> Floats:
    basis = _read_basis(subjects.fitted, background, cover)
    return subjects.answers().shap_values(basis)


def values_on_card(
    fitted: FittedModel, params: _core.Params, given: CardInput, base_margin: Any, cover: str | None
) -> Any:
    ensemble, kind = fitted.ensemble, _read_cover(fitted, cover)

    def on_card(matrix: Any, margins: Any, out: Any) -> None:
        _core.explain_on_card(ensemble, matrix, margins, kind, params, out)

    def on_host(X: Array) -> Floats:
        return Subjects(fitted, params, X, base_margin).answers().shap_values(kind)

    return given.answer(fitted, base_margin, on_card, on_host, (ensemble.features + 1,))


def sparse_values(subjects: Subjects, background: Any, cover: str | None) -> Any:
    ensemble, basis = subjects.fitted.ensemble, _read_basis(subjects.fitted, background, cover)
    held = ensemble.outputs * len(sparse_shap_columns(ensemble))
    found = subjects.answers(held).sparse_shap_values(basis)
    return found[0] if ensemble.outputs == 1 else found


def interaction_values(subjects: Subjects, cover: str | None) -> Floats:
    kind = _read_cover(subjects.fitted, cover)
    return subjects.answers().interaction_values(kind)


def explanation(subjects: Subjects, background: Any, cover: str | None) -> Any:
    try:
        import shap
    except ModuleNotFoundError as error:
        raise ImportError('explain needs the shap package: pip install "hornbeam[shap]"') from error

    fitted = subjects.fitted
    ensemble, schema, classes = fitted.ensemble, fitted.schema, fitted.classes
    whole = WholeTable(subjects)  # Read once, as a stream cannot be read again.
    tables = one_table(whole.rows, whole.table)
    answers = Answers(ensemble, subjects.params, whole.rows, tables, subjects.base_margin)
    values = answers.shap_values(_read_basis(fitted, background, cover))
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
        if listed := schema.listed_categories(position):
            # The bar plot cuts final zeros from any label, which would turn "10" into "1".
            shown[:, position] = [text + " " * text.endswith("0") for text in texts]
            column[np.isnan(column)] = len(listed.values)
        elif schema.special[position] in TEMPORAL:
            for row, text in enumerate(texts):
                shown[row, position] = time = _Time(column[row])
                time.text = text
    return data, shown


def _as_text(values: Array) -> list[str]:
    if values.dtype.kind == "M":
        values = np.where(np.isnat(values), "missing", np.datetime_as_string(values, "auto"))
    return ["missing" if value is None else str(value) for value in values.tolist()]


def _read_cover(fitted: FittedModel, cover: str | None) -> _core.Cover:
    if not isinstance(cover, str | None) or cover not in _COVERS:
        raise ValueError(f'cover must be "rows" or "hessian"; got {cover!r}')
    origin = fitted.schema.origin
    if origin is None or origin.library != XGBOOST:
        return _COVERS[cover]
    if cover == "rows":
        raise ValueError('cover must be "hessian": an XGBoost model has no counts of rows')
    return _core.Cover.HESSIAN


def _read_basis(fitted: FittedModel, background: Any, cover: str | None) -> Basis:
    if background is None:
        return _read_cover(fitted, cover)
    if cover is not None:
        raise ValueError("give background or cover, not both: a background takes the cover's place")
    return read_features(background, "background", fitted.schema).table
