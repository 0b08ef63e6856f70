"""What scripts ask LightGBM about their environment."""

from importlib.util import find_spec

from sklearn.exceptions import NotFittedError as LGBMNotFittedError

__all__ = ["PANDAS_INSTALLED", "SKLEARN_INSTALLED", "LGBMNotFittedError"]

PANDAS_INSTALLED = find_spec("pandas") is not None
SKLEARN_INSTALLED = True
