"""One module a library, each with a `routes(task, options, settings)` as in bench.libraries.

A route starts from the container that the user holds, so conversions are part of its time. An
"eval_metric" among the options has the held-out rows watched; None is the objective's own.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from bench.libraries import Predictor, Unavailable
from bench.tasks import Part, Task, text_columns

Options = dict[str, Any]
# For each of hornbeam's parameters, a peer's name for it, or a function from its value to the
# peer's parameters.
Dictionary = dict[str, str | Callable[[Any], Options]]

LACKS_FEATURE = "-"


def translate(options: Options, objectives: dict[str, Any], dictionary: Dictionary) -> Options:
    """A callable objective stays as it is."""
    rest = dict(options)
    objective = rest.pop("objective")
    if not (callable(objective) or objective in objectives) or rest.keys() - dictionary.keys():
        raise Unavailable(LACKS_FEATURE)
    translated = {"objective": objectives.get(objective, objective)}
    for name, value in rest.items():
        entry = dictionary[name]
        translated |= entry(value) if callable(entry) else {entry: value}
    return translated


def classes_of(task: Task, options: Options) -> int:
    return int(task.train.y.max()) + 1 if options["objective"] == "softmax" else 2


def fit_on_categories(fit: Callable[[Part], Predictor], train: Part) -> Predictor:
    """Turns strings into categories, for a library that takes only those."""
    strings = [name for name in text_columns(train.X) if train.X[name].dtype != "category"]
    if not strings:
        return fit(train)
    X = train.X.astype(dict.fromkeys(strings, "category"))
    predict = fit(replace(train, X=X))

    def recode(column: Any) -> Any:
        return column.astype("category").cat.set_categories(X[column.name].cat.categories)

    return lambda rows: predict(rows.assign(**{name: recode(rows[name]) for name in strings}))


def outputs(train: Part, options: Options) -> list[tuple[np.ndarray, float | None]]:
    """The targets and quantile of each model, for a library whose models have one output."""
    targets = train.y.reshape(len(train.y), -1).T
    return [(y, level) for y in targets for level in options.get("quantile", [None])]


def side_by_side(predictors: list[Predictor]) -> Predictor:
    return lambda X: np.column_stack([predict(X) for predict in predictors]).squeeze()
