"""How people write what is not a word. The engine's Speller reads bare numbers and dates."""

import itertools
import re
from collections.abc import Sequence
from functools import cache

import numpy as np

from hornbeam import _core
from hornbeam._data_files.table import NDArray

Floats = NDArray[np.float64]

MISSING = (
    *("", "na", "n/a", "n.a.", "nan", "-nan", "null", "none", "<na>", "\\n"),
    *("?", "-", "--", ".", "#n/a", "#div/0!", "#value!", "#num!", "#ref!", "#name?"),
    *("\N{EN DASH}", "\N{EM DASH}", "0000-00-00", "0000-00-00 00:00:00"),
)
MARKS = {"point": ".", "comma": ","}
BOOLEANS = {"true": 1.0, "false": 0.0}
# "point" and "comma" prove the decimal mark. 1.234 and 1,234 are numbers under either.
NUMBERS = {"point", "comma", "unsure point", "unsure comma", "whole", "padded"}
DATES = {"date", "local date"}

_SPACES = " \N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}"
_GROUP_MARKS = f"'\N{RIGHT SINGLE QUOTATION MARK}{_SPACES}"

# A quantity that is no bare number, such as "$5", "12 %", "3 kg", "(3.50)" or "1,23,456.7".
_MINUS_SIGNS = "\N{MINUS SIGN}\N{EN DASH}"
_DRESS = f"[-+{_MINUS_SIGNS}($€£¥₹₩₽₺₪%){_SPACES}]*"
_CURRENCY = "[A-Z]{1,2}[$]|AUD|BRL|CAD|CHF|CNY|EUR|GBP|INR|JPY|USD|kr"
_DIGITS = f"[0-9][0-9,{_GROUP_MARKS}]*([.][0-9][0-9,]*|([.][0-9]{{3}})+(,[0-9]+)?)?"
_UNIT = f"[{_SPACES}][A-Za-zčł°/]{{1,3}}"
_DRESSED_NUMBER = f"{_DRESS}(({_CURRENCY}){_DRESS})?{_DIGITS}({_UNIT})?{_DRESS}"
_NOT_OF_A_UNIT = str.maketrans("", "", f"-+{_MINUS_SIGNS}()0123456789.,{_GROUP_MARKS}")

_ISO_DAY = "[0-9]{4}[-/][0-9]{1,2}[-/][0-9]{1,2}"
_CLOCK = "[0-9]{1,2}:[0-9]{2}(:[0-9]{2}([.][0-9]{1,6})?)?"
_PATTERNS = {
    "dressed": _DRESSED_NUMBER,
    "time": "(?ai:([01]?[0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9]([.][0-9]{1,6})?)?( [ap]m)?)",
    "date": f"{_ISO_DAY}[T ]{_CLOCK} [A-Za-z][-+/A-Za-z0-9_]+",  # If the last word is a time zone.
}
_LONGEST_CELL_TO_MATCH = 80
# Every pattern has a number, with no letter straight after it, and none before but a currency's.
# To compile them all would slow the start.
_MAY_MATCH = re.compile(f"[^A-Za-z0-9]*+(?:{_CURRENCY})?[^A-Za-z0-9]*+[0-9]++(?![A-Za-z])")

NAMES = (*_core.SPELLINGS, "boolean", "dressed", "time")
CODES = {name: code for code, name in enumerate(NAMES)}
_CODES_OF_GROUPS = {f"is{CODES[name]}": CODES[name] for name in _PATTERNS}


class Speller:
    def __init__(self, declared_missing: Sequence[str]) -> None:
        self.declared_missing = {"", *(text.strip().lower() for text in declared_missing)}
        self.missing = {*MISSING, *self.declared_missing}
        self._codes_of_words = dict.fromkeys(BOOLEANS, CODES["boolean"])
        self._codes_of_words |= dict.fromkeys(self.missing, CODES["missing"])
        self.engine = _core.Speller(list(filter(_is_encodable, self.missing)))
        codes, values = _core.Speller([]).read(
            [text for text in self.declared_missing if text.isascii()], "."
        )
        self._missing_numbers = values[is_among(codes, NUMBERS)]

    def read(self, cells: list[str], mark: str = "point") -> tuple[NDArray[np.uint8], Floats]:
        """For each stripped cell, its spelling's code, and its value if that needs no context."""
        codes, values = self.engine.read(cells, MARKS[mark])
        words = np.flatnonzero(codes == CODES["word"])
        if not len(words):
            return codes, values
        codes[words] = self._codes_of(list(map(cells.__getitem__, words.tolist())))
        if len(zoned := words[codes[words] == CODES["date"]]):
            from hornbeam._data_files.database import cast_to_seconds

            values[zoned] = cast_to_seconds([cells[index] for index in zoned], "TIMESTAMPTZ")
            codes[zoned[np.isnan(values[zoned])]] = CODES["word"]
        return codes, values

    def spell(self, cells: list[str]) -> list[str]:
        return [NAMES[code] for code in self.read(cells)[0].tolist()]

    def blank_missing_numbers(self, values: Floats) -> Floats:
        """--missing -999 also means -999.0."""
        for number in self._missing_numbers:
            values[values == number] = np.nan
        return values

    def undress(self, cell: str, unit: str) -> str:
        if cell.lower() in self.missing:
            return cell
        bare = cell.replace(unit, "").strip()
        if bare == "-":  # Accountants write zero as "$ -".
            return "0"
        if bare.startswith("(") and bare.endswith(")"):
            return f"-{bare[1:-1].strip()}"
        return f"-{bare[1:].strip()}" if bare and bare[0] in f"-{_MINUS_SIGNS}" else bare

    def _codes_of(self, words: list[str]) -> NDArray[np.uint8]:
        """A column of ids has a word for each row, so few of them get a step of their own."""
        smalls, other = map(str.lower, words), CODES["word"]
        known = map(self._codes_of_words.get, smalls, itertools.repeat(other))
        codes = np.fromiter(known, np.uint8, len(words))
        for index in itertools.compress(itertools.count(), map(_MAY_MATCH.match, words)):
            word = words[index]
            is_open = codes[index] == other and len(word) <= _LONGEST_CELL_TO_MATCH
            if is_open and (found := _all_patterns().fullmatch(word)):
                codes[index] = _CODES_OF_GROUPS[str(found.lastgroup)]
        return codes


def is_among(codes: NDArray[np.uint8], spellings: set[str]) -> NDArray[np.bool_]:
    return np.array([name in spellings for name in NAMES])[codes]


def _is_encodable(text: str) -> bool:
    """An argument that is not UTF-8 has surrogates, which are not printable."""
    return text.isascii() or text.isprintable()


def unit_of(dressed: str) -> str:
    """What it has besides digits and signs."""
    return dressed.translate(_NOT_OF_A_UNIT)


@cache
def _all_patterns() -> re.Pattern[str]:
    groups = zip(_CODES_OF_GROUPS, _PATTERNS.values(), strict=True)
    return re.compile("|".join(f"(?P<{group}>{pattern})" for group, pattern in groups))
