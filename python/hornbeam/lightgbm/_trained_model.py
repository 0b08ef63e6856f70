"""The methods of a Booster that need only its trees."""

import abc
import json
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from hornbeam import _core
from hornbeam._formats import lightgbm as formats
from hornbeam._formats.lightgbm import LightGBMModel
from hornbeam._formats.lightgbm.header import feature_names
from hornbeam._inputs._arrays import Array
from hornbeam.compat._matrix_answers import raw_scores
from hornbeam.lightgbm import _edits, _inspection, _predictor, _spellings
from hornbeam.lightgbm._features import Categories
from hornbeam.lightgbm._messages import LightGBMError, engine_errors
from hornbeam.lightgbm._predictor import Predictor


class TrainedModel(abc.ABC):
    """A `num_iteration` of None means up to the best iteration, and zero or less means all."""

    params: dict[str, Any]
    best_iteration: int
    pandas_categorical: Categories | None
    # The last one is kept, with the model and the rounds that it is for.
    _kept_predictor: tuple[LightGBMModel, int, int, Predictor] | None = None
    _leaf_edits: _edits.LeafEdits | None = None

    @abc.abstractmethod
    def _model(self) -> LightGBMModel: ...

    @abc.abstractmethod
    def _replace_model(self, model: LightGBMModel) -> None: ...

    def predict(
        self,
        data: Any,
        start_iteration: int = 0,
        num_iteration: int | None = None,
        raw_score: bool = False,
        pred_leaf: bool = False,
        pred_contrib: bool = False,
        data_has_header: bool = False,
        validate_features: bool = False,
        **kwargs: Any,
    ) -> Any:
        """Predictions, raw scores, leaves or SHAP values, for any container or a text file.

        A frame with the model's columns in another order is matched by name.
        """
        if num_iteration is None:
            num_iteration = self.best_iteration if start_iteration <= 0 else -1
        predictor = self._predictor(start_iteration, num_iteration)
        params = _predictor.engine_params(kwargs, self.params)
        if not (pred_leaf or pred_contrib):
            answers = predictor.plain_answers(data, raw_score, params)
            if answers is not None:
                return answers
        any_width = bool(kwargs) and _spellings.typed_value("predict_disable_shape_check", kwargs)
        checks = (data_has_header, validate_features, any_width)
        matrix = predictor.read(data, self.pandas_categorical, *checks)
        with engine_errors:
            if pred_contrib and hasattr(data, "nnz"):
                return predictor.sparse_contributions(matrix, params, data.format)
            if pred_contrib:
                return predictor.contributions(matrix, params)
            if pred_leaf:
                return predictor.leaves(matrix, params)
            scores = raw_scores(predictor.ensemble, matrix, params)
            return predictor.finished(scores, raw_score)

    def model_to_string(
        self,
        num_iteration: int | None = None,
        start_iteration: int = 0,
        importance_type: str = "split",
    ) -> str:
        """In LightGBM's text format."""
        _inspection.check_importance_type(importance_type)
        with engine_errors:
            return formats.write(self._part(start_iteration, num_iteration), importance_type)

    def save_model(
        self,
        filename: str | Path,
        num_iteration: int | None = None,
        start_iteration: int = 0,
        importance_type: str = "split",
    ) -> Self:
        text = self.model_to_string(num_iteration, start_iteration, importance_type)
        try:
            _core.write_file(filename, text.encode())
        except OSError as error:
            message = f"cannot write the model to {filename}: {error.strerror}"
            raise LightGBMError(message) from error
        return self

    def dump_model(
        self,
        num_iteration: int | None = None,
        start_iteration: int = 0,
        importance_type: str = "split",
        object_hook: Any = None,
    ) -> dict[str, Any]:
        """`object_hook` is as json.loads takes it."""
        _inspection.check_importance_type(importance_type)
        with engine_errors:
            dump = formats.dump(self._part(start_iteration, num_iteration), importance_type)
        if object_hook is None:
            return dump
        categories = {"pandas_categorical": dump.pop("pandas_categorical")}
        return {**json.loads(json.dumps(dump), object_hook=object_hook), **categories}

    def trees_to_dataframe(self) -> Any:
        """A pandas frame with a row for each node."""
        return _inspection.node_table(self.dump_model())

    def feature_importance(
        self, importance_type: str = "split", iteration: int | None = None
    ) -> Array:
        """The count of each feature's splits, or their total "gain"."""
        return _inspection.importances(self._part(0, iteration).ensemble, importance_type)

    def get_split_value_histogram(
        self, feature: int | str, bins: Any = None, xgboost_style: bool = False
    ) -> Any:
        """Counts and edges as from np.histogram, or with `xgboost_style` a pandas frame."""
        if isinstance(feature, str):
            feature = names.index(feature) if feature in (names := self.feature_name()) else -1
        ensemble = self._part(0, None).ensemble
        return _inspection.split_histogram(ensemble, feature, bins, xgboost_style)

    def feature_name(self) -> list[str]:
        return feature_names(self._model())

    def num_feature(self) -> int:
        return self._model().ensemble.features

    def num_model_per_iteration(self) -> int:
        return self._model().ensemble.outputs

    def num_trees(self) -> int:
        return self._model().ensemble.rounds * self.num_model_per_iteration()

    def upper_bound(self) -> float:
        """Of the raw score."""
        return _inspection.bound(self._model(), np.fmax)

    def lower_bound(self) -> float:
        """Of the raw score."""
        return _inspection.bound(self._model(), np.fmin)

    def get_leaf_output(self, tree_id: int, leaf_id: int) -> float:
        with engine_errors:
            return self._leaves().get(tree_id, leaf_id)

    def set_leaf_output(self, tree_id: int, leaf_id: int, value: float) -> Self:
        with engine_errors:
            self._leaves().set(tree_id, leaf_id, value)
        return self

    def shuffle_models(self, start_iteration: int = 0, end_iteration: int = -1) -> Self:
        self._replace_model(_edits.shuffled(self._model(), start_iteration, end_iteration))
        return self

    def _leaves(self) -> _edits.LeafEdits:
        edits = self._leaf_edits
        if edits is None or not (edits.are_pending or edits.model is self._model()):
            edits = self._leaf_edits = _edits.LeafEdits(self._model())
        return edits

    def _apply_leaf_edits(self) -> None:
        """Whatever else uses the trees does this first."""
        if (edits := self._leaf_edits) is not None and edits.are_pending:
            self._leaf_edits = None
            with engine_errors:
                self._replace_model(_edits.with_leaves(edits.model, edits.values))

    def _part(self, start: int, count: int | None) -> LightGBMModel:
        model = self._model()
        count = self.best_iteration if count is None else count
        rounds = model.ensemble.rounds
        first = min(max(start, 0), rounds)
        part = model.sliced(first, min(first + count, rounds) if count > 0 else rounds)
        return replace(part, pandas_categorical=self.pandas_categorical)

    def _predictor(self, start: int, count: int) -> Predictor:
        model, kept = self._model(), self._kept_predictor
        if kept is None or kept[0] is not model or kept[1] != start or kept[2] != count:
            kept = self._kept_predictor = model, start, count, Predictor(self._part(start, count))
        return kept[3]
