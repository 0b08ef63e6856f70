"""Draws a covering design: every value of each axis, and every feature through every interface."""

import bisect
import math
import random
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from bench.matrix import cost
from bench.matrix.cell import ALWAYS_WATCHED, INTERFACES, RANKING, SERVING_JOBS, Cell

# The ends of each range, and the bands between them of which each must be drawn.
BANDS = {
    "rows": [200, 2_000, 20_000, 200_000, 1_000_000, 10_000_000],
    "features": [3, 15, 100, 700, 5_000],
    "depth": [2, 5, 9, 14],
    "leaves": [8, 50, 300, 2_000],
    "classes": [2, 3, 10, 100],
}
# Each value's share of the cells, where they are free to choose.
SHARES: dict[str, dict[Any, float]] = {
    "data": {"dense": 0.45, "sparse": 0.15, "categorical": 0.2, "missing": 0.2},
    "container": {"C": 0.3, "F": 0.15, "pandas": 0.2, "polars": 0.15, "CSR": 0.1, "CSV": 0.1},
    "is_watched": {False: 0.7, True: 0.3},
    "threads": {2: 0.7, 1: 0.3},
    "instruction_set": {"avx512": 0.7, "avx2": 0.3},
    "is_busy": {False: 0.88, True: 0.12},
}
OBJECTIVES = {
    "squared error": ["squared_error"],
    "robust": ["absolute_error", "huber"],
    "positive": ["poisson", "gamma", "tweedie"],
    "two classes": ["logistic"],
    "more classes": ["softmax"],
    "ranking": list(RANKING),
    "quantiles": ["quantile", "three_quantiles"],
}
EXTRAS = {
    "weights": ["weights"],
    "sampling": ["uniform", "by_node", "gradient"],
    "constraints": ["monotone", "interaction"],
    "AUC": ["auc"],
    "early stopping": ["stopping"],
    "DART": ["dart"],
}
# The families of objectives that every peer allows with an extra, where that is not all of them.
SUITED = {
    "weights": OBJECTIVES.keys() - {"ranking"},
    "constraints": {"squared error", "positive", "two classes"},
    "AUC": {"two classes"},
    "early stopping": OBJECTIVES.keys() - {"ranking"},
    "DART": {"squared error", "positive", "more classes"},
}
OTHER_JOBS = ["cv", "search", *SERVING_JOBS]
# What does not exist through an interface: extras, jobs, and objectives that its peers lack.
ABSENT = {
    "native": {"DART"},
    "xgboost": set(),
    "lightgbm": {"map", "pairwise"},
    "command": {"DART", "cv", "three_quantiles"},
    "cpp": {"DART", "cv", "search", "shap"},
    "dask": {"DART", "row", "three_quantiles"},
}
CONTAINERS = {"command": ["CSV"], "cpp": ["C", "F"], "dask": ["C", "pandas"]}
CANDIDATES = 30


@dataclass(frozen=True)
class Slot:
    """A cell before its shape is drawn."""

    interface: str
    job: str = "fit"
    objectives: list[str] = field(default_factory=lambda: ["logistic", "squared_error"])
    extras: list[str] = field(default_factory=lambda: [""])
    fixed: dict[str, Any] = field(default_factory=dict)
    rows: tuple[int, int] = (200, 10_000_000)
    seconds: float = 1.0  # For the faster of XGBoost and LightGBM.


_QUIET = {"threads": 2, "is_busy": False}
_MANY_ROWS = (30_000, 1_000_000)  # Enough to fill a large tree.
EXTREMES = [
    Slot("native", rows=(10_000_000, 10_000_000), fixed=_QUIET, seconds=7),
    Slot("xgboost", rows=(1_000_000, 5_000_000), seconds=3),
    Slot("native", rows=(200, 200)),
    Slot("lightgbm", fixed={"features": 3}),
    Slot("native", fixed={"features": 5_000, "data": "dense"}, seconds=3),
    Slot("native", objectives=["callable"], fixed={"depth": 2, "leaves": None}),
    Slot("native", fixed={"depth": 14, "leaves": None}, rows=_MANY_ROWS, seconds=3),
    Slot("native", objectives=["several_targets"], fixed={"depth": None, "leaves": 8}),
    Slot("native", fixed={"depth": None, "leaves": 2_000}, rows=_MANY_ROWS, seconds=3),
    Slot("native", objectives=["softmax"], fixed={"classes": 100}, seconds=3),
]

Value = tuple[str, Any]  # An axis, and its value or the number of its band.


def draw(seed: int) -> list[Cell]:
    rng = random.Random(seed)
    while True:
        cells = _fill([*EXTREMES, *_pairs(rng)], rng, seed)
        if {value for cell in cells for value in _values(cell)} >= set(_every_value()):
            return cells


def _pairs(rng: random.Random) -> Iterator[Slot]:
    """Each fit has an objective and an extra, so that seven cover all of an interface's."""
    for interface in INTERFACES:
        absent = ABSENT[interface]
        extras = [name for name in EXTRAS if name not in absent]
        families = list(OBJECTIVES)
        while any(f not in SUITED.get(e, families) for e, f in zip(extras, families, strict=False)):
            rng.shuffle(families)
        extra_of = dict(zip(families, extras, strict=False))
        for family, objectives in OBJECTIVES.items():
            present = [name for name in objectives if name not in absent]
            yield Slot(interface, "fit", present, EXTRAS.get(extra_of.get(family), [""]))
        yield from (_other_job(interface, job) for job in OTHER_JOBS if job not in absent)


def _other_job(interface: str, job: str) -> Slot:
    objectives = ["logistic", "softmax"] if job == "batch" else ["logistic"]
    slot = Slot(interface, job, objectives, fixed={"is_watched": False})
    if job != "row":
        return slot
    if interface == "cpp":  # See serving.routes.
        slot.fixed.update(threads=1, is_busy=False, container="C")
    if interface == "native":  # The specialists take only arrays.
        slot.fixed.update(container="C")
    return replace(slot, rows=(1, 1) if interface == "command" else (500, 2_000))


def _fill(slots: list[Slot], rng: random.Random, seed: int) -> list[Cell]:
    """Of a few candidates, each slot takes the one whose values are furthest below their shares."""
    used: Counter[tuple[str, Value]] = Counter()  # By interface, and by "" for all.
    cells: list[Cell] = []

    def crowding(cell: Cell) -> float:
        return sum(
            (used["", value] + 3 * used[cell.interface, value] + 0.5) / _share(value)
            for value in _values(cell)
        )

    for slot in slots:
        cell = min((_candidate(slot, rng) for _ in range(CANDIDATES)), key=crowding)
        used.update((scope, value) for scope in ("", cell.interface) for value in _values(cell))
        number = 1 + sum(each.interface == cell.interface for each in cells)
        letter = "t" if cell.interface == "command" else cell.interface[0]  # For "terminal".
        cells.append(replace(cell, id=f"{letter}{number}", seed=seed))
    return cells


def _candidate(slot: Slot, rng: random.Random) -> Cell:
    while True:
        cell = _any_cell(slot, rng)
        if _is_sensible(cell) and (rounds := cost.rounds_within(cell, slot.seconds)):
            return replace(cell, rounds=rounds)


def _any_cell(slot: Slot, rng: random.Random) -> Cell:
    def between(low: int, high: int) -> int:
        """Evenly on a log scale, to two figures."""
        return round(float(f"{math.exp(rng.uniform(math.log(low), math.log(high))):.2g}"))

    values = {axis: rng.choices([*share], [*share.values()])[0] for axis, share in SHARES.items()}
    values |= {"objective": rng.choice(slot.objectives), "extra": rng.choice(slot.extras)}
    is_depth_wise = rng.random() < 0.5
    values |= {
        "rows": between(*slot.rows),
        "features": between(BANDS["features"][0], BANDS["features"][-1]),
        "classes": between(3, BANDS["classes"][-1]) if values["objective"] == "softmax" else 2,
        "depth": rng.randint(BANDS["depth"][0], BANDS["depth"][-1]) if is_depth_wise else None,
        "leaves": None if is_depth_wise else between(BANDS["leaves"][0], BANDS["leaves"][-1]),
        "is_watched": values["is_watched"] or values["extra"] in ALWAYS_WATCHED,
    }
    if slot.interface in CONTAINERS:
        values["container"] = rng.choice(CONTAINERS[slot.interface])
    elif (values | slot.fixed)["data"] == "sparse":
        values["container"] = "CSR"
    return Cell("", 0, slot.interface, slot.job, rounds=0, **values | slot.fixed)


def _is_sensible(cell: Cell) -> bool:
    takes_categories = ["pandas"] if cell.serves else ["pandas", "polars", "CSV"]
    return not any(
        [
            (cell.data == "sparse") != (cell.container == "CSR"),
            (cell.interface == "command") != (cell.container == "CSV"),
            cell.data == "sparse" and (cell.features < 100 or cell.job in ("row", "shap")),
            cell.data == "categorical" and cell.container not in takes_categories,
            cell.data == "categorical" and cell.features > 200,
            cell.is_busy and cell.threads == 1,
            cell.interface == "dask" and cell.threads == 1,
            cell.interface == "dask" and cell.rows < (20_000 if cell.job == "fit" else 5_000),
            cell.extra == "stopping" and cell.rows < 20_000,  # Or each stops at its own round.
            not cell.serves and cell.rows < max(2 * cell.most_leaves, 30 * cell.classes),
        ]
    )


def _values(cell: Cell) -> Iterator[Value]:
    for axis, edges in BANDS.items():
        if number := getattr(cell, axis):
            yield axis, bisect.bisect(edges[1:-1], number)
    yield from ((axis, getattr(cell, axis)) for axis in (*SHARES, "objective", "extra"))


def _every_value() -> Iterator[Value]:
    yield from ((axis, band) for axis, edges in BANDS.items() for band in range(len(edges) - 1))
    yield from ((axis, value) for axis, shares in SHARES.items() for value in shares)
    yield from (("objective", name) for names in OBJECTIVES.values() for name in names)
    yield from (("extra", name) for names in EXTRAS.values() for name in names)


def _share(value: Value) -> float:
    axis, which = value
    if axis in SHARES:
        return SHARES[axis][which]
    if axis not in BANDS:
        return 0.2
    # A cell has a depth or a number of leaves, so each of those has half of the cells.
    return (0.5 if axis in ("depth", "leaves") else 1) / (len(BANDS[axis]) - 1)
