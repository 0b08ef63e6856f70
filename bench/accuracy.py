"""Compares held-out log loss at equal settings, averaged over seeds.

A seed draws the data or its split as well as the sampling, since an unsampled fit is the same
under every seed. The ratio is the first library's loss divided by the second's.
"""

import statistics
from dataclasses import replace
from functools import partial

from bench import datasets
from bench.cases import Case
from bench.entrants import Entrant
from bench.isolation import run_isolated
from bench.measure import fit_once, held_out_loss
from bench.options import chosen_cases, chosen_entrants, make_parser, positive
from bench.report import markdown_table, progress


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--seeds", type=positive, help="default: 2 to 10, by the data's size")
    options = parser.parse_args()
    entrants = chosen_entrants(options, ["hornbeam", "xgboost"])
    if len(entrants) != 2:
        parser.error("--libraries takes the two libraries to compare")
    rows = []
    for case in chosen_cases(options):
        seed_count = options.seeds or _seed_count(case)
        seeds = range(datasets.DEFAULT_SEED, datasets.DEFAULT_SEED + seed_count)
        for seed in seeds:
            datasets.cache(case.dataset, seed)
        ours, theirs = (
            run_isolated(partial(_losses, entrant, case, seeds), options.threads)
            for entrant in entrants
        )
        rows.append([case.title, str(seed_count), _mean(ours), _mean(theirs), _ratio(ours, theirs)])
        progress("  ".join(rows[-1]))
    titles = [entrant.title for entrant in entrants]
    print(markdown_table(["case", "seeds", *titles, "ratio ± standard error"], rows))


def _seed_count(case: Case) -> int:
    """Small data needs more seeds, because its loss is noisier, and can afford them."""
    values = datasets.load(datasets.cache(case.dataset)).X.size
    return 10 if values < 200_000 else 5 if values < 10_000_000 else 2


def _losses(entrant: Entrant, case: Case, seeds: range) -> list[float]:
    losses = []
    for seed in seeds:
        data = datasets.load(datasets.cache(case.dataset, seed))
        predictor = fit_once(entrant, data, replace(case.settings, random_state=seed))
        losses.append(held_out_loss(predictor, data))
    return losses


def _mean(losses: list[float] | str) -> str:
    return losses if isinstance(losses, str) else f"{statistics.fmean(losses):.4f}"


def _ratio(ours: list[float] | str, theirs: list[float] | str) -> str:
    if isinstance(ours, str) or isinstance(theirs, str):
        return "-"
    ratio = sum(ours) / sum(theirs)
    if len(ours) == 1:
        return f"{ratio:.4f}"
    # Both libraries saw the same data under each seed, so the error comes from the pairs.
    residuals = [a - ratio * b for a, b in zip(ours, theirs, strict=True)]
    error = statistics.stdev(residuals) / len(ours) ** 0.5 / statistics.fmean(theirs)
    return f"{ratio:.4f} ± {error:.4f}"


if __name__ == "__main__":
    main()
