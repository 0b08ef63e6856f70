"""Runs code that imports xgboost or lightgbm on hornbeam, without editing it.

The private modules here are what hornbeam.xgboost and hornbeam.lightgbm share.
"""

import importlib
import pkgutil
import sys
from pathlib import Path

__all__ = ["install"]

_PEERS = ("xgboost", "lightgbm")


def install() -> None:
    """Make `import xgboost` and `import lightgbm` give hornbeam's drop-ins.

    It holds for this process, and for the workers that multiprocessing and joblib start from it.
    Call it before anything imports either library.
    """
    for peer in _PEERS:
        if peer in sys.modules and getattr(sys.modules[peer], "__name__", None) == peer:
            raise RuntimeError(
                f"{peer} has been imported already; call hornbeam.compat.install() before that"
            )
    # Workers inherit sys.path, and would not inherit an import hook.
    folder = str(Path(__file__).with_name("_stand_ins"))
    if folder not in sys.path:
        sys.path.insert(0, folder)


def _stand_in_for(peer: str) -> None:
    """The submodules too, or importing one would run its file a second time."""
    package = importlib.import_module(f"hornbeam.{peer}")
    for found in pkgutil.iter_modules(package.__path__):
        if not found.name.startswith("_"):
            module = importlib.import_module(f"{package.__name__}.{found.name}")
            sys.modules[f"{peer}.{found.name}"] = module
    sys.modules[peer] = package
