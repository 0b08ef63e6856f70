# Generated from src/params/params.h: python scripts/write_signatures.py
# ruff: noqa: E501
# fmt: off

from collections.abc import Callable, Collection, Mapping
from os import PathLike
from typing import Any, Literal, TypeAlias

import numpy as np

_Whole: TypeAlias = int | np.integer[Any]
_Number: TypeAlias = float | np.floating[Any] | np.integer[Any]

class ClassifierParameters:
    objective: str | Callable[..., Any]
    n_estimators: _Whole | Literal["auto"]
    learning_rate: _Number | Literal["auto"]
    max_depth: _Whole | Literal["auto"] | None
    max_leaves: _Whole | None
    min_child_weight: _Number | Literal["auto"]
    min_samples_leaf: _Whole
    min_split_gain: _Number
    reg_lambda: _Number | Literal["auto"]
    reg_alpha: _Number
    max_delta_step: _Number | Literal["auto"]
    max_bin: _Whole
    subsample: _Number | Literal["auto"]
    sampling_method: str
    colsample_bytree: _Number
    colsample_bylevel: _Number
    colsample_bynode: _Number | Literal["auto"]
    monotone_constraints: _Number | Mapping[Any, _Number] | Collection[_Number] | None
    interaction_constraints: Collection[Collection[_Whole | str]] | None
    categorical_features: _Number | Collection[_Number | str | np.bool] | None
    category_penalty: _Number
    class_weight: Literal["balanced"] | Mapping[Any, _Number] | Collection[_Number] | None
    eval_metric: str | Callable[..., Any] | Collection[str | Callable[..., Any]] | None
    early_stopping_rounds: _Whole | None
    validation_fraction: _Number | None
    random_state: _Whole | np.random.RandomState | np.random.Generator | None
    time_limit: _Number | None
    checkpoint_path: str | bytes | PathLike[Any] | None
    checkpoint_interval: _Whole
    n_jobs: _Whole | None
    device: str
    warm_start: bool
    verbose: bool | Literal["auto"]
    def __init__(
        self,
        *,
        objective: str | Callable[..., Any] = "auto",
        n_estimators: _Whole | Literal["auto"] = "auto",
        learning_rate: _Number | Literal["auto"] = "auto",
        max_depth: _Whole | Literal["auto"] | None = "auto",
        max_leaves: _Whole | None = None,
        min_child_weight: _Number | Literal["auto"] = "auto",
        min_samples_leaf: _Whole = 1,
        min_split_gain: _Number = 0.0,
        reg_lambda: _Number | Literal["auto"] = "auto",
        reg_alpha: _Number = 0.0,
        max_delta_step: _Number | Literal["auto"] = "auto",
        max_bin: _Whole = 256,
        subsample: _Number | Literal["auto"] = "auto",
        sampling_method: str = "auto",
        colsample_bytree: _Number = 1.0,
        colsample_bylevel: _Number = 1.0,
        colsample_bynode: _Number | Literal["auto"] = "auto",
        monotone_constraints: _Number | Mapping[Any, _Number] | Collection[_Number] | None = None,
        interaction_constraints: Collection[Collection[_Whole | str]] | None = None,
        categorical_features: _Number | Collection[_Number | str | np.bool] | None = None,
        category_penalty: _Number = 0.9,
        class_weight: Literal["balanced"] | Mapping[Any, _Number] | Collection[_Number] | None = None,
        eval_metric: str | Callable[..., Any] | Collection[str | Callable[..., Any]] | None = None,
        early_stopping_rounds: _Whole | None = None,
        validation_fraction: _Number | None = None,
        random_state: _Whole | np.random.RandomState | np.random.Generator | None = 0,
        time_limit: _Number | None = None,
        checkpoint_path: str | bytes | PathLike[Any] | None = None,
        checkpoint_interval: _Whole = 100,
        n_jobs: _Whole | None = None,
        device: str = "auto",
        warm_start: bool = False,
        verbose: bool | Literal["auto"] = "auto",
    ) -> None: ...

class RankerParameters:
    objective: str | Callable[..., Any]
    n_estimators: _Whole | Literal["auto"]
    learning_rate: _Number | Literal["auto"]
    max_depth: _Whole | Literal["auto"] | None
    max_leaves: _Whole | None
    min_child_weight: _Number | Literal["auto"]
    min_samples_leaf: _Whole
    min_split_gain: _Number
    reg_lambda: _Number | Literal["auto"]
    reg_alpha: _Number
    max_delta_step: _Number | Literal["auto"]
    max_bin: _Whole
    subsample: _Number | Literal["auto"]
    sampling_method: str
    colsample_bytree: _Number
    colsample_bylevel: _Number
    colsample_bynode: _Number | Literal["auto"]
    monotone_constraints: _Number | Mapping[Any, _Number] | Collection[_Number] | None
    interaction_constraints: Collection[Collection[_Whole | str]] | None
    categorical_features: _Number | Collection[_Number | str | np.bool] | None
    category_penalty: _Number
    ranking_depth: _Whole | Literal["auto"]
    eval_metric: str | Callable[..., Any] | Collection[str | Callable[..., Any]] | None
    early_stopping_rounds: _Whole | None
    validation_fraction: _Number | None
    random_state: _Whole | np.random.RandomState | np.random.Generator | None
    time_limit: _Number | None
    checkpoint_path: str | bytes | PathLike[Any] | None
    checkpoint_interval: _Whole
    n_jobs: _Whole | None
    device: str
    warm_start: bool
    verbose: bool | Literal["auto"]
    def __init__(
        self,
        *,
        objective: str | Callable[..., Any] = "auto",
        n_estimators: _Whole | Literal["auto"] = "auto",
        learning_rate: _Number | Literal["auto"] = "auto",
        max_depth: _Whole | Literal["auto"] | None = "auto",
        max_leaves: _Whole | None = None,
        min_child_weight: _Number | Literal["auto"] = "auto",
        min_samples_leaf: _Whole = 1,
        min_split_gain: _Number = 0.0,
        reg_lambda: _Number | Literal["auto"] = "auto",
        reg_alpha: _Number = 0.0,
        max_delta_step: _Number | Literal["auto"] = "auto",
        max_bin: _Whole = 256,
        subsample: _Number | Literal["auto"] = "auto",
        sampling_method: str = "auto",
        colsample_bytree: _Number = 1.0,
        colsample_bylevel: _Number = 1.0,
        colsample_bynode: _Number | Literal["auto"] = "auto",
        monotone_constraints: _Number | Mapping[Any, _Number] | Collection[_Number] | None = None,
        interaction_constraints: Collection[Collection[_Whole | str]] | None = None,
        categorical_features: _Number | Collection[_Number | str | np.bool] | None = None,
        category_penalty: _Number = 0.9,
        ranking_depth: _Whole | Literal["auto"] = "auto",
        eval_metric: str | Callable[..., Any] | Collection[str | Callable[..., Any]] | None = None,
        early_stopping_rounds: _Whole | None = None,
        validation_fraction: _Number | None = None,
        random_state: _Whole | np.random.RandomState | np.random.Generator | None = 0,
        time_limit: _Number | None = None,
        checkpoint_path: str | bytes | PathLike[Any] | None = None,
        checkpoint_interval: _Whole = 100,
        n_jobs: _Whole | None = None,
        device: str = "auto",
        warm_start: bool = False,
        verbose: bool | Literal["auto"] = "auto",
    ) -> None: ...

class RegressorParameters:
    objective: str | Callable[..., Any]
    n_estimators: _Whole | Literal["auto"]
    learning_rate: _Number | Literal["auto"]
    max_depth: _Whole | Literal["auto"] | None
    max_leaves: _Whole | None
    min_child_weight: _Number | Literal["auto"]
    min_samples_leaf: _Whole
    min_split_gain: _Number
    reg_lambda: _Number | Literal["auto"]
    reg_alpha: _Number
    max_delta_step: _Number | Literal["auto"]
    max_bin: _Whole
    subsample: _Number | Literal["auto"]
    sampling_method: str
    colsample_bytree: _Number
    colsample_bylevel: _Number
    colsample_bynode: _Number | Literal["auto"]
    monotone_constraints: _Number | Mapping[Any, _Number] | Collection[_Number] | None
    interaction_constraints: Collection[Collection[_Whole | str]] | None
    categorical_features: _Number | Collection[_Number | str | np.bool] | None
    category_penalty: _Number
    quantile: _Number | Collection[_Number] | None
    huber_delta: _Number | Literal["auto"]
    tweedie_power: _Number | Literal["auto"]
    eval_metric: str | Callable[..., Any] | Collection[str | Callable[..., Any]] | None
    early_stopping_rounds: _Whole | None
    validation_fraction: _Number | None
    random_state: _Whole | np.random.RandomState | np.random.Generator | None
    time_limit: _Number | None
    checkpoint_path: str | bytes | PathLike[Any] | None
    checkpoint_interval: _Whole
    n_jobs: _Whole | None
    device: str
    warm_start: bool
    verbose: bool | Literal["auto"]
    def __init__(
        self,
        *,
        objective: str | Callable[..., Any] = "auto",
        n_estimators: _Whole | Literal["auto"] = "auto",
        learning_rate: _Number | Literal["auto"] = "auto",
        max_depth: _Whole | Literal["auto"] | None = "auto",
        max_leaves: _Whole | None = None,
        min_child_weight: _Number | Literal["auto"] = "auto",
        min_samples_leaf: _Whole = 1,
        min_split_gain: _Number = 0.0,
        reg_lambda: _Number | Literal["auto"] = "auto",
        reg_alpha: _Number = 0.0,
        max_delta_step: _Number | Literal["auto"] = "auto",
        max_bin: _Whole = 256,
        subsample: _Number | Literal["auto"] = "auto",
        sampling_method: str = "auto",
        colsample_bytree: _Number = 1.0,
        colsample_bylevel: _Number = 1.0,
        colsample_bynode: _Number | Literal["auto"] = "auto",
        monotone_constraints: _Number | Mapping[Any, _Number] | Collection[_Number] | None = None,
        interaction_constraints: Collection[Collection[_Whole | str]] | None = None,
        categorical_features: _Number | Collection[_Number | str | np.bool] | None = None,
        category_penalty: _Number = 0.9,
        quantile: _Number | Collection[_Number] | None = None,
        huber_delta: _Number | Literal["auto"] = "auto",
        tweedie_power: _Number | Literal["auto"] = "auto",
        eval_metric: str | Callable[..., Any] | Collection[str | Callable[..., Any]] | None = None,
        early_stopping_rounds: _Whole | None = None,
        validation_fraction: _Number | None = None,
        random_state: _Whole | np.random.RandomState | np.random.Generator | None = 0,
        time_limit: _Number | None = None,
        checkpoint_path: str | bytes | PathLike[Any] | None = None,
        checkpoint_interval: _Whole = 100,
        n_jobs: _Whole | None = None,
        device: str = "auto",
        warm_start: bool = False,
        verbose: bool | Literal["auto"] = "auto",
    ) -> None: ...
