"""From a CSV file to a saved model or a file of answers, in a new process whose start is timed."""

import compileall
import io
import json
import subprocess
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

import hornbeam.cli
from bench import peer_models
from bench.features.fits import lightgbm as lightgbm_fits
from bench.features.fits import xgboost_style
from bench.features.fits.hornbeam import estimator_parameters
from bench.matrix.cell import FOLDS, Cell
from bench.matrix.data import category_counts, column_names
from bench.matrix.sides import OURS, TRAINERS, Done, Routes, Stage, library_of, serving

PEER_COMMAND = Path(__file__).with_name("peer_command.py")
TASKS = {"classes": "classification", "ranking": "ranking"}


def peers(cell: Cell) -> list[str]:
    if cell.serves:
        return ["LightGBM", "XGBoost", "hessboost"]
    return [name for name in TRAINERS if cell.job == "fit" or library_of(name) != "lightgbm"]


def write_files(stage: Stage) -> None:
    compileall.compile_dir(Path(hornbeam.__file__).parent, quiet=1)  # As pip did for the peers.
    cell, names = stage.cell, column_names(stage.cell)
    parts = {"test": stage.task.test} | ({} if cell.serves else {"train": stage.task.train})
    for stem, part in parts.items():
        frame = pl.DataFrame(part.X, names, orient="row")
        # LightGBM reads an empty cell at the end of a line as zero, so there a gap stays "NaN".
        frame = frame.with_columns(pl.col(names[:-1] if cell.serves else names).fill_nan(None))
        frame = frame.cast({names[column]: pl.Int32 for column in category_counts(cell)})
        if not cell.serves:
            weight = np.ones(len(part.y)) if part.weight is None else part.weight
            roles = {"target": part.y, "weight": weight, "query": part.qid}
            frame = frame.with_columns(**{role: roles[role] for role in _roles(stage)})
        frame.write_csv(stage.folder / f"{stem}.csv")


def routes(stage: Stage, name: str) -> Routes:
    if name == OURS:
        command, loss = ["-m", "hornbeam", *_own_arguments(stage)], _own_loss
    else:
        command, loss = ["-P", PEER_COMMAND, json.dumps(_request(stage, name))], _peer_loss

    def run() -> Done:
        subprocess.run([sys.executable, *command], check=True, stdout=subprocess.DEVNULL)
        return Done(lambda: loss(stage, name))

    return {"process": run}


def _own_arguments(stage: Stage) -> list[str]:
    cell, folder = stage.cell, stage.folder
    if cell.serves:
        stage.model().save_model(folder / "model")
        return _serving_arguments(stage)
    parameters = estimator_parameters(stage.task, cell.options, stage.settings(OURS))
    arguments = ["train" if cell.job == "fit" else "tune", f"{folder}/train.csv"]
    arguments += [f"--output={folder}/model", f"--task={TASKS.get(stage.task.kind, 'regression')}"]
    arguments += [f"--{role}={role}" for role in _roles(stage)]
    arguments += [f"--valid={folder}/test.csv" if cell.is_watched else "--holdout=0"]
    arguments += [f"--categorical=x{column}" for column in category_counts(cell)]
    if cell.job == "search":
        for key, values in cell.grid.items():
            arguments.append(f"--try={key}={','.join(map(str, values))}")
            del parameters[key]
    for key, value in parameters.items():
        text = json.dumps(value) if isinstance(value, list) else str(value).lower()
        arguments.append(f"--{key.replace('_', '-')}={text}")
    return arguments


def _roles(stage: Stage) -> list[str]:
    train = stage.task.train
    roles = {"target": train.y, "weight": train.weight, "query": train.qid}
    return [role for role, values in roles.items() if values is not None]


def _serving_arguments(stage: Stage) -> list[str]:
    folder, explains = stage.folder, stage.cell.job == "shap"
    arguments = ["explain" if explains else "predict", f"{folder}/model", f"{folder}/test.csv"]
    arguments += [f"--output={folder}/answers.csv", f"--n-jobs={stage.cell.threads}"]
    return arguments + ["--probabilities"] * (stage.task.kind == "classes" and not explains)


def _own_loss(stage: Stage, name: str) -> float | None:
    with redirect_stdout(io.StringIO()):
        if not stage.cell.serves and hornbeam.cli.main(_serving_arguments(stage)):
            raise RuntimeError("hornbeam predict failed")
    answers = pl.read_csv(stage.folder / "answers.csv", infer_schema_length=None).to_numpy()
    if stage.cell.serves:
        return serving.check(stage, answers)
    return stage.loss_of(answers[:, 1:] if stage.task.kind == "classes" else answers.squeeze())


def _model_path(stage: Stage, name: str) -> str:
    suffixes = {"lightgbm": "txt", "xgboost": "ubj", "hessboost": "bin"}
    return f"{stage.folder}/peer.{suffixes[library_of(name)]}"


def _request(stage: Stage, name: str) -> dict[str, Any]:
    cell, library, path = stage.cell, library_of(name), _model_path(stage, name)
    if cell.serves and library == "hessboost":
        peer_models.to_hessboost(stage.model()).save_model(path)
    elif cell.serves and library == "xgboost":
        peer_models.to_xgboost(stage.model(), cell.threads).save_model(path)
    elif cell.serves:
        stage.model().to_lightgbm(path)
    if library == "lightgbm":
        parameters = _lightgbm_parameters(stage, name)
    else:
        stage.library(name)  # Says so if it is not installed.
        parameters = xgboost_style.booster_parameters(
            stage.task, stage.options(name), stage.settings(name)
        )
    categories = category_counts(cell)
    return {
        "library": library,
        "job": cell.job,
        "model": path,
        "parameters": parameters,
        **{stem: f"{stage.folder}/{stem}.csv" for stem in ("train", "test", "output")},
        "rounds": cell.rounds,
        "grid": cell.grid,
        "folds": FOLDS,
        "is_watched": cell.is_watched,
        "patience": cell.options.get("early_stopping_rounds"),
        "columns": column_names(cell),
        "types": ["c" if column in categories else "q" for column in range(cell.features)],
    }


def _lightgbm_parameters(stage: Stage, name: str) -> dict[str, Any]:
    cell, task = stage.cell, stage.task
    if cell.serves:
        return {"num_threads": cell.threads, "verbose": -1}
    parameters = lightgbm_fits.single_model_parameters(
        task, stage.options(name), stage.settings(name)
    )
    columns = {"target": "label_column", "weight": "weight_column", "query": "group_column"}
    parameters |= {columns[role]: f"name:{role}" for role in _roles(stage)} | {"header": True}
    parameters["categorical_feature"] = list(category_counts(cell))
    return {
        key: json.dumps(value, separators=",:")[1:-1] if isinstance(value, list) else value
        for key, value in parameters.items()
    }


def _peer_loss(stage: Stage, name: str) -> float | None:
    if stage.cell.serves:
        first = np.loadtxt(stage.folder / "output.csv", ndmin=2, max_rows=serving.CHECKED_ROWS)
        return serving.check(stage, first)
    booster = stage.library(name).Booster(model_file=_model_path(stage, name))
    X = stage.task.test.X
    if library_of(name) == "lightgbm":  # It counts the weights and queries among the features.
        return stage.loss_of(booster.predict(X, predict_disable_shape_check=True))
    predict = booster.inplace_predict if library_of(name) == "xgboost" else booster.predict
    return stage.loss_of(predict(X))
