"""Models in the file formats of XGBoost, LightGBM and ONNX."""
