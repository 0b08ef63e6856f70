"""What the readers of files are fuzzed through. A target gets any bytes, and may only refuse them.

`python fuzz_targets.py NAME [libFuzzer's arguments]` runs one with coverage guidance.
"""

import contextlib
import functools
import gc
import io
import json
import random
import sys
import tempfile
import types
import warnings
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

import hornbeam
import hornbeam.lightgbm as lgb
import hornbeam.xgboost as xgb
from hornbeam import _core
from kept_models import FOLDER, as_frame
from mutations import mutated
from problems import cap_memory, sealed

REFUSALS = ValueError, lgb.basic.LightGBMError
# A few bytes may claim millions of columns, which is allowed but slow.
MOST_CELLS = 4096
QUIET = {"verbose": -1, "num_threads": 1, "min_data_in_leaf": 2, "min_data_per_group": 2}


class Target(NamedTuple):
    seeds: Callable[[], list[bytes]]
    load: Callable[[bytes, Path], object]  # It may write to the path.
    uses: Callable[[object, Path], list[Callable[[], object]]]

    def accepts(self, data, path):
        with warnings.catch_warnings(action="ignore"):
            try:
                loaded = self.load(data, path)
            except REFUSALS:
                return False
            for use in self.uses(loaded, path):
                with contextlib.suppress(*REFUSALS):
                    use()
        return True


@functools.cache
def kept_paths():
    return sorted(FOLDER.glob("*/*.model"))


@functools.cache
def kept_frame():
    return as_frame(json.loads(kept_paths()[0].with_name("rows.json").read_text()))[:3]


def load_estimator(data, path):
    path.write_bytes(data)
    return hornbeam.load_model(path)


def uses_of_estimator(model, path):
    if model.n_features_in_ * len(model.intercept_) > MOST_CELLS:
        return []
    X = np.full((2, model.n_features_in_), np.nan)

    def save_again():
        model.save_model(path)
        try:
            hornbeam.load_model(path)
        except ValueError as error:
            raise AssertionError("what was saved does not load") from error

    uses = [
        lambda: model.predict(X),
        lambda: model.predict(kept_frame()),
        lambda: model.predict(
            kept_frame()[["amount", "colour", "code"]].astype({"colour": "category"})
        ),
        lambda: model.shap_values(X),
        lambda: model.partial_dependence(np.zeros_like(X), 0),
        lambda: [dict(tree.left_categories) for tree in model.get_trees()],
        lambda: (model.categories_, model.feature_importances_, model.chosen_params_),
        lambda: model.metadata_,
        lambda: (repr(model), model._repr_html_()),
        save_again,
    ]
    if isinstance(model, hornbeam.Regressor):
        uses.append(lambda: model.predict_interval(X, coverage=0.5))
    return uses


@functools.cache
def attributes():
    ensembles = map(_core.Ensemble.load, kept_paths())
    return [(ensemble, name) for ensemble in ensembles for name in ensemble.attributes]


def attribute_seeds():
    """The first byte chooses a model and an attribute."""
    texts = [ensemble.attributes[name] for ensemble, name in attributes()]
    return [bytes([index]) + text.encode() for index, text in enumerate(texts)]


def load_with_attribute(data, path):
    ensemble, name = attributes()[sum(data[:1]) % len(attributes())]
    ensemble.save(path, {name: data[1:].decode(errors="replace")})
    return hornbeam.load_model(path)


def small_problem():
    rng = np.random.default_rng(0)
    y = np.arange(30) % 3
    kinds = pd.Categorical.from_codes(y + (rng.random(30) < 0.2), ["a", "é", "c", "d"])
    return pd.DataFrame({"x": np.where(y == 1, np.nan, y + rng.random(30)), "kind": kinds}), y


def xgboost_seeds(form):
    kinds = [{"objective": "multi:softprob", "num_class": 3}, {"booster": "dart"}]
    data = xgb.DMatrix(*small_problem())
    return [bytes(xgb.train(own | {"max_depth": 2}, data, 1).save_raw(form)) for own in kinds]


def lightgbm_seeds():
    kinds = [{"objective": "multiclass", "num_class": 3}, {"objective": "huber"}]
    boosters = [lgb.train(own | QUIET, lgb.Dataset(*small_problem()), 2) for own in kinds]
    return [booster.model_to_string().encode() for booster in boosters]


def uses_as_imported(path):
    with contextlib.suppress(ValueError):
        return uses_of_estimator(hornbeam.load_model(path), path)
    return []


def load_xgboost(data, path):
    path.write_bytes(data)
    return xgb.Booster({"nthread": 1}, model_file=path)


def uses_of_xgboost(booster, path):
    if booster.num_features() > MOST_CELLS:
        return []
    data = xgb.DMatrix(small_problem()[0][:3])
    return [
        lambda: booster.predict(data),
        lambda: booster.predict(data, pred_leaf=True),
        lambda: booster.predict(data, pred_contribs=True),
        lambda: [booster.get_dump("", True, form) for form in ("text", "json", "dot")],
        lambda: (booster.get_score(importance_type="gain"), booster.save_config()),
        lambda: (booster.save_raw("json"), booster.save_raw("ubj")),
        *uses_as_imported(path),
    ]


def load_lightgbm(data, path):
    path.write_bytes(data)
    return lgb.Booster(model_file=path)


def uses_of_lightgbm(booster, path):
    X = small_problem()[0][:3]
    return [
        lambda: booster.predict(X),
        lambda: booster.predict(X, pred_leaf=True),
        lambda: booster.predict(X, pred_contrib=True),
        lambda: (booster.dump_model(), booster.feature_importance("gain")),
        booster.model_to_string,
        *uses_as_imported(path),
    ]


@functools.cache
def data_files():
    """(whether it is XGBoost's, the file) pairs."""
    frame, y = small_problem()
    files = []
    with tempfile.TemporaryDirectory() as folder:
        for X, more in ((frame, {"weight": y + 1}), (sparse.eye_array(30, 3), {"group": [9, 21]})):
            for kind in (xgb.DMatrix, lgb.Dataset):
                kind(X, y, **more).save_binary(path := Path(folder, str(len(files))))
                files.append((kind is xgb.DMatrix, path.read_bytes()))
    return files


@functools.cache
def members():
    """(the file's position, all of its members, one's name) triples."""
    archives = [zipfile.ZipFile(io.BytesIO(data)) for _, data in data_files()]
    contents = [{name: own.read(name) for name in own.namelist()} for own in archives]
    return [(index, own, name) for index, own in enumerate(contents) for name in own]


def member_seeds():
    """The first byte chooses a member, whose checksum is mended. A description is plain JSON."""
    return [
        bytes([index])
        + (np.load(io.BytesIO(own[name])).item().encode() if "hornbeam" in name else own[name])
        for index, (_, own, name) in enumerate(members())
    ]


def load_with_member(data, path):
    position, own, name = members()[sum(data[:1]) % len(members())]
    member = data[1:]
    if "hornbeam" in name:
        np.save(described := io.BytesIO(), np.array(member.decode(errors="replace")))
        member = described.getvalue()
    with zipfile.ZipFile(whole := io.BytesIO(), "w") as archive:
        for each, content in (own | {name: member}).items():
            archive.writestr(each, content)
    return load_data_file(bytes([position]) + whole.getvalue(), path)


def load_data_file(data, path):
    is_xgboost, original = data_files()[sum(data[:1]) % len(data_files())]
    # With another start, it would go to the readers of text.
    path.write_bytes(original[:4] + data[5:])
    return xgb.DMatrix(path) if is_xgboost else lgb.Dataset(path, params=QUIET).construct()


def uses_of_data(data, path):
    if isinstance(data, xgb.DMatrix):
        if data.num_row() * data.num_col() > MOST_CELLS:
            return []
        return [
            lambda: xgb.train({"nthread": 1}, data, 1).predict(data),
            lambda: data.save_binary(path),
        ]
    if data.num_data() * data.num_feature() > MOST_CELLS:
        return []
    return [lambda: lgb.train(QUIET, data, 1).model_to_string(), lambda: data.save_binary(path)]


TARGETS = {
    "native": Target(
        lambda: [path.read_bytes()[24:-8] for path in kept_paths()],
        lambda body, path: load_estimator(sealed(body), path),
        uses_of_estimator,
    ),
    "attributes": Target(attribute_seeds, load_with_attribute, uses_of_estimator),
    "json": Target(lambda: xgboost_seeds("json"), load_xgboost, uses_of_xgboost),
    "ubjson": Target(lambda: xgboost_seeds("ubj"), load_xgboost, uses_of_xgboost),
    "text": Target(lightgbm_seeds, load_lightgbm, uses_of_lightgbm),
    "archive": Target(
        lambda: [bytes([index]) + data for index, (_, data) in enumerate(data_files())],
        load_data_file,
        uses_of_data,
    ),
    "members": Target(member_seeds, load_with_member, uses_of_data),
}


def main(name, *arguments):
    import atheris

    target = TARGETS[name]
    with tempfile.TemporaryDirectory() as folder:
        path, corpus = Path(folder, "file"), Path(folder, "corpus")
        corpus.mkdir()
        for index, seed in enumerate(target.seeds()):
            assert target.accepts(seed, path)
            (corpus / str(index)).write_bytes(seed)
        for function in own_functions():
            atheris.instrument_func(function)

        def mutate(data, most, seed):
            is_plain = seed % 2 or not data
            return (
                atheris.Mutate(data, most)
                if is_plain
                else mutated(data, random.Random(seed))[:most]
            )

        cap_memory(2 << 30)
        command = [name, *arguments, str(corpus)]
        atheris.Setup(command, lambda data: target.accepts(data, path), custom_mutator=mutate)
        atheris.Fuzz()


def own_functions():
    functions = (each for each in gc.get_objects() if type(each) is types.FunctionType)
    package = str(Path(hornbeam.__file__).parent)
    return [each for each in functions if each.__code__.co_filename.startswith(package)]


if __name__ == "__main__":
    main(*sys.argv[1:])
