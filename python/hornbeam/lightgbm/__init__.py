"""LightGBM's Python API on hornbeam's engine."""
