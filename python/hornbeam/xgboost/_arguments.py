"""Keyword-only arguments that older scripts pass by position."""

import functools
import inspect
import warnings
from collections.abc import Callable, Mapping, Sequence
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
        return function(*args[:count], **_named(keywords, args[count:], stacklevel=3), **kwargs)

    return cast(_Function, lenient)


def hiding_by_position(function: _Function) -> _Function:
    """For a function so quick that a wrapper would double its time. It gathers `*by_position`
    itself, which this leaves out of its signature, and hands any to as_keywords."""
    signature = inspect.signature(function)
    shown = [each for each in signature.parameters.values() if each.name != "by_position"]
    function.__signature__ = signature.replace(parameters=shown)  # type: ignore[attr-defined]
    return function


def as_keywords(function: Any, given: Mapping[str, Any]) -> dict[str, Any]:
    """The keywords with which to call it again. `given` is its locals()."""
    defaults, values = function.__kwdefaults__, given["by_position"]
    changed = {name: given[name] for name in defaults if given[name] is not defaults[name]}
    if len(values) > len(defaults):
        raise TypeError(f"{function.__name__}() got too many arguments")
    return dict(**_named(list(defaults), values, stacklevel=4), **changed)


def _named(keywords: Sequence[str], values: Sequence[Any], stacklevel: int) -> dict[str, Any]:
    named = dict(zip(keywords, values, strict=False))
    warnings.warn(f"Pass `{', '.join(named)}` as keyword args.", FutureWarning, stacklevel)
    return named
