"""A user's code, which mypy checks and nothing runs. An ignore that is not needed is an error."""

from pathlib import Path
from typing import Any, Literal, assert_type

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray

import hornbeam

X, y = np.zeros((10, 2)), np.zeros(10)

model = hornbeam.Classifier(
    n_estimators=np.int64(100),
    learning_rate=1,
    max_depth=None,
    categorical_features=["town", 3],
    monotone_constraints={"age": 1},
    interaction_constraints=[["age", "town"], [0, 1]],
    class_weight="balanced",
    eval_metric=["auc", lambda y, predicted: 0.0],
    checkpoint_path=Path("model"),
    random_state=np.random.default_rng(0),
).fit(X, y, eval_set=[(X, y)])
assert_type(model, hornbeam.Classifier)
assert_type(model.predict_proba(X), NDArray[np.float64])
assert_type(model.best_iteration_, int | None)
assert_type(model.max_depth, int | np.integer[Any] | Literal["auto"] | None)
assert_type(hornbeam.plot.importances(model, top=5), Axes)
model.max_leaves = 31
hornbeam.Regressor(objective="quantile", quantile=0.9)
hornbeam.Regressor(objective="quantile", quantile=np.linspace(0.1, 0.9, 3))
hornbeam.Ranker(ranking_depth=10).fit(X, y, qid=y)
hornbeam.GridSearchCV(model, {"max_depth": [3, 6]}).fit(X, y)

loaded = hornbeam.load_model("model")
if isinstance(loaded, hornbeam.Regressor):
    loaded.predict_interval(X, coverage=0.8)

hornbeam.Regressor(num_leaves=31)  # type: ignore[call-arg]
hornbeam.Regressor(class_weight="balanced")  # type: ignore[call-arg]
hornbeam.Regressor(n_estimators="many")  # type: ignore[arg-type]
hornbeam.Regressor(max_depth=2.5)  # type: ignore[arg-type]
model.max_leaves = "auto"  # type: ignore[assignment]
print(model.quantile)  # type: ignore[attr-defined]
