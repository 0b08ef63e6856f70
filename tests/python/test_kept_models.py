"""Files that earlier versions wrote. A failure here is mended in the reader, never in the files."""

import json

import pytest

import hornbeam
from hornbeam import _core
from kept_models import FOLDER, answers, as_frame, current_version
from problems import saved_bytes

ATTRIBUTES = """parameters chosen feature_names feature_kinds feature_categories classes
    origin calibration metadata"""


def models_of(version):
    return sorted(FOLDER.glob(f"version_{version}/*.model"))


@pytest.mark.parametrize("version", range(1, current_version() + 1))
def test_each_version_predicts_what_it_did(version):
    assert models_of(version), "run kept_models.py to keep the new version"
    for path in models_of(version):
        assert int.from_bytes(path.read_bytes()[8:16], "little") == version
        frame = as_frame(json.loads(path.with_name("rows.json").read_text()))
        expected = json.loads(path.with_suffix(".json").read_text())
        assert answers(hornbeam.load_model(path), frame) == expected, path.name


def test_the_layout_has_not_changed_without_a_new_version():
    for path in models_of(current_version()):
        assert saved_bytes(hornbeam.load_model(path)) == path.read_bytes(), path.name


def test_the_kept_models_have_every_attribute():
    ensembles = map(_core.Ensemble.load, models_of(current_version()))
    found = {name for ensemble in ensembles for name, text in ensemble.attributes.items() if text}
    assert found == set(ATTRIBUTES.split())
