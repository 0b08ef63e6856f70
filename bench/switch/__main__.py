"""Times scripts on XGBoost or LightGBM and on the drop-in, each in a fresh process.

A script's time covers building its data sets, training and predicting, but not its imports.
"""

import argparse
from functools import partial

from bench import datasets
from bench.isolation import run_isolated
from bench.options import add_threads, positive
from bench.report import describe_machine, markdown_table, progress, three_figures
from bench.switch.scripts import SCRIPTS
from bench.switch.timing import Timing, time_script


def main() -> None:
    options = _parser().parse_args()
    dataset = datasets.Synthetic(options.rows, options.columns)
    folder, rows = datasets.cache(dataset), []
    for name in options.scripts:
        title, peer, _ = SCRIPTS[name]
        ours, theirs = (
            run_isolated(
                partial(time_script, name, module, folder, options.repeats), options.threads
            )
            for module in (f"hornbeam.{peer}", peer)
        )
        rows.append([title, *_cells(ours, theirs)])
        progress("  ".join(rows[-1]))
    print(
        f"{describe_machine(options.threads, 'cpu')}; {dataset.title}; the least seconds of "
        f"{options.repeats}, and the held-out log loss.\n"
    )
    print(markdown_table(["script", "hornbeam", "peer", "lead", "loss", "peer's loss"], rows))


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scripts", nargs="+", choices=SCRIPTS, default=list(SCRIPTS))
    parser.add_argument("--rows", type=positive, default=75_000, help="default: %(default)s")
    parser.add_argument("--columns", type=positive, default=30, help="default: %(default)s")
    parser.add_argument("--repeats", type=positive, default=3, help="default: %(default)s")
    add_threads(parser)
    return parser


def _cells(ours: Timing | str, theirs: Timing | str) -> list[str]:
    if isinstance(ours, str) or isinstance(theirs, str):
        return [*(each if isinstance(each, str) else "" for each in (ours, theirs)), "", "", ""]
    lead = f"{theirs.seconds / ours.seconds:.1f}x"
    seconds = [three_figures(each.seconds) for each in (ours, theirs)]
    return [*seconds, lead, f"{ours.loss:.4f}", f"{theirs.loss:.4f}"]


if __name__ == "__main__":
    main()
