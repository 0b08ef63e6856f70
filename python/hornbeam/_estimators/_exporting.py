"""The estimators' methods that hand a fitted model to other libraries."""

import importlib
import os
from collections.abc import Callable
from typing import Any

import numpy as np

from hornbeam import _core
from hornbeam._model._fitted import FilePath, FittedModel


class Exporting:
    _require_fitted: Callable[[], FittedModel]

    def to_xgboost(
        self, path: FilePath | None = None, *, sparse: bool = False, categories: bool = True
    ) -> Any:
        """Return an xgboost.Booster that predicts the same for float32 input, or write its file.

        Parameters
        ----------
        path : path, default=None
            Where to write, which needs no XGBoost: JSON if it ends in .json, and otherwise UBJSON.
        sparse : bool, default=False
            Whether XGBoost will be given sparse matrices. It takes their absent entries as
            missing, so missing values then go where zeros do.
        categories : bool, default=True
            Whether to list each column's categories, by which XGBoost codes a data frame.
            Treelite reads only a file without them.
        """
        from hornbeam._formats import exporting, xgboost

        model, trees = exporting.xgboost_model(self._require_fitted(), sparse, categories)
        as_json = path is not None and os.fsdecode(path).lower().endswith(".json")
        data = xgboost.write(model, as_json, trees, one_base_score=True)
        if path is None:
            return _installed("xgboost").Booster(model_file=bytearray(data))
        return _core.write_file(os.fsencode(path), data)

    def to_lightgbm(self, path: FilePath | None = None, *, categories: bool = True) -> Any:
        """Return a lightgbm.Booster that predicts the same, or write its file.

        Parameters
        ----------
        path : path, default=None
            Where to write, which needs no LightGBM.
        categories : bool, default=True
            Whether to list each column's categories, by which LightGBM codes a data frame.
        """
        from hornbeam._formats import exporting, lightgbm

        model, trees = exporting.lightgbm_model(self._require_fitted(), categories)
        text = lightgbm.write(model, trees=trees)
        if path is None:
            return _installed("lightgbm").Booster(model_str=text)
        return _core.write_file(os.fsencode(path), text.encode())

    def to_onnx(self, path: FilePath | None = None, *, dtype: Any = np.float64) -> Any:
        """Return an onnx.ModelProto that predicts the same, or write it.

        Its input is the matrix "X" or, if a column has strings, each column under its name. Its
        outputs are "label" and "probabilities" for a classifier, and otherwise "prediction".

        Parameters
        ----------
        path : path, default=None
            Where to write.
        dtype : float64 or float32, default=float64
            The type of the input's numbers. The graph computes in float64.
        """
        try:
            from hornbeam._formats.onnx import onnx_model
        except ModuleNotFoundError as error:
            raise ImportError(
                'to_onnx needs the onnx package: pip install "hornbeam[onnx]"'
            ) from error

        model = onnx_model(self._require_fitted(), dtype)
        if path is None:
            return model
        return _core.write_file(os.fsencode(path), model.SerializeToString())


def _installed(peer: str) -> Any:
    try:
        return importlib.import_module(peer)
    except ModuleNotFoundError as error:
        raise ImportError(
            f"to_{peer} makes a Booster of {peer}: pip install {peer}, or pass a path to write to"
        ) from error
