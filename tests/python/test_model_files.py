import copy
import os
import pickle

import numpy as np
import pandas as pd
import pytest

import hornbeam
from hornbeam import _core
from problems import classed, saved_bytes, wavy
from random_problems import random_problem


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model"


@pytest.mark.parametrize("seed", range(24))
def test_a_loaded_model_is_the_saved_one(path, seed):
    problem = random_problem(seed, most_rows=500)
    model = problem.kind(**problem.params, n_jobs=2).fit(**problem.fit_arguments)
    model.save_model(path)
    loaded = hornbeam.load_model(path)
    assert type(loaded) is problem.kind
    given = model.get_params() | {"n_jobs": None}
    if isinstance(given["eval_metric"], str):
        given["eval_metric"] = [given["eval_metric"]]
    assert loaded.get_params() == given
    assert np.array_equal(loaded.predict(problem.unseen), model.predict(problem.unseen))
    assert saved_bytes(loaded) == path.read_bytes()
    assert saved_bytes(loaded.fit(**problem.fit_arguments)) == path.read_bytes()


def test_the_file_holds_the_parameters_of_the_fit(regressor, path):
    X, y = wavy()
    model = regressor(learning_rate=0.1 + 0.2, subsample=0.5, random_state=np.random.default_rng())
    model.fit(X, y).set_params(learning_rate=9).save_model(path)
    loaded = hornbeam.load_model(path)
    assert loaded.learning_rate == 0.1 + 0.2
    assert np.array_equal(loaded.fit(X, y).predict(X), model.predict(X))


def test_feature_names_survive(regressor, path):
    X, y = wavy()
    frame = pd.DataFrame(X, columns=["", 'a="1"\n', "größe", "\x00"])
    model = regressor().fit(frame, y)
    model.save_model(path)
    loaded = hornbeam.load_model(path)
    assert list(loaded.feature_names_in_) == list(frame.columns)
    assert np.array_equal(loaded.predict(frame.iloc[:, ::-1]), model.predict(X))


@pytest.mark.parametrize("protocol", [0, pickle.HIGHEST_PROTOCOL])
def test_pickle_and_copy_keep_everything(classifier, protocol):
    X, y = classed(3)
    model = classifier(n_jobs=2).fit(X, y, eval_set=[(X, y)])
    for twin in (pickle.loads(pickle.dumps(model, protocol)), copy.deepcopy(model)):
        assert saved_bytes(twin) == saved_bytes(model)
        assert twin.get_params() == model.get_params()
        assert twin.evals_result_ == model.evals_result_
        assert np.array_equal(twin.predict_proba(X), model.predict_proba(X))


@pytest.mark.parametrize("spell", [str, os.fsencode, lambda path: path])
@pytest.mark.parametrize("name", ["modèle", os.fsdecode(b"\xff")], ids=ascii)
def test_kinds_of_path(regressor, tmp_path, spell, name):
    regressor().fit(*wavy()).save_model(spell(tmp_path / name))
    assert os.listdir(tmp_path) == [name]
    assert hornbeam.load_model(spell(tmp_path / name)).n_estimators_ == 5


@pytest.mark.parametrize(
    ("name", "error"),
    [("absent/é", FileNotFoundError), ("", IsADirectoryError), ("file/x", NotADirectoryError)],
)
def test_system_errors_name_the_file(regressor, tmp_path, name, error):
    (tmp_path / "file").touch()
    for action in (regressor().fit(*wavy()).save_model, hornbeam.load_model):
        with pytest.raises(error) as raised:
            action(tmp_path / name)
        assert raised.value.filename == str(tmp_path / name)


def test_a_path_with_a_null_is_not_cut_short(regressor, path):
    with pytest.raises((TypeError, ValueError)):
        regressor().fit(*wavy()).save_model(f"{path}\0.new")
    assert not path.exists()


def test_every_truncation_and_every_damaged_byte_is_refused(classifier, path):
    whole = saved_bytes(classifier(n_estimators=1, max_depth=1).fit(*classed(2)))
    for index, byte in enumerate(whole):
        path.write_bytes(whole[:index])
        with pytest.raises(ValueError, match=r"truncated|empty"):
            hornbeam.load_model(path)
        path.write_bytes(whole[:index] + bytes([byte ^ 1 << index % 8]) + whole[index + 1 :])
        with pytest.raises(ValueError, match="model file"):
            hornbeam.load_model(path)
    path.write_bytes(whole + b"\n")
    with pytest.raises(ValueError, match="damaged"):
        hornbeam.load_model(path)


def test_a_pickle_is_not_a_model_file(regressor, path):
    path.write_bytes(pickle.dumps(regressor().fit(*wavy())))
    with pytest.raises(ValueError, match="not a hornbeam model"):
        hornbeam.load_model(path)


@pytest.mark.parametrize(
    "attributes",
    [
        {"classes": "{"},
        {"classes": "[1, 2]"},
        {"classes": '{"dtype": "int64", "values": [1, 2, 3]}'},
        {"classes": '{"dtype": "int8", "values": [1, 1000]}'},
        {"classes": '{"dtype": "U100000", "values": ["a", "b"]}'},
        {"feature_names": '["a", "b"]'},
        {"feature_names": '["a", "a", "b", "c"]'},
        *(
            {"origin": f'{{"library": "XGBoost", "in_frame_order": null, {rest}}}'}
            for rest in (
                f'"levels": [[0, {10**30}]], "categories": []',
                '"levels": [], "categories": [[0, [[1]]]]',
            )
        ),
        {"parameters": "from_the_future=1"},
        {"parameters": "n_estimators"},
        {"parameters": "quantile=[0.5"},
        {"calibration": '{"rows": 2, "ranks": [0, 1], "errors": [[1.0]]}'},
        {"calibration": '{"rows": 2, "ranks": [1], "errors": [[1.0]]}'},
    ],
    ids=str,
)
def test_a_whole_file_with_unusable_attributes(classifier, path, attributes):
    classifier().fit(*classed(2)).save_model(path)
    _core.Ensemble.load(path).save(path, attributes)
    with pytest.raises(ValueError, match=f"attributes of {path}"):
        hornbeam.load_model(path)


def test_a_model_from_cpp_has_numbered_classes(path):
    X, y = classed(3)
    sets = [_core.Examples(_core.Table(len(X), [X]), y[None].astype(float), None, None, None)]
    params = _core.Params()
    params.set("n_estimators", 100)
    training = _core.Training(
        _core.TrainingData(_core.Task.CLASSIFICATION, 3, sets, False), params, None
    )
    training.run(_core.Hooks())
    training.finish().ensemble.save(path, {})
    assert np.array_equal(hornbeam.load_model(path).predict(X), y)
