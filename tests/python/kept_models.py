"""Models in each version of the file format, with what they predicted when they were written.

Run this file once for a new version. It never replaces a folder.
"""

import json
from pathlib import Path

import numpy as np
import pandas as pd

import hornbeam
from problems import saved_bytes

FOLDER = Path(__file__).parents[1] / "kept_models"
COLOURS = ["red", "grün", "🌳", 'a"\\\n', "", "nan"]


def current_version():
    model = hornbeam.Regressor(n_estimators=1).fit(np.eye(2), [0, 1])
    return int.from_bytes(saved_bytes(model)[8:16], "little")


def as_frame(columns):
    frame = pd.DataFrame(columns)
    return frame.assign(
        when=pd.to_datetime(frame["when"], unit="s"),
        wait=pd.to_timedelta(frame["wait"], unit="s"),
        blank=np.nan,
    )


def as_matrix(frame):
    return np.c_[frame["amount"], frame["code"], frame["wait"].dt.total_seconds() - 2]


def answers(model, frame):
    """What must never change, in the types of JSON."""
    X = frame if hasattr(model, "feature_names_in_") else as_matrix(frame)
    found = {"predict": model.predict(X), "leaves": model.apply(X)}
    if isinstance(model, hornbeam.Classifier):
        found["predict_proba"] = model.predict_proba(X)
    if model._fitted.calibration is not None:
        found["predict_interval"] = model.predict_interval(X, coverage=0.8)
    return {name: values.tolist() for name, values in found.items()}


def draw_rows(rows, seed):
    """Those of seed 1 have values that those of seed 0 lack."""
    rng = np.random.default_rng(seed)

    def with_gaps(values):
        return [None if rng.random() < 0.1 else value for value in values.tolist()]

    return {
        "amount": with_gaps(rng.normal(size=rows).round(2)),
        "colour": with_gaps(rng.choice(COLOURS + ["unseen"] * seed, rows)),
        "code": with_gaps(rng.choice([0, 1, 2, 3, 4] + [-1, -0.5, 1.5, 9] * seed, rows)),
        "shop": rng.integers(300, size=rows).tolist(),
        "when": with_gaps(rng.integers(10**9, size=rows)),
        "wait": rng.integers(5, size=rows).tolist(),
    }


def trained_models():
    frame = as_frame(draw_rows(3000, 0))
    signal = (
        frame["amount"].fillna(1).clip(-1, 1)
        + 2 * frame["colour"].isin(COLOURS[1:3])
        + 2 * (frame["code"] % 2 == 1)
        + 2 * (frame["shop"] % 3 == 0)
        + (frame["when"].dt.year > 1990)
    ).to_numpy()
    few = {"n_estimators": 3, "max_depth": 3, "learning_rate": 0.7}
    narrow = few | {"categorical_features": ["code"]}
    labels = np.array(["low", "middle", "hoch é"])[np.digitize(signal, [1.5, 3.5])]
    regressor = hornbeam.Regressor(
        **few, categorical_features=["code", "shop"], huber_delta="auto", objective="huber"
    )
    return {
        "classifier": hornbeam.Classifier(**narrow).fit(frame, labels),
        "regressor": regressor.fit(frame, signal).calibrate(frame[:20], signal[:20]),
        "ranker": hornbeam.Ranker(**narrow).fit(frame, signal > 3, qid=frame["shop"]),
    }


def peer_files(folder):
    """Between them, they have every look-up."""
    import lightgbm
    import xgboost

    X = as_matrix(as_frame(draw_rows(500, 0)))
    y = (X[:, 1] % 2 == 1) + 2.0 * (X[:, 2] == 0) + (X[:, 0] > 0)
    data = xgboost.DMatrix(X, y, feature_types=["q", "c", "q"], enable_categorical=True)
    settings = {"objective": "count:poisson", "max_depth": 3, "nthread": 1}
    xgboost.train(settings, data, 2).save_model(folder / "xgboost.json")
    settings = {"zero_as_missing": True, "num_leaves": 8, "verbose": -1, "num_threads": 1}
    data = lightgbm.Dataset(X, y, categorical_feature=[1])
    lightgbm.train(settings, data, 2).save_model(folder / "lightgbm.txt")
    return folder / "xgboost.json", folder / "lightgbm.txt"


def main():
    folder = FOLDER / f"version_{current_version()}"
    folder.mkdir(parents=True)
    for name, model in trained_models().items():
        model.save_model(folder / f"{name}.model", metadata={"note": ["é", 1.5]})
    for path in peer_files(folder):
        hornbeam.load_model(path).save_model(folder / f"from_{path.stem}.model")
        path.unlink()
    rows = draw_rows(24, 1)
    (folder / "rows.json").write_text(json.dumps(rows) + "\n")
    for path in folder.glob("*.model"):
        found = answers(hornbeam.load_model(path), as_frame(rows))
        path.with_suffix(".json").write_text(json.dumps(found) + "\n")


if __name__ == "__main__":
    main()
