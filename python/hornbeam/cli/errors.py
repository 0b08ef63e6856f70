"""Failures that the user is told of in one line."""

import sys


class CommandError(ValueError):
    """Its message names the cause and, where there is one, the remedy."""


def one_line(message: object) -> str:
    return " ".join(str(message).split())


def tell(message: object) -> None:
    print(f"hornbeam: {one_line(message)}", file=sys.stderr)


def install_hint(extra: str) -> str:
    return f"pip install 'hornbeam[{extra}]'"
