"""What a column's values mean. Model files hold these names."""

NUMBER = "number"
CATEGORY = "category"
DATETIME = "datetime"
DURATION = "duration"
TIME = "time"
# Only a value is a string: a column of them is a category.
STRING = "string"
# A frame's column that had no value in training. No tree reads it, so it may later hold anything.
BLANK = "blank"

TEMPORAL = (DATETIME, DURATION, TIME)

_PLURALS = {
    NUMBER: "numbers",
    DATETIME: "dates",
    DURATION: "durations",
    TIME: "times of day",
    STRING: "strings",
}


def described(kinds: set[str]) -> str:
    return " and ".join(sorted(_PLURALS[kind] for kind in kinds))


def mixes_times(kinds: set[str]) -> bool:
    """Dates and times are held as seconds, so no column can have anything else beside them."""
    return len(kinds) > 1 and not kinds.isdisjoint(TEMPORAL)


def kind_of_levels(kinds: set[str]) -> str:
    """That of the categories which are not strings."""
    return min(kinds - {STRING}, default=NUMBER)
