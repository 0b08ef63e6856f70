"""The peer's exception, and the boundary at which ours become it."""

from types import TracebackType


class XGBoostError(ValueError):
    """Bad data, parameters or files."""


class _Boundary:
    """Never put it around the user's code, whose errors must pass unchanged."""

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        if kind is ValueError:
            raise XGBoostError(str(error)).with_traceback(traceback) from None


as_xgboost_errors = _Boundary()
