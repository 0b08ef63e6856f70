"""Models with other leaves, or with their rounds in another order."""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from hornbeam._formats.lightgbm import LightGBMModel, leaf_node
from hornbeam._inputs._arrays import Array, Floats
from hornbeam._predicting._answers import score_shape
from hornbeam.lightgbm._inspection import leaf_factor
from hornbeam.lightgbm._parameters import DEFAULTS


def with_leaves(model: LightGBMModel, values: Floats) -> LightGBMModel:
    return replace(model, ensemble=model.ensemble.with_values(values, model.ensemble.intercepts))


class LeafEdits:
    """Scripts read and set leaves one by one, and a new ensemble for each would be too slow."""

    def __init__(self, model: LightGBMModel) -> None:
        self.model, self.values, self.are_pending = model, model.ensemble.node_values(), False

    def get(self, tree: int, leaf: int) -> float:
        return float(self.values[leaf_node(self.model, tree, leaf)] * leaf_factor(self.model))

    def set(self, tree: int, leaf: int, value: float) -> None:
        if not math.isfinite(value):
            raise ValueError(f"a leaf's value must be finite; got {value}")
        self.values[leaf_node(self.model, tree, leaf)] = value / leaf_factor(self.model)
        self.are_pending = True


def shuffled(model: LightGBMModel, first: int, end: int) -> LightGBMModel:
    """In LightGBM's order, which comes from a linear congruential generator with a fixed seed."""
    rounds, outputs = model.ensemble.rounds, model.ensemble.outputs
    end = min(end, rounds) if end > 0 else rounds
    order, state = list(range(rounds)), 17
    for place in range(max(first, 0), end - 1):
        state = (214013 * state + 2531011) % 2**32
        other = place + 1 + (state >> 16 & 0x7FFF) % (end - place - 1)
        order[place], order[other] = order[other], order[place]
    shrinkages = np.reshape(model.every_shrinkage(), (rounds, outputs))[order].ravel().tolist()
    return replace(model, ensemble=model.ensemble.with_rounds(order), shrinkages=shrinkages)


def refitted(
    model: LightGBMModel,
    leaves: Array,
    margins: Floats | None,
    derivatives_at: Callable[[Floats], tuple[Floats, Floats]],
    params: Mapping[str, Any],
) -> LightGBMModel:
    """Round by round, each leaf moves towards the step that the new rows in it would take.

    `leaves` has each row's node in each tree, and `params` are canonical.
    """
    own, ensemble = DEFAULTS | dict(params), model.ensemble
    rows, outputs, starts = len(leaves), ensemble.outputs, ensemble.tree_starts
    nodes, shrinkages = ensemble.node_arrays(), model.every_shrinkage()
    values, decay = nodes["value"], own["refit_decay_rate"]
    scores = np.zeros((rows, outputs)) if margins is None else margins.reshape(rows, -1).copy()
    for first_tree in range(0, len(starts) - 1, outputs):
        derivatives = derivatives_at(scores.reshape(score_shape(rows, outputs)))
        for output, tree in enumerate(range(first_tree, first_tree + outputs)):
            places, reached = slice(starts[tree], starts[tree + 1]), leaves[:, tree]
            old = values[places]
            gradient, hessian = (
                np.bincount(reached, each.reshape(rows, outputs)[:, output], len(old))
                for each in derivatives
            )
            new = decay * old + (1 - decay) * shrinkages[tree] * _steps(gradient, hessian, own)
            values[places] = np.where(nodes["feature"][places] < 0, new, old)
            scores[:, output] += new[reached]
    return with_leaves(model, values)


def _steps(gradient: Array, hessian: Array, params: Mapping[str, Any]) -> Array:
    pull = gradient - np.clip(gradient, -params["lambda_l1"], params["lambda_l1"])
    limit = params["max_delta_step"] if params["max_delta_step"] > 0 else np.inf
    return np.asarray(np.clip(-pull / (hessian + 1e-15 + params["lambda_l2"]), -limit, limit))
