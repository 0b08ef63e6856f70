"""Ctrl-C stops a job within a second, in each phase and each way of sharing out the work."""

import pytest

from problems import run_python


@pytest.mark.timed
@pytest.mark.parametrize(
    ("rows", "features", "classes", "params"),
    [
        (4_000_000, 60, 2, {}),
        (100_000, 600, 5, {"max_depth": None}),
        (1_000_000, 10, 2, {"max_leaves": 100_000, "subsample": 0.8}),
        (2_000, 50_000, 2, {"n_jobs": 1}),
    ],
)
def test_ctrl_c_stops_a_fit_within_a_second(rows, features, classes, params):
    program = f"""
        import os, signal, threading, time, numpy as np, hornbeam
        rng = np.random.default_rng(0)
        X = rng.random(({rows}, {features}), np.float32)
        y = rng.integers({classes}, size={rows})
        delays = []
        for wait in (0.05, 0.3, 1.5):
            start = time.monotonic()
            try:
                threading.Timer(wait, os.kill, [os.getpid(), signal.SIGINT]).start()
                hornbeam.Classifier(n_estimators=10**6, **{params}).fit(X, y)
            except KeyboardInterrupt:
                delays.append(time.monotonic() - start - wait)
        print(max(delays))
    """
    assert float(run_python(program)) < 1


@pytest.mark.timed
@pytest.mark.parametrize(
    "call",
    [
        "shap_values(X)",
        "shap_values(X, background=X)",
        "shap_interaction_values(X)",
        "partial_dependence(X, [0, 1], grid_resolution=1000)",
    ],
)
def test_ctrl_c_stops_an_explanation_within_a_second(call):
    program = f"""
        import os, signal, threading, time, numpy as np, hornbeam
        X = np.random.default_rng(0).random((500_000, 12))
        model = hornbeam.Regressor(n_estimators=100, max_depth=12)
        model.fit(X[:20_000], X[:20_000].sum(axis=1) % 0.1)
        start = time.monotonic()
        try:
            threading.Timer(0.5, os.kill, [os.getpid(), signal.SIGINT]).start()
            model.{call}
        except KeyboardInterrupt:
            print(time.monotonic() - start - 0.5)
    """
    assert float(run_python(program)) < 1
