"""The course of `train` and `tune`: read, hold out, fit, score, fit again and save."""

import argparse
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import hornbeam
from hornbeam._data_files.files import each_file
from hornbeam._data_files.overflow import Overflow
from hornbeam._data_files.table import Table, describe_paths, find_column, list_names
from hornbeam.cli import models
from hornbeam.cli.arguments import refuse_flags
from hornbeam.cli.errors import CommandError
from hornbeam.cli.matching import Matcher
from hornbeam.cli.outputs import check_outputs, replacing
from hornbeam.cli.overview import describe_problem
from hornbeam.cli.parameter_flags import (
    flag_of,
    given_parameters,
    parameter_names,
    seed_of,
    with_flag_names,
)
from hornbeam.cli.pictures import picture_format, write_picture
from hornbeam.cli.posing import load_problem
from hornbeam.cli.problem import ESTIMATORS, Problem
from hornbeam.cli.scores import Scores, score
from hornbeam.cli.text import Report, counted, format_bars, status_line

HELD_OUT_SHARE = 0.2
MOST_HELD_OUT_ROWS = 10_000
# To learn from fewer rows than this too is not worth twice the time.
LEAST_SHARE_TO_REFIT = 0.05
STOPPING_SHARE = 0.1
_FEWEST_HELD_OUT_ROWS = 5
_TOP_FEATURES = 10
_DATA_SUFFIXES = (".csv", ".tsv", ".parquet", ".jsonl", ".xlsx")
_LEAKING_GAIN, _LEAKING_ERROR = 0.8, 0.005
_TASKS_OF_OBJECTIVES = {
    **dict.fromkeys(("squared_error", "absolute_error", "huber", "quantile"), "regression"),
    **dict.fromkeys(("poisson", "gamma", "tweedie"), "regression"),
    "softmax": "classification",
    **dict.fromkeys(("ndcg", "map", "pairwise"), "ranking"),
}

# Gets the rows that are not held out and the parameters so far, and returns more.
Tuner = Callable[[Problem, dict[str, Any], Report], dict[str, Any]]


class Training:
    def __init__(self, options: argparse.Namespace, tuner: Tuner | None = None) -> None:
        self._options, self._tuner = options, tuner
        self._report = Report(options.json)
        self._parameters = given_parameters(options)
        self._paths = [options.data, *options.more_data]
        self._check_flags()
        self._overflow = Overflow(options.scratch)
        self._start = options.init_model and models.load(options.init_model)

    def run(self) -> None:
        with self._overflow:
            self._run()

    def _run(self) -> None:
        began, options, report = time.perf_counter(), self._options, self._report
        with status_line("reading"):
            problem = self._read()
        describe_problem(problem, describe_paths(self._paths), report)
        report.note(*self._overflow.notes)
        self._settle_parameters(problem)
        rows, memo = problem.rows, problem.memo
        learned, held_out = self._divide(problem)
        whole = problem if self._refits((rows - learned.rows) / rows) else None
        del problem
        if self._tuner:
            self._parameters |= self._tuner(learned, self._parameters, report)

        model = self._fit(learned, held_out if self._watches() else None)
        scores = self._score(model, held_out) if held_out else None
        if options.plot:
            labels = ["held out", "for early stopping"][-len(model.evals_result_) :]
            labels[0] = options.valid.name if options.valid else "held out"
            write_picture(options.plot, "learning_curves", model, labels=labels)
        if whole:
            model, learned = self._fit(whole, None), whole
        elif held_out and held_out.task == "regression":
            model.calibrate(held_out.X, held_out.y)
        with replacing(options.output) as draft:
            model.save_model(draft, memo.to_metadata())
        self._describe_features(model, scores)
        self._describe_saving(model, learned.rows, rows, bool(whole), time.perf_counter() - began)
        report.finish()

    def _check_flags(self) -> None:
        options = self._options
        checkpoint = self._parameters.get("checkpoint_path")
        outputs = [options.output, options.plot, checkpoint and Path(checkpoint)]
        data = each_file([path for path in (*self._paths, options.valid) if path])
        check_outputs(outputs, inputs=[*data, options.init_model])
        if options.output.suffix.lower() in _DATA_SUFFIXES:
            raise CommandError(f"--output is where the model goes, and {options.output} names data")
        if options.plot:
            picture_format(options.plot)
        if options.valid:
            refuse_flags(options, "holdout refit", "does not apply with --valid")
        elif options.holdout == 0:
            refuse_flags(options, "refit", "does not apply with --holdout 0")
        if options.init_model:
            refuse_flags(options, "task categorical numeric", "is settled by --init-model")

    def _read(self) -> Problem:
        options, parameters = self._options, self._parameters
        if self._start:
            signature = models.Signature.of_model(self._start)
            problem = Matcher(signature, options, self._overflow).problem(self._paths, learns=True)
            if problem.classes is not None and (problem.targets < 0).any():
                raise CommandError("the target has classes that --init-model does not")
            return problem
        objective = str(parameters.get("objective", "auto"))
        # The library refuses an unknown one, and lists those of the target's task.
        return load_problem(
            options, self._paths, _TASKS_OF_OBJECTIVES.get(objective), self._overflow
        )

    def _settle_parameters(self, problem: Problem) -> None:
        parameters, options = self._parameters, self._options
        if strange := parameters.keys() - ESTIMATORS[problem.task]().get_params().keys():
            raise CommandError(f"{flag_of(min(strange))} does not apply to {problem.task}")
        if self._start:
            saved = self._start.get_params()
            shaping = [row.name for row in hornbeam.describe_parameters() if row.affects_model]
            self._parameters = {name: saved[name] for name in shaping if name in saved} | parameters
        if isinstance(weights := parameters.get("class_weight"), dict):
            self._parameters["class_weight"] = _by_class(weights, problem)
        for name in ("monotone_constraints", "interaction_constraints"):
            if name in parameters:
                self._parameters[name] = _by_position(parameters[name], problem)
        stops_early = parameters.get("early_stopping_rounds")
        if stops_early and not options.valid and "validation_fraction" not in parameters:
            self._parameters["validation_fraction"] = STOPPING_SHARE

    def _divide(self, problem: Problem) -> tuple[Problem, Problem | None]:
        options = self._options
        if options.valid:
            matching = argparse.Namespace(**vars(options) | {"ignore": None})
            matcher = Matcher(models.Signature.of_problem(problem), matching, self._overflow)
            held_out = matcher.problem(options.valid)
            self._report.note(*(f"{options.valid}: {note}" for note in held_out.notes))
            return problem, held_out
        share = options.holdout
        if share is None and not self._start:  # That may have learned from any row.
            share = min(HELD_OUT_SHARE, MOST_HELD_OUT_ROWS / problem.rows)
        is_held = problem.deal(seed_of(self._parameters)) <= share if share else np.zeros(0, bool)
        if is_held.sum() >= (1 if options.holdout else _FEWEST_HELD_OUT_ROWS):
            return problem.take(np.flatnonzero(~is_held)), problem.take(np.flatnonzero(is_held))
        if share:
            self._report.note("There are too few rows to hold any out, so there is no score.")
        if self._watches() and not self._parameters.get("validation_fraction"):
            refuse_flags(options, "plot eval_metric", "needs held-out rows, or --valid")
        return problem, None

    def _refits(self, held_out_share: float) -> bool:
        if not held_out_share or self._options.refit is not None:
            return bool(held_out_share and self._options.refit)
        is_timed = self._parameters.get("time_limit") is not None
        return held_out_share > LEAST_SHARE_TO_REFIT and not is_timed

    def _watches(self) -> bool:
        """Whether the held-out rows are measured after every round."""
        options, parameters = self._options, self._parameters
        stops_on_them = options.valid and parameters.get("early_stopping_rounds")
        return bool(options.plot or "eval_metric" in options or stops_on_them)

    def _fit(self, problem: Problem, watched: Problem | None) -> Any:
        try:
            return problem.fit(watched, self._start, **self._parameters)
        except ValueError as error:
            raise CommandError(with_flag_names(str(error), parameter_names())) from error

    def _score(self, model: Any, held_out: Problem) -> Scores:
        scores, valid = score(model, held_out), self._options.valid
        if "eval_metric" in self._options:
            first_round = self._start.n_estimators_ if self._start else 0
            for name, curve in model.evals_result_["validation_0"].items():
                scores.model.setdefault(name, curve[model.n_estimators_ - first_round - 1])
        rows = f"{counted(held_out.rows, 'row')} of {valid}" if valid else None
        rows = rows or counted(held_out.rows, "held-out row")
        self._report.add(f"\nScores on {rows}:\n{scores}", held_out=scores.to_json())
        return scores

    def _describe_features(self, model: Any, scores: Scores | None) -> None:
        top = models.top_features(model, model.feature_importances_, _TOP_FEATURES)
        bars = format_bars(top, "{:.1%}".format)
        self._report.add(f"\nTop features, by share of gain:\n{bars}\n", top_features=top)
        if scores and top and model.n_features_in_ > 1:
            name, share = next(iter(top.items()))
            found = max(scores.model.get(metric, 0) for metric in ("r2", "accuracy", "ndcg"))
            if share >= _LEAKING_GAIN and found >= 1 - _LEAKING_ERROR:
                self._report.note(
                    f"{name!r} all but gives the target away. If it is not known when you "
                    "predict, pass it to --ignore."
                )

    def _describe_saving(
        self, model: Any, learned: int, rows: int, is_refitted: bool, seconds: float
    ) -> None:
        source = f"{'again ' * is_refitted}on all {counted(rows, 'row')}"
        if learned < rows:
            source = f"on the {learned:,} rows that were not held out (--refit uses all)"
        if share := self._parameters.get("validation_fraction"):
            source += f", less {share:.0%} for validation"
        self._report.add(
            f"Trained {counted(model.n_estimators_, 'round')} {source}.\n"
            f"Saved {self._options.output} after {seconds:.1f} s.",
            output=self._options.output,
            trained_rows=learned,
            rounds=model.n_estimators_,
            chosen_parameters=model.chosen_params_,
            seconds=seconds,
        )


def _by_class(weights: dict[str, Any], problem: Problem) -> dict[Any, Any]:
    assert problem.classes is not None
    labels = {str(label): label for label in problem.classes.tolist()}
    if strange := weights.keys() - labels.keys():
        raise CommandError(
            f"--class-weight names {min(strange)!r}, but the classes are {list_names(list(labels))}"
        )
    return {labels[text]: weight for text, weight in weights.items()}


def _by_position(value: Any, problem: Problem) -> Any:
    """A constraint, with each column's name replaced by its position among the features."""

    def position(name: Any) -> Any:
        if not isinstance(name, str):
            return name
        if not isinstance(problem.features, Table):
            return int(name.removeprefix("x")) if name.removeprefix("x").isdecimal() else name
        in_file = problem.memo.columns or problem.features.names
        if (name := in_file[find_column(in_file, name)]) not in problem.features.names:
            raise CommandError(f"a constraint names {name!r}, which is not a feature")
        return problem.features.names.index(name)

    if isinstance(value, dict):
        return {position(name): sign for name, sign in value.items()}
    if isinstance(value, list) and all(isinstance(group, list) for group in value):
        return [list(map(position, group)) for group in value]
    return value
