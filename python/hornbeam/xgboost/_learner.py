"""A booster's state: its parameters, its trees, and the sets that it trains on and watches."""

import copy
import warnings
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from hornbeam import _core
from hornbeam._formats import xgboost as formats
from hornbeam._formats.xgboost import XGBoostModel
from hornbeam._formats.xgboost.categories import fit_a_file
from hornbeam._formats.xgboost.objectives import margins_of, read_objective
from hornbeam._inputs._arrays import Array, Floats
from hornbeam._inputs._peer_matrix import Matrix
from hornbeam.compat._forest import Forest, measure
from hornbeam.compat._matrix_answers import raw_scores
from hornbeam.compat._plan import Learning, Reading
from hornbeam.compat._rows import Rows
from hornbeam.xgboost import _inputs, _objectives, _parameters
from hornbeam.xgboost._columns import Columns
from hornbeam.xgboost._dmatrix import DMatrix
from hornbeam.xgboost._errors import XGBoostError
from hornbeam.xgboost.config import settings


class _Session:
    """The sets that the forest is aimed at."""

    def __init__(self, columns: Columns, sets: list[DMatrix], is_custom: bool) -> None:
        self.sources = [data._rows for data in sets]  # The training set's is first.
        self.training, *self.watched = [_labelled(columns.rows_of(data)) for data in sets]
        self.is_custom = is_custom
        self.learning: Learning | None = None  # None if the objective or a metric has changed.
        self.follows_params = False


class Learner:
    """Rounds here are XGBoost's. Of its attributes, only `attributes` is changed in place."""

    def __init__(self) -> None:
        self.params: dict[str, Any] = {}  # Canonical, and only what was given.
        self.columns = Columns()
        self.attributes: dict[str, str] = {}
        self.forest = Forest()
        self.parallel_trees = 1  # Of the trees so far, whatever the parameters now say.
        self.targets = 1
        self._prediction_params: dict[int, _core.Params] = {}  # By the global number of threads.
        self._is_custom = False
        self._trained_metrics: list[str] = []
        self._session: _Session | None = None
        self._watched: list[DMatrix] = []
        self._rounded: tuple[_core.Ensemble, Forest] | None = None  # With what it was made from.

    def copy(self) -> "Learner":
        other = copy.copy(self)
        other.attributes, other.forest = dict(self.attributes), Forest(self.forest.ensemble)
        other._session, other._watched = None, []
        return other

    def param(self, name: str) -> Any:
        return self.params.get(name, _parameters.DEFAULTS[name])

    def metric_names(self) -> list[str]:
        """The objective's own counts once it has been trained with."""
        return list(self.param("eval_metric") or self._trained_metrics)

    def set_params(self, given: Any) -> None:
        """Metrics add to those that are there."""
        new, old = _parameters.canonical(given), self.params
        if "eval_metric" in new:
            new["eval_metric"] = list(dict.fromkeys(self.metric_names() + new["eval_metric"]))
        self.replace_params(old | new)
        if self.rounds and self.params.get("base_score") != old.get("base_score"):
            trees, scores = self.ensemble, np.atleast_1d(self.params["base_score"])
            margins = margins_of(self.model().objective, np.broadcast_to(scores, trees.outputs))
            self._session = None
            self.forest.replace_trees(trees.with_values(trees.node_values(), margins.tolist()))

    def replace_params(self, params: dict[str, Any]) -> None:
        params = _objectives.with_implied_objective(params)
        if session := self._session:
            session.follows_params = False
            if any(params.get(name) != self.params.get(name) for name in _objectives.NAMES):
                session.learning = None
        self.params, self._prediction_params = params, {}

    def prediction_params(self) -> _core.Params:
        known, threads = self._prediction_params, settings.values["nthread"]
        if threads not in known:
            known[threads] = _parameters.prediction_params(self._params_with_threads())
        return known[threads]

    def _params_with_threads(self) -> dict[str, Any]:
        return self.params | {"nthread": self.params.get("nthread") or settings.values["nthread"]}

    @property
    def rounds(self) -> int:
        return self.forest.rounds // self.parallel_trees

    @property
    def ensemble(self) -> _core.Ensemble:
        return self.forest.ensemble or self._without_trees()

    def _without_trees(self) -> _core.Ensemble:
        """Its intercepts come from the parameters alone, as those of a custom objective do."""
        if not self.columns.count:
            raise XGBoostError("this booster has no features yet: train it, or load a model")
        labels = np.ones(1 if self.targets == 1 else (1, self.targets))
        row = Rows(Matrix(np.zeros((1, self.columns.count), np.float32)), labels)
        forest = Forest()
        learning = _objectives.learning(self.params, row, True, measures=False)
        forest.aim(_parameters.plan(self.params, row, self.columns.names, True, learning), row)
        assert forest.ensemble is not None
        return forest.ensemble

    def part(self, first_round: int, end_round: int) -> _core.Ensemble:
        """To predict with. An end of zero means all."""
        rounds, size = self.rounds, self.parallel_trees
        if not 0 <= first_round <= (end_round := end_round or rounds) <= rounds:
            raise XGBoostError(
                f"the range ({first_round}, {end_round}) does not lie within the model's {rounds} "
                "rounds"
            )
        ensemble, rounded = self.ensemble, self._rounded
        if rounded is None or rounded[0] is not ensemble:
            rounded = self._rounded = ensemble, Forest(self._as_saved(ensemble))
        return rounded[1].part(first_round * size, end_round * size)

    def _as_saved(self, ensemble: _core.Ensemble) -> _core.Ensemble:
        """Files hold float32, and scripts assert that a saved model predicts the very same."""
        model = self.model(ensemble)
        intercepts = margins_of(model.objective, np.array(formats.base_scores(model)))
        values = ensemble.node_values().astype(np.float32).astype(np.float64)
        return ensemble.with_values(values, intercepts.tolist())

    def model(self, ensemble: _core.Ensemble | None = None) -> XGBoostModel:
        awaits_given_score = not self.rounds and "base_score" in self.params
        return XGBoostModel(
            ensemble or self.ensemble,
            objective=read_objective({"name": self.param("objective")})[0],  # Its current name.
            settings=_objectives.settings(self.params),
            parallel_trees=self.parallel_trees,
            feature_names=self.columns.names,
            feature_types=self.columns.types,
            categories=self.columns.categories,
            attributes=self.attributes,
            best_first=self.param("grow_policy") == "lossguide",
            boost_from_average=self.param("boost_from_average") and not awaits_given_score,
        )

    def model_for_a_file(self, ensemble: _core.Ensemble | None = None) -> XGBoostModel:
        """Without categories unless a file can list them all."""
        model = self.model(ensemble)
        fits = all(map(fit_a_file, model.categories.values()))
        return model if fits else replace(model, categories={})

    def load(self, model: XGBoostModel) -> None:
        saved = {
            **model.settings,
            "objective": model.objective,
            "num_parallel_tree": model.parallel_trees,
            "base_score": formats.base_scores(model),
            "boost_from_average": model.boost_from_average,
        }
        if model.boost_from_average and not model.rounds:  # Training has yet to estimate it.
            del saved["base_score"]
        stale = _objectives.settings(self.params)
        kept = {name: value for name, value in self.params.items() if name not in stale}
        self.replace_params(kept | _parameters.canonical(saved))
        self.finish()
        self.forest.replace_trees(model.ensemble)
        self.parallel_trees, self.attributes = model.parallel_trees, dict(model.attributes)
        self.columns = Columns(
            model.ensemble.features, model.feature_names, model.feature_types, model.categories
        )

    def meet(self, data: DMatrix) -> None:
        if not self.columns.count and data._rows.labels is not None:
            self.targets = data._rows.labels[0].size
        self.columns = self.columns.completed_by(data)
        self.columns.check_names(data._names)

    def watch(self, sets: Iterable[DMatrix]) -> None:
        """From the next round on, the engine keeps their scores up to date."""
        self._watched = list(dict.fromkeys([*self._watched, *sets]))

    def aim(self, data: DMatrix, is_custom: bool) -> None:
        """Prepare the forest's next step. This is quick where nothing has changed."""
        session, sets = self._session, [data, *self._watched]
        sources = [each._rows for each in sets]
        if session is None or session.sources != sources or session.is_custom != is_custom:
            self.meet(data)
            if data._rows.labels is None and not is_custom:
                raise XGBoostError("a DMatrix needs labels to be learned from")
            if session is None and settings.values["verbosity"]:
                for note in _parameters.notes(self.params):
                    warnings.warn(note, stacklevel=5)
            _inputs.refuse_large_codes(data._rows)
            session = _Session(self.columns, sets, is_custom)
        elif session.follows_params:
            return
        params = self._training_params(data)
        names, training = self.columns.names, session.training
        learning = session.learning or _objectives.learning(
            params, training, is_custom, measures=bool(session.watched)
        )
        plan = _parameters.plan(params, training, names, is_custom, learning)
        self.forest.aim(plan, training, session.watched)
        session.learning, session.follows_params = plan.learning, True
        self._session, self._is_custom = session, is_custom
        self._trained_metrics = _objectives.default_metrics(params)
        self.parallel_trees = self.param("num_parallel_tree")

    def _training_params(self, data: DMatrix) -> dict[str, Any]:
        if self.rounds and self.param("num_parallel_tree") != self.parallel_trees:
            raise XGBoostError(f"num_parallel_tree must stay {self.parallel_trees} for this model")
        if data._feature_weights is not None and np.ptp(data._feature_weights):
            shares = (self.param(f"colsample_by{part}") for part in ("tree", "level", "node"))
            if min(shares) < 1:
                raise XGBoostError("feature_weights is not supported: columns are drawn evenly")
        params = self._params_with_threads()
        if data._max_bin and params.setdefault("max_bin", data._max_bin) != data._max_bin:
            raise XGBoostError(
                f"`max_bin` is {params['max_bin']} in the parameters, but {data._max_bin} in the "
                "QuantileDMatrix: make them equal"
            )
        data._trained_max_bin = params.get("max_bin")
        return params

    def finish(self) -> None:
        self._session, self._watched = None, []
        self.forest.finish()

    def _position(self, data: DMatrix) -> int | None:
        """Among the sets that the engine is watching."""
        sources = self._session.sources[1:] if self._session else []
        return sources.index(data._rows) if data._rows in sources else None

    def raw_scores(self, data: DMatrix, to_learn_from: bool = False) -> Floats:
        """Of all rounds. Those to learn from lack the rounds that DART leaves out."""
        if to_learn_from and self._session and self._session.sources[0] is data._rows:
            return self.forest.scores_to_learn_from()
        if (position := self._position(data)) is not None:
            return self.forest.watched_scores(position)
        matrix = self.columns.matrix_of(data._rows.matrix, data._names)
        params = self.prediction_params()
        return raw_scores(self.part(0, 0), matrix, params, data._rows.margins)

    def responses(self, scores: Floats) -> Array:
        return _objectives.respond(self.param("objective"), scores).astype(np.float32)

    def readings(self, data: DMatrix) -> list[Reading]:
        """Of the built-in metrics."""
        if self.param("disable_default_eval_metric") and not self.param("eval_metric"):
            return []
        if data._rows.labels is None:
            raise XGBoostError("a DMatrix needs labels to be measured")
        if self._session and self._session.learning and (place := self._position(data)) is not None:
            return self.forest.watched_readings(place)
        rows = self.columns.rows_of(data)
        learning = _objectives.learning(self.params, rows, self._is_custom)
        return measure(learning, rows, self.raw_scores(data))


def _labelled(rows: Rows) -> Rows:
    """Custom objectives and metrics can do without labels, but the engine cannot."""
    return replace(rows, labels=np.zeros(rows.matrix.rows)) if rows.labels is None else rows
