"""The settings in XGBoost's words, which hessboost also speaks."""

from typing import Any

from bench.settings import Settings


def xgboost_parameters(n_classes: int, settings: Settings) -> dict[str, Any]:
    multiclass = {"objective": "multi:softprob", "num_class": n_classes}
    return {
        **(multiclass if n_classes > 2 else {"objective": "binary:logistic"}),
        "tree_method": "hist",
        "grow_policy": "lossguide" if settings.max_leaves else "depthwise",
        "max_depth": settings.max_depth or 0,
        "max_leaves": settings.max_leaves or 0,
        "eta": settings.learning_rate,
        "lambda": settings.reg_lambda,
        "min_child_weight": settings.min_child_weight,
        "max_bin": settings.max_bin,
        "subsample": settings.subsample,
        "colsample_bytree": settings.colsample_bytree,
        "seed": settings.random_state,
        "nthread": settings.n_jobs,
        "device": settings.device,
    }
