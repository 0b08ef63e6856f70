"""The results as Markdown: in full for tuning, and plainer for the manual."""

import statistics

from bench.matrix.cell import INTERFACES
from bench.matrix.results import BAR, WORSE_LOSS, Result, worst_first
from bench.report import markdown_table, three_figures

LEAST_SHOWN_SHARE = 0.05


def for_tuning(results: list[Result]) -> str:
    header = ["id", "lead", "over the two", "seconds", "fastest peer", "losses", "cell", "phases"]
    rows = (
        [
            *(each.cell.id, lead(each), _times(each.lead_over_the_two), _seconds(each)),
            *(_peer(each), _losses(each), str(each.cell), phases(each.ours.phases)),
        ]
        for each in worst_first(results)
    )
    return f"{markdown_table(header, rows, 'lrrrllll')}\n\n{summary(results)}"


def for_manual(results: list[Result]) -> str:
    """Every cell, from the worst to the best."""
    header = ["lead", "interface", "work", "shape", "seconds", "fastest peer", "loss / peer's"]
    rows = (
        [
            *(lead(each), INTERFACES[each.cell.interface], each.cell.feature, each.cell.shape),
            *(_seconds(each), _peer(each), _losses(each)),
        ]
        for each in worst_first(results)
    )
    tables = [_by_interface(results), markdown_table(header, rows, "rlllrll")]
    return "\n\n".join([summary(results), *tables])


def summary(results: list[Result]) -> str:
    leads = [each.lead for each in results if each.lead]
    seeds = ", ".join(dict.fromkeys(str(each.cell.seed) for each in results))
    sentences = [
        f"Seed {seeds}; {results[0].machine}.",
        f"The lead over the fastest peer is under {BAR}x in {sum(each < BAR for each in leads)} of "
        f"{len(leads)} cells, and under 1x in {sum(each < 1 for each in leads)}.",
        f"The geometric mean is {_mean([each.lead_over_the_two for each in results])} over the "
        f"faster of XGBoost and LightGBM, and {_mean(leads)} over the fastest peer.",
        f"In {sum(each.is_less_accurate for each in results)}, marked *, the held-out loss is "
        f"over {WORSE_LOSS - 1:.0%} above that peer's.",
    ]
    if count := sum(each.is_less_accurate and each.keeps_up_with_followed for each in results):
        sentences.append(
            f"In {count} of those it is a drop-in's, and no more than {WORSE_LOSS - 1:.0%} above "
            "that of the library that it follows."
        )
    if absent := [each.cell.id for each in results if not each.lead]:
        sentences.append(f"These have no lead, as a side did not run: {', '.join(absent)}.")
    return " ".join(sentences)


def line(result: Result) -> str:
    """With every peer, for showing progress."""
    peers = "; ".join(
        f"{peer.name} {peer.failure or three_figures(peer.seconds)}" for peer in result.peers
    )
    ours = f"{lead(result)}  hornbeam {_seconds(result)}"
    return f"{result.cell.id:4}{result.cell}\n    {ours}; {peers}  {_losses(result)}"


def lead(result: Result) -> str:
    return f"{'over ' * bool(result.lead and result.fastest_peer.failure)}{_times(result.lead)}"


def phases(seconds: dict[str, float] | None) -> str:
    longest = sorted((seconds or {}).items(), key=lambda phase: -phase[1])
    least = LEAST_SHOWN_SHARE * sum(spent for _, spent in longest)
    return ", ".join(f"{name} {three_figures(1000 * s)} ms" for name, s in longest if s >= least)


def _by_interface(results: list[Result]) -> str:
    rows = []
    for interface, title in INTERFACES.items():
        timed = worst_first(r for r in results if r.cell.interface == interface and r.lead)
        if timed:
            counts = len(timed), sum(each.lead < BAR for each in timed)
            means = [each.lead for each in timed], [each.lead_over_the_two for each in timed]
            rows.append([title, *map(str, counts), lead(timed[0]), lead(timed[-1])])
            rows[-1] += map(_mean, means)
    header = ["interface", "cells", f"under {BAR}x", "worst", "best", "geometric mean"]
    return markdown_table([*header, "over XGBoost and LightGBM"], rows)


def _mean(leads: list[float | None]) -> str:
    known = list(filter(None, leads))
    return _times(statistics.geometric_mean(known) if known else None)


def _times(ratio: float | None) -> str:
    return "-" if ratio is None else f"{ratio:.{2 if ratio < 3 else 1}f}x"


def _seconds(result: Result) -> str:
    return result.ours.failure or three_figures(result.ours.seconds)


def _peer(result: Result) -> str:
    if not (peer := result.fastest_peer):
        return "-"
    return f"{peer.name}, {'over ' * bool(peer.failure)}{three_figures(peer.seconds)}"


def _losses(result: Result) -> str:
    if result.cell.serves:
        return "same trees"
    losses = (
        f"{each:.4g}" if each is not None else "-" for each in (result.ours.loss, result.peer_loss)
    )
    text = " / ".join(losses) + " *" * result.is_less_accurate
    if result.followed_loss is None or result.followed_peer is result.fastest_peer:
        return text
    return f"{text} ({result.followed_peer.name} {result.followed_loss:.4g})"
