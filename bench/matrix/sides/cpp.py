"""hornbeam's side of a C++ cell, which program.cpp times. The peers are called from Python."""

import subprocess
from typing import Any

import numpy as np

from bench.features.fits.hornbeam import estimator_parameters
from bench.libraries import Unavailable
from bench.matrix.sides import Done, Routes, Stage, serving

TARGET = "matrix_program"


def routes(stage: Stage, name: str) -> Routes:
    if isinstance(stage.program, str):
        raise Unavailable(stage.program)
    cell, task, folder = stage.cell, stage.task, stage.folder
    for prefix, part in {"train": task.train, "test": task.test, "judged": task.judged}.items():
        part.X.ravel(cell.container).tofile(folder / f"{prefix}.X")
        for field, dtype in {"y": np.float64, "weight": np.float64, "qid": np.int64}.items():
            values = getattr(part, field)
            np.asarray([] if values is None else values, dtype).tofile(folder / f"{prefix}.{field}")
    if cell.serves:
        stage.model().save_model(folder / "model")
        parameters = {"n_jobs": cell.threads, "device": "cpu"}
    else:
        parameters = estimator_parameters(task, cell.options, stage.settings(name))
    job = cell.job if cell.serves else task.kind
    command = [stage.program, job, folder, str(cell.features), cell.container]
    command += [word for key, value in parameters.items() for word in (key, *_typed(value))]

    def loss() -> float | None:
        predicted = np.fromfile(folder / "predicted").reshape(len(task.judged.y), -1)
        return (
            serving.check(stage, predicted) if cell.serves else stage.loss_of(predicted.squeeze())
        )

    return {"program": lambda: Done(loss, seconds=float(subprocess.check_output(command)))}


def _typed(value: Any) -> tuple[str, str]:
    """A type and a text, as program.cpp reads them."""
    if not isinstance(value, list):
        return type(value).__name__, str(value)
    if isinstance(value[0], list):
        return "groups", "\n".join(_typed(group)[1] for group in value)
    return "numbers", " ".join(map(str, value))
