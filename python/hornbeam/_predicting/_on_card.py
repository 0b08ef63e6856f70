"""Predictions and SHAP values of an array that is on a GPU, and stays there."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from hornbeam import _core
from hornbeam._inputs import _arrays
from hornbeam._inputs._arrays import Floats
from hornbeam._model._fitted import FittedModel
from hornbeam._predicting._answers import read_margins, score_shape

_DEFAULT_STREAM = 1  # DLPack's number for it. The engine waits for that stream.


class CardInput(NamedTuple):
    X: Any
    card: int

    @classmethod
    def of(cls, X: Any, params: _core.Params) -> "CardInput | None":
        """None unless X is a matrix on a card that may do the work."""
        if not _arrays.is_tensor(X) or len(getattr(X, "shape", ())) != 2:
            return None
        kind, card = X.__dlpack_device__()
        return (
            cls(X, card)
            if kind == _arrays.DLPACK_CUDA and _core.works_on_card(card, params)
            else None
        )

    def answer(
        self,
        fitted: FittedModel,
        base_margin: Any,
        on_card: Callable[[Any, Any, Any], None],
        on_host: Callable[[Any], Floats],
        axes: tuple[int, ...] = (),
        to_host: bool = False,
    ) -> Any:
        """An array of X's library on its card, or NumPy's with `to_host`.

        on_card(matrix, margins, out) fills it, or else on_host(X) returns its values. It has the
        shape of the scores, and then `axes`.
        """
        schema, outputs, (rows, columns) = fitted.schema, fitted.ensemble.outputs, self.X.shape
        # Vocabularies are on the host, and a wrong shape is refused there.
        if schema.converted or columns != schema.columns:
            values = on_host(_arrays.as_array(self.X))
            return values if to_host else self._as_own_kind(self._copied(values))
        margins = read_margins(base_margin, rows, outputs)
        shape = score_shape(rows, outputs) + axes
        out = _core.card_zeros(self.card, shape)
        there = None if margins is None else self._copied(margins)
        on_card(_arrays.detached(self.X).__dlpack__(stream=_DEFAULT_STREAM), there, out)
        if not to_host:
            return self._as_own_kind(out)
        _core.copy_from_card(out, values := np.empty(shape))
        return values

    def _copied(self, values: Floats) -> Any:
        return _core.copy_to_card(self.card, np.ascontiguousarray(values))

    def _as_own_kind(self, array: Any) -> Any:
        return _arrays.library_of(self.X).from_dlpack(array)
