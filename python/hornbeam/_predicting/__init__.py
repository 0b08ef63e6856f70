"""Predictions, leaves, SHAP values and partial dependence."""
