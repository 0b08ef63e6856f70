"""A booster while it has data to train on."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from hornbeam._formats import lightgbm as formats
from hornbeam._formats.lightgbm import LightGBMModel
from hornbeam._inputs._arrays import Floats
from hornbeam.compat._forest import Forest
from hornbeam.compat._plan import Plan
from hornbeam.compat._rows import Rows
from hornbeam.lightgbm import _file_facts, _objectives, _parameters, _spellings
from hornbeam.lightgbm._dataset import Dataset
from hornbeam.lightgbm._features import Categories, Layout
from hornbeam.lightgbm._messages import LightGBMError, engine_errors, log_info
from hornbeam.lightgbm._results import EvalResult

Objective = Callable[[Floats, Dataset], tuple[Any, Any]]
Metric = Callable[[Floats, Dataset], Any]
Metrics = Metric | Iterable[Metric | None] | None

_FIXED = ("num_class", "boosting")
_SHARES = ("subsample", "positive_subsample", "colsample_bytree", "colsample_bynode")
_SHAPE_LEARNING = _objectives.NAMES | {"interaction_constraints", "use_missing", "zero_as_missing"}


class Session:
    """LightGBM discards a round that finds no split, unless it is the first. The engine keeps it,
    with leaves of zero, so that the next draws other samples. The model leaves it out."""

    def __init__(self, params: dict[str, Any], training: Dataset) -> None:
        with engine_errors:
            self.params = _parameters.canonical(params)
        self.training = training
        self.valid_sets: list[Dataset] = []
        self._watched: list[Dataset] = []
        self._forest = Forest()
        self._init_rounds: int | None = None  # Those of an init_model.
        self._earlier_categories: Categories | None = None
        self._shrinkages: list[float] = []  # By tree of the model.
        self._empty_rounds: set[int] = set()
        self._model: LightGBMModel | None = None
        self._plan: Plan | None = None
        self._stalled_plan: Plan | None = None  # Every further round of it would find no split.
        self._planned_rows: Rows | None = None
        self._rows: dict[Dataset, tuple[int, Layout, Rows]] = {}
        self._versions: list[int] | None = None  # Of the sets when it was last aimed.
        self._prepare()
        for note in _parameters.notes(self.params):
            self._note(note)

    @property
    def rounds(self) -> int:
        return self._forest.rounds - len(self._empty_rounds)

    def continue_from(self, model: LightGBMModel) -> None:
        """Its scores replace any init_score."""
        if model.average_output != (self.params.get("boosting") == "rf"):
            raise LightGBMError("only a random forest can be continued as one, and only as one")
        if model.zero_as_missing and not self.layout.zero_as_missing:
            model = formats.read(formats.write(model))  # Then each split says so itself.
        elif self.layout.zero_as_missing and not model.zero_as_missing and model.nan_features:
            raise LightGBMError("a model that tells NaN from 0 cannot go on with zero_as_missing")
        self._init_rounds, self._rows = model.ensemble.rounds, {}
        self._earlier_categories = model.pandas_categorical
        self.replace_model(model)
        self._prepare()

    def replace_model(self, model: LightGBMModel) -> None:
        self._shrinkages = model.every_shrinkage()
        self._forest.replace_trees(model.ensemble)
        self._empty_rounds, self._model, self._versions = set(), None, None
        self._stalled_plan = None

    def replace_training(self, training: Dataset) -> None:
        if training is not self.training:
            if self.training not in self.valid_sets and self.training in self._watched:
                self._watched.remove(self.training)
            self._earlier_categories = self.layout.categories
            self.training, self._versions = training.construct(), None
            self._prepare()

    def watch(self, dataset: Dataset) -> None:
        if dataset not in self._watched:
            self._watched.append(dataset.construct())
            self._versions = None

    def change(self, changes: dict[str, Any]) -> None:
        """A change that is refused leaves everything as it was."""
        with engine_errors:
            typed = _parameters.canonical(changes)
        old = _parameters.DEFAULTS | self.params
        changed = {name for name, value in typed.items() if value != old.get(name)}
        if fixed := changed.intersection(_FIXED):
            raise LightGBMError(f"{min(fixed)} is fixed once training has begun")
        if changed:
            params = self.params | typed
            plan = self._plan_for(params, keeps_learning=changed.isdisjoint(_SHAPE_LEARNING))
            self.params, self._plan, self._versions, self._model = params, plan, None, None

    def step(self, objective: Objective | None, rounds_left: int) -> bool:
        """Whether the round found a split."""
        if objective is None and self.objective is None:
            raise LightGBMError("this Booster has no built-in objective: pass fobj to update")
        if objective is not None and self.objective is not None:
            metrics = self.params.get("metric") or self.objective
            self.change({"objective": "custom", "metric": metrics})
        forest = self.aimed()
        if objective is None and self._stalled_plan is self._plan:
            return False
        shrinkages = self._next_shrinkages()
        self._model = None
        if objective is None:
            with engine_errors:
                forest.step(rounds_left)
        else:
            scores = forest.scores_to_learn_from()
            gradients, hessians = _derivatives(*objective(scores, self.training), scores.shape)
            with engine_errors:
                forest.step_with(gradients, hessians, rounds_left)
        splits = forest.last_round_splits()
        is_forest = self.params.get("boosting") == "rf"
        if forest.rounds == 1 and not (is_forest or self.params.get("boost_from_average", True)):
            self._average_unsplit_trees()
        if splits or self.rounds == 1 or is_forest:
            self._shrinkages += shrinkages
            return splits
        self._discard_round()
        return False

    def evaluate(self, dataset: Dataset, name: str, functions: Metrics) -> list[EvalResult]:
        self.watch(dataset)
        forest, position = self.aimed(), self._watched.index(dataset)
        with engine_errors:
            readings = forest.watched_readings(position)
        results = [
            EvalResult(name, own, np.float64(value), rises) for own, value, rises in readings
        ]
        for function in filter(None, [functions] if callable(functions) else functions or ()):
            scores = forest.watched_scores(position)
            if self.objective is not None:
                scores = _objectives.respond(self.objective, self._settings, scores)
            answer = function(scores, dataset)
            for own in answer if isinstance(answer, list) else [answer]:
                results.append(EvalResult(name, own[0], own[1], own[2]))
        return results

    def pause(self) -> None:
        """The engine lets go of its memory. Training can go on."""
        self._forest.finish()
        self._versions = None

    def model(self) -> LightGBMModel:
        if self._model is not None:
            return self._model
        ensemble = self._forest.ensemble or self.aimed().ensemble
        assert ensemble is not None
        if self._empty_rounds:
            ensemble = ensemble.with_rounds(sorted({*range(ensemble.rounds)} - self._empty_rounds))
        if not ensemble.rounds:
            ensemble = ensemble.with_values(ensemble.node_values(), [0] * ensemble.outputs)
        ranges, nan_features = _file_facts.ranges(self._rows_of(self.training))
        self._model = LightGBMModel(
            ensemble,
            self.objective,
            self._settings,
            self.layout.names,
            ranges,
            average_output=self.params.get("boosting") == "rf",
            zero_as_missing=self.layout.zero_as_missing,
            nan_features=nan_features,
            shrinkages=tuple(self._shrinkages),
            monotone_constraints=self.params.get("monotone_constraints", ()),
            parameters=_file_facts.parameter_texts(self.params, self.layout.categorical),
            pandas_categorical=self.layout.categories,
        )
        return self._model

    def aimed(self) -> Forest:
        versions = [dataset.version for dataset in (self.training, *self._watched)]
        if versions != self._versions:
            plan, training = self._prepare()
            watched = list(map(self._rows_of, self._watched))
            with engine_errors:
                self._forest.aim(plan, training, watched)
            self._versions = versions
        return self._forest

    def _prepare(self) -> tuple[Plan, Rows]:
        training, own = self.training, _parameters.DEFAULTS | self.params
        self.objective = _spellings.objective_name(self.params)
        if training.position is not None and _spellings.ranks(self.params):
            raise LightGBMError("position is not supported: hornbeam does not model position bias")
        self.layout = Layout(
            training._names,
            _extended(self._earlier_categories, training.pandas_categorical),
            training._categorical(),
            own["zero_as_missing"] and own["use_missing"],
        )
        rows = self._rows_of(training)
        if self._plan is None or rows is not self._planned_rows:
            self._plan, self._planned_rows = self._plan_for(self.params, False), rows
        self._settings = _objectives.settings(self.params)
        return self._plan, rows

    def _plan_for(self, params: dict[str, Any], keeps_learning: bool) -> Plan:
        learning = self._plan.learning if self._plan and keeps_learning else None
        is_custom = _spellings.objective_name(params) is None
        rows = self._rows_of(self.training)
        with engine_errors:
            plan = _parameters.plan(params, rows, is_custom, learning)
        return replace(plan, values={**plan.values, "first_dropped_round": self._init_rounds or 0})

    def _rows_of(self, dataset: Dataset) -> Rows:
        known = self._rows.get(dataset)
        if known is None or known[:2] != (dataset.version, self.layout):
            rows = dataset._rows(self.layout)
            rows = rows if self._init_rounds is None else replace(rows, margins=None)
            known = self._rows[dataset] = dataset.version, self.layout, rows
        return known[2]

    def _discard_round(self) -> None:
        if not self._empty_rounds:
            self._note("No more leaves meet the split requirements, so the round added no tree")
        self._empty_rounds.add(self._forest.rounds - 1)
        assert self._plan is not None
        values = self._plan.values
        if not values.get("drop_rate") and all(values.get(name, 1) == 1 for name in _SHARES):
            self._stalled_plan = self._plan

    def _average_unsplit_trees(self) -> None:
        """A first tree with no split holds the intercept, even without boost_from_average."""
        first, rows = self._forest.ensemble, self._rows_of(self.training)
        assert first is not None
        is_unsplit = np.diff(first.tree_starts) == 1
        if not is_unsplit.any():
            return
        averaged = Forest()
        with engine_errors:
            averaged.aim(self._plan_for(self.params | {"boost_from_average": True}, False), rows)
        assert averaged.ensemble is not None
        values = first.node_values()
        values[first.tree_starts[:-1]] += np.where(is_unsplit, averaged.ensemble.intercepts, 0)
        self._forest.replace_trees(first.with_values(values, first.intercepts))
        self._versions = None

    def _next_shrinkages(self) -> list[float]:
        """LightGBM records 1 for a tree that holds the intercept, and refit relies on that."""
        assert self._plan is not None
        rate = self._plan.values["learning_rate"]
        if self._shrinkages:
            return [rate] * (len(self._shrinkages) // self.rounds)
        start = self._forest.ensemble
        assert start is not None
        return [1.0 if abs(intercept) > 1e-15 else rate for intercept in start.intercepts]

    def _note(self, message: str) -> None:
        if self.params.get("verbosity", 1) >= 0:
            log_info(f"[LightGBM] [Warning] {message}")


def _extended(earlier: Categories | None, own: Categories | None) -> Categories | None:
    """Earlier trees keep the meaning of their codes."""
    if earlier is None or own is None or len(earlier) != len(own):
        return earlier if own is None else own
    return [list(dict.fromkeys([*old, *new])) for old, new in zip(earlier, own, strict=True)]


def _derivatives(gradients: Any, hessians: Any, shape: tuple[int, ...]) -> tuple[Floats, Floats]:
    """Flat ones for several classes go class by class."""
    gradients, hessians = np.asarray(gradients, np.float64), np.asarray(hessians, np.float64)
    if not gradients.size == hessians.size == np.prod(shape):
        raise ValueError(
            f"the objective gave {gradients.size} gradients and {hessians.size} hessians "
            f"for scores of shape {shape}"
        )
    return gradients.reshape(shape, order="F"), hessians.reshape(shape, order="F")
