"""A model as HTML, for notebooks.

Styles are inline, as notebooks strip style sheets from output that they do not trust. Text takes
the page's colour and greys are translucent, so that it reads on any theme.
"""

import html
import reprlib
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from hornbeam._estimators import _captions
from hornbeam._estimators._captions import counted, number, percent, shortened
from hornbeam._inputs._arrays import Floats
from hornbeam._inputs._kinds import BLANK, CATEGORY, NUMBER
from hornbeam._inputs._schema import Schema
from hornbeam._model._fitted import FittedModel
from hornbeam._params._parameters import ROWS

if TYPE_CHECKING:
    from hornbeam._estimators._estimator import Estimator

_MOST_BARS = 10
_MOST_COLUMNS = 100
_MOST_SCORES = 20
_MOST_EXAMPLES = 5
_LONGEST_VALUE = 60
_RULE = "1px solid rgba(128,128,128,.35)"
_CARD = (
    f"display:inline-block;box-sizing:border-box;max-width:100%;padding:.7em 1em;border:{_RULE};"
    "border-radius:6px;font:13px/1.5 system-ui,sans-serif;text-align:left;overflow-x:auto"
)
_CELL = "padding:0 1em 0 0;text-align:left;border:none;white-space:nowrap"


class _Html(str):
    """Markup of ours. Any other text is escaped on its way into an element."""


def _element(tag: str, style: str, *children: str, title: str = "") -> _Html:
    inside = "".join(each if isinstance(each, _Html) else _escaped(each) for each in children)
    tip = f' title="{html.escape(title)}"' if title else ""
    return _Html(f'<{tag} style="{style}"{tip}>{inside}</{tag}>')


def _escaped(text: str) -> str:
    # MathJax would typeset what lies between two dollar signs, unless an element parts them.
    return html.escape(text).replace("$", "<span>$</span>").replace("\\", "<span>\\</span>")


def _faint(text: str) -> _Html:
    return _element("span", "opacity:.7", text)


def _table(rows: Iterable[Sequence[str]]) -> _Html:
    lines = (
        _element("tr", "background:none;border:none", *(_element("td", _CELL, c) for c in row))
        for row in rows
    )
    style = "border-collapse:collapse;border:none;margin:0;font:inherit;color:inherit;width:auto"
    return _element("table", style, *lines)


def _section(heading: str, *body: str) -> _Html:
    return _element("div", "", _element("div", "font-weight:600;margin-top:.6em", heading), *body)


def as_html(model: "Estimator") -> str:
    fitted = model._fitted
    name = _element("span", "font-weight:600;font-size:1.15em", type(model).__name__)
    if fitted is None:
        parts = [_element("div", "", name, " ", _faint("not fitted")), _parameters(model, {})]
    else:
        shares = model.feature_importances_
        facts = _element("div", "", _parameters(model, model.chosen_params_), _scores(fitted))
        beside = "display:flex;flex-wrap:wrap;column-gap:2em"
        parts = [
            _element("div", "", name, " ", _faint(_size(fitted))),
            _element("div", "", _task(fitted)),
            _element("div", beside, facts, _top_features(fitted.schema, shares)),
            _columns(fitted.schema),
        ]
    return str(_element("div", _CARD, *parts))


def _examples(texts: Iterable[object], count: int) -> str:
    more = f" and {count - _MOST_EXAMPLES:,} more" if count > _MOST_EXAMPLES else ""
    return ", ".join(shortened(text, 20) for text in texts) + more


def _task(fitted: FittedModel) -> str:
    ensemble, noun = fitted.ensemble, _captions.output_noun(fitted)
    text = f"{ensemble.task.name.capitalize()} with the {ensemble.objective} objective"
    keys = _captions.output_keys(fitted) if fitted.classes is None else fitted.classes.tolist()
    if len(keys) == 1:
        return text
    text += f", {counted(len(keys), noun, 'classes' if noun == 'class' else '')}"
    is_named = noun in ("class", "quantile")
    return f"{text}: {_examples(keys[:_MOST_EXAMPLES], len(keys))}" if is_named else text


def _size(fitted: FittedModel) -> str:
    ensemble, starts = fitted.ensemble, fitted.ensemble.tree_starts
    trees = len(starts) - 1
    facts = [counted(trees, "tree"), counted((starts[-1] + trees) // 2, "leaf", "leaves")]
    if trees != ensemble.rounds:
        facts.insert(0, counted(ensemble.rounds, "round"))
    if report := fitted.report:
        devices = " and ".join(dict.fromkeys(each.device for each in report.stretches))
        facts.append(f"fitted in {number(report.total_seconds, 2)} s on {devices}")
    return " · ".join(facts)


def _parameters(model: "Estimator", chosen: dict[str, Any]) -> _Html:
    """Those that were set or chosen. Each has its help as a tip."""
    defaults, rows = model._constructor_defaults(), []
    for name, value in model.get_params().items():
        is_chosen = name in chosen and isinstance(value, str) and value == "auto"
        if is_chosen or _value_text(value) != _value_text(defaults[name]):
            label = _element("span", "", name, title=ROWS[name].help if name in ROWS else "")
            shown = _value_text(chosen[name] if is_chosen else value)
            rows.append([label, shown, _faint("chosen" if is_chosen else "")])
    return _section("Parameters", _table(rows) if rows else _faint("All at their defaults"))


def _value_text(value: Any) -> str:
    if isinstance(value, float):
        return number(value, 6)
    text = repr(value) if isinstance(value, str) else reprlib.repr(value)
    return shortened(getattr(value, "__name__", text), _LONGEST_VALUE)


def _scores(fitted: FittedModel) -> _Html:
    """At the model's last round, which after early stopping is not the last that was measured."""
    evaluation, rounds = fitted.evaluation, fitted.ensemble.rounds
    last = rounds - 1 - evaluation.first_round
    rows = [
        [name, shortened(metric), number(values[last])]
        for name, metrics in evaluation.curves.items()
        for metric, values in metrics.items()
        if 0 <= last < len(values)
    ]
    if not rows:
        return _Html()
    best, value, notes = evaluation.best_round, evaluation.best_value, []
    if best is not None and value is not None and best + 1 != rounds:
        notes.append(_faint(f"Best: {number(value)} after {counted(best + 1, 'round')}"))
    return _section(
        f"Scores after {counted(rounds, 'round')}", _table(rows[-_MOST_SCORES:]), *notes
    )


def _top_features(schema: Schema, shares: Floats) -> _Html:
    shown = _captions.largest(shares, _MOST_BARS)
    rows = []
    for name, share in zip(_captions.column_names(schema, shown), shares[shown], strict=True):
        size = f"width:{9 * share / shares[shown[0]]:.2f}em;height:.75em"
        bar = _element("span", f"display:inline-block;{size};background:#3a8fc9")
        rows.append([name, _element("span", "", bar, f" {percent(share)}")])
    return _section(
        "Top features, by gain", _table(rows) if rows else _faint("No tree has a split")
    )


def _columns(schema: Schema) -> _Html:
    counts = Counter({NUMBER: schema.columns - len(schema.special)})
    counts.update(schema.special.values())
    kinds = ", ".join(f"{count:,} {kind}" for kind, count in counts.most_common() if count)
    # In a wide table, those that are not plain numbers are the ones worth checking.
    special = sorted(schema.special)[:_MOST_COLUMNS]
    plain = (column for column in range(schema.columns) if column not in schema.special)
    room = range(_MOST_COLUMNS - len(special))
    shown = sorted(special + [column for _, column in zip(room, plain, strict=False)])
    rows = [
        [name, schema.special.get(column, NUMBER), _faint(_contents(schema, column))]
        for name, column in zip(_captions.column_names(schema, shown), shown, strict=True)
    ]
    if hidden := schema.columns - len(shown):
        rows.append([_faint(f"and {hidden:,} more")])
    heading = _element("span", "font-weight:600", counted(schema.columns, "column"))
    return _element(
        "details",
        "margin-top:.6em",
        _element("summary", "cursor:pointer;display:list-item", heading, f": {kinds}"),
        _element("div", "max-height:22em;overflow-y:auto", _table(rows)),
    )


def _contents(schema: Schema, column: int) -> str:
    kind, vocabulary = schema.special.get(column), schema.listed_categories(column)
    if kind == BLANK:
        return "no value in training"
    if kind != CATEGORY or vocabulary is None:
        return ""
    count = len(vocabulary.values)
    return _examples(
        _captions.value_texts(range(min(count, _MOST_EXAMPLES)), schema, column), count
    )
