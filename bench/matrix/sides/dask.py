"""Work on a LocalCluster of two one-thread workers, which already hold the rows."""

import functools
import importlib
import itertools
import logging
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import dask
import dask.array as da
import dask.dataframe as dd
import distributed
import joblib
import numpy as np
import pandas as pd
from sklearn import model_selection

from bench import peer_models
from bench.features.fits import LACKS_FEATURE, xgboost_style
from bench.features.fits import hornbeam as hornbeam_fits
from bench.features.fits import lightgbm as lightgbm_fits
from bench.libraries import Predictor, Unavailable
from bench.libraries.hornbeam import hornbeam_parameters
from bench.matrix.cell import Cell
from bench.matrix.sides import OURS, Done, Routes, Stage, phases_of, serving, tuning
from bench.settings import Settings
from bench.tasks import Part, Task

WORKERS = 2
HOST = "127.0.0.1"


def peers(cell: Cell) -> list[str]:
    return ["LightGBM", "XGBoost"]


def routes(stage: Stage, name: str) -> Routes:
    _client()
    task, settings = stage.held_by(name), replace(stage.settings(name), n_jobs=1)
    if stage.cell.job in ("cv", "search"):
        return {stage.cell.job: functools.partial(_tune, stage, name, task)}
    task = replace(task, train=_spread(task.train), test=_spread(task.test))
    if stage.cell.serves:
        answer = _server(stage, name, task, settings)
        serving.check(stage, answer())

        def serve() -> Done:
            answer()
            return Done()

        return {stage.cell.job: serve}
    fit = {OURS: _hornbeam, "XGBoost": _xgboost, "LightGBM": _lightgbm}[name](stage, task, settings)

    def run() -> Done:
        predictor = fit()
        return Done(lambda: stage.loss_of(predictor(task.test.X).compute()), phases_of(predictor))

    return {"fit": run}


@functools.cache
def _client() -> distributed.Client:
    """Its workers are forked, which spares them the imports. They end with this process's group."""
    dask.config.set({"distributed.worker.multiprocessing-method": "fork"})
    cluster = distributed.LocalCluster(
        n_workers=WORKERS,
        threads_per_worker=1,
        host=HOST,
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": f"{HOST}:0"},
        memory_limit=0,
        silence_logs=logging.ERROR,
    )
    return distributed.Client(cluster)


def _spread(part: Part) -> Part:
    """Gives each worker an equal share of the rows, in whole queries."""
    cuts = np.arange(WORKERS + 1) * len(part.y) // WORKERS
    if part.qid is not None:
        cuts[1:-1] = np.searchsorted(part.qid, part.qid[cuts[1:-1]])

    def share_out(values: Any) -> Any:
        if isinstance(part.X, pd.DataFrame) and values.ndim == 1:
            values = pd.Series(values, name="values")
        held = _collection([values[start:end] for start, end in itertools.pairwise(cuts)]).persist()
        distributed.wait(held)
        return held

    fields = (part.X, part.y, part.weight, part.qid)
    return Part(*(None if values is None else share_out(values) for values in fields))


def _collection(pieces: list[Any]) -> Any:
    places = zip(pieces, sorted(_client().nthreads()), strict=True)
    held = [_client().scatter(piece, [worker], hash=False) for piece, worker in places]
    if not isinstance(pieces[0], np.ndarray):
        return dd.from_delayed(held, meta=pieces[0][:0], verify_meta=False)
    pairs = zip(held, pieces, strict=True)
    return da.concatenate([da.from_delayed(one, piece.shape, piece.dtype) for one, piece in pairs])


def _hornbeam(stage: Stage, task: Task, settings: Settings) -> Callable[[], Predictor]:
    library = importlib.import_module("hornbeam.dask")
    return hornbeam_fits.routes(task, stage.cell.options, settings, library)["estimator"]


def _xgboost(stage: Stage, task: Task, settings: Settings) -> Callable[[], Predictor]:
    from xgboost import collective
    from xgboost import dask as dxgb

    client, options = _client(), stage.cell.options
    parameters = xgboost_style.booster_parameters(stage.task, options, settings)

    def matrix(kind: Any, part: Part) -> Any:
        fields = {"weight": part.weight, "qid": part.qid, "enable_categorical": True}
        return kind(client, part.X, part.y, **fields)

    def fit() -> Predictor:
        watched = (
            [(matrix(dxgb.DaskDMatrix, task.test), "held_out")] if stage.cell.is_watched else []
        )
        output = dxgb.train(
            client,
            parameters,
            matrix(dxgb.DaskQuantileDMatrix, task.train),
            settings.n_estimators,
            evals=watched,
            early_stopping_rounds=options.get("early_stopping_rounds"),
            verbose_eval=False,
            coll_cfg=collective.Config(tracker_host_ip=HOST),
        )
        return functools.partial(dxgb.inplace_predict, client, output)

    return fit


def _lightgbm(stage: Stage, task: Task, settings: Settings) -> Callable[[], Predictor]:
    import lightgbm

    if stage.cell.extra == "stopping":
        raise Unavailable(LACKS_FEATURE)
    parameters = lightgbm_fits.single_model_parameters(stage.task, stage.cell.options, settings)
    parameters |= {"n_estimators": settings.n_estimators, "tree_learner": "data"}
    del parameters["num_threads"]  # It takes each worker's.
    estimators = {"classes": lightgbm.DaskLGBMClassifier, "ranking": lightgbm.DaskLGBMRanker}
    estimator = estimators.get(task.kind, lightgbm.DaskLGBMRegressor)

    def fit() -> Predictor:
        extras = {"sample_weight": task.train.weight}
        if stage.cell.is_watched:
            extras["eval_set"] = [(task.test.X, task.test.y)]
        if task.kind == "ranking":
            extras["group"] = _query_sizes(task.train)
            if stage.cell.is_watched:
                extras["eval_group"] = [_query_sizes(task.test)]
        model = estimator(**parameters).fit(task.train.X, task.train.y, **extras)
        return model.predict_proba if task.kind == "classes" else model.predict

    return fit


def _query_sizes(part: Part) -> Any:
    qid = part.qid if isinstance(part.qid, da.Array) else part.qid.to_dask_array()
    return qid.map_blocks(lambda ids: np.unique(ids, return_counts=True)[1], dtype=int)


def _server(stage: Stage, name: str, task: Task, settings: Settings) -> Callable[[], Any]:
    """Brings the answers for the held-out rows to the client."""
    X, explains = task.test.X, stage.cell.job == "shap"
    if name == OURS:  # A cluster trains the same model as the stage's.
        model = importlib.import_module("hornbeam.dask").Classifier(**hornbeam_parameters(settings))
        model.fit(task.train.X, task.train.y)
        return lambda: (model.shap_values if explains else model.predict_proba)(X).compute()
    if name == "XGBoost":
        from xgboost import dask as dxgb

        booster = peer_models.to_xgboost(stage.model(), 1)
        explain = functools.partial(dxgb.predict, pred_contribs=True)
        ask = explain if explains else dxgb.inplace_predict
        return lambda: ask(_client(), booster, X, validate_features=False).compute()
    # Its Dask estimators cannot load a model. They too send one to each partition.
    booster = peer_models.to_lightgbm(stage.model())

    def answer() -> np.ndarray:
        held, parts = dask.delayed(booster), np.ravel(X.to_delayed())
        lazy = [held.predict(part, pred_contrib=explains, num_threads=1) for part in parts]
        return np.concatenate(dask.compute(*lazy))

    return answer


def _tune(stage: Stage, name: str, task: Task) -> Done:
    """Whole fits go to the workers. scikit-learn sends the peers' there, through joblib."""
    library = importlib.import_module("hornbeam.dask") if name == OURS else model_selection
    model, X, y = tuning.classifier(stage, name, threads=1), task.train.X, task.train.y
    options = tuning.SCORING | ({} if name == OURS else {"n_jobs": WORKERS})
    with joblib.parallel_config("sequential" if name == OURS else "dask"):
        if stage.cell.job == "cv":
            scores = library.cross_validate(model, X, y, **options)["test_score"]
            return Done(lambda: -float(scores.mean()))
        search = library.GridSearchCV(model, stage.cell.grid, **options).fit(X, y)
    return Done(lambda: stage.loss_of(search.predict_proba(task.test.X)))
