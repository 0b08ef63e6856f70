"""A native estimator's model as an ONNX graph that computes in float64."""

from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from hornbeam import _core
from hornbeam._formats.exporting import refuse, refuse_foreign_link, refuse_zero_as_missing
from hornbeam._formats.trees import LISTED_GO_LEFT, Trees
from hornbeam._inputs._arrays import Array
from hornbeam._inputs._kinds import STRING
from hornbeam._inputs._origin import XGBOOST
from hornbeam._inputs._schema import Schema
from hornbeam._model._fitted import FittedModel

_ONNX = "ONNX"
_ML = "ai.onnx.ml"
_OPSETS = {"": 21, _ML: 5}
_AT_MOST, _IS_MEMBER = 0, 6  # Modes of a node.
_UNKNOWN = -1.0  # The code of a category that is missing or unseen.
_LINKS = {_core.Link.LOGIT: "Sigmoid", _core.Link.SOFTMAX: "Softmax", _core.Link.LOG: "Exp"}


class _Graph:
    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.inputs: list[onnx.ValueInfoProto] = []
        self.outputs: list[onnx.ValueInfoProto] = []
        self.constants: list[TensorProto] = []

    def input(self, name: str, dtype: Any, columns: int) -> str:
        self.inputs.append(_described(name, dtype, [columns]))
        return name

    def output(self, name: str, value: str, dtype: Any, row_shape: list[int]) -> None:
        if any(each.name == name for each in self.inputs):
            refuse(_ONNX, f"a column has the name of the output {name!r}")
        self.nodes.append(helper.make_node("Identity", [value], [name]))
        self.outputs.append(_described(name, dtype, row_shape))

    def add(self, operator: str, *operands: Any, results: int = 1, **attributes: Any) -> str:
        """Operands are the names of values, or constants. It gives its first result."""
        names = [own if isinstance(own, str) else self._constant(own) for own in operands]
        made = [f"hornbeam/{operator}_{len(self.nodes)}_{index}" for index in range(results)]
        for name, value in attributes.items():
            if isinstance(value, np.ndarray):
                attributes[name] = numpy_helper.from_array(value)
        self.nodes.append(helper.make_node(operator, names, made, **attributes))
        return made[0]

    def _constant(self, value: Any) -> str:
        name = f"hornbeam/constant_{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name


def _described(name: str, dtype: Any, row_shape: list[int]) -> onnx.ValueInfoProto:
    kind = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
    return helper.make_tensor_value_info(name, kind, ["rows", *row_shape])


def onnx_model(fitted: FittedModel, dtype: Any) -> onnx.ModelProto:
    if np.dtype(dtype) not in (np.float32, np.float64):
        raise ValueError(f"dtype must be float32 or float64; got {dtype!r}")
    ensemble, graph = fitted.ensemble, _Graph()
    trees = Trees.of(ensemble).listing(LISTED_GO_LEFT)
    refuse_zero_as_missing(trees, _ONNX)
    if not trees.count:
        refuse(_ONNX, "it has no trees")
    matrix, places = _read_columns(graph, fitted.schema, trees, dtype)
    attributes = _tree_attributes(trees, places, ensemble.outputs)
    sums = graph.add("TreeEnsemble", matrix, domain=_ML, n_targets=ensemble.outputs, **attributes)
    _add_outputs(graph, fitted, graph.add("Add", sums, np.array(ensemble.intercepts)))
    whole = helper.make_graph(graph.nodes, "hornbeam", graph.inputs, graph.outputs, graph.constants)
    opsets = [helper.make_opsetid(*opset) for opset in _OPSETS.items()]
    return helper.make_model_gen_version(whole, producer_name="hornbeam", opset_imports=opsets)


def _read_columns(graph: _Graph, schema: Schema, trees: Trees, dtype: Any) -> tuple[str, Array]:
    """The matrix that the trees read, and the place in it of each column's numbers, then codes."""
    strings = {at for at, own in schema.vocabularies.items() if STRING in own.contents}
    listed = trees.listed_by_column()

    def numbers(name: str, columns: int) -> str:
        return graph.add("Cast", graph.input(name, dtype, columns), to=TensorProto.DOUBLE)

    if strings:
        names = schema.names or [f"x{column}" for column in range(schema.columns)]
        given = [
            graph.input(name, object, 1) if column in strings else numbers(name, 1)
            for column, name in enumerate(names)
        ]
        plain = sorted(set(range(schema.columns)) - strings)
        parts, cells = [given[column] for column in plain], [given[column] for column in listed]
    else:
        plain, parts = list(range(schema.columns)), [numbers("X", schema.columns)]
        cells = [graph.add("Gather", parts[0], [column], axis=1) for column in listed]
    for (column, codes), own in zip(listed.items(), cells, strict=True):
        parts.append(_codes(graph, schema, column, own, codes))
    if not parts:
        refuse(_ONNX, "it has only columns of strings, and splits on none")
    places = np.zeros((2, schema.columns), np.int64)
    places[0, plain] = np.arange(len(plain))
    places[1, list(listed)] = len(plain) + np.arange(len(listed))
    return parts[0] if len(parts) == 1 else graph.add("Concat", *parts, axis=1), places


def _codes(graph: _Graph, schema: Schema, column: int, cells: str, listed: Array) -> str:
    if schema.origin and schema.origin.library == XGBOOST:
        rounded = graph.add("Floor", graph.add("Cast", cells, to=TensorProto.FLOAT))
        return graph.add("Cast", rounded, to=TensorProto.DOUBLE)
    if schema.origin:
        return graph.add(
            "Mul", graph.add("Sign", cells), graph.add("Floor", graph.add("Abs", cells))
        )
    codes = listed if len(listed) else np.zeros(1, np.int64)
    vocabulary = schema.vocabularies.get(column)
    values: list[Any] = [vocabulary.values[code] if vocabulary else code for code in codes.tolist()]
    if vocabulary and len(vocabulary.contents) > 1:
        refuse(_ONNX, f"{schema.label(column)} has both strings and numbers")
    if isinstance(values[0], str):
        keys = np.array(values, object)
    elif all(isinstance(value, float) or abs(value) <= 2**53 for value in values):
        keys = np.array(values, np.float64)
    else:
        refuse(_ONNX, f"{schema.label(column)} has integers that a float64 cannot hold")
    return graph.add(
        "LabelEncoder",
        cells,
        domain=_ML,
        keys_tensor=keys,
        values_tensor=codes.astype(np.float64),
        default_tensor=np.array([_UNKNOWN]),
    )


def _tree_attributes(trees: Trees, places: Array, outputs: int) -> dict[str, Any]:
    is_split, is_leaf, has_list = trees.is_split, ~trees.is_split, trees.has_list
    sizes = np.diff(trees.list_starts)
    # A root must be a node, so a tree that is one leaf has a node that leads there both ways.
    is_node = is_split.copy()
    is_node[trees.starts[:-1]] = True
    node_ids, leaf_ids = is_node.cumsum() - 1, is_leaf.cumsum() - 1
    attributes: dict[str, Any] = {
        "tree_roots": node_ids[trees.starts[:-1]].tolist(),
        "nodes_featureids": places[has_list * 1, trees.feature.clip(0)][is_node].tolist(),
        "nodes_modes": np.where(sizes > 0, _IS_MEMBER, _AT_MOST)[is_node].astype(np.uint8),
        # No code is at most this, as none is in an empty list.
        "nodes_splits": np.where(has_list, -np.inf, trees.threshold)[is_node],
        "nodes_missing_value_tracks_true": trees.missing_left[is_node].tolist(),
        "leaf_targetids": trees.by_node(np.arange(trees.count) % outputs)[is_leaf].tolist(),
        "leaf_weights": trees.value[is_leaf],
    }
    for branch, children in zip(("true", "false"), trees.children(), strict=True):
        ends = np.where(is_split, children, np.arange(len(children)))[is_node]
        ids = np.where(is_leaf, leaf_ids, node_ids)[ends]
        attributes[f"nodes_{branch}nodeids"] = ids.tolist()
        attributes[f"nodes_{branch}leafs"] = is_leaf[ends].astype(int).tolist()
    if sizes.any():
        ends = trees.list_starts[1:][sizes > 0]
        attributes["membership_values"] = np.insert(trees.listed.astype(np.float64), ends, np.nan)
    return attributes


def _add_outputs(graph: _Graph, fitted: FittedModel, raw: str) -> None:
    refuse_foreign_link(fitted.ensemble)
    link, outputs = fitted.ensemble.link, fitted.ensemble.outputs
    if link is _core.Link.SORTED:
        response = graph.add("TopK", raw, [outputs], results=2, largest=0)
    else:
        response = graph.add(_LINKS[link], raw) if link in _LINKS else raw
    if fitted.classes is None:
        if outputs == 1:
            response = graph.add("Squeeze", response, [1])
        graph.output("prediction", response, np.float64, [outputs] * (outputs > 1))
        return

    classes = fitted.classes
    if classes.dtype.kind == "O":
        classes = np.array(classes.tolist())
    if classes.dtype.kind not in "biufU":
        refuse(_ONNX, f"it has no type for class labels of {classes.dtype}")
    classes = classes.astype(object) if classes.dtype.kind == "U" else classes
    if link is _core.Link.SOFTMAX:
        chosen = graph.add("ArgMax", raw, axis=1, keepdims=0)
    else:
        chosen = graph.add("Cast", graph.add("Greater", raw, 0.0), to=TensorProto.INT64)
    if link is _core.Link.LOGIT and outputs > 1:
        graph.output("label", chosen, np.int64, [outputs])
    else:
        chosen = graph.add("Squeeze", chosen, [1]) if outputs == 1 else chosen
        graph.output("label", graph.add("Gather", classes, chosen), classes.dtype, [])
    if outputs == 1:
        response = graph.add("Concat", graph.add("Sub", 1.0, response), response, axis=1)
    graph.output("probabilities", response, np.float64, [max(2, outputs)])
