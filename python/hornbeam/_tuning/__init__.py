"""Searches and cross-validation whose fits share their work."""
