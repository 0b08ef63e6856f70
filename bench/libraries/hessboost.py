"""hessboost, reading the array in place."""

import hessboost

from bench.datasets import Features, Labels
from bench.libraries import Predictor, Routes, Unavailable
from bench.libraries.xgboost_parameters import xgboost_parameters
from bench.settings import Settings

VERSION = hessboost.__version__


def routes(
    X: Features, y: Labels, n_classes: int, settings: Settings, quantised: bool = False
) -> Routes:
    parameters = xgboost_parameters(n_classes, settings) | {"use_quantized_grad": quantised}

    # A BinnedMatrix only moves the same binning out of `train`, so it is no second route.
    def train() -> Predictor:
        matrix = hessboost.DMatrix(X, y, copy=False)
        try:
            return hessboost.train(parameters, matrix, settings.n_estimators).predict
        except hessboost.HessboostError as error:
            if "built without CUDA" in str(error):
                raise Unavailable("built without CUDA") from error
            raise

    return {"DMatrix": train}
