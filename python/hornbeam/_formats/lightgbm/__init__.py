"""LightGBM's text models."""

from hornbeam._formats.lightgbm.dumps import dump
from hornbeam._formats.lightgbm.layout import leaf_node, leaf_ordinals
from hornbeam._formats.lightgbm.model import LightGBMModel
from hornbeam._formats.lightgbm.reader import read
from hornbeam._formats.lightgbm.writer import write

__all__ = ["LightGBMModel", "dump", "leaf_node", "leaf_ordinals", "read", "write"]
