"""Training data that comes in parts, read as if the parts were one table.

`agree` finds the schema and the classes of the whole from a small summary of each part. Then
`read_part` reads any part, of the training set or of an evaluation set, by that agreement.
"""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, NamedTuple

from hornbeam import _core
from hornbeam._fitting._reading import read_weights_and_margins
from hornbeam._inputs import _columns, _frames, _labels
from hornbeam._inputs._arrays import Array, Floats
from hornbeam._inputs._columns import Part
from hornbeam._inputs._features import read_engine_columns, read_training_features
from hornbeam._inputs._kinds import BLANK, CATEGORY, NUMBER, described, kind_of_levels, mixes_times
from hornbeam._inputs._schema import Schema
from hornbeam._inputs._sets import GivenSet, is_matrix, read_columns
from hornbeam._inputs._vocabulary import Level, Vocabulary
from hornbeam._model._fitted import FittedModel

if TYPE_CHECKING:
    from hornbeam._estimators._estimator import Estimator


class Summary(NamedTuple):
    rows: int
    schema: Schema
    labels: Array | None  # A few that stand for all of a classifier's.


class Survey(NamedTuple):
    """Summarises a part of the training set. It can be pickled, to go where the part is."""

    categorical_features: object
    earlier: Schema | None
    has_classes: bool
    also_categorical: tuple[str | int, ...] = ()

    def __call__(self, part: GivenSet) -> Summary:
        features = read_training_features(
            part.X, self.categorical_features, self.earlier, self.also_categorical
        )
        labels = None
        if self.has_classes and is_matrix(part.y):
            labels = read_columns(part.y, "y").T[:1].copy()
        elif self.has_classes:
            labels = _labels.Labels(part.y, "y").sample()
        return Summary(features.rows, features.schema, labels)


class Agreement(NamedTuple):
    schema: Schema
    classes: Array | None
    rows: int


class ReadPart(NamedTuple):
    """Query ids are left out: they can be numbered only once they are together."""

    rows: int
    columns: list[Part]  # For _core.Table. They may be views of the part's X.
    targets: Floats  # As (columns, rows), like the margins.
    weights: Floats | None
    margins: Floats | None


def agree(
    estimator: "Estimator",
    start: FittedModel | None,
    survey_parts: Callable[[Survey], Iterable[Summary]],
) -> Agreement:
    """`survey_parts` applies its argument to each part of the training set, in order.

    It is called a second time if a column is categorical in some parts and not in others.
    """
    earlier = start.schema if start else None
    has_classes = estimator._task is _core.Task.CLASSIFICATION
    survey = Survey(estimator.categorical_features, earlier, has_classes)
    whole = _Whole(survey_parts(survey), earlier)
    if disputed := whole.disputed_columns():
        whole = _Whole(survey_parts(survey._replace(also_categorical=disputed)), earlier)
    classes = start.classes if start else None
    if has_classes:
        _, classes = estimator._read_targets(_labels.joined(whole.labels), "y", classes)
    return Agreement(whole.schema(), classes, whole.rows)


def read_part(estimator: "Estimator", agreement: Agreement, part: GivenSet) -> ReadPart:
    rows, columns = read_engine_columns(part.X, part.name_of("X"), agreement.schema)
    targets, _ = estimator._read_targets(part.y, part.name_of("y"), agreement.classes)
    weights, margins = read_weights_and_margins(part)
    # Two parts that are wrong in opposite ways would pass the engine's check of the whole.
    for field, values in (("y", targets), ("sample_weight", weights), ("base_margin", margins)):
        if values is not None and values.shape[-1] != rows:
            raise ValueError(
                f"a part of {part.name_of('X')} has {rows} rows, "
                f"but that of {part.name_of(field)} has {values.shape[-1]}"
            )
    return ReadPart(rows, columns, targets, weights, margins)


class _Whole:
    """Summaries added up, one at a time, so that only one part's vocabularies are held."""

    def __init__(self, summaries: Iterable[Summary], earlier: Schema | None) -> None:
        self.rows = 0
        self.labels: list[Array] = []
        self._earlier = earlier
        self._parts = 0
        self._kinds: dict[int, list[str]] = {}  # One for each part where it is not a number.
        self._levels: dict[int, set[Level | None]] = {}
        self._contents: dict[int, set[str]] = {}
        for summary in summaries:
            if summary.rows:
                self._add(summary)
        if not self.rows:
            raise ValueError("X has no rows")

    def _add(self, summary: Summary) -> None:
        schema = summary.schema
        if not self._parts:
            self._first = Schema(schema.columns, schema.names)
        place = self._places(schema)
        self._parts += 1
        self.rows += summary.rows
        for column, kind in schema.special.items():
            self._kinds.setdefault(place(column), []).append(kind)
        for column, vocabulary in schema.vocabularies.items():
            levels = self._levels.setdefault(place(column), set())
            levels.update(vocabulary.values)
            _columns.check_categories(levels, f"{schema.label(column)} of X")
            self._contents.setdefault(place(column), set()).update(vocabulary.contents)
        if (labels := summary.labels) is not None:
            if self.labels and labels.shape[1:] != self.labels[0].shape[1:]:
                raise ValueError("the parts of y differ in their number of columns")
            self.labels.append(labels)

    def _places(self, schema: Schema) -> Callable[[int], int]:
        """From a column's position in the part to its position in the first part."""
        first, names = self._first, schema.names
        if names is not None and first.names is not None:
            _frames.require_names(names, first.names, "a part of X")
            return lambda column: first.position(names[column], "X")
        if schema.columns != first.columns:
            raise ValueError(
                f"a part of X has {schema.columns} columns, but the first has {first.columns}"
            )
        return lambda column: column

    def _kinds_of(self, column: int) -> set[str]:
        found = self._kinds[column]
        return {*found, *([NUMBER] if len(found) < self._parts else [])} - {BLANK}

    def disputed_columns(self) -> tuple[str | int, ...]:
        """Those whose values some part did not list, as it took them for quantities."""
        names = self._first.names
        disputed = (column for column in self._levels if self._kinds_of(column) != {CATEGORY})
        return tuple(column if names is None else names[column] for column in disputed)

    def schema(self) -> Schema:
        special = {}
        for column in sorted(self._kinds):
            kinds = self._kinds_of(column)
            # An array's blank column passes for numbers. Reading refuses any that are real.
            if kinds != {NUMBER}:
                special[column] = min(kinds - {NUMBER}, default=BLANK)
        vocabularies = {column: self._vocabulary(column) for column in sorted(self._levels)}
        return Schema(self._first.columns, self._first.names, special, vocabularies)

    def _vocabulary(self, column: int) -> Vocabulary:
        contents = self._contents[column]
        if mixes_times(contents):
            raise ValueError(f"{self._first.label(column)} of X mixes {described(contents)}")
        known = self._earlier.vocabularies if self._earlier else {}
        kind = kind_of_levels(contents)
        return known.get(column, Vocabulary()).extended(list(self._levels[column]), kind)
