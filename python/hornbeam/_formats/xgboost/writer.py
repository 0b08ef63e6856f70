"""From an XGBoostModel to the bytes of a file."""

from typing import Any

import numpy as np

from hornbeam._formats import thresholds
from hornbeam._formats.reading import LARGEST_INT32
from hornbeam._formats.trees import Trees, spans, starts_of
from hornbeam._formats.xgboost import documents, objectives
from hornbeam._formats.xgboost.categories import categories_document
from hornbeam._formats.xgboost.layout import file_order, file_trees
from hornbeam._formats.xgboost.model import XGBoostModel
from hornbeam._inputs._arrays import Array

_VERSION = [3, 4, 1]
# What the base score misses of an intercept goes into the leaves, unless it is mere rounding.
_ROUNDING = 1e-6


def base_scores(model: XGBoostModel) -> list[float]:
    margins = np.array(model.ensemble.intercepts)
    return list(objectives.base_scores_of(model.objective, margins).tolist())


def write(
    model: XGBoostModel, as_json: bool, trees: Trees | None = None, one_base_score: bool = False
) -> bytes:
    """`trees` stand in for those of the ensemble. XGBoost before 3.1 needs `one_base_score`."""
    ensemble = model.ensemble
    scores, intercepts = np.array(base_scores(model)), np.array(ensemble.intercepts)
    one_base_score &= ensemble.rounds > 0
    if one_base_score:
        scores[:] = scores[0]
    missed = intercepts - objectives.margins_of(model.objective, scores)
    missed[np.abs(missed) <= _ROUNDING * (1 + np.abs(intercepts))] = 0
    trees = file_trees(model, (trees or Trees.of(ensemble)).with_offsets(missed))
    per_round = model.parallel_trees * ensemble.outputs
    forest = {
        "cats": categories_document(model.categories, ensemble.features),
        "gbtree_model_param": _as_strings(
            num_parallel_tree=model.parallel_trees, num_trees=trees.count
        ),
        "iteration_indptr": list(range(0, trees.count + 1, per_round)),
        "tree_info": (file_order(model) % ensemble.outputs).tolist(),
        "trees": _encoded_trees(trees, ensemble.features, as_json),
    }
    classes = ensemble.outputs if model.objective.startswith("multi:") else 0
    base_score = objectives.float_list(scores[0] if one_base_score else scores)
    learner = {
        "attributes": dict(model.attributes),
        "feature_names": list(model.feature_names or ()),
        "feature_types": list(model.feature_types or ()),
        "gradient_booster": {"model": forest, "name": "gbtree"},
        "learner_model_param": _as_strings(
            base_score=base_score.strip("[]") if one_base_score else base_score,
            boost_from_average=int(model.boost_from_average),
            num_class=classes,
            num_feature=ensemble.features,
            num_target=1 if classes else ensemble.outputs,
        ),
        "objective": objectives.objective_document(
            model.objective, {**model.settings, "num_class": classes}
        ),
    }
    return documents.encode({"learner": learner, "version": _VERSION}, as_json)


def _as_strings(**values: Any) -> dict[str, str]:
    return {name: str(value) for name, value in values.items()}


def _encoded_trees(trees: Trees, features: int, as_json: bool) -> list[bytes]:
    if not trees.count:
        return []
    sizes = np.maximum.reduceat(trees.number, trees.starts[:-1]) + 1
    starts = starts_of(sizes)
    places = trees.by_node(starts[:-1]) + trees.number
    members = {
        name: documents.encode_parts(values, starts, as_json)
        for name, values in _node_arrays(trees, places, starts[-1]).items()
    }
    for name, (values, own_starts) in _list_arrays(trees, places).items():
        members[name] = documents.encode_parts(values, own_starts, as_json)
    members["id"] = [documents.encode(tree, as_json) for tree in range(trees.count)]
    shapes = list(zip(sizes.tolist(), np.diff(trees.starts).tolist(), strict=True))
    encoded = {
        (size, used): documents.encode(
            _as_strings(
                num_deleted=size - used, num_feature=features, num_nodes=size, size_leaf_vector=1
            ),
            as_json,
        )
        for size, used in set(shapes)
    }
    members["tree_param"] = [encoded[shape] for shape in shapes]
    return documents.encode_objects(members, as_json)


def _node_arrays(trees: Trees, places: Array, size: int) -> dict[str, Array]:
    """A file's pruned nodes leave gaps, which are written as deleted nodes."""

    def placed(values: Array, dtype: type, in_gaps: float = 0) -> Array:
        array: Array = np.full(size, in_gaps, dtype)
        with np.errstate(over="ignore"):
            array[places] = values
        return array

    is_split, (left, right) = trees.is_split, trees.children()
    parents = np.full(len(is_split), LARGEST_INT32)
    parents[left[is_split]] = parents[right[is_split]] = trees.number[is_split]
    bounds = thresholds.to_float32_bounds(np.where(trees.has_list, 0, trees.threshold))
    return {
        "base_weights": placed(trees.value, np.float32),
        "default_left": placed(trees.missing_left & is_split, np.uint8, 1),
        "left_children": placed(np.where(is_split, trees.number[left], -1), np.int32, -1),
        "loss_changes": placed(trees.gain, np.float32),
        "parents": placed(parents, np.int32),
        "right_children": placed(np.where(is_split, trees.number[right], -1), np.int32, -1),
        "split_conditions": placed(np.where(is_split, bounds, trees.value), np.float32),
        "split_indices": placed(trees.feature.clip(0), np.int32, LARGEST_INT32),
        "split_type": placed(trees.has_list, np.uint8),
        "sum_hessian": placed(trees.hessian, np.float32),
    }


def _list_arrays(trees: Trees, places: Array) -> dict[str, tuple[Array, Array]]:
    """Each with the starts of its trees."""
    nodes = np.flatnonzero(trees.has_list)
    nodes = nodes[np.argsort(places[nodes])]
    starts = trees.starts_among(trees.has_list)
    sizes = np.diff(trees.list_starts)[nodes]
    positions, firsts = spans(trees.list_starts[nodes], sizes)
    return {
        "categories": (trees.listed[positions], firsts[starts]),
        "categories_nodes": (trees.number[nodes], starts),
        "categories_segments": (
            firsts[:-1] - np.repeat(firsts[starts[:-1]], np.diff(starts)),
            starts,
        ),
        "categories_sizes": (sizes, starts),
    }
