"""A native estimator's model as a peer's file. What would predict otherwise there is refused."""

import re
import warnings
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple, NoReturn

import numpy as np

from hornbeam import _core
from hornbeam._formats import lightgbm, thresholds, xgboost
from hornbeam._formats.trees import LISTED_GO_LEFT, ZERO_IS_MISSING, Trees
from hornbeam._inputs._arrays import Array
from hornbeam._inputs._kinds import CATEGORY, TEMPORAL
from hornbeam._inputs._origin import LIGHTGBM, XGBOOST
from hornbeam._inputs._schema import Schema
from hornbeam._model._fitted import FittedModel, saved_values

# Both peers keep a bit in each split for every code up to the largest.
_MOST_SPARSE_CODES = 2**17

# By the engine's objective: XGBoost's and LightGBM's.
_OBJECTIVES = {
    "squared_error": ("reg:squarederror", "regression"),
    "absolute_error": ("reg:absoluteerror", "regression_l1"),
    "huber": ("reg:pseudohubererror", "huber"),
    "quantile": ("reg:quantileerror", "quantile"),
    "logistic": ("reg:logistic", "cross_entropy"),
    "softmax": ("multi:softprob", "multiclass"),
    "poisson": ("count:poisson", "poisson"),
    "gamma": ("reg:gamma", "gamma"),
    "tweedie": ("reg:tweedie", "tweedie"),
    "ndcg": ("rank:ndcg", "lambdarank"),
    "map": ("rank:map", "lambdarank"),
    "pairwise": ("rank:pairwise", "lambdarank"),
}

# Only a model from a peer's file has one of these.
_FOREIGN_LINKS = {
    _core.Link.STEP: "binary:hinge",
    _core.Link.STACKED: "several expectiles",
    _core.Link.SIGNED_SQUARE: "reg_sqrt",
    _core.Link.SOFTPLUS: "cross_entropy_lambda",
}


def refuse(library: str, reason: str) -> NoReturn:
    raise ValueError(f"{library} cannot predict as this model does: {reason}")


def refuse_foreign_link(ensemble: _core.Ensemble) -> None:
    if setting := _FOREIGN_LINKS.get(ensemble.link):
        raise ValueError(f"a model that was trained with {setting} can be loaded, but not exported")


def refuse_zero_as_missing(trees: Trees, library: str) -> None:
    if (trees.test == ZERO_IS_MISSING).any():
        refuse(library, "it takes zeros as missing")


class Coded(NamedTuple):
    trees: Trees  # Over the codes that the peer will see.
    categories: dict[int, list[Any]]  # By column, for a peer to code a data frame with.


def coded_trees(fitted: FittedModel, library: str, lists_categories: bool) -> Coded:
    refuse_foreign_link(fitted.ensemble)
    schema, trees = fitted.schema, Trees.of(fitted.ensemble)
    kinds = [*schema.special.items(), *((at, own.kind) for at, own in schema.vocabularies.items())]
    for column, kind in kinds:
        if kind in TEMPORAL:
            refuse(library, f"{schema.label(column)} holds dates or times, which it does not read")
    codes, categories = {}, dict(schema.origin.categories if schema.origin else {})
    for column, vocabulary in schema.vocabularies.items():
        values: list[Any] = list(vocabulary.values)
        most = max(_MOST_SPARSE_CODES, len(values))
        if all(type(value) is int and 0 <= value < most for value in values):
            # A peer takes the numbers in an array for codes, so they must be their own codes.
            codes[column] = np.array(values, np.int64)
            values = list(range(max(values, default=-1) + 1))
        elif schema.names is None and not all(isinstance(value, str) for value in values):
            refuse(
                library,
                f"the categories of {schema.label(column)} are not whole numbers from 0 to "
                f"{most - 1}, which it needs in an array. Train on a data frame, or on codes",
            )
        categories[column] = values
    trees = replace(trees.with_codes(codes), number=np.full_like(trees.number, -1))
    is_for_arrays = schema.names is None and categories.keys() == codes.keys()
    return Coded(trees, categories if lists_categories and not is_for_arrays else {})


def _require_distinct(
    trees: Trees, schema: Schema, as_seen: Callable[[Array], Array], library: str, reason: str
) -> None:
    """A peer that cannot tell two thresholds apart cannot see the values between them."""
    is_bounded = trees.is_split & ~trees.has_list
    columns, bounds = trees.feature[is_bounded], trees.threshold[is_bounded]
    order = np.lexsort((bounds, columns))
    columns, bounds, seen = columns[order], bounds[order], as_seen(bounds[order])
    merge = (columns[1:] == columns[:-1]) & (bounds[1:] != bounds[:-1]) & (seen[1:] == seen[:-1])
    if merge.any():
        refuse(library, f"it splits {schema.label(int(columns[merge.argmax()]))} {reason}")


def xgboost_model(
    fitted: FittedModel, sparse: bool, categories: bool
) -> tuple[xgboost.XGBoostModel, Trees]:
    ensemble, schema = fitted.ensemble, fitted.schema
    trees, lists = coded_trees(fitted, XGBOOST, categories)
    refuse_zero_as_missing(trees, XGBOOST)
    reason = "more finely than float32 can. Subtract an offset from it, or scale it"
    _require_distinct(trees, schema, thresholds.to_float32_bounds, XGBOOST, reason)
    for name in schema.names or ():
        if re.search(r"[\[\]<]", name):
            refuse(XGBOOST, f"it takes no column with [, ] or < in its name, as {name!r} has")
    if categories and schema.origin and schema.origin.in_frame_order and not lists:
        refuse(XGBOOST, "its file does not say whose categories it lists. Pass categories=False")
    if sparse and not (schema.origin and schema.origin.library == XGBOOST):
        trees = _with_missing_as_zero(trees)

    objective, settings = _OBJECTIVES[ensemble.objective][0], {}
    if ensemble.link is _core.Link.LOGIT and fitted.classes is not None:
        objective = "binary:logistic"
    elif ensemble.link is _core.Link.IDENTITY and ensemble.outputs > 1:
        objective = "reg:squarederror"
    elif levels := saved_values(ensemble, "parameters").get("quantile"):
        settings = {"quantile_alpha": levels}
    types = ["c" if kind == CATEGORY else "float" for kind in schema.kinds()]
    has_types = bool(schema.names or schema.categorical)
    model = xgboost.XGBoostModel(
        ensemble, objective, settings, 1, schema.names, types if has_types else None, lists
    )
    return model, trees


def _with_missing_as_zero(trees: Trees) -> Trees:
    lists_zero = np.zeros(len(trees.left), bool)
    lists_zero[trees.listers()[trees.listed == 0]] = True
    by_list = lists_zero == (trees.test == LISTED_GO_LEFT)
    return replace(trees, missing_left=np.where(trees.has_list, by_list, trees.threshold >= 0))


def lightgbm_model(fitted: FittedModel, categories: bool) -> tuple[lightgbm.LightGBMModel, Trees]:
    ensemble, schema, origin = fitted.ensemble, fitted.schema, fitted.schema.origin
    trees, lists = coded_trees(fitted, LIGHTGBM, categories)
    reason = "at magnitudes below 1e-35, which it reads as zero"
    _require_distinct(trees, schema, thresholds.from_lightgbm, LIGHTGBM, reason)
    if trees.listing(LISTED_GO_LEFT).missing_left[trees.has_list].any():
        refuse(LIGHTGBM, "it sends missing and unknown categories different ways")
    in_frame_order = [lists[column] for column in sorted(lists)] or None
    if origin and origin.library == XGBOOST:
        warnings.warn(
            "LightGBM takes the absent entries of a sparse matrix as zeros, where this model takes "
            "them as missing; dense input is unaffected",
            stacklevel=3,
        )
        if not trees.rows.any():  # Its SHAP values need counts, which XGBoost does not keep.
            trees = replace(trees, rows=trees.hessian.clip(1, 2**31 - 1).round().astype(np.int64))
    elif origin and categories:
        in_frame_order = origin.in_frame_order
    # It takes columns by position, so a name need only fit its file.
    names = schema.names and [re.sub(r'[\s",:\[\]{}=]|^$', "_", name) for name in schema.names]
    model = lightgbm.LightGBMModel(
        ensemble,
        _lightgbm_objective(fitted),
        feature_names=names,
        pandas_categorical=in_frame_order,
    )
    return model, trees


def _lightgbm_objective(fitted: FittedModel) -> str | None:
    link, name = fitted.ensemble.link, _OBJECTIVES[fitted.ensemble.objective][1]
    if fitted.ensemble.outputs == 1 or link is _core.Link.SOFTMAX:
        return "binary" if link is _core.Link.LOGIT and fitted.classes is not None else name
    if link is _core.Link.SORTED:
        refuse(LIGHTGBM, "it has several quantiles, which are sorted for each row")
    if link is _core.Link.LOG:
        refuse(LIGHTGBM, f"it has several targets with the objective {name}")
    return "multiclassova" if link is _core.Link.LOGIT else None
