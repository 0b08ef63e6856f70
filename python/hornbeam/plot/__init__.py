"""Pictures of a fitted model. Each is drawn on `ax`, or a new figure, and returns the axes."""

try:
    import matplotlib  # noqa: F401
except ModuleNotFoundError as error:
    raise ImportError('pictures need matplotlib: pip install "hornbeam[plot]"') from error

from hornbeam.plot._curves import learning_curves
from hornbeam.plot._dependence import partial_dependence
from hornbeam.plot._importances import importances
from hornbeam.plot._shap import shap_summary
from hornbeam.plot._tree import tree

__all__ = ["importances", "learning_curves", "partial_dependence", "shap_summary", "tree"]
