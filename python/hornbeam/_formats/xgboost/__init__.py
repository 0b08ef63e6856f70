"""XGBoost's JSON and UBJSON models."""

from hornbeam._formats.xgboost.dumps import FeatureMap, dump, read_feature_map, tree_frame
from hornbeam._formats.xgboost.layout import node_ids
from hornbeam._formats.xgboost.model import XGBoostModel
from hornbeam._formats.xgboost.reader import read
from hornbeam._formats.xgboost.writer import base_scores, write

__all__ = [
    "FeatureMap",
    "XGBoostModel",
    "base_scores",
    "dump",
    "node_ids",
    "read",
    "read_feature_map",
    "tree_frame",
    "write",
]
