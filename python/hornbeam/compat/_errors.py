"""The boundary at which the engine's errors become a peer's."""

from types import TracebackType


class ErrorBoundary:
    """Never put it around the user's code, whose errors must pass unchanged.

    It is a class because a generator's context would take longer than a round on small data.
    """

    def __init__(self, peers_error: type[Exception]) -> None:
        self._peers_error = peers_error

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        if isinstance(error, ValueError) and not isinstance(error, self._peers_error):
            raise self._peers_error(str(error)).with_traceback(traceback) from None
