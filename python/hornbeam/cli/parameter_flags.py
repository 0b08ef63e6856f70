"""A flag for each row of the parameter table."""

import argparse
import json
import re
from collections.abc import Collection, Mapping
from typing import Any

import hornbeam

# These have flags of their own: --categorical and --init-model.
_OMITTED = ("categorical_features", "warm_start")
_PYTHON_FORMS = re.compile(r", or (a callable|a NumPy|a dict|lists of column).*")
_FORMS = {
    "class_weight": "Or LABEL=WEIGHT,...",
    "monotone_constraints": "Or COLUMN=SIGN,...",
    "interaction_constraints": "Or COLUMN,COLUMN;COLUMN,...",
}
_WORDS = {"none": None, "true": True, "false": False}


def add_parameter_arguments(parser: argparse.ArgumentParser, only_speed: bool = False) -> None:
    group = parser.add_argument_group("parameters", "The items of a list are separated by commas.")
    for row in hornbeam.describe_parameters():
        if row.name in _OMITTED or (only_speed and not row.affects_prediction):
            continue
        accepts = _PYTHON_FORMS.sub("", row.accepts)
        text = f"{row.help} Takes {accepts}. {_FORMS.get(row.name, '')} (default: {row.default})"
        group.add_argument(
            flag_of(row.name), metavar="X", default=argparse.SUPPRESS, help=text.replace("%", "%%")
        )


def parameter_names() -> list[str]:
    return [row.name for row in hornbeam.describe_parameters() if row.name not in _OMITTED]


def given_parameters(options: argparse.Namespace) -> dict[str, Any]:
    given = vars(options)
    return {name: parse_value(name, given[name]) for name in parameter_names() if name in given}


def given_threads(options: argparse.Namespace) -> int | None:
    """For reading and writing. The library refuses a bad --n-jobs."""
    jobs = getattr(options, "n_jobs", "")
    return int(jobs) if jobs.isdecimal() else None


def seed_of(parameters: Mapping[str, Any]) -> int:
    """For dividing the rows. The library refuses a bad seed when it fits."""
    seed = parameters.get("random_state")
    return abs(seed) if isinstance(seed, int) else 0


def flag_of(name: str) -> str:
    return "--" + name.replace("_", "-")


def as_flags(parameters: Mapping[str, Any]) -> str:
    return " ".join(f"{flag_of(name)} {value}" for name, value in parameters.items())


def with_flag_names(message: str, names: Collection[str]) -> str:
    """The library's message, with flags in place of those parameters' names."""
    named = re.sub(r"(?<![-\w'\"])\w+", lambda m: flag_of(m[0]) if m[0] in names else m[0], message)
    return re.sub(r",? or (a function|a callable|a NumPy)[^;]*", "", named)


def parse_value(name: str, text: str) -> Any:
    """The library checks the result."""
    if name == "checkpoint_path":
        return None if text.lower() == "none" else text
    if text.startswith(("[", "{")):
        try:
            return json.loads(text)
        except (ValueError, RecursionError):
            return text
    items = [item.strip() for item in text.split(",")]
    if name in _FORMS and all("=" in item for item in items):
        pairs = (item.rpartition("=") for item in items)
        return {key.strip(): _scalar(value) for key, _, value in pairs}
    if name == "interaction_constraints" and _scalar(text) is not None:
        return [[item.strip() for item in group.split(",")] for group in text.split(";")]
    return list(map(_scalar, items)) if len(items) > 1 else _scalar(text)


def _scalar(text: str) -> Any:
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    try:
        number = float(text)
    except ValueError:
        return text
    return int(text) if re.fullmatch("[-+]?[0-9]{1,99}", text) else number
