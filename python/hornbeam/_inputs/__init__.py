"""Reads X, y and the other arguments from any container."""
