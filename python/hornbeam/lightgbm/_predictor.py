"""A model's answers for new rows."""

import functools
from pathlib import Path
from typing import Any

import numpy as np

from hornbeam import _core
from hornbeam._core import predict_plain
from hornbeam._formats import lightgbm as formats
from hornbeam._formats.lightgbm.header import feature_names
from hornbeam._inputs._arrays import Array, Floats, float_type
from hornbeam._inputs._peer_matrix import Matrix
from hornbeam._predicting._answers import Answers, sparse_shap_columns
from hornbeam.compat._matrix_answers import answers_for, has_link
from hornbeam.lightgbm import _data_files, _features, _objectives, _parameters, _spellings
from hornbeam.lightgbm._dataset import Dataset
from hornbeam.lightgbm._features import Categories
from hornbeam.lightgbm._messages import LightGBMError, engine_errors
from hornbeam.lightgbm._names import spelled

_AS_RAW = _core.AnswerForm(_core.Scale.RAW, takes=_core.PlainTypes.FLOATS)
_AS_RESPONSES = _core.AnswerForm(_core.Scale.RESPONSE, takes=_core.PlainTypes.FLOATS)
_MOST_DENSE_CELLS = 1 << 22
_DEVICE, _DEVICE_ALIAS = _parameters.SPELLINGS["device_type"]

# Even hashing the two values in each call would show in one row.
_latest: tuple[Any, Any, _core.Params] = (object(), object(), _core.Params())


def engine_params(options: dict[str, Any], training_params: dict[str, Any]) -> _core.Params:
    """From predict's keywords. The result is shared."""
    global _latest
    if (threads := options.get("num_threads")) is None and options:
        threads = _spellings.value_of("num_threads", options)
    if (device := training_params.get(_DEVICE)) is None:
        device = training_params.get(_DEVICE_ALIAS)
    latest_threads, latest_device, params = _latest
    if threads is not latest_threads or device is not latest_device:
        params = _remembered_params(threads, device)
        _latest = threads, device, params
    return params


@functools.lru_cache
def _remembered_params(threads: Any, device: Any) -> _core.Params:
    with engine_errors:
        typed = _parameters.canonical({"num_threads": threads, "device_type": device})
        return _parameters.prediction_params(typed)


class Predictor:
    """What would be worked out again for each call is kept here."""

    def __init__(self, model: formats.LightGBMModel) -> None:
        self.model, self.ensemble = model, model.ensemble
        self._columns, self._outputs = self.ensemble.features, self.ensemble.outputs
        self._names = feature_names(model)
        nodes = self.ensemble.node_arrays()
        self._categorical = np.unique(nodes["feature"][nodes["categorical"]]).tolist()
        self._reads_in_place = not self._categorical and not model.zero_as_missing
        slope, link = _objectives.slope_and_link(model.objective, model.settings)
        self._engine_responds = slope == 1 and has_link(self.ensemble, link)

    def plain_answers(self, data: Any, raw: bool, params: _core.Params) -> Floats | None:
        """None unless the data is an array that needs no preparation."""
        if not self._reads_in_place:
            return None
        if self._engine_responds and not raw:
            return predict_plain(self.ensemble, data, _AS_RESPONSES, params)
        scores = predict_plain(self.ensemble, data, _AS_RAW, params)
        return None if scores is None else self.finished(scores, raw)

    def read(
        self,
        data: Any,
        categories: Categories | None,
        has_header: bool = False,
        validates: bool = False,
        takes_any_width: bool = False,
    ) -> Matrix:
        if isinstance(data, Dataset):
            raise TypeError(
                "predict takes the features themselves, such as an array, and not a Dataset"
            )
        if isinstance(data, str | Path):
            label = self.model.parameters.get("label_column")
            matrix = _data_files.rows_to_predict(data, has_header, self._columns, label)
        elif type(data).__name__ == "Series":
            matrix = _features.read_matrix(np.asarray(data, np.float64)[None], copy=False)  # A row.
        else:
            matrix = _features.read_matrix(data, copy=False)
        if validates and matrix.names is not None:
            self._check_names(spelled(matrix.names))
        matrix = _features.aligned(matrix, self._names, categories)
        if matrix.columns != self._columns:
            if not takes_any_width:
                raise LightGBMError(
                    f"the data has {matrix.columns} columns, but the model has {self._columns} "
                    "features: pass predict_disable_shape_check=True if that is meant"
                )
            matrix = matrix.with_columns(self._columns)
        matrix = _features.with_whole_codes(matrix, self._categorical)
        if self.model.zero_as_missing:
            return _features.zeros_as_missing(matrix, self._categorical)
        return matrix

    def finished(self, scores: Floats, raw: bool) -> Floats:
        model = self.model
        if raw:
            return self._summed(scores)
        if model.objective is None:
            return scores
        return _objectives.respond(model.objective, model.settings, scores)

    def leaves(self, matrix: Matrix, params: _core.Params) -> Array:
        return formats.leaf_ordinals(
            self.model, answers_for(self.ensemble, matrix, params).leaves()
        )

    def contributions(self, matrix: Matrix, params: _core.Params) -> Floats:
        values = answers_for(self.ensemble, matrix, params).shap_values(_core.Cover.ROWS)
        return self._summed(values).reshape(matrix.rows, self._outputs * (self._columns + 1))

    def sparse_contributions(self, matrix: Matrix, params: _core.Params, form: str) -> Any:
        """A matrix, or one for each class."""
        from scipy import sparse  # type: ignore[import-untyped]

        rows, held = matrix.rows, self._outputs * len(sparse_shap_columns(self.ensemble))
        step = max(_MOST_DENSE_CELLS // held, 1)
        places = (slice(first, min(first + step, rows)) for first in range(0, rows, step))
        tables = ((place, matrix.take(np.r_[place]).table()) for place in places)
        found = Answers(self.ensemble, params, rows, tables).sparse_shap_values(_core.Cover.ROWS)
        dtype = float_type(matrix.values.dtype)
        matrices = [
            # Rebuilt from their arrays, which narrows the indices.
            sparse.csr_matrix((self._summed(own.data), own.indices, own.indptr), own.shape, dtype)
            for own in found
        ]
        matrices = [own.tocsc() for own in matrices] if form == "csc" else matrices
        return matrices if len(matrices) > 1 else matrices[0]

    def _summed(self, values: Floats) -> Floats:
        """A random forest's raw score is the sum of its trees, and not their mean."""
        return values * self.ensemble.rounds if self.model.average_output else values

    def _check_names(self, names: list[str]) -> None:
        if len(names) != self._columns:
            raise LightGBMError(
                f"the data names {len(names)} columns, but the model has {self._columns} features"
            )
        for position, (expected, found) in enumerate(zip(self._names, names, strict=True)):
            if expected != found:
                raise LightGBMError(
                    f"column {position} is named {found!r}, where the model has {expected!r}"
                )
