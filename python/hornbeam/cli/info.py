"""Describes this installation and whether it can use a GPU, or else a model file."""

import argparse
import platform
from collections import Counter
from pathlib import Path
from typing import Any

import hornbeam
from hornbeam._data_files.table import list_names
from hornbeam.cli import arguments, models
from hornbeam.cli.crossover import hardware
from hornbeam.cli.errors import one_line
from hornbeam.cli.text import Report, counted


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_model(parser, optional=True)
    arguments.add_json(parser)


def run(options: argparse.Namespace) -> None:
    facts, fields = _describe_model(options.model) if options.model else _describe_machine()
    report = Report(options.json)
    report.add("\n".join(f"{name:<11}{fact}" for name, fact in facts.items() if fact), **fields)
    report.finish()


def _describe_machine() -> tuple[dict[str, Any], dict[str, Any]]:
    machine = hornbeam.describe_machine()
    cards = {name: hardware.describe_gpu(index) for index, name in enumerate(machine.gpus)}
    back_ends = "CPU and CUDA" if machine.cuda else "CPU only"
    folder = Path(hornbeam.__file__).parent
    facts = {
        "Build": f"hornbeam {hornbeam.__version__}, {back_ends}, in {folder}",
        "Python": f"{platform.python_version()} on {platform.system()} {platform.machine()}",
        "CPU": hardware.cpu_name(),
        "Vectors": hardware.describe_vectors(),
        "Threads": machine.threads,
        "GPU": machine.gpu_problem and f"not usable: {one_line(machine.gpu_problem)}",
        **{name: f"usable: {card}; driver {driver}" for name, (card, driver) in cards.items()},
    }
    versions = {"version": hornbeam.__version__, "python": platform.python_version()}
    return facts, {**versions, "cpu": facts["CPU"], **machine._asdict()}


def _describe_model(path: Path) -> tuple[dict[str, Any], dict[str, Any]]:
    model = models.load(path)
    signature, defaults = models.Signature.of_model(model), type(model)().get_params()
    parameters = {name: x for name, x in model.get_params().items() if x != defaults[name]}
    parameters = {**parameters, **model.chosen_params_}
    parameters.pop("categorical_features", None)
    features = dict(zip(signature.shown_names, model.feature_types_, strict=True))
    kinds = ", ".join(f"{count:,} {kind}" for kind, count in Counter(features.values()).items())
    classes = None if signature.classes is None else signature.classes.tolist()
    target, trees = signature.memo.target, counted(len(model.intercept_), "tree")
    facts = {
        "Task": signature.task + f" of {target!r}" * bool(target),
        "Classes": classes and list_names(classes),
        "Size": f"{counted(model.n_estimators_, 'round')} of {trees}",
        "Features": f"{kinds}: {list_names(list(features))}",
        "Parameters": ", ".join(f"{name}={value}" for name, value in parameters.items()),
    }
    fields = {"task": signature.task, "target": target, "classes": classes}
    return facts, {
        **fields,
        "rounds": model.n_estimators_,
        "features": features,
        "parameters": parameters,
    }
