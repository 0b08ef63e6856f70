"""From the bytes of a file to an XGBoostModel."""

from dataclasses import replace
from typing import Any

import numpy as np

from hornbeam import _core
from hornbeam._formats import reading, thresholds
from hornbeam._formats.reading import LARGEST_INT32, count, require_sizes, whole
from hornbeam._formats.trees import LISTED_GO_RIGHT, Trees, positions_within, spans, starts_of
from hornbeam._formats.xgboost import documents, objectives
from hornbeam._formats.xgboost.categories import read_categories
from hornbeam._formats.xgboost.documents import member, numbers
from hornbeam._formats.xgboost.model import XGBoostModel
from hornbeam._inputs._arrays import Array

LARGEST_CATEGORY = 2**24 - 1


def read(data: bytes) -> XGBoostModel:
    """JSON or UBJSON, whichever it is."""
    with reading.naming_the_file("XGBoost"):
        if not documents.START.match(data):
            raise ValueError(
                "it is neither JSON nor UBJSON. If it has the old binary format, "
                "load it in XGBoost 3.0 or older and save it as .json or .ubj"
            )
        document = documents.parse(bytes(data))
        # A pickled booster has its parameters beside the model.
        saved = member(document, "Model", dict, document)
        version, _ = numbers([saved], "version", [])
        return _read_learner(member(saved, "learner", dict), version.tolist())


def _read_learner(learner: dict[str, Any], version: list[float]) -> XGBoostModel:
    forest, weighted = _forest_of(member(learner, "gradient_booster", dict))
    objective, settings = objectives.read_objective(member(learner, "objective", dict))
    shape = member(learner, "learner_model_param", dict)
    features = count(shape.get("num_feature"), "num_feature", 1, reading.MOST_FEATURES)
    outputs = max(
        count(shape.get("num_class", "0"), "num_class", 0, reading.MOST_OUTPUTS),
        count(shape.get("num_target", "1"), "num_target", 1, reading.MOST_OUTPUTS),
    )
    trees = _read_trees(member(forest, "trees", list))
    if "weight_drop" in weighted:
        weights = _for_each_tree(weighted, "weight_drop", trees)
        with np.errstate(all="ignore"):
            trees = replace(trees, value=trees.value * trees.by_node(weights))
    tree_outputs = whole(_for_each_tree(forest, "tree_info", trees), "'tree_info'", 0, outputs - 1)
    ensemble = _core.build_ensemble(
        _by_round(trees, tree_outputs, outputs).arrays(),
        _core.Lookup.FLOAT32_FLOOR,
        *objectives.OBJECTIVES[objective][0],
        features,
        _intercepts(member(shape, "base_score", str), objective, outputs),
    )
    attributes = member(learner, "attributes", dict, {})
    return XGBoostModel(
        ensemble,
        objective,
        settings,
        _parallel_trees(forest, tree_outputs, outputs),
        _for_each_column(learner, "feature_names", features),
        _for_each_column(learner, "feature_types", features),
        read_categories(member(forest, "cats", dict, {}), features, version),
        {name: member(attributes, name, str) for name in attributes},
        boost_from_average=shape.get("boost_from_average") != "0",
    )


def _forest_of(booster: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The object that has the trees, and the one that may have DART's weights."""
    name = member(booster, "name", str)
    if name not in ("gbtree", "dart"):
        raise ValueError(f"the booster {name!r:.40} is not supported")
    forest = member(member(booster, "gbtree", dict, booster), "model", dict)
    return forest, booster if "weight_drop" in booster else forest


def _for_each_tree(parent: dict[str, Any], name: str, trees: Trees) -> Array:
    values, _ = numbers([parent], name)
    if len(values) != trees.count:
        raise ValueError(f"{name!r} has {len(values)} values, but there are {trees.count} trees")
    return values


def _for_each_column(learner: dict[str, Any], name: str, features: int) -> list[str] | None:
    texts: list[str] = member(learner, name, list, [])
    if texts and (len(texts) != features or set(map(type, texts)) != {str}):
        raise ValueError(f"{name!r} must have a string for each of {features} columns")
    return texts or None


def _intercepts(text: str, objective: str, outputs: int) -> list[float]:
    scores = _as_float32(np.array(objectives.floats_in(text, "base_score")))
    if len(scores) not in (1, outputs):
        raise ValueError(f"base_score has {len(scores)} values for {outputs} outputs")
    return list(objectives.margins_of(objective, np.resize(scores, outputs)).tolist())


def _as_float32(values: Array) -> Array:
    with np.errstate(over="ignore"):
        return values.astype(np.float32).astype(np.float64)


def _by_round(trees: Trees, tree_outputs: Array, outputs: int) -> Trees:
    """A file has all of a round's trees for one output together."""
    if (np.bincount(tree_outputs, minlength=outputs) * outputs != trees.count).any():
        raise ValueError("its outputs have different numbers of trees")
    order = np.argsort(tree_outputs, kind="stable").reshape(outputs, -1).T.ravel()
    return trees if (np.diff(order) == 1).all() else trees.in_order(order)


def _parallel_trees(forest: dict[str, Any], tree_outputs: Array, outputs: int) -> int:
    stated = member(forest, "gbtree_model_param", dict)
    trees = count(stated.get("num_trees"), "num_trees", 0, LARGEST_INT32)
    if trees != len(tree_outputs):
        raise ValueError(f"num_trees is {trees}, but there are {len(tree_outputs)} trees")
    # Before version 1.6 it shows only in the order of the outputs.
    shown = str(max(1, int(np.argmax(tree_outputs > 0)))) if trees else "1"
    parallel = count(stated.get("num_parallel_tree", shown), "num_parallel_tree", 1, LARGEST_INT32)
    sizes = np.diff(numbers([forest], "iteration_indptr", [])[0])
    if trees % (parallel * outputs) or (sizes != parallel * outputs).any():
        raise ValueError(f"its rounds do not all have {parallel * outputs} trees")
    return parallel


def _read_trees(saved: list[Any]) -> Trees:
    for tree in saved:
        if member(member(tree, "tree_param", dict), "size_leaf_vector", str, "1") not in ("0", "1"):
            raise ValueError("vector leaves are not supported")
    left, sizes = numbers(saved, "left_children")
    starts = starts_of(sizes)

    def column(name: str) -> Array:
        values, own_sizes = numbers(saved, name)
        require_sizes(starts_of(own_sizes), np.diff(starts), repr(name))
        return values

    def indices(values: Array, name: str) -> Array:
        return whole(values, name, -1, LARGEST_INT32)

    is_split, conditions = left >= 0, _as_float32(column("split_conditions"))
    has_types = any("split_type" in tree for tree in saved)
    has_list = is_split & (has_types and column("split_type") != 0)
    bounds = np.where(is_split & ~has_list, conditions, 0).astype(np.float32)
    return Trees(
        starts,
        left=indices(left, "'left_children'"),
        right=indices(column("right_children"), "'right_children'"),
        feature=indices(np.where(is_split, column("split_indices"), -1), "'split_indices'"),
        number=positions_within(starts),
        test=has_list * LISTED_GO_RIGHT,
        missing_left=column("default_left") != 0,
        threshold=thresholds.from_float32_bounds(bounds),
        value=np.where(is_split, np.nan_to_num(_as_float32(column("base_weights"))), conditions),
        gain=_as_float32(column("loss_changes")),
        hessian=_as_float32(column("sum_hessian")),
        rows=np.zeros(len(left), np.int64),
        **_read_lists(saved, starts, has_list),
    )


def _read_lists(saved: list[Any], starts: Array, has_list: Array) -> dict[str, Array]:
    if not has_list.any():
        return {"list_starts": np.zeros(len(has_list) + 1, np.int64), "listed": np.empty(0, int)}
    codes, code_counts = numbers(saved, "categories")
    columns = [numbers(saved, f"categories_{name}") for name in ("nodes", "segments", "sizes")]
    if not columns[0][1] == columns[1][1] == columns[2][1]:
        raise ValueError("the arrays that place its categories differ in length")
    nodes, firsts, sizes = (
        whole(values, "the places of categories", 0, LARGEST_INT32).astype(np.int64)
        for values, _ in columns
    )
    tree = np.repeat(np.arange(len(saved)), columns[0][1])
    if (
        (nodes >= np.diff(starts)[tree]).any()
        or (firsts + sizes > np.array(code_counts)[tree]).any()
        or sizes.sum() > len(codes)
    ):
        raise ValueError("a list of categories is out of range")
    node_firsts, node_sizes = np.zeros((2, len(has_list)), np.int64)
    node_firsts[starts[tree] + nodes] = starts_of(code_counts)[tree] + firsts
    node_sizes[starts[tree] + nodes] = sizes
    if not node_sizes[has_list].all():
        raise ValueError("a categorical split has no categories")
    positions, list_starts = spans(node_firsts, node_sizes * has_list)
    listed = whole(codes[positions], "'categories'", 0, LARGEST_CATEGORY)
    return {"list_starts": list_starts, "listed": listed}
