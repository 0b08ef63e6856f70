"""A peer's model file as what a native estimator holds."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np

from hornbeam import _core
from hornbeam._formats import lightgbm, xgboost
from hornbeam._formats.lightgbm.header import default_names
from hornbeam._formats.lightgbm.reader import START as START_OF_LIGHTGBM
from hornbeam._formats.reading import count
from hornbeam._formats.trees import Trees
from hornbeam._formats.xgboost.documents import START as START_OF_XGBOOST
from hornbeam._inputs._kinds import CATEGORY
from hornbeam._inputs._origin import LIGHTGBM, XGBOOST, Origin
from hornbeam._inputs._schema import Schema

_BYTES_OF_A_GLANCE = 256
_OLD_XGBOOST = b"binf"


def read_peer_file(path: bytes) -> _core.Ensemble | None:
    """With the attributes of a native file. None if it is not a peer's."""
    with open(path, "rb") as file:
        start = file.peek(_BYTES_OF_A_GLANCE)
        if START_OF_XGBOOST.match(start) or start.startswith(_OLD_XGBOOST):
            return _from_xgboost(xgboost.read(file.read()))
        return (
            _from_lightgbm(lightgbm.read(file.read())) if START_OF_LIGHTGBM.match(start) else None
        )


def _from_xgboost(model: xgboost.XGBoostModel) -> _core.Ensemble:
    if (best := model.attributes.get("best_iteration")) is not None:
        # A slice or an interrupted run may keep the attribute, without that many rounds.
        rounds = min(count(best, "best_iteration", 0, 2**31) + 1, model.rounds)
        model = model.sliced(range(rounds))
    marked = [column for column, kind in enumerate(model.feature_types or ()) if kind == "c"]
    levels = _levels(model.ensemble, dict.fromkeys(marked, 0), model.categories)
    # The file has float32 levels, such as 0.100000001.
    quantiles = [round(level, 7) for level in model.settings.get("quantile_alpha", ())]
    values = {"quantile": quantiles} if quantiles and np.isfinite(quantiles).all() else {}
    origin = Origin(XGBOOST, levels, model.categories)
    ensemble = model.ensemble
    if model.objective == "binary:hinge":
        ensemble = ensemble.with_link(_core.Link.STEP)
    elif model.objective == "reg:expectileerror" and ensemble.outputs > 1:
        ensemble = ensemble.with_link(_core.Link.STACKED)
    return _described(ensemble, model.feature_names, origin, values)


def _from_lightgbm(model: lightgbm.LightGBMModel) -> _core.Ensemble:
    if model.objective == "multiclassova":
        raise ValueError(
            "no hornbeam estimator can predict as this LightGBM model does: the probabilities of "
            "multiclassova do not add up to one. hornbeam.lightgbm.Booster can load it"
        )
    ensemble = model.ensemble
    if model.settings.get("reg_sqrt"):
        ensemble = ensemble.with_link(_core.Link.SIGNED_SQUARE)
    elif model.objective == "cross_entropy_lambda":
        ensemble = ensemble.with_link(_core.Link.SOFTPLUS)
    if (sigmoid := model.settings.get("sigmoid", 1)) != 1:
        with np.errstate(over="ignore"):
            ensemble = ensemble.with_values(ensemble.node_values() * sigmoid, ensemble.intercepts)
    infos = enumerate(model.feature_infos or ())
    marked = {column: 0 for column, info in infos if info != "none" and not info.startswith("[")}
    levels, lists = _levels(ensemble, marked, {}), model.pandas_categorical
    categories = dict(zip(sorted(levels), lists or (), strict=False))
    if len(levels) != len(lists or ()) or any(len(categories[at]) < levels[at] for at in levels):
        categories = {}
    names = list(model.feature_names or ())
    origin = Origin(LIGHTGBM, _levels(ensemble, levels, categories), categories, lists)
    return _described(ensemble, None if names == default_names(len(names)) else names, origin, {})


def _levels(
    ensemble: _core.Ensemble, marked: Mapping[int, int], categories: Mapping[int, list[Any]]
) -> dict[int, int]:
    trees = Trees.of(ensemble)
    levels = dict(marked) | {column: len(values) for column, values in categories.items()}
    for column, codes in trees.listed_by_column().items():
        levels[column] = max(levels.get(column, 0), int(codes.max(initial=-1)) + 1)
    return levels


def _described(
    ensemble: _core.Ensemble, names: list[str] | None, origin: Origin, values: Mapping[str, Any]
) -> _core.Ensemble:
    categorical = sorted(origin.levels)
    special = dict.fromkeys(categorical, CATEGORY)
    attributes = Schema(ensemble.features, names, special, origin=origin).to_attributes()
    values = {"categorical_features": categorical, **values} if categorical else values
    lines = [f"{name}={json.dumps(value)}\n" for name, value in values.items()]
    attributes["parameters"] = "".join([f"objective={ensemble.objective}\n", *lines])
    return ensemble.slice(0, ensemble.rounds, attributes)
