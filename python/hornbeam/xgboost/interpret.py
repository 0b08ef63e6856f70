"""SHAP values of a booster or an estimator."""

from typing import Any

from hornbeam._inputs._arrays import Array
from hornbeam.xgboost._booster import booster_of
from hornbeam.xgboost._dmatrix import DMatrix

__all__ = ["shap_values"]


def shap_values(
    model: Any,
    X: Any,
    *,
    X_background: Any = None,
    output_margin: bool = False,
    iteration_range: tuple[int, int] | None = None,
    missing: float | None = None,
    validate_features: bool = True,
) -> tuple[Array, Array]:
    """The features' values and the bias. As in XGBoost, they always explain the margin."""
    if X_background is not None:
        raise NotImplementedError("`X_background` needs hornbeam's own estimators")
    booster = booster_of(model, TypeError)
    if not isinstance(X, DMatrix):
        missing = getattr(model, "missing", None) if missing is None else missing
        X = DMatrix._borrowing(X, missing, True, None)
    elif missing is not None:
        raise ValueError(f"a DMatrix has its own `missing`: drop missing={missing}")
    if model is not booster:
        iteration_range = model._get_iteration_range(iteration_range)
    values = booster.predict(
        X,
        pred_contribs=True,
        validate_features=validate_features,
        iteration_range=iteration_range or (0, 0),
    )
    return values[..., :-1], values[..., -1]
