"""How people write numbers, dates and missing values. The patterns suit both Python and DuckDB."""

MISSING = (
    *("", "na", "n/a", "n.a.", "nan", "null", "none", "<na>", "\\n"),
    *("?", "-", "--", ".", "#n/a", "#div/0!", "#value!", "#num!", "#ref!", "#name?"),
    *("\N{EN DASH}", "\N{EM DASH}", "0000-00-00", "0000-00-00 00:00:00"),
)
_SPACES = " \N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}"
_ANY_GROUP_MARKS = f"'\N{RIGHT SINGLE QUOTATION MARK}{_SPACES}"
GROUP_MARKS = {"point": f",{_ANY_GROUP_MARKS}", "comma": f".{_ANY_GROUP_MARKS}"}


def _number(decimal_mark: str, group_marks: str) -> str:
    whole = f"([0-9]+|[1-9][0-9]{{0,2}}([{group_marks}][0-9]{{3}})+)"
    digits = f"({whole}([{decimal_mark}][0-9]*)?|[{decimal_mark}][0-9]+)"
    return f"(?i)[-+]?({digits}(e[-+]?[0-9]+)?|inf|infinity)"


POINT_NUMBER = _number(".", GROUP_MARKS["point"])
COMMA_NUMBER = _number(",", GROUP_MARKS["comma"])

# A quantity that neither of those reads, such as "$5", "12 %", "3 kg", "(3.50)" or "1,23,456.7".
MINUS_SIGNS = "\N{MINUS SIGN}\N{EN DASH}"
_DRESS = f"[-+{MINUS_SIGNS}($€£¥₹₩₽₺₪%){_SPACES}]*"
_CURRENCY = "[A-Z]{1,2}[$]|AUD|BRL|CAD|CHF|CNY|EUR|GBP|INR|JPY|USD|kr"
_DIGITS = f"[0-9][0-9,{_ANY_GROUP_MARKS}]*([.][0-9][0-9,]*|([.][0-9]{{3}})+(,[0-9]+)?)?"
_UNIT = f"[{_SPACES}][A-Za-zčł°/]{{1,3}}"
DRESSED_NUMBER = f"{_DRESS}(({_CURRENCY}){_DRESS})?{_DIGITS}({_UNIT})?{_DRESS}"
NOT_OF_A_UNIT = f"[-+{MINUS_SIGNS}()0-9.,{_ANY_GROUP_MARKS}]"

# A date that is not ISO 8601's, and perhaps a time. 1.2.10 is more likely a version.
_WEEKDAY = "(mon|tue|wed|thu|fri|sat|sun)[a-z]*,? "
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[.]?"
_DAY_AND_MONTH = (
    f"[0-9]{{1,2}}[-/][0-9]{{1,2}}[-/]|[0-9]{{1,2}}[-. ]+{_MONTH}[-, ]+|{_MONTH} [0-9]{{1,2}},? "
)
_DATES = (
    f"({_DAY_AND_MONTH})([0-9]{{2}}|[0-9]{{4}})",
    "[0-9]{1,2}[.] ?[0-9]{1,2}[.] ?[0-9]{4}[.]?",
    "(0[1-9]|[12][0-9]|3[01])[.](0[1-9]|1[0-2])[.][0-9]{2}",
    "(19|20)[0-9]{2}[.年] ?[01]?[0-9][.月] ?[0-3]?[0-9][.日]?",
)
_CLOCK = ",? [0-9]{1,2}:[0-9]{2}(:[0-9]{2}([.][0-9]{1,6})?)?"
LOCAL_DATE = (
    f"(?i)({_WEEKDAY})?({'|'.join(_DATES)})({_CLOCK}( ?[ap]m)?)?"
    f"|[0-9]{{4}}[-/][0-9]{{1,2}}[-/][0-9]{{1,2}}{_CLOCK} ?[ap]m"
)
TIME_OF_DAY = "(?i)([01]?[0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9]([.][0-9]{1,6})?)?( [ap]m)?"
TIME_FORMATS = ["%H:%M", "%H:%M:%S", "%H:%M:%S.%f", "%I:%M %p", "%I:%M:%S %p"]

# What makes a local date plain, in turn: each pattern, and what takes its place.
DATE_RESPELLINGS = {
    f"(?i)^{_WEEKDAY}|[.日]$": "",
    r"(?i)([0-9])([ap]m)$": r"\1 \2",
    r"(?i)\bsept\b": "sep",
    "[-/.,年月日 ]+": " ",
}

# For strptime, after those.
_CLOCK_FORMATS = ("", " %H:%M", " %H:%M:%S", " %H:%M:%S %f", " %I:%M %p", " %I:%M:%S %p")
YEAR_FIRST_FORMATS = [f"%Y %m %d{clock}" for clock in _CLOCK_FORMATS]
DATE_FORMATS = {
    order: [
        f"{date} {year}{clock}"
        for date in (digits, "%d %b", "%d %B", "%b %d", "%B %d")
        for year in ("%y", "%Y")
        for clock in _CLOCK_FORMATS
    ]
    for order, digits in {"day-first": "%d %m", "month-first": "%m %d"}.items()
}
DATE_FORMATS["year-first"] = [f"%y %m %d{clock}" for clock in _CLOCK_FORMATS]
# With points, or with a field of one digit, custom puts the year last.
MAY_START_WITH_YEAR = "^([0-9]{4}|[0-9]{2}[-/][0-9]{2}[-/][0-9]{2}([ ,]|$))"
