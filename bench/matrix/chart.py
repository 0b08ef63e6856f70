"""An SVG of every cell's lead, in colours that show on both white and near-black pages."""

import math
from html import escape

from bench.matrix import table
from bench.matrix.cell import INTERFACES
from bench.matrix.results import BAR, Result, worst_first

WIDTH, LEFT, RIGHT, TOP = 860, 135, 840, 62
ROW_HEIGHT, LINE_HEIGHT, RADIUS = 42, 19, 4.5
INK, AT_THE_BAR, UNDER_THE_BAR = "#747d89", "#2f86d8", "#d96a16"
TICKS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50, 100, 200, 500, 1000)
NAMED = 3  # Of the worst cells, and of the best.


def draw(results: list[Result]) -> str:
    timed = worst_first(each for each in results if each.lead)
    low, high = min(timed[0].lead, 1) / 1.2, max(timed[-1].lead, BAR) * 1.2
    interfaces = [name for name in INTERFACES if any(r.cell.interface == name for r in timed)]
    bottom = TOP + ROW_HEIGHT * len(interfaces)

    def x_of(lead: float) -> float:
        return LEFT + (RIGHT - LEFT) * math.log(lead / low) / math.log(high / low)

    title = f"hornbeam's speed as a multiple of the fastest peer's, in {len(timed)} drawn cases"
    key = f"One dot a case. Orange is under {BAR}x. Hollow is a lower bound: the peer was stopped."
    parts = [_text(10, 22, title, 'font-size="16" font-weight="600"'), _text(10, 43, key)]
    for tick in (each for each in TICKS if low <= each <= high):
        style = {1: 'stroke-width="1.5"', BAR: 'stroke-dasharray="4 3"'}.get(tick, 'opacity=".25"')
        parts.append(f'<path d="M{x_of(tick):.1f} {TOP}V{bottom}" stroke="{INK}" {style}/>')
        parts.append(_text(x_of(tick), bottom + 17, f"{tick:g}x", 'text-anchor="middle"'))
    for row, interface in enumerate(interfaces):
        y = TOP + ROW_HEIGHT * (row + 0.5)
        parts.append(_text(LEFT - 12, y + 4, INTERFACES[interface], 'text-anchor="end"'))
        parts.append(f'<path d="M{LEFT} {y}H{RIGHT}" stroke="{INK}" opacity=".25"/>')
        placed: list[tuple[float, float]] = []
        for result in (each for each in timed if each.cell.interface == interface):
            placed.append(_free_place(x_of(result.lead), y, placed))
            parts.append(_dot(result, *placed[-1]))
    y = bottom + 28
    for heading, named in {"Worst": timed[:NAMED], "Best": timed[::-1][:NAMED]}.items():
        parts.append(_text(10, y + LINE_HEIGHT, heading, 'font-weight="600"'))
        for result in named:
            y += LINE_HEIGHT
            style = f'text-anchor="end" font-weight="600" fill="{_colour(result)}"'
            parts += [
                _text(LEFT - 12, y, table.lead(result), style),
                _text(LEFT, y, _about(result)),
            ]
        y += 8
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {y + 4}" width="{WIDTH}" '
        f'role="img" font-family="Helvetica, Arial, sans-serif" font-size="13" fill="{INK}">\n'
        + "\n".join([f"<title>{title}</title>", *parts, "</svg>\n"])
    )


def _free_place(x: float, y: float, placed: list[tuple[float, float]]) -> tuple[float, float]:
    """As near the row's line as it can be, without covering a dot."""
    places = ((x, y + 2 * RADIUS * step) for step in (0, -1, 1, -1.8, 1.8))
    return next((p for p in places if all(math.dist(p, q) >= 2 * RADIUS for q in placed)), (x, y))


def _colour(result: Result) -> str:
    return AT_THE_BAR if result.lead >= BAR else UNDER_THE_BAR


def _dot(result: Result, x: float, y: float) -> str:
    colour = _colour(result)
    paint = f'stroke="{colour}" fill="{"none" if result.fastest_peer.failure else colour}"'
    return f'<circle cx="{x:.1f}" cy="{y:.1f}" r="{RADIUS - 0.75}" stroke-width="1.5" {paint}/>'


def _about(result: Result) -> str:
    cell = result.cell
    work = f"{INTERFACES[cell.interface]} {cell.feature}, {cell.rows:,} x {cell.features:,}"
    return f"{work}; against {result.fastest_peer.name}"


def _text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" {style}>{escape(words)}</text>'
