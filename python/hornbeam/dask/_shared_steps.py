"""Makes the steps that several collections share run once, so that their rows stay matched.

Dask optimises a frame's graph as it turns into an array, and an array's as it turns into a frame.
X and y then each have a copy of their common steps, and the copies may order rows differently.
"""

import functools
import itertools
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from types import CodeType
from typing import Any, NamedTuple

from dask.blockwise import Blockwise
from dask.highlevelgraph import HighLevelGraph, MaterializedLayer
from dask.task_spec import Alias, DataNode, Task, TaskRef

# What Dask's optimisers make of a chain of tasks.
_RUN_FUSED = Task.fuse(Task("a", int), Task("b", int, TaskRef("a"))).func
# A function of these gives the same rows in the same order each time, unless its name says not.
_LIBRARIES = {"_operator", "builtins", "dask", "distributed", "numpy", "pandas", "pyarrow", "scipy"}
_REORDERS = re.compile("merge|pd_split|permut|random|sample|shuffle")


class Graph(NamedTuple):
    """A collection's tasks, with fused ones taken apart, as their parts have the common names."""

    tasks: HighLevelGraph
    optimised_layers: set[str]

    @classmethod
    def opened(cls, graph: HighLevelGraph, is_optimised: bool) -> "Graph":
        """Blockwise layers, as most steps of an array are, never count as optimised."""
        layers, optimised = dict(graph.layers), set()
        for name, layer in graph.layers.items():
            if not isinstance(layer, MaterializedLayer):
                continue
            has_fused = any(map(_is_fused, layer.values()))
            if has_fused:
                layers[name] = MaterializedLayer(
                    _unfused(layer), layer.annotations, layer.collection_annotations
                )
            if has_fused or is_optimised:
                optimised.add(name)
        return cls(HighLevelGraph(layers, graph.dependencies), optimised)


def _is_fused(node: Any) -> bool:
    return isinstance(node, Task) and node.func is _RUN_FUSED


def _unfused(tasks: Mapping[Any, Any]) -> dict[Any, Any]:
    found = dict(tasks)
    for key, node in tasks.items():
        if not _is_fused(node):
            continue
        parts, last, inputs = node.args[:3]
        # Otherwise the names mean something only within this task.
        if set(inputs) == node.dependencies and all(isinstance(each, tuple) for each in parts):
            found[key] = Alias(key, last)
            found |= _unfused(parts)
    return found


class _Step(NamedTuple):
    description: str
    code: CodeType | None = None  # Tells apart functions of one name, as all lambdas are.


class Repeat(NamedTuple):
    first: str
    second: str
    step: str

    def __str__(self) -> str:
        return (
            f"{self.first} and {self.second} would each run their own copy of {self.step}, so "
            "their rows might not match. Dask makes such copies when it turns a frame into an "
            "array, or the reverse. Pass them unconverted, or persist what they come from first"
        )


def find_repeat(graphs: dict[str, Graph]) -> Repeat | None:
    """A step that may reorder rows, and that two collections have under different names."""
    steps = {what: _risky_steps(graph) for what, graph in graphs.items()}
    for (first, ours), (second, theirs) in itertools.combinations(steps.items(), 2):
        for step in sorted(ours.keys() & theirs.keys(), key=lambda step: step.description):
            a, b = ours[step], theirs[step]
            only_a, only_b = a.keys() - b.keys(), b.keys() - a.keys()
            # Where Dask made neither copy, the caller has applied one function to two things.
            if only_a and only_b and any([*map(a.get, only_a), *map(b.get, only_b)]):
                return Repeat(first, second, step.description)
    return None


def _risky_steps(graph: Graph) -> dict[_Step, dict[str, bool]]:
    """By what a step does: the names that it has, and whether Dask has optimised each."""
    found: dict[_Step, dict[str, bool]] = defaultdict(dict)
    for layer_name, layer in graph.tasks.layers.items():
        examples = {}
        if isinstance(layer, Blockwise):
            examples = {layer.output: layer.task}
        elif isinstance(layer, MaterializedLayer):
            examples = {key[0]: node for key, node in layer.items() if isinstance(key, tuple)}
        for name, node in examples.items():
            for step in _risks(node):
                found[step][name] = layer_name in graph.optimised_layers
    return found


def _risks(node: Any) -> Iterator[_Step]:
    parts: Iterable[Any] = ()
    if _is_fused(node):
        parts = node.args[0].values()
    elif isinstance(node, Task):
        if node.dependencies:  # The rest read, or draw from a seed.
            parts = node.func, *node.args, *node.kwargs.values()
    elif isinstance(node, tuple):  # The older form of a task, which some joins still have.
        parts = node
    elif callable(node) and not isinstance(node, Alias | DataNode) and (risk := _risk_of(node)):
        yield risk
    for part in parts:
        yield from _risks(part)


def _risk_of(function: Any) -> _Step | None:
    while isinstance(function, functools.partial):
        function = function.func
    name = getattr(function, "__name__", type(function).__name__)
    if (getattr(function, "__module__", None) or "builtins").split(".")[0] not in _LIBRARIES:
        return _Step(f"the function {name}", getattr(function, "__code__", None))
    if name == "merge_percentiles":  # Its result changes if Dask joins one copy's partitions.
        return _Step("an approximate quantile")
    return _Step("a shuffle, a merge or a sample") if _REORDERS.search(name) else None
