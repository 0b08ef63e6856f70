"""Scores a model on a file that has the true values, beside a trivial guess."""

import argparse

from hornbeam.cli import arguments, data_options, models
from hornbeam.cli.parameter_flags import add_parameter_arguments
from hornbeam.cli.scores import score
from hornbeam.cli.text import Report, counted


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_model(parser)
    arguments.add_data(parser)
    arguments.add_json(parser)
    data_options.add_role_arguments(parser)
    data_options.add_file_arguments(parser)
    data_options.add_matching_arguments(parser)
    add_parameter_arguments(parser, only_speed=True)


def run(options: argparse.Namespace) -> None:
    from hornbeam.cli.matching import Matcher

    model = models.load_to_predict(options)
    problem = Matcher(models.Signature.of_model(model), options).problem(options.data)
    scores = score(model, problem)
    target, weight = problem.memo.target, None if problem.weights is None else problem.memo.weight
    subject = f" of {target!r}" * bool(target) + f", weighted by {weight!r}" * bool(weight)
    report = Report(options.json)
    report.note(*problem.notes)
    report.add(task=problem.task, target=target, weight=weight, **scores.to_json())
    report.add(f"Scores on {counted(problem.rows, 'row')}{subject}:\n{scores}")
    report.finish()
