"""Times two libraries in alternating fits, so that a machine whose speed drifts favours neither.

Use it to settle a close result in bench.train. The lead is the median, over the pairs, of the
second library's time divided by the first's.
"""

import statistics
import time
from functools import partial

from bench import datasets
from bench.cases import Case
from bench.entrants import Entrant
from bench.isolation import run_isolated
from bench.options import chosen_cases, chosen_entrants, make_parser, positive
from bench.report import markdown_table, progress


def main() -> None:
    parser = make_parser(__doc__)
    parser.set_defaults(cases=["depth"])
    parser.add_argument("--pairs", type=positive, default=7, help="default: %(default)s")
    options = parser.parse_args()
    entrants = chosen_entrants(options, ["hornbeam", "yardstick"])
    if len(entrants) != 2:
        parser.error("--libraries takes the two libraries to compare")

    rows = []
    for case in chosen_cases(options):
        datasets.cache(case.dataset)
        pairs = run_isolated(partial(_time_pairs, entrants, case, options.pairs), options.threads)
        rows.append([case.title, *_summary(pairs)])
        progress("  ".join(rows[-1]))
    titles = [f"{entrant.title}, median seconds" for entrant in entrants]
    print(markdown_table(["case", *titles, "lead", "pairs won"], rows))


def _time_pairs(entrants: list[Entrant], case: Case, count: int) -> list[list[float]]:
    data = datasets.load(datasets.cache(case.dataset))
    fits = [next(iter(entrant.routes(data, case.settings).values())) for entrant in entrants]
    pairs: list[list[float]] = [[] for _ in range(count)]
    for pair in pairs:
        for fit in fits:
            start = time.perf_counter()
            fit()
            pair.append(time.perf_counter() - start)
    return pairs


def _summary(pairs: list[list[float]] | str) -> list[str]:
    if isinstance(pairs, str):
        return [pairs, "-", "-", "-"]
    medians = [f"{statistics.median(times):.3g}" for times in zip(*pairs, strict=True)]
    lead = statistics.median(second / first for first, second in pairs)
    won = sum(first < second for first, second in pairs)
    return [*medians, f"{lead:.2f}x", f"{won} of {len(pairs)}"]


if __name__ == "__main__":
    main()
