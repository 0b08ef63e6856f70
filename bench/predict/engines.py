"""Each library's fastest Python call for probabilities, on the trees of a hornbeam model.

`data` is the kind of rows, as in bench.predict.cases.
"""

import os
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from bench import peer_models
from bench.libraries import Unavailable
from bench.predict.cases import LEVELS

Call = Callable[[Any], Any]


def _hornbeam(model: Any, data: str, threads: int, instruction_set: str = "") -> Call:
    if instruction_set:
        os.environ["HORNBEAM_INSTRUCTION_SET"] = instruction_set
    return model.set_params(n_jobs=threads).predict_proba


def _xgboost(model: Any, data: str, threads: int, library: str = "xgboost") -> Call:
    booster = peer_models.to_xgboost(model, threads, data == "sparse", library)
    return partial(booster.inplace_predict, validate_features=False)


def _lightgbm(model: Any, data: str, threads: int, library: str = "lightgbm") -> Call:
    return partial(peer_models.to_lightgbm(model, library).predict, num_threads=threads)


def _hessboost(model: Any, data: str, threads: int) -> Call:
    booster = peer_models.to_hessboost(model, data == "sparse")

    def predict(X: Any) -> Any:
        if isinstance(X, np.ndarray) and len(X) == 1:
            return booster.predict_row(X[0])
        return booster.predict(X, validate_features=False)

    return predict


def _lleaves(model: Any, data: str, threads: int) -> Call:
    import lleaves

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.txt")
        path.write_text(peer_models.lightgbm_text(model))
        compiled = lleaves.Model(str(path))
        compiled.compile()
    # It starts its threads anew in each call, which only a large batch repays.
    return lambda X: compiled.predict(X, n_jobs=threads if len(X) > 1000 else 1)


def _tl2cgen(model: Any, data: str, threads: int) -> Call:
    import tl2cgen
    import treelite

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.so")
        trees = treelite.frontend.from_lightgbm(model.to_lightgbm())
        tl2cgen.export_lib(trees, "gcc", path, {"quantize": 1, "parallel_comp": threads})
        predictor = tl2cgen.Predictor(path, nthread=threads)
    return lambda X: predictor.predict(tl2cgen.DMatrix(np.asarray(X, np.float64)))


def _onedal(model: Any, data: str, threads: int) -> Call:
    import daal4py

    if data in LEVELS:
        raise Unavailable("no categories")
    daal4py.daalinit(threads)
    return daal4py.mb.convert_model(model.to_lightgbm()).predict_proba


def _ydf(model: Any, data: str, threads: int) -> Call:
    import ydf

    # Its fast engines treat a missing value as the column's mean, so its trees would differ.
    if data != "complete" or len(model.classes_) > 2:
        raise Unavailable("unequal trees")
    names = [f"x{column}" for column in range(model.n_features_in_)]
    zeros = dict.fromkeys(names, np.zeros(20, np.float32))
    learner = ydf.GradientBoostedTreesLearner("y", num_trees=1, validation_ratio=0.0)
    forest = learner.train(zeros | {"y": np.arange(20) % 2}, verbose=0)
    forest.remove_tree(0)
    forest.set_initial_predictions([0])
    attributes = {column.name: index for index, column in enumerate(forest.data_spec().columns)}

    def convert(tree: Any, node: int) -> Any:
        if tree.feature[node] < 0:
            return ydf.tree.Leaf(ydf.tree.RegressionValue(1, tree.value[node]))
        threshold = peer_models.next_float32(tree.threshold[node])
        attribute = attributes[names[tree.feature[node]]]
        return ydf.tree.NonLeaf(
            condition=ydf.tree.NumericalHigherThanCondition(
                threshold <= 0, 0, attribute, threshold
            ),
            pos_child=convert(tree, tree.right[node]),
            neg_child=convert(tree, tree.left[node]),
        )

    for tree in peer_models.plain_trees(model):
        forest.add_tree(ydf.tree.Tree(convert(tree, 0)))
    return lambda X: forest.predict(dict(zip(names, X.T, strict=True)), num_threads=threads)


OURS = {"hornbeam": _hornbeam, "AVX2": partial(_hornbeam, instruction_set="avx2")}
LIBRARIES = {"XGBoost": _xgboost, "LightGBM": _lightgbm}
SPECIALISTS = {
    "lleaves": _lleaves,
    "TL2cgen": _tl2cgen,
    "YDF": _ydf,
    "oneDAL": _onedal,
    "hessboost": _hessboost,
}
ENGINES: dict[str, Callable[[Any, str, int], Call]] = OURS | LIBRARIES | SPECIALISTS
COMPILERS = ("lleaves", "TL2cgen")
