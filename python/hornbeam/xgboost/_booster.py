"""Booster: its state, and the methods that train and measure it."""

import json
import operator
import weakref
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np

from hornbeam._formats.xgboost import documents
from hornbeam.compat._plan import Reading
from hornbeam.xgboost import (
    _categories,
    _derivatives,
    _pickles,
    _predictions,
    _saved_config,
)
from hornbeam.xgboost._arguments import keywords_by_position
from hornbeam.xgboost._dmatrix import DMatrix, check_matrix
from hornbeam.xgboost._errors import XGBoostError, as_xgboost_errors
from hornbeam.xgboost._learner import Learner
from hornbeam.xgboost._trained_model import TrainedModel

Function = Callable[..., Any]
Evals = Sequence[tuple[DMatrix, str]]


def _noted(key: str, kind: type) -> Any:
    def read(self: "Booster") -> Any:
        if (text := self.attr(key)) is None:
            raise AttributeError(
                f"this booster has no `{key}`, as it was trained without early stopping"
            )
        return kind(text)

    return property(read, lambda self, value: self.set_attr(**{key: value}))


def _of_columns(field: str) -> Any:
    def read(self: "Booster") -> list[str] | None:
        return list(getattr(self._learner.columns, field) or ()) or None

    def write(self: "Booster", values: Sequence[str] | None) -> None:
        texts: Any = None if values is None else list(map(str, values)) or None
        if texts and (count := self.num_features()) and len(texts) != count:
            raise XGBoostError(f"there are {len(texts)} feature {field} for {count} features")
        self._learner.columns = replace(self._learner.columns, **{field: texts})

    return property(read, write)


def check_evals(evals: Evals) -> None:
    for data, name in evals:
        check_matrix(data)
        if not isinstance(name, str):
            raise TypeError(f"the name of a set must be a string, got {type(name).__name__}")


class Booster(TrainedModel):
    """A model and its parameters. `model_file` is a path, the bytes of a model, or a booster to
    copy. The sets in `cache` name the features, and are quick to measure round after round."""

    best_iteration = _noted("best_iteration", int)
    best_score = _noted("best_score", float)
    feature_names = _of_columns("names")
    feature_types = _of_columns("types")

    def __init__(
        self, params: Any = None, cache: Sequence[DMatrix] | None = None, model_file: Any = None
    ) -> None:
        self._learner = Learner()
        if isinstance(model_file, Booster):
            vars(self).update(vars(model_file), _learner=model_file._learner.copy())
        elif model_file is not None:
            self.load_model(model_file)
        for data in cache or ():
            check_matrix(data)
            self._learner.meet(data)
        self._cache = weakref.WeakSet(cache or ())
        self.set_param(params or {})

    def __getstate__(self) -> dict[str, Any]:
        own = ("_learner", "_cache", "_server")
        with as_xgboost_errors:
            state = _pickles.state_of(self._learner)
        return {name: value for name, value in vars(self).items() if name not in own} | state

    def __setstate__(self, state: dict[str, Any]) -> None:
        with as_xgboost_errors:
            self._learner, rest = _pickles.restore(state)
        vars(self).update(rest, _cache=weakref.WeakSet())

    def copy(self) -> "Booster":
        return Booster(model_file=self)

    __copy__ = copy

    def __deepcopy__(self, _: Any) -> "Booster":
        return self.copy()

    def __getitem__(self, val: Any) -> "Booster":
        """A booster with the same intercept and some of the rounds."""
        rounds = _chosen_rounds(val, self.num_boosted_rounds())
        part = self.copy()
        part._learner.forest.replace_trees(self._learner.model().sliced(rounds).ensemble)
        part.set_attr(best_iteration=None, best_score=None)
        return part

    def __iter__(self) -> Iterator["Booster"]:
        return (self[index] for index in range(self.num_boosted_rounds()))

    def num_features(self) -> int:
        return self._learner.columns.count

    @property
    def best_ntree_limit(self) -> int:
        """For `predict(ntree_limit=...)`, in older scripts."""
        rounds = getattr(self, "best_iteration", self.num_boosted_rounds() - 1) + 1
        return rounds * self._learner.parallel_trees

    def get_categories(self, export_to_arrow: bool = False) -> _categories.Categories:
        columns = self._learner.columns
        return _categories.describe(columns.categories, columns.names, columns.count)

    def attr(self, key: str) -> str | None:
        return self._learner.attributes.get(key)

    def attributes(self) -> dict[str, str]:
        return dict(sorted(self._learner.attributes.items()))

    def set_attr(self, **kwargs: Any) -> None:
        """Note texts that are saved with the model. None deletes one."""
        for key, value in kwargs.items():
            if value is None:
                self._learner.attributes.pop(key, None)
            else:
                self._learner.attributes[key] = str(value)

    def set_param(self, params: Any, value: Any = None) -> None:
        """Take a mapping, a list of pairs, or a name and a value."""
        with as_xgboost_errors:
            self._learner.set_params({params: value} if isinstance(params, str) else params)

    def save_config(self) -> str:
        with as_xgboost_errors:
            config = _saved_config.document(self._learner)
        return json.dumps(config, separators=(",", ":"), sort_keys=True)

    def load_config(self, config: str) -> None:
        with as_xgboost_errors:
            _saved_config.read(self._learner, documents.parse(config.encode()))

    def update(self, dtrain: DMatrix, iteration: int, fobj: Function | None = None) -> None:
        """Add a round. `fobj(margins, dtrain)` may give its gradients and hessians."""
        check_matrix(dtrain)
        self._add_round(dtrain, iteration, fobj, 1)

    @keywords_by_position
    def boost(
        self,
        dtrain: DMatrix,
        iteration: int,
        *,
        grad: Any = None,
        hess: Any = None,
        fobj: Function | None = None,
    ) -> None:
        """Add a round from these derivatives, or from those of `fobj`."""
        if hess is None and np.ndim(iteration):  # Older versions took no iteration.
            grad, hess = iteration, grad
        if (grad is None) != (hess is None) or (grad is None) == (fobj is None):
            raise ValueError("pass either `fobj`, or both `grad` and `hess`")
        self.update(dtrain, iteration, fobj or (lambda *_: (grad, hess)))

    def _add_round(self, data: DMatrix, iteration: int, obj: Function | None, planned: int) -> None:
        learner, forest, derivatives = self._learner, self._learner.forest, None
        with as_xgboost_errors:
            learner.aim(data, obj is not None)
        if obj is not None:
            margins = _predictions.finished(learner, forest.scores_to_learn_from(), True, False)
            grad, hess = _derivatives.call(obj, iteration, margins, data)
            derivatives = (
                _derivatives.by_row(grad, len(margins), "grad"),
                _derivatives.by_row(hess, len(margins), "hess"),
            )
        size = learner.parallel_trees
        with as_xgboost_errors:
            for left in range(planned * size, (planned - 1) * size, -1):
                if derivatives is None:
                    forest.step(left)
                else:
                    forest.step_with(*derivatives, left)

    def reset(self) -> Self:
        """Let go of the training data."""
        self._learner.finish()
        return self

    def eval(self, data: DMatrix, name: str = "eval", iteration: int = 0) -> str:
        return self.eval_set([(data, name)], iteration)

    def eval_set(
        self,
        evals: Evals,
        iteration: int = 0,
        feval: Function | None = None,
        output_margin: bool = True,
    ) -> str:
        """Return a line such as "[0]\\ttest-rmse:0.25"."""
        check_evals(evals)
        self._learner.watch(data for data, _ in evals if data in self._cache)
        built_in = self._readings(evals, None, output_margin)
        fields = [f"{name}-{each.name}:{each.value:.17f}" for name, each in built_in]
        if feval is not None:
            custom = self._custom_readings(evals, feval, output_margin)
            fields += [f"{name}-{each.name}:{each.value:f}" for name, each in custom]
        return "\t".join([f"[{iteration}]", *fields])

    def _readings(
        self, evals: Evals, feval: Function | None, output_margin: bool
    ) -> list[tuple[str, Reading]]:
        with as_xgboost_errors:
            found = [(name, each) for data, name in evals for each in self._learner.readings(data)]
        return (
            found if feval is None else found + self._custom_readings(evals, feval, output_margin)
        )

    def _custom_readings(
        self, evals: Evals, feval: Function, output_margin: bool
    ) -> list[tuple[str, Reading]]:
        found = []
        for data, set_name in evals:
            answer = feval(self.predict(data, output_margin=output_margin), data)
            for name, value in answer if isinstance(answer, list) else [answer]:
                # XGBoost keeps six decimals, and stops early by those.
                found.append((set_name, Reading(str(name), round(float(value), 6), False)))
        return found


def _chosen_rounds(index: Any, rounds: int) -> range:
    """An end of zero means all."""
    if isinstance(index, tuple):
        raise ValueError(f"a booster takes one index or slice, of rounds; got {index}")
    if not isinstance(index, slice):
        index = slice(None) if index is ... else slice(index, operator.index(index) + 1)
    first, end = (0 if each in (None, ...) else each for each in (index.start, index.stop))
    if (end or rounds) > rounds:
        raise IndexError(f"round {end - 1} is past the end of a booster of {rounds} rounds")
    chosen = range(first, end or rounds, index.step or 1)
    if first < 0 or chosen.step < 0 or not chosen:
        raise XGBoostError(f"{index} must choose at least one round, and have no negative number")
    return chosen


def booster_of(model: Any, error: type[Exception]) -> Booster:
    booster = model.get_booster() if hasattr(model, "get_booster") else model
    if not isinstance(booster, Booster):
        raise error(f"expected a Booster or an XGBModel; got {type(model).__name__}")
    return booster
