"""The Dask estimators can be imported, and refuse to be made."""

from hornbeam.lightgbm._messages import LightGBMError


class _Refused:
    def __init__(self, *args: object, **kwargs: object) -> None:
        name = type(self).__name__
        raise LightGBMError(
            f"{name} is not supported: the drop-in trains on one machine. "
            f"On a cluster, use hornbeam.dask.{name.removeprefix('DaskLGBM')}"
        )


class DaskLGBMClassifier(_Refused):
    """Not supported."""


class DaskLGBMRanker(_Refused):
    """Not supported."""


class DaskLGBMRegressor(_Refused):
    """Not supported."""
