"""The methods of a Booster that predict with its trees, save them and describe them."""

import os
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy import ndarray

from hornbeam import _core
from hornbeam._formats import xgboost as formats
from hornbeam._inputs._arrays import Array
from hornbeam.compat._matrix_answers import answers_for, raw_scores
from hornbeam.xgboost import (
    _inspection,
    _predictions,
)
from hornbeam.xgboost._arguments import as_keywords, hiding_by_position, keywords_by_position
from hornbeam.xgboost._dmatrix import DMatrix, check_matrix
from hornbeam.xgboost._errors import XGBoostError, as_xgboost_errors
from hornbeam.xgboost._inspection import PathLike
from hornbeam.xgboost._learner import Learner
from hornbeam.xgboost._server import Server
from hornbeam.xgboost.config import settings

_CATEGORIES_LEFT_OUT = (
    "a model file lists only categories that are strings or integers, so this one lists none: "
    "its data frames must have just the categories of training, in the same order"
)


class TrainedModel:
    _learner: Learner
    _server: Server | None = None

    def num_boosted_rounds(self) -> int:
        return self._learner.rounds

    @keywords_by_position
    def predict(
        self,
        data: DMatrix,
        *,
        output_margin: bool = False,
        pred_leaf: bool = False,
        pred_contribs: bool = False,
        approx_contribs: bool = False,
        pred_interactions: bool = False,
        validate_features: bool = True,
        training: bool = False,
        iteration_range: tuple[int, int] = (0, 0),
        strict_shape: bool = False,
        ntree_limit: int | None = None,
    ) -> Array:
        """Predict with all rounds, even after an early stop, or with `iteration_range`.

        `pred_contribs` gives SHAP values with the bias last, and `pred_leaf` each tree's node.
        `strict_shape` keeps axes of length one. `training` leaves out the trees that DART drops.
        """
        check_matrix(data)
        if sum(map(bool, (output_margin, pred_leaf, pred_contribs, pred_interactions))) > 1:
            raise ValueError(
                "`output_margin`, `pred_leaf`, `pred_contribs` and `pred_interactions` exclude "
                "each other: set at most one"
            )
        learner, margins = self._learner, data._rows.margins
        if validate_features:
            learner.columns.check_names(data._names)
        first, end = self._range(iteration_range, ntree_limit)
        with as_xgboost_errors:
            if not (first or end or pred_leaf or pred_contribs or pred_interactions):
                scores = learner.raw_scores(data, training)
                return _predictions.finished(learner, scores, output_margin, strict_shape)
            ensemble, params = learner.part(first, end), learner.prediction_params()
            matrix = learner.columns.matrix_of(data._rows.matrix, data._names)
            if not (pred_leaf or pred_contribs or pred_interactions):
                scores = raw_scores(ensemble, matrix, params, margins)
                return _predictions.finished(learner, scores, output_margin, strict_shape)
            answers = answers_for(ensemble, matrix, params, margins)
            if pred_leaf:
                return _predictions.leaves(learner, answers, strict_shape)
            explain = _predictions.contributions if pred_contribs else _predictions.interactions
            values = explain(answers, approx_contribs).astype(np.float32, copy=False)
        return values[:, np.newaxis] if strict_shape and ensemble.outputs == 1 else values

    @hiding_by_position
    def inplace_predict(
        self,
        data: Any,
        *by_position: Any,
        iteration_range: tuple[int, int] = (0, 0),
        predict_type: str = "value",
        missing: float = np.nan,
        validate_features: bool = True,
        base_margin: Any = None,
        strict_shape: bool = False,
    ) -> Any:
        """Predict without a DMatrix. `predict_type` is "value" or "margin"."""
        if by_position:
            return self.inplace_predict(data, **as_keywords(TrainedModel.inplace_predict, locals()))
        if predict_type not in ("value", "margin"):
            raise ValueError(f'predict_type must be "value" or "margin"; got {predict_type!r}')
        learner, as_margins = self._learner, predict_type == "margin"
        only_nan_is_missing = missing is None or missing != missing
        if type(data) is ndarray and base_margin is None and only_nan_is_missing:
            server = self._server
            if server is None or not server.serves(learner, iteration_range):
                with as_xgboost_errors:
                    server = self._server = Server(learner, self._range(iteration_range, None))
            if (answers := server.answers(data, as_margins)) is not None:
                return _predictions.in_strict_shape(answers) if strict_shape else answers
        with as_xgboost_errors:
            ensemble = learner.part(*self._range(iteration_range, None))
            scores = _predictions.scores_in_place(
                learner, ensemble, data, missing, validate_features, base_margin
            )
            answers = _predictions.finished(learner, scores, as_margins, strict_shape)
        return _predictions.beside(data, answers)

    def _range(self, given: Sequence[int] | None, ntree_limit: int | None) -> tuple[int, int]:
        first, end = (0, 0) if given is None else given
        if not ntree_limit:
            return int(first), int(end)
        if first or end:
            raise ValueError("pass either `iteration_range` or `ntree_limit`, and not both")
        return 0, min(-(-ntree_limit // self._learner.parallel_trees), self.num_boosted_rounds())

    def save_raw(self, raw_format: str = "ubj") -> bytearray:
        if raw_format not in ("json", "ubj"):
            raise XGBoostError(f'raw_format must be "json" or "ubj"; got {raw_format!r}')
        with as_xgboost_errors:
            model = self._learner.model_for_a_file()
            if self._learner.columns.categories and not model.categories:
                warnings.warn(_CATEGORIES_LEFT_OUT, stacklevel=2)
            return bytearray(formats.write(model, raw_format == "json"))

    def save_model(self, fname: PathLike) -> None:
        """Write a file that XGBoost reads too: JSON if the name ends in .json, or else UBJSON."""
        path = Path(fname).expanduser()
        ending = path.suffix.lower()
        if ending not in (".json", ".ubj") and settings.values["verbosity"]:
            message = (
                "Saving model in the UBJSON format as default: name it .json or .ubj to choose"
            )
            warnings.warn(message, stacklevel=2)
        data = bytes(self.save_raw("json" if ending == ".json" else "ubj"))
        try:
            _core.write_file(os.fsencode(path), data)
        except OSError as error:
            raise XGBoostError(f"cannot write the model to {path}: {error.strerror}") from error

    def load_model(self, fname: PathLike | bytes | bytearray) -> None:
        """Read XGBoost's JSON or UBJSON, from a path or from bytes."""
        data = (
            bytes(fname) if isinstance(fname, bytes | bytearray) else _inspection.read_file(fname)
        )
        with as_xgboost_errors:
            self._learner.load(formats.read(data))

    def get_dump(
        self, fmap: PathLike = "", with_stats: bool = False, dump_format: str = "text"
    ) -> list[str]:
        """Each tree as "text", "json" or "dot"."""
        with as_xgboost_errors:
            names = _inspection.feature_map(fmap)
            return formats.dump(self._learner.model(), dump_format, bool(with_stats), names)

    def dump_model(
        self,
        fout: PathLike | IO[str],
        fmap: PathLike = "",
        with_stats: bool = False,
        dump_format: str = "text",
    ) -> None:
        """Write `get_dump` to a file, which is for people and cannot be loaded."""
        trees = self.get_dump(fmap, with_stats, dump_format)
        if dump_format == "json":
            text = "[\n" + ",\n".join(trees) + "\n]"
        else:
            text = "".join(f"booster[{index}]:\n{tree}" for index, tree in enumerate(trees))
        if isinstance(fout, str | os.PathLike):
            Path(fout).expanduser().write_text(text, encoding="utf-8")
        else:
            fout.write(text)

    def trees_to_dataframe(self, fmap: PathLike = "") -> Any:
        """A pandas frame with a row for each node."""
        with as_xgboost_errors:
            return formats.tree_frame(self._learner.model(), _inspection.feature_map(fmap))

    def get_score(self, fmap: PathLike = "", importance_type: str = "weight") -> dict[str, float]:
        """By used feature: the count of its splits ("weight"), or their mean "gain" or "cover",
        or "total_gain" or "total_cover"."""
        with as_xgboost_errors:
            return _inspection.importances(self._learner, importance_type, fmap)

    def get_fscore(self, fmap: PathLike = "") -> dict[str, float]:
        return self.get_score(fmap)

    def get_split_value_histogram(
        self, feature: str, fmap: PathLike = "", bins: int | None = None, as_pandas: bool = True
    ) -> Any:
        """The upper edges of bins of a feature's thresholds, with their counts."""
        return _inspection.split_histogram(self.get_dump(fmap), feature, bins, as_pandas)
