"""The peer's exception, and the boundary at which ours become it."""

from hornbeam.compat._errors import ErrorBoundary


class XGBoostError(ValueError):
    """Bad data, parameters or files."""


as_xgboost_errors = ErrorBoundary(XGBoostError)
