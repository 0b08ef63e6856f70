import io
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import peer_problems
import pytest
from numpy.testing import assert_array_equal
from xgboost_pairs import assert_alike, needs_current_peer, ours, peer

X, GRADES, _ = peer_problems.ranking()
FRAME, PRICES = peer_problems.frame()
SMALL = {"max_depth": 3, "min_child_weight": 3, "nthread": 1}
TASKS = {
    "constrained": {"eta": 0.7, "monotone_constraints": "(-1,0,0,0,0)"},
    "counts": {"objective": "count:poisson"},
    "forest": {"objective": "multi:softprob", "num_class": 4, "num_parallel_tree": 2},
    "ranking": {"objective": "rank:ndcg", "min_child_weight": 0.1},
}


def ranked(xgb):
    sizes = [len(GRADES) // 10] * 10  # Longer than the depth to which pairs go by default.
    return xgb.DMatrix(X, GRADES, group=sizes)


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize(
    ("writer", "reader"), [(peer, ours), pytest.param(ours, peer, marks=needs_current_peer)]
)
def test_each_library_trains_on_from_the_others_state(task, writer, reader):
    original = writer.train(SMALL | TASKS[task], ranked(writer), 2)
    restored = reader.Booster.__new__(reader.Booster)
    restored.__setstate__(original.__getstate__())
    for booster, xgb in (original, writer), (restored, reader):
        booster.update(ranked(xgb), 2)
    assert_alike(restored.predict(ranked(reader)), original.predict(ranked(writer)))


def test_a_pickle_names_only_public_classes():
    names = set()

    class Noting(pickle.Unpickler):
        def find_class(self, module, name):
            names.add(f"{module}.{name}")
            return super().find_class(module, name)

    model = ours.XGBRegressor(n_estimators=3, callbacks=[ours.callback.EvaluationMonitor()])
    again = Noting(io.BytesIO(pickle.dumps(model.fit(FRAME, PRICES)))).load()
    assert "hornbeam.xgboost.core.Booster" in names
    assert not [name for name in names if name.startswith("hornbeam") and "._" in name]
    assert_array_equal(again.predict(FRAME), model.predict(FRAME))


def test_a_pickle_keeps_a_choice_that_equals_the_default():
    for params in {}, {"device": "cpu"}:
        booster = pickle.loads(pickle.dumps(ours.train(params, ranked(ours), 1)))
        assert booster._learner.params.get("device") == params.get("device")


def test_categories_that_no_file_holds_survive_a_pickle_and_are_left_out_of_a_file():
    frame = FRAME.assign(size=pd.Categorical(FRAME["size"]))
    booster = ours.train(SMALL, ours.DMatrix(frame, PRICES), 3)
    expected = booster.inplace_predict(frame)
    turned = frame.assign(size=frame["size"].cat.set_categories(np.arange(8, 0, -1) / 2))
    assert_array_equal(pickle.loads(pickle.dumps(booster)).inplace_predict(turned), expected)
    with pytest.warns(UserWarning, match="lists none"):
        raw = booster.save_raw()
    assert_array_equal(ours.Booster(model_file=raw).inplace_predict(frame), expected)


def test_the_peers_estimators_load_after_install(tmp_path):
    callbacks = [peer.callback.EvaluationMonitor(), peer.callback.EarlyStopping(rounds=1)]
    callbacks.append(peer.callback.TrainingCheckPoint(tmp_path))
    model = peer.XGBClassifier(n_estimators=3, enable_categorical=True, callbacks=callbacks)
    model.fit(FRAME, GRADES, eval_set=[(FRAME, GRADES[::-1])], verbose=False)
    expected = model.predict_proba(FRAME)
    del model.multi_strategy  # As in a pickle from an older version.
    code = """
import pickle, sys, numpy, hornbeam.compat
hornbeam.compat.install()
model, X, y, expected = pickle.load(sys.stdin.buffer)
assert type(model).__module__ == "hornbeam.xgboost.sklearn"
numpy.testing.assert_allclose(model.predict_proba(X), expected, atol=1e-6)
model.fit(X, y, eval_set=[(X, y)], xgb_model=model)
"""
    sent = pickle.dumps((model, FRAME, GRADES, expected))
    subprocess.run([sys.executable, "-c", code], input=sent, check=True, timeout=120)
