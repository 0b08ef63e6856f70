"""approx_contribs: each split on a row's path credits its feature with the change in the mean."""

from typing import Any

import numpy as np

from hornbeam import _core
from hornbeam._inputs._arrays import Array, Floats
from hornbeam._predicting._answers import Answers, read_margins, score_shape


def path_credits(answers: Answers) -> Floats:
    """Saabas's values, in the shape of SHAP values."""
    from scipy import sparse  # type: ignore[import-untyped]

    ensemble, rows = answers.ensemble, answers.rows
    roots = np.array(ensemble.tree_starts[:-1], np.intp)
    credits = _credits_along_paths(ensemble, roots)
    reached = (answers.leaves() + roots).reshape(-1)
    stored = (np.ones(len(reached)), reached, np.arange(rows + 1) * len(roots))
    visits = sparse.csr_array(stored, shape=(rows, credits.shape[0]))
    shape = score_shape(rows, ensemble.outputs)
    values: Floats = (visits @ credits).toarray().reshape(*shape, ensemble.features + 1)
    margins = read_margins(answers.base_margin, rows, ensemble.outputs)
    values[..., -1] += np.squeeze(ensemble.intercepts) if margins is None else margins
    return values


def _credits_along_paths(ensemble: _core.Ensemble, roots: Array) -> Any:
    """A sparse matrix by node, and then by output and feature. A root's mean goes to the bias."""
    from scipy import sparse

    nodes, width = ensemble.node_arrays(), ensemble.features + 1
    feature, left, cover = nodes["feature"], nodes["left"], nodes["hessian"]
    count = len(feature)
    first_node = np.repeat(roots, np.diff(ensemble.tree_starts))
    levels, level = [], roots
    while len(splits := level[feature[level] >= 0]):
        levels.append((splits, children := (first_node + left)[splits] + np.array([[0], [1]])))
        level = children.reshape(-1)
    mean, parent = ensemble.node_values(), np.full(count, -1)
    for splits, children in reversed(levels):
        weights = cover[children] + np.finfo(float).tiny
        mean[splits] = np.average(mean[children], axis=0, weights=weights)
        parent[children] = splits
    is_root, below = parent < 0, np.flatnonzero(parent >= 0)
    output = (np.cumsum(is_root) - 1) % ensemble.outputs
    column = output * width + np.where(is_root, width - 1, feature[parent])
    change = mean - np.where(is_root, 0, mean[parent])
    shape = (count, ensemble.outputs * width)
    own = total = sparse.csr_array((change, (np.arange(count), column)), shape=shape)
    up = sparse.csr_array((np.ones(len(below)), (below, parent[below])), shape=(count, count))
    for _ in levels:
        total = own + up @ total
    return total
