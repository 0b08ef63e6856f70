"""A model's columns, outputs and values as short text, for pictures and the notebook view."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np

from hornbeam._inputs._schema import Schema
from hornbeam._model._fitted import FittedModel, saved_values
from hornbeam._predicting._subjects import as_known

_LONGEST_NAME = 36


def shortened(value: object, longest: int = _LONGEST_NAME) -> str:
    """One printable line. The middle is cut, as long names mostly differ at their ends."""
    text = str(value)
    if len(text) > longest:
        text = f"{text[: longest // 2]}…{text[1 - longest + longest // 2 :]}"
    text = "".join(letter if letter.isprintable() else " " for letter in text)
    return text if text.strip() else f'"{text}"'


def told_apart(texts: list[str], positions: Iterable[int]) -> list[str]:
    """Texts that shortening has made equal get their positions."""
    counts = Counter(texts)
    return [
        f"{text} [{position}]" if counts[text] > 1 else text
        for text, position in zip(texts, positions, strict=True)
    ]


def column_names(schema: Schema, positions: list[int], longest: int = _LONGEST_NAME) -> list[str]:
    names = schema.names
    texts = [shortened(names[each], longest) if names else f"x{each}" for each in positions]
    return told_apart(texts, positions)


def output_keys(fitted: FittedModel) -> list[Any]:
    """What a user calls each output: a class, a quantile's level or a target's position."""
    outputs = fitted.ensemble.outputs
    if fitted.classes is not None:
        return list(fitted.classes.tolist()[-outputs:])
    levels = saved_values(fitted.ensemble, "parameters").get("quantile") or ()
    return list(levels if len(levels) > 1 else range(outputs))


def output_noun(fitted: FittedModel) -> str:
    if fitted.classes is not None:
        is_class = fitted.ensemble.outputs == 1 or fitted.ensemble.objective == "softmax"
        return "class" if is_class else "label"
    return "quantile" if isinstance(output_keys(fitted)[0], float) else "target"


def value_texts(numbers: Iterable[float], schema: Schema, position: int) -> list[str]:
    """From a column's values as the engine reads them."""
    return list(map(_value_text, as_known(np.fromiter(numbers, float), schema, position)))


def _value_text(value: Any) -> str:
    if isinstance(value, np.datetime64):
        return str(np.datetime_as_string(value, "auto")).replace("T", " ")
    if isinstance(value, np.timedelta64):
        text = "-" * bool(value.astype(np.int64) < 0) + str(abs(value.item()))
        return text.rstrip("0") if "." in text else text
    if isinstance(value, float):
        return "missing" if np.isnan(value) else number(value, 6)
    return "missing" if value is None else str(value)


def number(value: float, digits: int = 4) -> str:
    """The whole part is kept. Only from 10,000 is it grouped, so that years look like years."""
    if not 1e-4 <= abs(value) < 1e15:
        return f"{value:z.{digits}g}"
    decimals = max(digits - 1 - int(np.floor(np.log10(abs(value)))), 0)
    text = f"{value:{',' if abs(value) >= 1e4 else ''}.{decimals}f}"
    return text.rstrip("0").rstrip(".") if decimals else text


def percent(share: float) -> str:
    return "<0.1%" if 0 < share < 0.0005 else f"{share:.1%}"


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def largest(amounts: Any, most: int) -> list[int]:
    """The positions of the largest amounts above zero, from the largest down."""
    order = np.argsort(-amounts, kind="stable")[:most]
    return list(order[amounts[order] > 0].tolist())
