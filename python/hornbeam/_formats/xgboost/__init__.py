"""XGBoost's JSON and UBJSON models. These functions are on their way:

read(data: bytes) -> XGBoostModel  # Either format, by content. ValueError if damaged.
write(model, as_json: bool) -> bytes
base_scores(model) -> list[float]  # On the scale of the file.
node_ids(model, leaves) -> int32 array  # From _answers.leaves(model.ensemble...), in XGBoost's order.
dump(model, kind="text", with_stats=False, feature_map: FeatureMap | None = None) -> list[str]
    # `kind` is "text", "json", "dot" or "dot:{...}". With no map, the model's names and types.
read_feature_map(text: str) -> FeatureMap
tree_frame(model, feature_map=None) -> pandas.DataFrame  # trees_to_dataframe

To write a file atomically: _core.write_file(os.fsencode(path), data).
"""

from hornbeam._formats.xgboost.model import XGBoostModel

__all__ = ["XGBoostModel"]
