"""Builds the benchmarks' C++ programs, which are not part of the default build."""

import os
import subprocess
import sys
from pathlib import Path

import hornbeam

BUILD_FOLDER = Path(__file__).resolve().parents[1] / "build"


def usual_tree() -> Path:
    """The CMake tree from which the package is imported, or else that of scripts/setup."""
    tree = Path(hornbeam.__file__).absolute().parents[2]
    return tree if (tree / "CMakeCache.txt").exists() else BUILD_FOLDER / "dev"


def build(tree: Path, target: str) -> Path | str:
    """Brings a program up to date in a CMake tree, or says why it cannot."""
    if not (tree / "CMakeCache.txt").exists():
        return f"not built: {tree} is no CMake tree"
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    command = ["cmake", "--build", tree, "--target", target]
    try:
        subprocess.run(command, check=True, stdout=sys.stderr, env=os.environ | {"PATH": path})
    except (OSError, subprocess.CalledProcessError) as error:
        return f"not built: {type(error).__name__} from cmake"
    return tree.resolve() / target
