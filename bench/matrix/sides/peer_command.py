"""What a peer's user would run in place of the hornbeam command. The argument is a request in JSON.

It imports only what the job needs, as starting is part of the time. LightGBM's wheel has no
command, so its C interface reads and writes the files, as that command does.
"""

import ctypes
import importlib
import importlib.util
import json
import sys
from pathlib import Path
from types import SimpleNamespace

PREDICTION_TYPES = {"batch": 0, "row": 0, "shap": 3}
DEFAULT_RATE = 0.3


def run_lightgbm(request: SimpleNamespace) -> None:
    package = Path(importlib.util.find_spec("lightgbm").origin).parent
    library = ctypes.CDLL(str(package / "lib/lib_lightgbm.so"))
    library.LGBM_GetLastError.restype = ctypes.c_char_p

    def call(function: str, *arguments: object) -> None:
        encoded = (each.encode() if isinstance(each, str) else each for each in arguments)
        if getattr(library, f"LGBM_{function}")(*encoded):
            sys.exit(library.LGBM_GetLastError().decode())

    text = " ".join(f"{key}={value}" for key, value in request.parameters.items())
    booster, training, held_out = (ctypes.c_void_p() for _ in range(3))
    count, losses = ctypes.byref(ctypes.c_int()), []
    if request.job != "fit":
        call("BoosterCreateFromModelfile", request.model, count, ctypes.byref(booster))
        kind = PREDICTION_TYPES[request.job]
        call("BoosterPredictForFile", booster, request.test, 1, kind, 0, -1, text, request.output)
        return
    call("DatasetCreateFromFile", request.train, text, None, ctypes.byref(training))
    call("BoosterCreate", training, text, ctypes.byref(booster))
    if request.is_watched:
        call("DatasetCreateFromFile", request.test, text, training, ctypes.byref(held_out))
        call("BoosterAddValidData", booster, held_out)
    for done in range(request.rounds):
        call("BoosterUpdateOneIter", booster, count)
        if request.is_watched:
            call("BoosterGetEval", booster, 1, count, values := (ctypes.c_double * 8)())
            losses.append(values[0])
            if request.patience and done - losses.index(min(losses)) >= request.patience:
                break
    call("BoosterSaveModel", booster, 0, -1, 0, request.model)


def run_script(request: SimpleNamespace) -> None:
    """For XGBoost and hessboost, with polars to read and write."""
    import polars as pl

    library = importlib.import_module(request.library)

    def read(path: str) -> object:
        schema = dict.fromkeys(request.columns, pl.Float32)
        frame = pl.read_csv(path, schema_overrides=schema)
        roles = {"target": "label", "weight": "weight", "query": "qid"}
        fields = {roles[name]: frame[name].to_numpy() for name in roles if name in frame.columns}
        X = frame.select(request.columns).to_numpy(order="c")
        return library.DMatrix(X, **fields, feature_types=request.types)

    if request.job in PREDICTION_TYPES:
        booster = library.Booster(model_file=request.model)
        answers = booster.predict(read(request.test), pred_contribs=request.job == "shap")
        pl.DataFrame(answers).write_csv(request.output, include_header=False, separator="\t")
        return
    training, parameters, rounds = read(request.train), request.parameters, request.rounds

    def loss_at(rate: float) -> float:
        curves = library.cv(parameters | {"eta": rate}, training, rounds, nfold=request.folds)
        return curves["test-logloss-mean"][rounds - 1]

    if request.job == "search":  # hornbeam tune always tries its default too.
        parameters["eta"] = min([*request.grid["learning_rate"], DEFAULT_RATE], key=loss_at)
    watched = [(read(request.test), "held_out")] if request.is_watched else []
    extras = {"evals": watched, "early_stopping_rounds": request.patience, "verbose_eval": False}
    library.train(parameters, training, rounds, **extras).save_model(request.model)


if __name__ == "__main__":
    asked = SimpleNamespace(**json.loads(sys.argv[1]))
    (run_lightgbm if asked.library == "lightgbm" else run_script)(asked)
