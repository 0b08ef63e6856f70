"""XGBoost's histogram method, through its native interface."""

import json

import xgboost

from bench.datasets import Features, Labels
from bench.libraries import Predictor, Routes, Unavailable
from bench.libraries.xgboost_parameters import xgboost_parameters
from bench.settings import Settings

VERSION = xgboost.__version__


def routes(X: Features, y: Labels, n_classes: int, settings: Settings) -> Routes:
    if settings.on_gpu and not xgboost.build_info()["USE_CUDA"]:
        raise Unavailable("built without CUDA")

    def train(matrix: xgboost.DMatrix) -> Predictor:
        parameters = xgboost_parameters(n_classes, settings)
        booster = xgboost.train(parameters, matrix, settings.n_estimators)
        if settings.on_gpu and _device_of(booster) == "cpu":
            raise Unavailable("fell back to the CPU")
        return booster.inplace_predict

    def from_bins() -> Predictor:
        return train(
            xgboost.QuantileDMatrix(X, y, max_bin=settings.max_bin, nthread=settings.n_jobs)
        )

    def from_values() -> Predictor:
        return train(xgboost.DMatrix(X, y, nthread=settings.n_jobs))

    if settings.on_gpu:  # A QuantileDMatrix may bin the host array on the CPU.
        return {"DMatrix": from_values, "QuantileDMatrix": from_bins}
    # The two are about as fast, and a QuantileDMatrix holds no copy of the values.
    return {"QuantileDMatrix": from_bins, "DMatrix": from_values}


def _device_of(booster: xgboost.Booster) -> str:
    return str(json.loads(booster.save_config())["learner"]["generic_param"]["device"])
