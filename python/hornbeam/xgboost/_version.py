"""The version of XGBoost whose API this follows, and what this build can do."""

from typing import Any

import hornbeam
from hornbeam import _core

VERSION = "3.4.1"


def build_info() -> dict[str, Any]:
    """XGBoost's flags, and hornbeam's own version. USE_CUDA says whether a GPU can be used."""
    absent = ("DEBUG", "USE_DLOPEN_NCCL", "USE_FEDERATED", "USE_NCCL", "USE_OPENMP", "USE_RMM")
    return {
        **dict.fromkeys(absent, False),
        "USE_CUDA": _core.works_on_card(0, _core.Params()),
        "hornbeam": hornbeam.__version__,
        "libxgboost": _core.__file__,
    }
