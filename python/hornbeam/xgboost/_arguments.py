"""Keyword-only arguments that older scripts pass by position."""

import functools
import inspect
import warnings
from collections.abc import Callable
from typing import Any, TypeVar, cast

_Function = TypeVar("_Function", bound=Callable[..., Any])


def keywords_by_position(function: _Function) -> _Function:
    parameters = inspect.signature(function).parameters.values()
    count = sum(each.kind is each.POSITIONAL_OR_KEYWORD for each in parameters)
    keywords = [each.name for each in parameters if each.kind is each.KEYWORD_ONLY]

    @functools.wraps(function)
    def lenient(*args: Any, **kwargs: Any) -> Any:
        if not count < len(args) <= count + len(keywords):
            return function(*args, **kwargs)
        named = dict(zip(keywords, args[count:], strict=False))
        warnings.warn(f"Pass `{', '.join(named)}` as keyword args.", FutureWarning, stacklevel=2)
        return function(*args[:count], **named, **kwargs)

    return cast(_Function, lenient)
