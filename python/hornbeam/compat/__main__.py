"""python -m hornbeam.compat script.py [arguments]"""

import argparse
import runpy
import sys
from pathlib import Path

from hornbeam.compat import install


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m hornbeam.compat",
        description="Run a Python program with hornbeam in place of XGBoost and LightGBM.",
    )
    parser.add_argument("-m", action="store_true", help="the program is a module, as for python -m")
    parser.add_argument("program", nargs=argparse.PARSER, help="a script, then its arguments")
    options = parser.parse_args()
    sys.argv = options.program
    program = sys.argv[0]
    if not options.m and not Path(program).exists():
        parser.error(f"there is no file {program}")
    if not options.m and not sys.flags.safe_path:
        sys.path[0] = str(Path(program).resolve().parent)
    install()
    if options.m:
        runpy.run_module(program, run_name="__main__", alter_sys=True)
    else:
        runpy.run_path(program, run_name="__main__")


if __name__ == "__main__":
    main()
