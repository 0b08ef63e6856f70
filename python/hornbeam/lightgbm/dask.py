"""The Dask estimators can be imported, and refuse to be made."""

from hornbeam.lightgbm._messages import LightGBMError


class _Refused:
    def __init__(self, *args: object, **kwargs: object) -> None:
        name = type(self).__name__
        raise LightGBMError(
            f"{name} is not supported: hornbeam trains on one machine. "
            f"Use {name.removeprefix('Dask')}"
        )


class DaskLGBMClassifier(_Refused):
    """Not supported."""


class DaskLGBMRanker(_Refused):
    """Not supported."""


class DaskLGBMRegressor(_Refused):
    """Not supported."""
