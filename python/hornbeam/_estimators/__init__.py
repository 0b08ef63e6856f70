"""Classifier, Regressor and Ranker, and how they show themselves."""
