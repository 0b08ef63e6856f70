"""train."""

from collections import OrderedDict, defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from hornbeam.lightgbm import _older_arguments, _rounds
from hornbeam.lightgbm._booster import Booster
from hornbeam.lightgbm._callbacks import Callback, History
from hornbeam.lightgbm._dataset import Dataset, check_dataset
from hornbeam.lightgbm._results import EvalResult
from hornbeam.lightgbm._session import Metrics, Objective


def train(
    params: dict[str, Any],
    train_set: Dataset,
    num_boost_round: int = 100,
    valid_sets: Iterable[Dataset] | Dataset | None = None,
    valid_names: list[str] | str | None = None,
    feval: Metrics = None,
    init_model: str | Path | Booster | None = None,
    keep_training_booster: bool = False,
    callbacks: list[Callback] | None = None,
    *,
    fobj: Objective | None = None,
    feature_name: Any = "auto",
    categorical_feature: Any = "auto",
    early_stopping_rounds: int | None = None,
    evals_result: History | None = None,
    verbose_eval: bool | int | None = None,
    learning_rates: Iterable[float] | Callable[[int], float] | None = None,
) -> Booster:
    """Train a booster, as lightgbm.train does. The keyword-only arguments are LightGBM 3's.

    Unless `keep_training_booster`, the result ends at its best iteration and holds no data.
    """
    check_dataset("the train_set of train", train_set)
    named_sets = _named(valid_sets, valid_names, train_set)
    reporting = (verbose_eval, early_stopping_rounds, evals_result, learning_rates)
    is_older = _older_arguments.any_given(fobj, feature_name, categorical_feature, *reporting)
    params, fobj = _rounds.settle(params, num_boost_round, fobj)
    if is_older:
        fobj, feval = _older_arguments.fed_flat_scores([fobj, feval])
    older = _older_arguments.callbacks_for(params, *reporting)
    train_set.set_feature_name(feature_name).set_categorical_feature(categorical_feature)

    with train_set._trying_params(params):
        booster = Booster(params, train_set)
    booster._continue_from(init_model)
    booster.best_iteration = 0
    measures_training = False
    for name, dataset in named_sets:
        if dataset is train_set:
            booster.set_train_data_name(name)._watch_training()
            measures_training = True
        else:
            booster.add_valid(dataset._update_params(params).set_reference(train_set), name)

    def advance(rounds_left: int) -> list[EvalResult]:
        booster._advance(fobj, rounds_left)
        results = booster.eval_train(feval) if measures_training else []
        return results + booster.eval_valid(feval)

    begin = booster.current_iteration()
    best, results = _rounds.run(booster, params, [*(callbacks or ()), *older], begin, advance)
    if best is not None:
        booster.best_iteration = best
    booster.best_score = defaultdict(OrderedDict)
    for set_name, metric, value, *_ in results:
        booster.best_score[set_name][metric] = value
    if not keep_training_booster:
        booster.free_dataset()._keep_best()
    return booster


def _named(sets: Any, names: Any, train_set: Dataset) -> list[tuple[str, Dataset]]:
    sets = [sets] if isinstance(sets, Dataset) else () if sets is None else sets
    names = [names] if isinstance(names, str) else () if names is None else names
    named = []
    for index, dataset in enumerate(sets):
        check_dataset(f"valid_sets[{index}]", dataset)
        plain_name = "training" if dataset is train_set else f"valid_{index}"
        named.append((names[index] if index < len(names) else plain_name, dataset))
    return named
