"""One cell of the matrix: a job, an interface, a shape of data and trees, and a machine's state."""

from dataclasses import dataclass, replace
from typing import Any

from bench.features.cases import RANKING_DEPTH, pseudo_huber
from bench.settings import Settings

INTERFACES = {
    "native": "native",
    "xgboost": "XGBoost drop-in",
    "lightgbm": "LightGBM drop-in",
    "command": "command line",
    "cpp": "C++",
    "dask": "Dask",
}
JOBS = {
    "fit": "fit",
    "cv": "cross-validation",
    "search": "search",
    "batch": "prediction",
    "row": "one-row prediction",
    "shap": "SHAP",
}
SERVING_JOBS = ("batch", "row", "shap")
EXTRAS = {
    "": "",
    "weights": "weights",
    "uniform": "sampled rows and columns",
    "by_node": "columns sampled by node",
    "gradient": "sampling by gradient",
    "monotone": "monotone constraint",
    "interaction": "interaction constraints",
    "auc": "watching AUC",
    "stopping": "early stopping",
    "dart": "DART",
}
ALWAYS_WATCHED = ("auc", "stopping")
DATA = {
    "dense": "dense",
    "sparse": "sparse",
    "categorical": "categorical",
    "missing": "80% missing",
}
CONTAINERS = {
    "C": "NumPy",
    "F": "column-major NumPy",
    "pandas": "pandas",
    "polars": "polars",
    "CSR": "CSR",
    "CSV": "CSV",
}
RANKING = ("ndcg", "map", "pairwise")
FOLDS = 3
TARGETS = 4

_OPTIONS: dict[str, dict[str, Any]] = {
    "huber": {"huber_delta": 1.0},
    "tweedie": {"tweedie_power": 1.5},
    "quantile": {"quantile": [0.9]},
    "three_quantiles": {"objective": "quantile", "quantile": [0.1, 0.5, 0.9]},
    "several_targets": {"objective": "squared_error"},
    "callable": {"objective": pseudo_huber},
    **{name: {"ranking_depth": RANKING_DEPTH} for name in RANKING},
    "by_node": {"colsample_bynode": 0.5},
    "gradient": {"sampling_method": "gradient", "subsample": 0.3},
    "auc": {"eval_metric": "auc"},
    "stopping": {"early_stopping_rounds": 10},
    "dart": {"drop_rate": 0.1},
}


@dataclass(frozen=True)
class Cell:
    id: str
    seed: int
    interface: str
    job: str
    objective: str
    extra: str
    rows: int  # Of the training set, or those that are predicted.
    features: int
    classes: int
    depth: int | None
    leaves: int | None
    rounds: int
    data: str
    container: str
    is_watched: bool  # Whether there is an evaluation set.
    threads: int
    instruction_set: str
    is_busy: bool  # Whether another process uses one of the cores.

    @property
    def serves(self) -> bool:
        return self.job in SERVING_JOBS

    @property
    def outputs(self) -> int:
        counts = {"softmax": self.classes, "three_quantiles": 3, "several_targets": TARGETS}
        return counts.get(self.objective, 1)

    @property
    def most_leaves(self) -> int:
        return self.leaves or 2**self.depth

    @property
    def settings(self) -> Settings:
        share = 0.7 if self.extra == "uniform" else 1.0
        return Settings(self.depth, self.leaves, share, share, self.rounds, n_jobs=self.threads)

    @property
    def options(self) -> dict[str, Any]:
        """In hornbeam's words, as bench.features.fits takes them."""
        options = {"objective": self.objective} | ({"eval_metric": None} if self.is_watched else {})
        if self.extra == "monotone":
            options["monotone_constraints"] = [1] + [0] * (self.features - 1)
        if self.extra == "interaction":
            columns, half = list(range(self.features)), self.features // 2
            options["interaction_constraints"] = [columns[:half], columns[half:]]
        return options | _OPTIONS.get(self.objective, {}) | _OPTIONS.get(self.extra, {})

    @property
    def grid(self) -> dict[str, list[Any]]:
        if self.interface == "command":  # It also tries the defaults, so the rounds stay fixed.
            return {"learning_rate": [0.05, 0.1, 0.2, 0.3]}
        return {"learning_rate": [0.1, 0.3], "n_estimators": [self.rounds // 2, self.rounds]}

    def tiny(self) -> "Cell":
        """The same calls, on next to no data."""
        return replace(
            self,
            rows=min(self.rows, 400),
            features=min(self.features, 20),
            classes=min(self.classes, 3),
            depth=self.depth and 2,
            leaves=self.leaves and 4,
            rounds=4,
        )

    @property
    def feature(self) -> str:
        objective = self.objective.replace("_", " ")
        if self.objective in ("logistic", "softmax"):
            objective = f"{self.classes} classes"
        elif self.objective in RANKING:
            objective += " ranking"
        is_plainly_watched = self.is_watched and self.extra not in ALWAYS_WATCHED
        return _listed(
            JOBS[self.job], objective, EXTRAS[self.extra], "evaluation set" * is_plainly_watched
        )

    @property
    def shape(self) -> str:
        return _listed(
            f"{self.rows:,} x {self.features:,} {DATA[self.data]}",
            CONTAINERS[self.container],
            f"{self.rounds} rounds of "
            + (f"{self.leaves:,} leaves" if self.leaves else f"depth {self.depth}"),
            "one thread" * (self.threads == 1),
            "AVX2" * (self.instruction_set == "avx2"),
            "a busy core" * self.is_busy,
        )

    def __str__(self) -> str:
        return f"{INTERFACES[self.interface]} {self.feature}; {self.shape}"


def _listed(*parts: str) -> str:
    return ", ".join(filter(None, parts))
