"""Training in XGBoost's words, which hessboost also speaks."""

from collections.abc import Callable
from types import ModuleType
from typing import Any

from bench.features.fits import Dictionary, Options, classes_of, translate
from bench.libraries.xgboost_parameters import xgboost_parameters
from bench.settings import Settings
from bench.tasks import Part, Task

OBJECTIVES = {
    "squared_error": "reg:squarederror",
    "absolute_error": "reg:absoluteerror",
    "huber": "reg:pseudohubererror",
    "quantile": "reg:quantileerror",
    "poisson": "count:poisson",
    "gamma": "reg:gamma",
    "tweedie": "reg:tweedie",
    "logistic": "binary:logistic",
    "softmax": "multi:softprob",
    "ndcg": "rank:ndcg",
    "map": "rank:map",
    "pairwise": "rank:pairwise",
}
DICTIONARY: Dictionary = {
    "huber_delta": "huber_slope",
    "quantile": "quantile_alpha",
    "tweedie_power": "tweedie_variance_power",
    "ranking_depth": "lambdarank_num_pair_per_sample",
    "monotone_constraints": lambda signs: {"monotone_constraints": tuple(signs)},
    "interaction_constraints": lambda groups: {"interaction_constraints": str(groups)},
    "colsample_bynode": "colsample_bynode",
    "sampling_method": lambda _: {"sampling_method": "gradient_based"},
    "subsample": "subsample",
    "eval_metric": lambda name: {"eval_metric": name} if name else {},
    "early_stopping_rounds": lambda _: {},
    "drop_rate": lambda rate: {"booster": "dart", "rate_drop": rate, "skip_drop": 0.5},
    "quantised": "use_quantized_grad",
}


def booster_parameters(task: Task, options: Options, settings: Settings) -> Options:
    common = xgboost_parameters(classes_of(task, options), settings)
    return common | translate(options, OBJECTIVES, DICTIONARY)


def train_booster(
    library: ModuleType,
    make_matrix: Callable[[Part, Any], Any],
    task: Task,
    options: Options,
    settings: Settings,
    train: Part,
) -> Any:
    """`make_matrix` takes a part, and the training matrix if it is an evaluation set."""
    parameters = booster_parameters(task, options, settings)
    matrix = make_matrix(train, None)
    extras: Options = {
        "verbose_eval": False,
        "early_stopping_rounds": options.get("early_stopping_rounds"),
    }
    if callable(parameters["objective"]):
        objective = parameters.pop("objective")
        extras["obj"] = lambda scores, _: objective(train.y, scores)
    if "eval_metric" in options:
        extras |= {"evals": [(make_matrix(task.test, matrix), "held_out")], "evals_result": {}}
    return library.train(parameters, matrix, settings.n_estimators, **extras)
