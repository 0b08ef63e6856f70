"""The training benchmark's results as Markdown."""

from collections.abc import Callable, Collection, Sequence

from bench.entrants import ENTRANTS
from bench.measure import Measurement
from bench.report import markdown_table, three_figures
from bench.results import Cell

Row = dict[str, Measurement | str]  # By entrant.

BLANK = "-"
# A library's plain and quantised entrants both count, so the lead is over the faster one.
RIVALS = {
    "lead over the fastest of four": ("xgboost", "lightgbm", "catboost", "sklearn"),
    "lead over XGBoost and LightGBM": ("xgboost", "lightgbm"),
    "lead over hessboost": ("hessboost",),
}
LEAD_NOTE = (
    "A lead is the best time among the libraries named, plain or quantised, divided by "
    "hornbeam's. The four are XGBoost, LightGBM, CatBoost and scikit-learn, as far as they ran."
)


def render(cells: Sequence[Cell]) -> str:
    """One set of tables a machine. A later cell replaces an earlier one in the same place."""
    machines = dict.fromkeys(cell.machine for cell in cells)
    return "\n\n".join(
        _render_machine([cell for cell in cells if cell.machine == machine]) for machine in machines
    )


def format_seconds(measured: Measurement) -> str:
    return three_figures(measured.seconds)


def format_loss(measured: Measurement) -> str:
    return f"{measured.log_loss:.4f}"


def format_memory(measured: Measurement) -> str:
    return BLANK if measured.peak_bytes is None else f"{measured.peak_bytes / 2**20:,.1f}"


def _render_machine(cells: Sequence[Cell]) -> str:
    rows: dict[str, Row] = {}
    for cell in cells:
        rows.setdefault(cell.case, {})[cell.entrant] = cell.outcome
    rounds = cells[0].rounds
    sections = [
        f"{cells[0].machine}; {rounds} rounds.",
        "### Whole fit, seconds",
        _table(rows, format_seconds, with_leads=True),
    ]
    on_gpu = cells[0].device != "cpu"
    if on_gpu:
        sections += [
            "### Whole fit, ms a tree",
            _table(rows, lambda measured: three_figures(1000 * measured.seconds / rounds)),
        ]
    sections += [
        "### Held-out log loss",
        _table(rows, format_loss),
        f"### Peak {'host ' * on_gpu}memory above the input, MiB",
        _table(rows, format_memory),
        "### Libraries",
        _notes(rows),
        LEAD_NOTE,
    ]
    return "\n\n".join(sections)


def _table(
    rows: dict[str, Row], show: Callable[[Measurement], str], with_leads: bool = False
) -> str:
    names = [name for name in ENTRANTS if any(_measured(row, name) for row in rows.values())]
    leads = RIVALS if with_leads and "hornbeam" in names else {}

    def text(outcome: Measurement | str) -> str:
        return outcome if isinstance(outcome, str) else show(outcome)

    return markdown_table(
        ["case", *(ENTRANTS[name].title for name in names), *leads],
        (
            [
                case,
                *(text(row.get(name, BLANK)) for name in names),
                *(_lead(row, libraries) for libraries in leads.values()),
            ]
            for case, row in rows.items()
        ),
    )


def _measured(row: Row, name: str) -> Measurement | None:
    outcome = row.get(name)
    return outcome if isinstance(outcome, Measurement) else None


def _lead(row: Row, libraries: Collection[str]) -> str:
    ours = _measured(row, "hornbeam")
    rivals = [_measured(row, name) for name in row if ENTRANTS[name].library in libraries]
    times = [rival.seconds for rival in rivals if rival]
    return f"{min(times) / ours.seconds:.2f}x" if ours and times else BLANK


def _notes(rows: dict[str, Row]) -> str:
    lines = []
    for name, entrant in ENTRANTS.items():
        outcomes = [row[name] for row in rows.values() if name in row]
        versions = {each.version for each in outcomes if isinstance(each, Measurement)}
        if versions:
            words = [entrant.title, " and ".join(sorted(versions)), entrant.note]
            lines.append(f"- {' '.join(filter(None, words))}")
        elif outcomes:
            reasons = "; ".join(dict.fromkeys(map(str, outcomes)))
            lines.append(f"- {entrant.title} was not timed: {reasons}.")
    return "\n".join(lines)
