"""A booster's pickled state. It has XGBoost's form, so it names none of our private classes."""

from dataclasses import replace
from typing import Any

from hornbeam._formats import xgboost as formats
from hornbeam._formats.xgboost import documents
from hornbeam.xgboost import _parameters, _saved_config
from hornbeam.xgboost._learner import Learner

# XGBoost's form cannot tell a default from a choice, and holds only some kinds of categories.
_PARAMS, _CATEGORIES = "hornbeam_params", "hornbeam_categories"
_KEYS = ("handle", _PARAMS, _CATEGORIES)


def state_of(learner: Learner) -> dict[str, Any]:
    model = learner.model_for_a_file()
    parts = {"Config": _saved_config.document(learner), "Model": formats.write(model, False)}
    known = {name: value for name, value in learner.params.items() if name in _parameters.DEFAULTS}
    state: dict[str, Any] = {"handle": bytearray(documents.encode(parts, False)), _PARAMS: known}
    if learner.columns.categories and not model.categories:
        state[_CATEGORIES] = dict(learner.columns.categories)
    return state


def restore(state: dict[str, Any]) -> tuple[Learner, dict[str, Any]]:
    """With the rest of the state."""
    learner = Learner()
    learner.load(formats.read(serialised := bytes(state["handle"])))
    _saved_config.read(learner, documents.parse(serialised)["Config"])
    learner.replace_params(learner.params | _parameters.canonical(state.get(_PARAMS)))
    if _CATEGORIES in state:
        learner.columns = replace(learner.columns, categories=state[_CATEGORIES])
    return learner, {name: value for name, value in state.items() if name not in _KEYS}
