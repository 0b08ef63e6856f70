"""LightGBM's text models. These functions are on their way:

read(text: str | bytes) -> LightGBMModel  # ValueError if damaged.
write(model, importance_type: str = "split") -> str  # With the pandas_categorical line.
dump(model, importance_type: str = "split") -> dict  # dump_model
leaf_ordinals(model, leaves) -> int32 array  # From _answers.leaves(model.ensemble, ...).
leaf_node(model, tree: int, leaf: int) -> int  # Its position in ensemble.node_values().

To write a file atomically: _core.write_file(os.fsencode(path), data).
"""

from hornbeam._formats.lightgbm.model import LightGBMModel

__all__ = ["LightGBMModel"]
