"""Booster."""

import copy
from pathlib import Path
from typing import Any, NoReturn, Self

from hornbeam._formats import lightgbm as formats
from hornbeam._formats.lightgbm import LightGBMModel
from hornbeam.compat._matrix_answers import answers_for
from hornbeam.lightgbm import _edits, _file_facts, _predictor, _spellings
from hornbeam.lightgbm._dataset import Dataset, check_dataset
from hornbeam.lightgbm._messages import LightGBMError, engine_errors, log_warning
from hornbeam.lightgbm._names import is_auto
from hornbeam.lightgbm._results import EvalResult
from hornbeam.lightgbm._session import Metrics, Objective, Session
from hornbeam.lightgbm._trained_model import TrainedModel


class Booster(TrainedModel):
    """A model that trains on `train_set`, or one from a LightGBM model file or its text."""

    _held: Session | LightGBMModel
    is_mock = True  # Tells onnxmltools to call dump_model, and not LightGBM's C library.
    _first_iteration = 0  # The rounds of an init_model.

    def __init__(
        self,
        params: dict[str, Any] | None = None,
        train_set: Dataset | None = None,
        model_file: str | Path | None = None,
        model_str: str | None = None,
        *,
        silent: bool | None = None,  # LightGBM 3's. Loading prints nothing.
    ) -> None:
        self.best_iteration = -1
        self.best_score: dict[str, dict[str, float]] = {}
        self.name_valid_sets: list[str] = []
        self._train_data_name = "training"
        if train_set is not None:
            check_dataset("the training data", train_set)
            own = train_set.construct().get_params()
            self.params = _spellings.overridden(copy.deepcopy(params or {}), own)
            if categorical := train_set._categorical():
                listed = {"categorical_column": list(categorical)}
                self.params = _spellings.overridden(self.params, listed)
            self._state = Session(self.params, train_set)
            self.pandas_categorical = train_set.pandas_categorical
            return
        if model_file is None and model_str is None:
            raise TypeError(
                "a Booster has nothing to start from: pass train_set, model_file or model_str"
            )
        self._load(model_str or "" if model_file is None else _read(model_file))
        self.params = _file_facts.loaded_parameters(self._model().parameters)
        if params:
            source = "string" if model_file is None else "file"
            log_warning(f"Ignoring params argument, using parameters from model {source}.")

    def __copy__(self) -> "Booster":
        return Booster(model_str=self.model_to_string(-1))

    def __deepcopy__(self, memo: object) -> "Booster":
        return self.__copy__()

    def __getstate__(self) -> dict[str, Any]:
        """As LightGBM pickles it, so that its own pickles load after compat.install()."""
        left_out = ("_held", "_kept_predictor", "_leaf_edits")
        own = {name: value for name, value in vars(self).items() if name not in left_out}
        return {**own, "_handle": self.model_to_string(-1)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        own = dict(state)
        self._load(own.pop("_handle" if "_handle" in own else "handle"))
        vars(self).update(own)

    @property
    def train_set(self) -> Dataset:
        return self._session(AttributeError).training

    @property
    def valid_sets(self) -> list[Dataset]:
        return self._session(AttributeError).valid_sets

    def model_from_string(self, model_str: str) -> Self:
        """Replaces the model, and lets go of any data."""
        self._load(model_str)
        return self

    def free_dataset(self) -> Self:
        """Training cannot go on afterwards."""
        self._pause()
        self._state = self._model()
        return self

    def set_network(
        self,
        machines: Any,
        local_listen_port: int = 12400,
        listen_time_out: int = 120,
        num_machines: int = 1,
    ) -> NoReturn:
        raise LightGBMError("set_network is not supported: on a cluster, use hornbeam.dask")

    def free_network(self) -> Self:
        return self

    def set_train_data_name(self, name: str) -> Self:
        self._train_data_name = name
        return self

    def add_valid(self, data: Dataset, name: str) -> Self:
        check_dataset("the validation data", data)
        session = self._session()
        session.watch(data)
        session.valid_sets.append(data)
        self.name_valid_sets.append(name)
        return self

    def reset_parameter(self, params: dict[str, Any]) -> Self:
        """For later rounds."""
        if isinstance(self._state, Session):
            self._state.change(params)
        self.params.update(params)
        return self

    def update(self, train_set: Dataset | None = None, fobj: Objective | None = None) -> bool:
        """Adds a round. True means that it found no split."""
        if train_set is not None:
            check_dataset("the training data", train_set)
            self._session().replace_training(train_set)
            self.pandas_categorical = self._session().layout.categories
        return not self._advance(fobj, 1)

    def rollback_one_iter(self) -> Self:
        if (rounds := self.current_iteration()) > self._first_iteration:
            self._replace_model(self._model().sliced(0, rounds - 1))
        return self

    def current_iteration(self) -> int:
        state = self._state
        return state.rounds if isinstance(state, Session) else state.ensemble.rounds

    def eval(self, data: Dataset, name: str, feval: Metrics = None) -> list[EvalResult]:
        """A set that is new becomes a validation set."""
        check_dataset("the evaluation data", data)
        session = self._session()
        if data is not session.training and data not in session.valid_sets:
            self.add_valid(data, name)
        return session.evaluate(data, name, feval)

    def eval_train(self, feval: Metrics = None) -> list[EvalResult]:
        session = self._session()
        return session.evaluate(session.training, self._train_data_name, feval)

    def eval_valid(self, feval: Metrics = None) -> list[EvalResult]:
        if not isinstance(session := self._state, Session):
            return []
        results = []
        for dataset, name in zip(session.valid_sets, self.name_valid_sets, strict=True):
            results += session.evaluate(dataset, name, feval)
        return results

    def refit(
        self,
        data: Any,
        label: Any,
        decay_rate: float = 0.9,
        reference: Dataset | None = None,
        weight: Any = None,
        group: Any = None,
        init_score: Any = None,
        feature_name: Any = "auto",
        categorical_feature: Any = "auto",
        dataset_params: dict[str, Any] | None = None,
        free_raw_data: bool = True,
        validate_features: bool = False,
        **kwargs: Any,
    ) -> "Booster":
        """A booster with the same splits, whose leaves keep `decay_rate` of their values and take
        the rest from these rows."""
        predictor = self._predictor(0, -1)
        if predictor.model.objective is None:
            raise LightGBMError("refit needs a built-in objective, and this model had a custom one")
        if predictor.model.average_output:
            raise LightGBMError("refit is not supported for a random forest")
        matrix = predictor.read(data, self.pandas_categorical, validates=validate_features)
        speed = _predictor.engine_params(kwargs, self.params)
        leaves = answers_for(predictor.ensemble, matrix, speed).leaves()
        changes = {**(dataset_params or {}), "refit_decay_rate": decay_rate}
        params = _spellings.overridden(self.params, changes)
        names = self.feature_name() if is_auto(feature_name) else feature_name
        fields = (label, reference, weight, group, init_score)
        own = Dataset(matrix.values, *fields, names, categorical_feature, params, free_raw_data)
        booster = Booster(params, own)
        session = booster._session()
        derivatives_at = session.aimed().derivatives_at
        with engine_errors:
            session.replace_model(
                _edits.refitted(
                    predictor.model, leaves, own._rows().margins, derivatives_at, session.params
                )
            )
        booster.pandas_categorical = self.pandas_categorical
        return booster

    @property
    def _state(self) -> Session | LightGBMModel:
        if self._leaf_edits is not None:
            self._apply_leaf_edits()
        return self._held

    @_state.setter
    def _state(self, state: Session | LightGBMModel) -> None:
        self._held, self._leaf_edits = state, None

    def _model(self) -> LightGBMModel:
        state = self._state
        return state if isinstance(state, LightGBMModel) else state.model()

    def _replace_model(self, model: LightGBMModel) -> None:
        if isinstance(self._state, Session):
            self._state.replace_model(model)
        else:
            self._state = model

    def _session(self, error: type[Exception] = LightGBMError) -> Session:
        if not isinstance(self._state, Session):
            raise error(
                "This Booster has no training data: pass keep_training_booster=True to train, or "
                "pass the Booster to it as init_model"
            )
        return self._state

    def _load(self, text: str | bytes) -> None:
        with engine_errors:
            self._state = model = formats.read(text)
        self.pandas_categorical = model.pandas_categorical

    def _continue_from(self, model: "str | Path | Booster | None") -> None:
        if model is None:
            return
        if not isinstance(model, str | Path | Booster):
            raise TypeError(f"init_model must be a Booster or a path; got {type(model).__name__}")
        earlier = model if isinstance(model, Booster) else Booster(model_file=model)
        session = self._session()
        session.continue_from(earlier._part(0, -1))
        self.pandas_categorical = session.layout.categories
        self._first_iteration = session.rounds

    def _watch_training(self) -> None:
        self._session().watch(self.train_set)

    def _advance(self, objective: Objective | None, rounds_left: int) -> bool:
        return self._session().step(objective, rounds_left)

    def _pause(self) -> None:
        if isinstance(self._state, Session):
            self._state.pause()

    def _keep_best(self) -> None:
        self._replace_model(self._part(0, None))


def _read(path: str | Path) -> bytes:
    try:
        return Path(path).read_bytes()
    except OSError as error:
        raise LightGBMError(f"cannot read the model in {path}: {error.strerror}") from None
