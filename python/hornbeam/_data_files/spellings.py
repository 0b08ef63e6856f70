"""How people write numbers, dates and missing values. The patterns suit both Python and DuckDB."""

MISSING = (
    *("", "na", "n/a", "n.a.", "nan", "null", "none", "<na>", "\\n"),
    *("?", "-", "--", ".", "#n/a", "#div/0!", "#value!", "#num!"),
)
_SPACES = " \N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}"
GROUP_MARKS = {"point": f",'{_SPACES}", "comma": f".'{_SPACES}"}


def _number(decimal_mark: str, group_marks: str) -> str:
    whole = f"([0-9]+|[1-9][0-9]{{0,2}}([{group_marks}][0-9]{{3}})+)"
    digits = f"({whole}([{decimal_mark}][0-9]*)?|[{decimal_mark}][0-9]+)"
    return f"(?i)[-+]?({digits}(e[-+]?[0-9]+)?|inf|infinity)"


POINT_NUMBER = _number(".", GROUP_MARKS["point"])
COMMA_NUMBER = _number(",", GROUP_MARKS["comma"])

# A quantity that neither of those reads, such as "$5", "12 %", "3 kg", "(3.50)" or "1,23,456.7".
_DRESS = f"[-+\N{MINUS SIGN}\N{EN DASH}($€£¥₹%){_SPACES}]*"
_UNIT = f"[{_SPACES}][A-Za-z°/]{{1,3}}"
DRESSED_NUMBER = f"{_DRESS}[0-9][0-9,{_SPACES}]*([.][0-9][0-9,]*)?({_UNIT})?{_DRESS}"

# A date that ends in its year, and perhaps a time. 1.2.10 is more likely a version.
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[.]?"
_DAY_AND_MONTH = (
    f"[0-9]{{1,2}}[-/][0-9]{{1,2}}[-/]|[0-9]{{1,2}}[-. ]+{_MONTH}[-, ]+|{_MONTH} [0-9]{{1,2}},? "
)
_DOTTED_DATE = "[0-9]{1,2}[.] ?[0-9]{1,2}[.] ?[0-9]{4}"
_TIME = ",? [0-9]{1,2}:[0-9]{2}(:[0-9]{2}([.][0-9]{1,6})?)?( [ap]m)?"
LOCAL_DATE = f"(?i)(({_DAY_AND_MONTH})([0-9]{{2}}|[0-9]{{4}})|{_DOTTED_DATE})({_TIME})?"
TIME_OF_DAY = "(?i)([01]?[0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9]([.][0-9]{1,6})?)?( [ap]m)?"
TIME_FORMATS = ["%H:%M", "%H:%M:%S", "%H:%M:%S.%f", "%I:%M %p", "%I:%M:%S %p"]
DATE_SEPARATORS = "[-/., ]+"

# For strptime, once each run of separators has become a space.
DATE_FORMATS = {
    order: [
        f"{date} {year}{time}"
        for date in (digits, "%d %b", "%d %B", "%b %d", "%B %d")
        for year in ("%y", "%Y")
        for time in ("", " %H:%M", " %H:%M:%S", " %H:%M:%S %f", " %I:%M %p", " %I:%M:%S %p")
    ]
    for order, digits in {"day-first": "%d %m", "month-first": "%m %d"}.items()
}
