"""The arguments of an estimator's fit, as train takes them."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
from sklearn.utils.class_weight import compute_sample_weight

from hornbeam._inputs._arrays import Floats
from hornbeam.lightgbm._dataset import Dataset
from hornbeam.lightgbm._messages import LGBMDeprecationWarning, warn_the_caller


class LabelsFirst:
    """Lets f(y_true, y_pred[, weight[, group]]) be called as f(preds, dataset)."""

    def __init__(self, func: Callable[..., Any], kind: str) -> None:
        self.func = func
        self._count = len(inspect.signature(func).parameters)
        if self._count not in (2, 3, 4):
            raise TypeError(
                f"a custom {kind} must take (y_true, y_pred[, weight[, group]]); this one takes "
                f"{self._count} arguments"
            )

    def __call__(self, preds: Floats, dataset: Dataset) -> Any:
        offered = (dataset.get_label(), preds, dataset.get_weight(), dataset.get_group())
        return self.func(*offered[: self._count])


def checked_weights(sample_weight: Any, rows: int) -> Any:
    """As scikit-learn takes them: one for each row, or one number for all."""
    if isinstance(sample_weight, Real):
        return np.full(rows, sample_weight)
    if (shape := np.asarray(sample_weight).shape) != (rows,):
        raise ValueError(f"sample_weight has shape {shape}, but there are {rows} rows")
    return sample_weight


def weights(y: Any, sample_weight: Any, class_weight: Any) -> Any:
    """`y` has the user's own labels, which are the keys of a `class_weight`."""
    if class_weight is None:
        return sample_weight
    by_class = compute_sample_weight(class_weight, np.ravel(y))
    if sample_weight is None or np.size(sample_weight) == 0:
        return by_class
    return by_class * np.asarray(sample_weight)


def evaluation_pairs(eval_set: Any, eval_X: Any, eval_y: Any) -> list[tuple[Any, Any]]:
    if eval_set is not None:
        message = "The argument 'eval_set' is deprecated, use 'eval_X' and 'eval_y' instead."
        warn_the_caller(message, LGBMDeprecationWarning)
        if eval_X is not None or eval_y is not None:
            raise ValueError("eval_set is given together with eval_X or eval_y: drop eval_set")
        return [(X, y) for X, y in ([eval_set] if isinstance(eval_set, tuple) else eval_set)]
    if (eval_X is None) != (eval_y is None):
        raise ValueError("eval_X and eval_y go together, and one of them is None")
    counts = [len(side) if isinstance(side, tuple) else None for side in (eval_X, eval_y)]
    if counts[0] != counts[1]:
        raise ValueError(
            "eval_X and eval_y do not pair up: pass one set in each, or two equally long tuples"
        )
    if counts[0] is not None:
        return list(zip(eval_X, eval_y, strict=True))
    return [] if eval_X is None else [(eval_X, eval_y)]


@dataclass
class PerSet:
    """Each is a list with an item for each evaluation set, a dictionary by index, or None."""

    eval_sample_weight: Any
    eval_class_weight: Any
    eval_init_score: Any
    eval_group: Any

    def check(self, sets: int) -> None:
        if sets and self.eval_group is not None and len(self.eval_group) != sets:
            raise ValueError(
                f"eval_group has {len(self.eval_group)} items for {sets} validation sets"
            )

    def fields(self, index: int, y: Any) -> dict[str, Any]:
        own = {name: _item(name, items, index) for name, items in vars(self).items()}
        return {
            "weight": weights(y, own["eval_sample_weight"], own["eval_class_weight"]),
            "init_score": own["eval_init_score"],
            "group": own["eval_group"],
        }


def _item(name: str, items: Any, index: int) -> Any:
    if isinstance(items, list):
        items = dict(enumerate(items))
    if not isinstance(items, dict | None):
        raise TypeError(
            f"{name} must be a list, or a dictionary by index; got {type(items).__name__}"
        )
    return (items or {}).get(index)
