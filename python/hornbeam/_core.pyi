import enum
from collections.abc import Callable
from typing import Any

import numpy as np
from _typeshed import StrOrBytesPath
from numpy.typing import NDArray

_Floats = NDArray[np.float64]
_Value = int | float | str | list[float] | list[list[float]] | list[str] | None
# Columns in CSC form: values, their rows (ascending and distinct within a column), and starts.
# A fourth item says whether the entries that are not stored are missing, and not zero.
_SparseColumns = tuple[NDArray[Any], NDArray[np.int32], NDArray[np.int64], *tuple[bool, ...]]

class DeviceError(RuntimeError): ...

MAX_FEATURES: int
MAX_CLASSES: int
MAX_CATEGORIES: int
MAX_DEPTH: int

def check_limit(holder: str, count: int, things: str, limit: int, /) -> None: ...
def check_table_size(table: str, rows: int, features: int, /) -> None: ...

class Parameter:
    name: str
    help: str
    accepts: str
    default: _Value
    affects_model: bool
    affects_prediction: bool

def parameter_table() -> list[Parameter]: ...

class Params:
    def set(self, name: str, value: _Value) -> None: ...
    # It knows the drop-ins' parameters too.
    def set_any(self, name: str, value: _Value) -> None: ...
    # Equal for parameters that differ only in what may change between rounds, or in speed.
    def fixed_text(self) -> str: ...

class Table:
    def __init__(self, rows: int, parts: list[NDArray[Any] | _SparseColumns]) -> None: ...

class Task(enum.Enum):
    REGRESSION = 0
    CLASSIFICATION = 1
    RANKING = 2

class Scale(enum.Enum):
    RAW = 0
    RESPONSE = 1

class Link(enum.Enum):
    IDENTITY = 0
    LOGIT = 1
    SOFTMAX = 2
    LOG = 3
    SORTED = 4
    SOFTPLUS = 5
    STEP = 6
    SIGNED_SQUARE = 7
    STACKED = 8

# Turns raw scores, by row and then by output, into responses.
def respond(link: Link, outputs: int, scores: _Floats) -> None: ...

class Ensemble:
    task: Task
    link: Link
    objective: str
    features: int
    outputs: int
    rounds: int
    intercepts: list[float]
    tree_starts: list[int]
    # "parameters" has a line name=value for each as given, and "chosen" for each that was "auto".
    attributes: dict[str, str]
    def __init__(self, data: bytes) -> None: ...
    @staticmethod
    def load(path: StrOrBytesPath) -> Ensemble: ...
    def save(self, path: StrOrBytesPath, attributes: dict[str, str]) -> None: ...
    def slice(self, first_round: int, end_round: int, attributes: dict[str, str]) -> Ensemble: ...
    # `out` and `margins` are by row, then by output. Margins stand in for the intercepts.
    def predict(
        self, table: Table, scale: Scale, params: Params, out: _Floats, margins: _Floats | None
    ) -> None: ...
    # By row, then by tree: the leaf's index among its tree's nodes.
    def find_leaves(self, table: Table, params: Params, out: NDArray[np.int32]) -> None: ...
    def with_rounds(self, rounds: list[int]) -> Ensemble: ...
    def node_values(self) -> _Floats: ...
    def with_values(self, values: _Floats, intercepts: list[float]) -> Ensemble: ...
    def with_link(self, link: Link) -> Ensemble: ...
    def node_arrays(self) -> dict[str, NDArray[Any]]: ...
    # The category numbers, below `levels`, that a node sends left, and whether missing values go.
    def left_categories(self, node: int, levels: int) -> tuple[NDArray[np.int32], bool]: ...

class Lookup(enum.Enum):
    FLOAT32_FLOOR = 1
    TRUNCATED = 2

class Numbering(enum.Enum):
    BY_LEVEL = 0
    BY_GAIN = 1
    LEAVES_APART = 2

# The arrays are the fields of _formats.trees.Trees.
def plain_trees(ensemble: Ensemble, /) -> dict[str, NDArray[Any]]: ...
def node_numbers(arrays: dict[str, NDArray[Any]], numbering: Numbering, /) -> NDArray[np.int32]: ...
def build_ensemble(
    arrays: dict[str, NDArray[Any]],
    categories: Lookup,
    task: Task,
    objective: str,
    features: int,
    intercepts: list[float],
    /,
) -> Ensemble: ...

# A text for the values between each start and the next. Rounded ones are as by "%g", with spaces.
def join_integers(values: NDArray[Any], starts: NDArray[Any], separator: str, /) -> list[str]: ...
def join_json_floats(values: NDArray[np.float32], starts: NDArray[Any], /) -> list[str]: ...
def join_rounded(values: NDArray[Any], starts: NDArray[Any], digits: int, /) -> list[str]: ...

# The numbers between spaces in a text for each tree, and where those of each start.
def split_numbers(texts: list[str], /) -> tuple[_Floats, NDArray[np.int64]]: ...

SPELLINGS: list[str]

class Speller:
    def __init__(self, missing: list[str], /) -> None: ...
    # Each cell's place in SPELLINGS, and its value or NaN. `mark` settles 1.234 and 1,234.
    def read(self, cells: list[str], mark: str, /) -> tuple[NDArray[np.uint8], _Floats]: ...

# Where the rows of a file of separated text lie, from the offset `start`.
class TextIndex:
    def __init__(
        self,
        path: bytes,
        start: int,
        separator: str,
        width: int,
        lines_before_data: int,
        keeps_empty_rows: bool,
        stretch_bytes: int,
        threads: int,
        /,
    ) -> None: ...
    @property
    def is_utf8(self) -> bool: ...
    # The rows that are kept, the empty ones that are not, and those that quotes join.
    @property
    def counts(self) -> tuple[int, int, int]: ...

class RowReader:
    def __init__(self, index_or_arrow_stream: object, /) -> None: ...
    # Fills an array for each position and decimal mark with the next rows. For float64 values it
    # returns a dict of the first cell of each spelling, and for int64 codes the list of cells.
    def read(
        self,
        wanted: list[tuple[int, str, NDArray[Any]]],
        rows: int,
        speller: Speller,
        threads: int,
        /,
    ) -> list[Any]: ...
    def close(self) -> None: ...

# For each run of whole lines: its values, their indices, and its rows' sizes, targets and qids.
# Then the number of the next line.
def parse_libsvm(
    content: bytes, line: int, threads: int, /
) -> tuple[list[tuple[NDArray[Any], ...]], int]: ...

# For each cell, its seconds with the day, the month and the year first, or NaN.
def read_local_dates(cells: list[str], /) -> _Floats: ...
def hash_cells(cells: list[str], /) -> NDArray[np.uint64]: ...

# A column is a text to put before each cell, and then float64 numbers, or codes and their texts.
def join_cells(
    columns: list[tuple[Any, ...]], ending: str, not_finite: str, threads: int, /
) -> list[bytes]: ...

# `dtypes` has those of typed arrays, by their marker.
def parse_ubjson(data: bytes, dtypes: dict[int, np.dtype[Any]], /) -> Any: ...

# Readers, and a crash, see either the old file or the whole new one.
def write_file(path: StrOrBytesPath, data: bytes, /) -> None: ...

class Cover(enum.Enum):
    ROWS = 0
    HESSIAN = 1

class ColumnChoice(enum.Enum):
    ALL = 0
    USED = 1  # Those of used_features.

# SHAP results are by row, by output, then by column, with the bias last. They start as zeros.
def shap_values(
    ensemble: Ensemble,
    table: Table,
    margins: _Floats | None,
    cover: Cover,
    columns: ColumnChoice,
    params: Params,
    out: _Floats,
) -> None: ...
def interventional_values(
    ensemble: Ensemble,
    table: Table,
    margins: _Floats | None,
    background: Table,
    columns: ColumnChoice,
    params: Params,
    out: _Floats,
) -> None: ...
def interaction_values(
    ensemble: Ensemble,
    table: Table,
    margins: _Floats | None,
    cover: Cover,
    params: Params,
    out: _Floats,
) -> None: ...

# Results are by output, for curves by row, then along each axis: a column and its grid.
def partial_dependence(
    ensemble: Ensemble,
    table: Table,
    margins: _Floats | None,
    axes: list[tuple[int, _Floats]],
    scale: Scale,
    params: Params,
    averages: _Floats,
    curves: _Floats | None,
) -> None: ...
def used_features(ensemble: Ensemble) -> NDArray[np.int32]: ...
def read_column(table: Table, column: int, out: _Floats) -> None: ...

class Examples:
    # Targets and margins have the shape (columns, rows).
    def __init__(
        self,
        table: Table,
        targets: _Floats,
        weights: _Floats | None,
        margins: _Floats | None,
        queries: NDArray[np.int64] | None,
        # On a cluster: where these rows stand in the whole set, ascending.
        row_numbers: NDArray[np.uint32] | None = None,
    ) -> None: ...

class Labels:
    # A copy of what a callable needs to know about a set. Targets are (columns, rows).
    targets: _Floats
    weights: _Floats | None
    queries: NDArray[np.int64] | None

class History:
    metrics: list[str]
    values: list[list[list[float]]]  # By evaluation set, by metric, by round from first_round.
    first_round: int
    best_round: int  # Negative if there is none.
    best_value: float
    rises: bool  # Whether higher is better, for the last metric.

class Progress:
    # Valid only during the observer's call.
    is_pilot: bool  # A trial run, which chooses the "auto" parameters.
    rounds: int
    planned_rounds: int  # Zero if not known.
    metrics: list[str]
    latest: list[list[float]]  # By evaluation set, then by metric.
    def history(self) -> History: ...
    def ensemble(self) -> Ensemble: ...
    def set(self, name: str, value: _Value) -> None: ...

class Membership:
    # send does not wait, and its memory is used again once the view is dropped. Messages
    # keep their order between any two members.
    def __init__(
        self,
        rank: int,
        size: int,
        send: Callable[[int, memoryview], None],
        receive: Callable[[int], bytes | bytearray | memoryview],
    ) -> None: ...

class Hooks:
    # Raw scores, gradients and hessians are (outputs, rows).
    objective: Callable[[Labels, _Floats], tuple[_Floats, _Floats]] | None
    # Predictions are responses, as (outputs, rows). It comes after the built-in metrics.
    metric: Callable[[Labels, _Floats], float] | None
    metric_name: str
    metric_rises: bool
    observer: Callable[[Progress], bool] | None  # After each round. True stops training.
    checkpoint_attributes: dict[str, str]
    membership: Membership

class Stretch:
    is_pilot: bool
    device: str
    reason: str
    first_round: int
    rounds: int
    seconds: float

class Report:
    seconds: dict[str, float]  # By phase.
    stretches: list[Stretch]
    warnings: list[str]

class Fit:
    ensemble: Ensemble
    history: History
    # For regression: rows that training did not learn from. Both are (columns, rows).
    held_out_targets: _Floats
    held_out_predictions: _Floats
    held_out_by_pilot: bool
    report: Report

# Inside it, this thread's large arrays go to files once private_bytes() would pass the ceiling.
class ScratchArrays:
    def __init__(self, folder: str, ceiling: int) -> None: ...
    def __enter__(self) -> None: ...
    def __exit__(self, *raised: object) -> None: ...

# The same for the engine's memory. See src/base/scratch.h.
class ScratchBuffers:
    def __init__(self, folder: str, state_ceiling: int, codes_ceiling: int) -> None: ...
    def __enter__(self) -> None: ...
    def __exit__(self, *raised: object) -> None: ...

def private_bytes() -> int: ...
def is_in_memory(folder: str) -> bool: ...

class TrainingData:
    # `sets` has the training set first. `classes` is zero unless the task is classification.
    # One that is reused keeps its bins for later fits.
    def __init__(self, task: Task, classes: int, sets: list[Examples], is_reused: bool) -> None: ...

class Training:
    # With a `start`, n_estimators counts its rounds too.
    def __init__(self, data: TrainingData, params: Params, start: Ensemble | None) -> None: ...
    def run(self, hooks: Hooks) -> None: ...
    # Once, also after run has raised. None if no round was finished.
    def finish(self) -> Fit | None: ...

class Stepper:
    # Scores and derivatives are (outputs, rows). Set 0 is the training set.
    rounds: int
    outputs: int
    def __init__(self, data: TrainingData, params: Params, start: Ensemble | None) -> None: ...
    # Adds one round. A GPU may run some of the others that are planned ahead.
    def step(self, rounds_left: int) -> None: ...
    def step_with(self, gradients: _Floats, hessians: _Floats, rounds_left: int) -> None: ...
    def measure(self) -> list[list[float]]: ...  # By evaluation set, then by metric.
    def thresholds(self, column: int) -> list[float]: ...  # Between a numeric column's bins.
    def scores(self, set: int) -> _Floats: ...
    def scores_to_learn_from(self) -> _Floats: ...  # Without the rounds that DART leaves out.
    # The weighted gradients and hessians at any scores of the training set.
    def derivatives(self, scores: _Floats) -> tuple[_Floats, _Floats]: ...
    def last_round_splits(self) -> bool: ...
    def set_params(self, params: Params) -> None: ...
    def ensemble(self) -> Ensemble: ...
    def report(self) -> Report: ...

class Finished:
    job: int
    seconds: float
    def take_fit(self) -> Fit: ...  # Once. It raises what the fit did.

class Batch:
    # Trains in the background until it is closed. `params` has the device and n_jobs of all jobs.
    def __init__(self, jobs: list[tuple[TrainingData, Params]], params: Params) -> None: ...
    def next(self) -> Finished | None: ...
    def close(self) -> None: ...

# With `in_pairs`, a model of one output gives a row of 1 - p and p for each p.
class PlainTypes(enum.Enum):
    ALL = 0
    FLOATS = 1
    FLOAT32 = 2

class AnswerForm:
    def __init__(
        self,
        scale: Scale,
        in_pairs: bool = False,
        in_float32: bool = False,
        takes: PlainTypes = ...,
    ) -> None: ...

# None unless X is a NumPy matrix with the model's columns, of a type that the form takes.
def predict_plain(
    ensemble: Ensemble, X: object, form: AnswerForm, params: Params, /
) -> NDArray[Any] | None: ...

# Fills `out` with 1 - p and p for each chance p.
def pair_chances(chances: _Floats, out: _Floats, /) -> None: ...

# Arrays on a card are anything that DLPack can describe. Those made here are float64.
def works_on_card(card: int, params: Params) -> bool: ...
def card_zeros(card: int, shape: tuple[int, ...]) -> Any: ...
def copy_to_card(card: int, array: _Floats) -> Any: ...
def copy_from_card(array: Any, out: _Floats) -> None: ...
def predict_on_card(
    ensemble: Ensemble, matrix: Any, margins: Any, scale: Scale, params: Params, out: Any
) -> None: ...
def explain_on_card(
    ensemble: Ensemble, matrix: Any, margins: Any, cover: Cover, params: Params, out: Any
) -> None: ...
def thread_count(params: Params) -> int: ...
def instruction_set() -> str: ...
